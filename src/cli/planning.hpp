// A plan's options, with the files that the command line names.
#pragma once

#include <quintet/spmv.hpp>

#include "arguments.hpp"
#include "io/output_file.hpp"
#include "output.hpp"

namespace quintet::cli {

template <class Exec>
SpmvOptions plan_options(const Exec& exec, const CommonArguments& arguments) {
  SpmvOptions options = arguments.options;
  if (!arguments.profile.empty()) options.profile = load_profile(exec, arguments.profile);
  if (!arguments.tuning.empty()) {
    if (options.autotune) require_place_for(arguments.tuning);
    const bool is_new = options.autotune && !detail::io::holds_data(arguments.tuning);
    options.tuning = is_new ? Tuning() : load_tuning(arguments.tuning);
  }
  return options;
}

/// A GPU loads each kernel on its first use, which would count as the plan's time.
template <class Exec, class Matrix>
void load_planning_kernels(const Exec& exec, const Matrix& A, SpmvOptions options, Op op) {
  if (std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>) return;
  options.autotune = false;
  SpmvPlan(exec, A, options).prepare(exec, op);
}

inline void save_tuning(const CommonArguments& arguments, const SpmvOptions& options) {
  if (options.autotune && options.tuning) save(arguments.tuning, *options.tuning);
}

}  // namespace quintet::cli
