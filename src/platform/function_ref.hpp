// Lends a lambda to a function, with none of the C++ runtime that std::function needs.
#pragma once

namespace clgemm::platform {

template <class Signature>
class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class Function>
  FunctionRef(const Function& function)
      : function_(&function), call_([](const void* lent, Parameters... values) -> Result {
          return (*static_cast<const Function*>(lent))(values...);
        }) {}

  Result operator()(Parameters... values) const { return call_(function_, values...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace clgemm::platform
