#include "runtime/disk_cache.hpp"

#include "support/catch.hpp"
#include "support/temporary.hpp"

#include <atomic>
#include <thread>
#include <vector>

namespace clgemm::runtime {
namespace {

namespace fs = std::filesystem;

TEST_CASE("an entry comes back for its own key alone") {
  const TemporaryFolder folder;
  const DiskCache cache(folder / "new/nested");
  const std::string binary("\n\0binary\n", 9);
  CHECK(!cache.load("key"));
  cache.store("key", binary);
  CHECK(cache.load("key").value_or("") == binary);
  CHECK(!cache.load("key2"));
  CHECK(fs::status(folder / "new/nested/programs").permissions() == fs::perms::owner_all);
}

TEST_CASE("an entry keeps its label and a fault stays apart from a program") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  cache.store("one", "cause", {DiskCache::Kind::fault, "card (580)", "wgmma:stages=4"});
  cache.store("two", "binary", {DiskCache::Kind::program, "card (580)", "mma"});
  const std::vector<DiskCache::Entry> entries = cache.entries();
  REQUIRE(entries.size() == 2);
  CHECK(entries[0].label.description == "mma");
  CHECK(entries[1].label.kind == DiskCache::Kind::fault);
  CHECK(entries[1].label.device == "card (580)");
  CHECK(entries[1].label.description == "wgmma:stages=4");
}

TEST_CASE("no damage to an entry goes unnoticed") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  cache.store("key", "binary");
  const fs::path file = *fs::directory_iterator(folder / "programs");
  const std::string whole = test::read_file(file);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    test::write_file(file, whole.substr(0, at));
    CHECK_THROWS_AS(cache.load("key"), std::runtime_error);
    std::string flipped = whole;
    flipped[at] ^= 4;
    test::write_file(file, flipped);
    CHECK_THROWS_AS(cache.load("key"), std::runtime_error);
  }
}

TEST_CASE("a full cache drops what was used longest ago and nothing of the user's") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path(), 3600);
  const std::string binary(1000, 'x');
  for (const char* key : {"a", "b", "c"}) cache.store(key, binary);
  test::write_file(folder / "programs/notes.txt", std::string(9000, 'x'));
  for (const auto& file : fs::directory_iterator(folder / "programs"))
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(1));
  CHECK(cache.load("a"));
  CHECK(cache.load("c"));
  cache.store("d", binary);
  CHECK(!cache.load("b"));
  for (const char* key : {"a", "c", "d"}) CHECK(cache.load(key));
  CHECK(fs::exists(folder / "programs/notes.txt"));
}

TEST_CASE("a folder that others can write to is not used") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  cache.store("key", "binary");
  fs::permissions(folder / GENERATE("", "programs"), fs::perms::others_write,
                  fs::perm_options::add);
  CHECK_THROWS_AS(cache.load("key"), std::runtime_error);
  CHECK_THROWS_AS(cache.store("key", "other"), std::runtime_error);
}

TEST_CASE("racing writers never show a reader half an entry") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  std::atomic<int> whole = 0;
  {
    std::vector<std::jthread> threads;
    for (char letter = 'a'; letter < 'i'; ++letter) {
      threads.emplace_back([&, letter] {
        for (int round = 0; round < 20; ++round) {
          cache.store("key", std::string(100000, letter));
          const std::string seen = cache.load("key").value_or("?");
          if (seen == std::string(100000, seen[0])) ++whole;
        }
      });
    }
  }
  CHECK(whole == 8 * 20);
}

}  // namespace
}  // namespace clgemm::runtime
