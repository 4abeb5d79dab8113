// Where the calls of one function from one object are passed on to. Routes are remembered, and
// finding one again takes no lock.
#pragma once

#include "host/width.hpp"

namespace clgemm::host {

class Route {
 public:
  /// `caller` is the address to which the call returns.
  Route(Symbol symbol, const void* caller);

  /// Null if no library has it.
  void* function() const { return function_; }
  /// The first to ask makes a call of the function. Without one, the width is our own.
  Width width() const;

  struct Record;

 private:
  Symbol symbol_;
  Record* record_;
  void* function_;
  std::uint64_t seal_;
};

}  // namespace clgemm::host
