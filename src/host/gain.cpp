#include "host/gain.hpp"

#include <algorithm>

namespace clgemm::host {

bool is_worth_sending(const Call& call, const Settings& settings) {
  if (settings.threshold) {
    const auto edge = static_cast<double>(*settings.threshold);
    return call.multiply_adds() >= edge * edge * edge;
  }
  // Rates for a second, of a recent server with a GPU on PCI Express.
  constexpr double core_f64_multiply_adds = 20e9, core_bytes = 3e9, bus_bytes = 20e9;
  constexpr double round_trip_seconds = 300e-6;
  const Type type = call.c.type;
  const double f64_multiply_adds =
      call.multiply_adds() * (is_complex(type) ? 4 : 1) * (is_double(type) ? 1 : 0.5);
  return f64_multiply_adds / (settings.cores * core_f64_multiply_adds) >
         round_trip_seconds +
             call.bytes_to_move() / std::min(settings.cores * core_bytes, bus_bytes);
}

}  // namespace clgemm::host
