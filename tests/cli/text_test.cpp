// Names of devices, files and shapes stay text in all that clgemm-cli writes.
#include "cli/shell.hpp"

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

/// What JSON, XML, CSV, C or a terminal would obey; a byte that is not UTF-8; and a plain letter.
const std::string markup = "=odd\",'<b>&*/{}%s\\";
const std::string odd = markup + "\n\x1b[2J\xff\u00e9";
const std::string on_terminal = markup + "\\n\\x1b[2J\\xff\u00e9";
const std::string in_json = markup + "\n\x1b[2J\ufffd\u00e9";

/// The library has replaced the byte by the time a device's name is printed.
const std::string device_on_terminal = markup + "\\n\\x1b[2J\ufffd\u00e9";

std::string text_of(const Json& value) { return value; }

/// In a command, "$ODD" is the odd text. As a path, it is a file in a folder.
struct Odd : Shell {
  Odd() { fs::create_directories((folder / odd).parent_path()); }

  /// What a command prints with devices of odd names.
  Outcome shown(const std::string& arguments) const {
    Outcome outcome = cli(arguments, renamed);
    INFO(arguments << '\n' << outcome.out << outcome.err);
    CHECK((outcome.out + outcome.err).find_first_of("\x1b\xff") == std::string::npos);
    return outcome;
  }

  const std::string renamed =
      "ASAN_OPTIONS=\"$ASAN_OPTIONS:verify_asan_link_order=0\" "
      "LD_PRELOAD=\"" CLGEMM_RENAMED_DEVICE " $LD_PRELOAD\"";
  TemporaryVariable text{"ODD", odd};
  TemporaryVariable cache{"CLGEMM_CACHE_DIR", folder / (odd + " cache")};
  TemporaryVariable tuning{"CLGEMM_TUNING_FILE", folder / (odd + ".json")};
};

TEST_CASE_METHOD(Shell, "a message shows every character of a path and escapes all other bytes") {
  const std::pair<std::string, std::string> names[] = {
      {"~\u00a0\u07ff\u0800\ud7ff\ue000\ufffd\U00010000\U0010ffff", ""},
      {"\a\r\x7f", R"(\x07\x0d\x7f)"},
      {"a\nb\tc", R"(a\nb\x09c)"},
      {"\xe2\x80\xa8", R"(\xe2\x80\xa8)"},
      {"\xe2\x80\x8f \xd8\x9c", R"(\xe2\x80\x8f \xd8\x9c)"},
      {"\xc2\x9b", R"(\xc2\x9b)"},
      {"\xc0\xaf \xe0\x9f\xbf \xf0\x8f\xbf\xbf", R"(\xc0\xaf \xe0\x9f\xbf \xf0\x8f\xbf\xbf)"},
      {"\xed\xa0\x80 \xef\xbf\xbf", R"(\xed\xa0\x80 \xef\xbf\xbf)"},
      {"\xf4\x90\x80\x80 \xf8\x88\x80\x80\x80", R"(\xf4\x90\x80\x80 \xf8\x88\x80\x80\x80)"},
      {"\x80 \xe2\x82", R"(\x80 \xe2\x82)"}};
  for (const auto& [name, escaped] : names) {
    const Outcome outcome = cli("check '" + name + "' b c --json");
    CHECK_CONTAINS(outcome.err, "clgemm-cli: " + (escaped.empty() ? name : escaped) + ": ");
    CHECK(Json::parse(outcome.out)["exit"] == 2);
  }
}

TEST_CASE_METHOD(Odd, "a message is one line, whatever it names") {
  write_file(folder / (odd + ".txt"), "# a comment\n1 2\n");
  write_file(folder / (odd + ".json"), "{");
  for (const char* arguments :
       {R"(run "$ODD" b)", R"(check "$ODD.txt" "$ODD.txt" "$ODD.txt")", R"(run "--$ODD")",
        R"(run --type "$ODD")", R"(run -m 1 -n 1 -k 1 -o "$ODD")", R"(bench --from "$ODD")",
        R"(tune --log "$ODD")", R"(devices --device "nonesuch$ODD")", "kernel -m 1 -n 1 -k 1",
        "tune -m 1 -n 1 -k 1"}) {
    const std::string message = shown(arguments).err;
    CHECK_CONTAINS(message, markup + "\\n\\x1b[2J");
    CHECK(std::ranges::count(message, '\n') == 1);
  }
}

TEST_CASE_METHOD(Odd, "advice to paste names the very file, and runs nothing else") {
  const std::string name = GENERATE(std::string("a $(b); c"), "it's", odd);
  const TemporaryVariable log("LOG", name);
  write_file(folder / name, "");
  const std::string message = cli(R"(tune --log "$LOG")").err;
  const std::string advice = message.substr(message.find("CLGEMM_LOG=calls PROGRAM"));
  write_file(folder / "pasted", "PROGRAM() { echo logged >&2; }\n" + advice);
  CHECK_EMPTY(cli("", "bash pasted").err);
  CHECK(read_file(folder / name) == "logged\n");
}

TEST_CASE_METHOD(Odd, "a device's name is text in reports and no part of a source") {
  CHECK_CONTAINS(shown("devices").out, device_on_terminal + " (default)\n");
  const Json device = json("devices", renamed)["devices"].at(0);
  CHECK(text_of(device["name"]).ends_with(in_json));
  CHECK(text_of(device["driver"]).ends_with(in_json));
  CHECK(shown("devices --device \"nonesuch$ODD\"").status == 3);

  for (const std::string family : {"packed", "direct", "skinny", "tiled", "plain"}) {
    const std::string kernel = "kernel -m 8 -n 64 -k 64 --plan " + family;
    const Outcome outcome = shown(kernel);
    // Not every device takes every family.
    if (outcome.status != 0 && family != "plain") continue;
    CHECK_CONTAINS(outcome.out, device_on_terminal + ")\n");
    CHECK(outcome.out.ends_with(text_of(json(kernel)["plan"]["source"])));
  }
}

TEST_CASE_METHOD(Odd, "paths are text in the reports of run and check and cache") {
  write_file(folder / (odd + ".txt"), "# a comment\n1 2\n3 4\n");
  const std::string inputs = R"( "$ODD.txt" "$ODD.txt" --type f32 )";
  const std::string run = "run" + inputs + R"(--plan plain --repeat 1 -o "$ODD.csv")";
  CHECK_CONTAINS(shown(run).out, "\nwritten   " + on_terminal + ".csv\n");
  CHECK(read_file(folder / (odd + ".csv")) == "7,10\n15,22\n");
  CHECK(json(run, renamed)["output"] == in_json + ".csv");

  const std::string check = "check" + inputs + R"("$ODD.csv")";
  CHECK_CONTAINS(shown(check).out, "file      " + on_terminal + ".txt: skipped 1 comment line\n");
  CHECK(json(check)["files"]["c"]["name"] == in_json + ".csv");

  const std::string listing = shown("cache").out;
  CHECK_CONTAINS(listing, on_terminal + " cache\n");
  CHECK_CONTAINS(listing, "\nprogram ");
  CHECK(text_of(json("cache")["folder"]).ends_with(in_json + " cache"));
}

TEST_CASE_METHOD(Odd, "names of devices and shapes are text in the table and the plot") {
  write_file(folder / (odd + ".json"), "");
  write_file(folder / "shapes.csv", "name,m,n,k\n\"=a,\"\"<b>\x7f\xc2\x9b\xef\xbf\xbf\",2,2,2\n");
  const std::string shape = R"(\x7f\xc2\x9b\xef\xbf\xbf)";
  const std::string shapes = " --shapes shapes.csv --plan plain";
  const Outcome outcome =
      shown("bench --plan plain --rounds 1 --against none --plot a.svg" + shapes);
  REQUIRE(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, device_on_terminal + ")\n");
  CHECK_CONTAINS(outcome.out, device_on_terminal + ".json\n");
  CHECK_CONTAINS(outcome.out, "\n=a,\"<b>" + shape);
  CHECK_CONTAINS(shown("cache fill" + shapes).out, "\n=a,\"<b>" + shape);

  const std::string svg = read_file(folder / "a.svg");
  CHECK_CONTAINS(svg, "=odd\",'&#60;b&#62;&#38;*/{}%s\\\\n\\x1b[2J\ufffd\u00e9</title>");
  CHECK_CONTAINS(svg, ">=a,\"&#60;b&#62;" + shape + "</text>");
  CHECK(!contains(svg, "<b>"));
  CHECK(!contains(svg, "\x1b"));
}

TEST_CASE_METHOD(Shell, "output that cannot be written is a failure") {
  write_file(folder / "shapes.csv", "m,n,k\n2,2,2\n");
  // The first prints at its end, and the second line by line.
  for (const char* command :
       {"devices", "bench --shapes shapes.csv --plan plain --rounds 1 --against none"}) {
    const Outcome outcome = cli(command, R"(sh -c '"$0" "$@" >/dev/full')");
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "cannot write to standard output");
  }
}

}  // namespace
}  // namespace clgemm::test
