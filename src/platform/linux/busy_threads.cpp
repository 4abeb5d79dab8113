#include "platform/busy_threads.hpp"

#include <filesystem>
#include <fstream>
#include <string>

namespace clgemm::platform {

int count_busy_threads() {
  int busy = 0;
  std::error_code failure;
  for (std::filesystem::directory_iterator thread("/proc/self/task", failure), end; thread != end;
       thread.increment(failure)) {
    std::string line;  // "1234 (its name) R ..."
    std::getline(std::ifstream(thread->path() / "stat"), line);
    const std::size_t name_end = line.rfind(')');
    if (name_end != std::string::npos && line.compare(name_end, 3, ") R") == 0) ++busy;
  }
  return busy;
}

}  // namespace clgemm::platform
