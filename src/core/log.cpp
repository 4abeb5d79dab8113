#include "core/log.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <sstream>

namespace clgemm {

bool is_logged(const std::string& topic) {
  static constinit std::atomic_flag reported;
  std::string list = platform::environment("CLGEMM_LOG");
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  bool listed = false;
  for (std::string word; words >> word;) {
    listed = listed || word == topic;
    if (word != "calls" && word != "builds" && !reported.test_and_set())
      print_line(formatted("clgemm: CLGEMM_LOG takes calls and builds; \"{}\" is ignored", word));
  }
  return listed;
}

void print_line(const std::string& line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

}  // namespace clgemm
