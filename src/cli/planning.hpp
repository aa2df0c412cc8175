// A plan's options, with the files that the command line names.
#pragma once

#include "arguments.hpp"
#include "output.hpp"
#include "runtime/output_file.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {

template <class Arguments>
auto plan_options(const Exec& exec, const Arguments& arguments) {
  auto options = arguments.options;
  if (!arguments.profile.empty()) options.profile = load_profile(exec, arguments.profile);
  if (!arguments.tuning.empty()) {
    if (options.autotune) require_place_for(arguments.tuning);
    const bool is_new = options.autotune && !detail::holds_data(arguments.tuning);
    options.tuning = is_new ? Tuning() : load_tuning(arguments.tuning);
  }
  return options;
}

/// For a plan that is built only so that the timed one finds its kernels loaded.
template <class Options>
Options untimed(Options options) {
  options.autotune = false;
  return options;
}

template <class Arguments, class Options>
void save_tuning(const Arguments& arguments, const Options& options) {
  if (options.autotune && options.tuning) save(arguments.tuning, *options.tuning);
}

}  // namespace quintet::cli
