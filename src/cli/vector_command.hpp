// The steps of a subcommand that turns vectors into others.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "output.hpp"

namespace quintet::cli {

/// How long calls run between two waits, when they are timed.
inline constexpr double batch_seconds = 0.02;

/// With a row for each column of op(A).
HostArray vectors_for(const VectorArguments& arguments, const HostMatrix& A,
                      const ReadOptions& reading);

struct Timings {
  double plan_seconds;
  double run_seconds;
};

/// The rate counts a multiplication and an addition for each entry and vector.
void add_timings(Result& result, const Timings& timings, std::int64_t entries, std::int64_t vectors,
                 bool is_complex);

/// `difference` describes what is wrong with the output, if anything.
void print_checked(const VectorArguments& arguments, bool as_json, Result& result,
                   const std::function<std::string()>& difference);

/// It comes last, so that no error can follow the file's replacement.
void save_vectors(const VectorArguments& arguments, const HostArray& vectors);

}  // namespace quintet::cli
