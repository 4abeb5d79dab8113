#include "host/route.hpp"

#include "host/original.hpp"

#include <algorithm>
#include <atomic>

namespace clgemm::host {

using namespace platform::loader;

/// Any thread may overwrite it at any time. The seal covers the caller, the function and the
/// objects that they lay in, so it shows both a torn record and one whose libraries have gone.
struct Route::Record {
  std::atomic<const Object*> caller;
  std::atomic<void*> function;
  std::atomic<std::uint64_t> seal;
  std::atomic<std::uint64_t> sealed_width;  ///< The seal plus the width, plus 1.
};

namespace {

class Records {
 public:
  /// The caller's, or the oldest.
  Route::Record& of(const Object* caller) {
    const std::size_t used = std::min<std::size_t>(taken_, records_.size());
    for (std::size_t i = 0; i < used; ++i) {
      if (records_[i].caller == caller) return records_[i];
    }
    Route::Record& record = records_[taken_++ % records_.size()];
    record.caller = caller;
    return record;
  }

 private:
  std::atomic<std::size_t> taken_;
  std::array<Route::Record, 64> records_;
};

constinit std::array<Records, Symbol::count> records{};

}  // namespace

Route::Route(Symbol symbol, const void* caller) : symbol_(symbol) {
  const Place from = place_of(caller);
  record_ = &records[symbol.number()].of(from.object);
  function_ = record_->function;
  seal_ = record_->seal;

  const auto seal = [&](std::uint64_t state) {
    return hash_with(
        hash_with(hash_with(1, from.fingerprint), reinterpret_cast<std::uintptr_t>(function_)),
        state);
  };
  const auto bound_seal = [&] { return seal(~place_of(function_).fingerprint); };
  if (seal_ == bound_seal()) return;
  const std::uint64_t changes = changes_so_far();
  if (seal_ == seal(changes)) return;

  const Original original = find_original(symbol, from.object);
  record_->function = function_ = original.function;
  record_->seal = seal_ = original.is_bound ? bound_seal() : seal(changes);
}

Width Route::width() const {
  if (function_ == nullptr) return Width::narrow;
  const std::uint64_t known = record_->sealed_width - seal_ - 1;
  if (known <= static_cast<std::uint64_t>(Width::wide)) return static_cast<Width>(known);
  const Width width = width_of(function_, symbol_);
  record_->sealed_width = seal_ + static_cast<std::uint64_t>(width) + 1;
  return width;
}

}  // namespace clgemm::host
