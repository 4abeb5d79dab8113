// An open file or socket, which closes with its owner.
#pragma once

#include <unistd.h>

namespace clgemm::platform {

class Descriptor {
 public:
  /// Takes what open() returns, also if that has failed.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace clgemm::platform
