// The steps of a subcommand that turns vectors into others.
#pragma once

#include "ending.hpp"

namespace quintet::cli {

/// With a row for each column of op(A).
HostArray vectors_for(const VectorArguments& arguments, const HostMatrix& A,
                      const ReadOptions& reading);

struct Timings {
  double plan_seconds;
  double run_seconds;
};

void add_timings(Result& result, const Timings& timings, std::int64_t entries, std::int64_t vectors,
                 bool is_complex);

}  // namespace quintet::cli
