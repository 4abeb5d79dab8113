// Runs clgemm-cli as a user would.
#pragma once

#include "matrix_io/matrix_io.hpp"
#include "support/catch.hpp"
#include "support/temporary.hpp"

#include <sys/wait.h>
#include <nlohmann/json.hpp>

namespace clgemm::test {

using Json = nlohmann::json;

struct Outcome {
  int status;
  std::string out, err;
};

struct Shell {
  /// In the test's own folder. `variables` are assignments for this run alone.
  Outcome cli(const std::string& arguments, const std::string& variables = "") const {
    const std::string command = "cd '" + folder.path().string() + "' && " + variables +
                                " '" CLGEMM_CLI "' " + arguments + " >out 2>err";
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder / "out"),
            read_file(folder / "err")};
  }

  Json json(const std::string& arguments, const std::string& variables = "") const {
    const Outcome outcome = cli(arguments + " --json", variables);
    INFO(arguments << '\n' << outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
  }

  /// Each element is 10 * row + column, counted from 1.
  void write_numbered(const char* name, Type type, Index rows, Index cols,
                      Order order = Order::row_major) const {
    HostMatrix matrix(type, Layout::dense(rows, cols, order));
    matrix.generate(
        [](Index, Index row, Index col) { return static_cast<double>(10 * row + col + 11); });
    matrix_io::write_matrix(folder / name, matrix.view());
  }

  HostMatrix read(const char* name) const { return matrix_io::read_matrix(folder / name).matrix; }
  bool has_f64() const {
    return contains(json("kernel -m 1 -n 1 -k 1")["device"]["types"].dump(), "f64");
  }

  TemporaryFolder folder;
};

}  // namespace clgemm::test
