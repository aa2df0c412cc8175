#pragma once

#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

/// Enqueues `job` once for each launch, on that launch's rows and with its shape. The job's order
/// is the whole batch's.
template <class Exec, class Scalar, class Ordinal, class Offset>
void run_launches(const Exec& exec, Backend backend, const Launches& launches,
                  const Job<Scalar, Ordinal, Offset>& job);

}  // namespace quintet::detail::spgemm
