// A random call of level 3, and what the system's BLAS makes of it. The values are small whole
// numbers, so that any order of the sums is exact, and NaN fills whatever must not be read.
#pragma once

#include "core/bytes.hpp"
#include "host/arguments.hpp"
#include "host/system.hpp"

#include <random>
#include <string>
#include <vector>

namespace clgemm::test {

/// Null if there is no libblas.so.3.
void* system_blas();

/// The routines that BLAS has for the type.
std::vector<host::Routine> routines_for(Type type);

class Trial {
 public:
  /// Extents are from `least` to `most`. Unless `least` is 0, alpha is not 0 either.
  Trial(std::mt19937& dice, host::Routine routine, Type type, int least, int most);
  Trial(const Trial&) = delete;

  const host::Arguments& arguments() const { return given_; }
  /// Calls the routine in a library, or with RTLD_DEFAULT as a program would.
  void call_in(void* library) const;
  /// Of the output as it is now, its gaps too. Empty if it is right.
  std::string fault() const;

 private:
  /// `part` and `unit` say what is stored.
  host::Array fill(std::mt19937& dice, Bytes& memory, Index rows, Index cols, char part = 0,
                   bool unit = false) const;
  template <class Real>
  void call_with(void* function) const;

  host::Interface interface_;
  host::Arguments given_;
  Bytes a_, b_, c_, expected_;
};

}  // namespace clgemm::test
