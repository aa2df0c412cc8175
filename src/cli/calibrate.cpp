#include <algorithm>
#include <cctype>
#include <iostream>
#include <quintet/quintet.hpp>

#include "arguments.hpp"
#include "output.hpp"
#include "runtime/output_file.hpp"

namespace quintet::cli {
namespace {

template <class Exec>
Calibration calibrate_on(double seconds) {
  const Progress progress("calibrating");
  return calibrate(Exec(), {seconds, [&](double share) { progress.show(share); }});
}

template <class... Spaces>
Calibration calibrate_named(const std::string& name, double seconds) {
  using Calibrate = Calibration (*)(double);
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::string names;
  for (const auto& [space, run] :
       {std::pair<const char*, Calibrate>(Spaces::name(), calibrate_on<Spaces>)...}) {
    if (std::ranges::equal(std::string_view(space), name, {}, lower, lower)) return run(seconds);
    names += detail::concat(names.empty() ? "" : ", ", space);
  }
  throw ArgumentError("there is no execution space '", name, "': this build has ", names);
}

}  // namespace

void run(const CalibrateArguments& arguments) {
  const bool to_stdout = arguments.output.empty() || arguments.output == "-";
  if (!to_stdout) {
    // What would stop the profile from being saved should not wait for the measurements.
    require_place_for(arguments.output);
    if (detail::holds_data(arguments.output)) load_profiles(arguments.output);
  }
  const Kokkos::Timer timer;
  const Calibration result = calibrate_named<QUINTET_EXECUTION_SPACES>(
      arguments.space.empty() ? Kokkos::DefaultExecutionSpace::name() : arguments.space,
      arguments.seconds);
  print(to_stdout ? std::cerr : std::cout,
        {{{"device", result.profile.device},
          {"measurements", static_cast<std::int64_t>(result.measurements)},
          {"coverage", result.coverage},
          {"median_error", result.median_error},
          {"seconds", timer.seconds()}}},
        arguments.json);
  to_stdout ? save(std::cout, result.profile) : save(arguments.output, result.profile);
}

}  // namespace quintet::cli
