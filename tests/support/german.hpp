// A locale with a decimal comma and digit grouping, which few machines have installed.
#pragma once

#include "support/catch.hpp"
#include "support/temporary.hpp"

namespace clgemm::test {

/// While it lives, this process and its children can ask for the locale `name`.
class German {
 public:
  static constexpr const char* name = "de_DE";

  German() {
    INFO("this takes localedef and its sources: on Debian, the package locales");
    const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + (folder_ / name).string();
    REQUIRE(std::system((command + "'").c_str()) == 0);
  }

 private:
  TemporaryFolder folder_;
  TemporaryVariable path_{"LOCPATH", folder_.path()};
};

}  // namespace clgemm::test
