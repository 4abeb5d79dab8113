// clgemm-cli on the products of models: formats, scales, groups and the matrices beside C.
#include "cli/fake_cuda.hpp"
#include "core/blocks.hpp"

#include <set>

namespace clgemm::test {
namespace {

struct Models : Shell {
  /// Of the first peer.
  Json peer_result(const std::string& flags, const std::string& variables) const {
    const Json results = json("bench --rounds 1 --turn-ms 1 --plan plain " + flags,
                              variables)["cases"][0]["results"];
    CHECK(results[0]["check"]["right"] == true);
    return results[1];
  }
};

TEST_CASE_METHOD(Models, "run judges blocks, groups and all the matrices beside C at once") {
  const Json report = json(
      "run -m 19 -n 21 -k 256 --type bf16 --b-type q4_k --groups 5 --bias col --activation silu "
      "--gate random --residual random --pre-activation --prepare-b --plan plain --repeat 1");
  CHECK(report["check"]["right"] == true);
  CHECK(report["result"]["not_finite"] == 0);
  CHECK(report["product"]["out_type"] == "bf16");
  CHECK(report["product"]["b"]["order"] == "col");
}

TEST_CASE("random blocks hold values that are centred, varied, and about 1 at most") {
  for (const Type type : block_types) {
    INFO(name_of(type));
    std::vector<std::byte> block(size_of(type));
    std::set<float> scales;
    double sum = 0, squares = 0, count = 0;
    for (int seed = 0; seed < 500; ++seed) {
      draw_block(type, block.data(), seed);
      scales.insert(parse_element(type, block.data(), 0).scale);
      for (int i = 0; i < format_of(type).block_length; ++i) {
        const double value = decode_element(type, block.data(), i);
        sum += value, squares += value * value, ++count;
      }
    }
    CHECK(scales.size() >= 3);
    CHECK(std::abs(sum / count) < 0.05);
    CHECK(std::sqrt(squares / count) == Approx(0.5).margin(0.3));
  }
}

TEST_CASE_METHOD(Models, "flags that make no product are refused with the cause") {
  const auto [flags, cause] = GENERATE(table<std::string, std::string>({
      {"run -k 48 --b-type q4_0", "32"},
      {"run -k 64 --b-type q4_0 --order row", "along the blocks"},
      {"run -k 64 --a-scales line", "only fp8 and i8 take them"},
      {"run -k 64 --type e4m3 --a-scales 1x", "takes tensor, line or a block"},
      {"run -k 64 --type e4m3 --b-scales 1x48", "a multiple of 32"},
      {"run -k 64 --groups 2 --batch 2", "cannot be given with --batch"},
      {"run -k 64 --groups 4097", "--groups"},
      {"bench -k 64 --gate gate.npy", "--gate is random here"},
      {"bench -k 64 --cycle lots", "--cycle takes a size"},
      {"bench -k 64 --cycle 1000000G", "lower --cycle"},
      {"bench --routine gemv --type q4_0", "takes none of the types"},
      {"kernel -k 64 --prepare-b --facts " CLGEMM_DEVICES_DIR "/arc_a770.json", "--facts"},
  }));
  INFO(flags);
  const Outcome outcome = cli(flags + " -m 4 -n 4");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, cause);
}

TEST_CASE_METHOD(Models, "a library without a format gets the weights decoded, and says so") {
  const std::string flags = "-m 3 -n 8 -k 64 --type bf16 --b-type q4_0 --against ";
  const std::string cuda = with_fake_cuda(*this);
  const Json result = peer_result(flags + "cublas", cuda);
  CHECK(result["detail"] == "cuBLAS 13.1.2; on operands decoded to bf16 beforehand");
  CHECK(result.contains("speedup"));
  const Json of_lt = peer_result(flags + "cublaslt", cuda);
  CHECK_CONTAINS(of_lt.value("detail", ""), "decoded to bf16");
  CHECK(of_lt.contains("speedup"));
  CHECK_CONTAINS(peer_result(flags + "f32", "").value("detail", ""), "decoded to f32");
}

TEST_CASE_METHOD(Models, "with --cycle no call reads the operands of the one before") {
  const std::string cold = with_fake_cuda(*this) + " FAKE_CUDA_COLD=1";
  const std::string flags = "-m 16 -n 16 -k 16 --beta 2 --against cublas";
  CHECK_CONTAINS(cli("bench --plan plain " + flags, cold).err, "cublasGemmEx returned 7");
  const Json result = peer_result(flags + " --cycle 10K", cold);
  CHECK(result["copies"] == 4);
  CHECK(result.contains("speedup"));
}

TEST_CASE_METHOD(Models,
                 "cuBLASLt gets each kind of scales, and its best right algorithm is timed") {
  const std::string cuda = with_fake_cuda(*this);
  const std::string flags = "-m 3 -n 130 -k 256 --type e4m3 --transpose-b --against cublaslt ";
  for (const char* scales :
       {"", "--a-scales line --b-scales line", "--a-scales 1x128 --b-scales 128x128"}) {
    INFO(scales);
    const Json result = peer_result(flags + scales, cuda);
    CHECK(result["detail"] == "cuBLASLt 13.1.2, without fast accumulation; algorithm 2 of 2");
    CHECK(result.contains("speedup"));
  }
  CHECK(!peer_result(flags, cuda + " FAKE_CUDA_SPOIL=lt").contains("seconds"));
  CHECK(peer_result(flags + "--a-scales 1x32", cuda)["skipped"] == "it has no scales by 1x32");
}

TEST_CASE_METHOD(Models,
                 "groups are uneven, some are empty, and cuBLAS has two ways to take them") {
  const std::string cuda = with_fake_cuda(*this);
  const std::string flags = "-m 90 -n 8 -k 16 --groups 8 --transpose-b --against cublas";
  const Json one = json("bench --rounds 1 --turn-ms 1 --plan plain " + flags, cuda)["cases"][0];
  CHECK(one["results"][1]["detail"] == "cuBLAS 13.1.2; its grouped call");
  std::set<int> sizes;
  for (int group = 0; group < 8; ++group)
    sizes.insert(one["offsets"][group + 1].get<int>() - one["offsets"][group].get<int>());
  CHECK(one["offsets"].back() == 90);
  CHECK(sizes.contains(0));
  CHECK(sizes.size() > 4);
  const Json other = peer_result(flags, cuda + " FAKE_CUDA_SPOIL=grouped");
  CHECK(other["detail"] == "cuBLAS 13.1.2; a call for each group");
  CHECK(other.contains("speedup"));
}

TEST_CASE_METHOD(Models, "ggml gets activations that survive its rounding, or is skipped") {
  std::filesystem::create_symlink(CLGEMM_FAKE_GGML, folder / "libggml-cpu.so.0");
  const auto result = [&](const std::string& flags) {
    return json(
        "bench -m 3 -n 5 -k 64 --b-type q4_0 --rounds 1 --turn-ms 1 --plan plain --against ggml " +
            flags,
        "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH")["cases"][0]["results"][1];
  };
  const Json timed = result("");
  CHECK(timed.contains("speedup"));
  CHECK_CONTAINS(timed.value("detail", ""), "ggml 9.9 with ABACUS, ");
  CHECK_CONTAINS(result("--ldc 7").value("skipped", ""), "without padding");
}

TEST_CASE_METHOD(Models, "no library is timed on a product whose residual it would leave out") {
  const Json results = json(
      "bench -m 9 -n 9 -k 9 --rounds 1 --turn-ms 1 --plan plain --residual random "
      "--against bare,cublas,openblas,mkl,onednn,ggml,clblast",
      with_fake_cuda(*this))["cases"][0]["results"];
  CHECK(results[1].contains("speedup"));
  for (std::size_t i = 2; i < results.size(); ++i) CHECK(results[i].contains("skipped"));
}

TEST_CASE_METHOD(Models, "a part of the suite of models has the shapes that it has in the whole") {
  const std::string listing = "bench --suite models --seed 7 --against none --plan nonesuch";
  const auto shape_of = [](const std::string& table, const std::string& name) {
    const std::size_t at = table.find('\n' + name + ' ');
    if (at == table.npos) return std::string();
    const std::size_t start = table.find_first_not_of(' ', at + name.size() + 1);
    return table.substr(start, table.find(' ', start) - start);
  };
  const std::string whole = cli(listing).out, some = cli(listing + " --parts m1,fp8-block").out;
  for (const char* name : {"q4_0-m1-0", "q4_k-m1-3", "fp8-block-2"}) {
    CHECK(!shape_of(some, name).empty());
    CHECK(shape_of(some, name) == shape_of(whole, name));
  }
  for (const char* name : {"q4_0-m16-0", "fp8-line-0", "groups-64-0", "residual-0", "gate-0"}) {
    CHECK(shape_of(some, name).empty());
    CHECK(!shape_of(whole, name).empty());
  }
  CHECK_CONTAINS(cli(listing + " --parts q4").err, "--parts takes q4_0, m1, q4_0-m1");
}

TEST_CASE_METHOD(Models, "a part of the suite of models has its own peers and summary") {
  if (json("kernel -m 1 -n 1 -k 1")["device"]["platform"] != "Portable Computing Language")
    SKIP_TEST("the shapes are too large for a simulator");
  const Outcome outcome =
      cli("bench --suite models --seed 7 --parts residual --type f32 --rounds 1 --turn-ms 1 --json "
          "--cycle 0");
  REQUIRE(outcome.status == 0);
  for (const Json report = Json::parse(outcome.out); const Json& peer : report["peers"])
    CHECK(peer.value("shapes", 0) == (peer["name"] == "bare" ? 3 : 0));
  CHECK_CONTAINS(outcome.err, "by part");
}

}  // namespace
}  // namespace clgemm::test
