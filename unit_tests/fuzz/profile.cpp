// Profile files, and what the model predicts from them.
#include "model/profile.hpp"

#include <array>
#include <sstream>

#include "fuzz/oracles.hpp"
#include "model/predict.hpp"

namespace quintet::fuzz {
namespace {

using namespace detail::model;

constexpr const char* file = "profile.json";

/// With every count at `amount`.
Work work_of(std::string_view kernel, double amount, int block_threads) {
  return {.kernel = kernel,
          .bytes = amount,
          .reread_bytes = amount,
          .gathers = amount,
          .gather_span = amount,
          .lines = amount,
          .branches = amount,
          .threads = 1,  // which leaves the most processors idle
          .steps = amount,
          .longest_chain = amount,
          .handoffs = amount,
          .block_threads = block_threads,
          .allocations = 1};
}

void check_predictions(const DeviceProfile& profile, std::string_view kernel) {
  for (const double amount : {0.0, 1.0, 1e18}) {
    for (const int block_threads : {0, 32, 1024}) {
      const std::array call = {work_of(kernel, amount, block_threads)};
      for (const double seconds :
           {predict(profile, call), predict_part(profile, call.front(), amount, 0)}) {
        require(std::isfinite(seconds) && seconds >= 0, "a prediction is a finite time");
      }
    }
  }
}

}  // namespace

void check(const std::string& bytes) {
  const auto profiles = unless_refused(file, [&] { return parse_profiles(bytes, file); });
  if (!profiles) return;
  for (const DeviceProfile& profile : *profiles) {
    check_predictions(profile, "a kernel that the profile lacks");
    for (const auto& [kernel, costs] : profile.kernels) check_predictions(profile, kernel);
    std::ostringstream out;
    save(out, profile);
    require(parse_profiles(out.str(), file) == std::vector{profile}, "a saved profile reads back");
  }
}

}  // namespace quintet::fuzz
