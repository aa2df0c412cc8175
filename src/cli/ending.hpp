// The last steps of a subcommand that computes something.
#pragma once

#include <functional>
#include <iostream>

#include "arguments.hpp"
#include "output.hpp"

namespace quintet::cli {

/// How long calls run between two waits, when they are timed.
inline constexpr double batch_seconds = 0.02;

/// The rate counts a multiplication and an addition for each product.
void add_run_time(Result& result, double seconds, std::int64_t products, bool is_complex);

/// `difference` describes what is wrong with the output, if anything.
void print_checked(const OutputArguments& arguments, bool as_json, Result& result,
                   const std::function<std::string()>& difference);

/// It comes last, so that no error can follow the file's replacement.
template <class Data, class... Options>
void save_output(const OutputArguments& arguments, const Data& data, const Options&... options) {
  if (arguments.output == "-") return save(std::cout, data, options...);
  if (arguments.output.empty()) return;
  const Progress progress("writing");
  save(arguments.output, data, options...);
}

}  // namespace quintet::cli
