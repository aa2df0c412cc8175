// Settles on one choice: by the model, by timing, or from a saved tuning.
#pragma once

#include <functional>

#include "spmv/model/work.hpp"

namespace quintet::detail::spmv {

/// What a decision may ask of the device that the matrix is on.
struct Inquiries {
  /// Replaces the lower bounds of a slicing in the problem's features by its size.
  std::function<void(bool sorted)> survey;
  /// The seconds of one call.
  std::function<double(const Choice&)> time;
};

/// What sets a problem apart in a Tuning, beside its features and options.
struct Identity {
  std::string operation;
  std::string device;
  bool is_complex;
  std::uint64_t pattern_hash;
};

struct Decision {
  Choice choice;
  std::vector<Prediction> ranking;
  std::string reason;
  double unplanned_seconds = 0;
};

/// For a plan, from analysed features. `bytes_held` is what it holds whatever the choice.
Decision decide(const Problem& problem, const Identity& identity, std::size_t bytes_held,
                const Inquiries& device);

/// For a one-shot call on `vectors` vectors, which holds nothing and times nothing.
Choice decide_once(const Problem& problem, Index vectors, const Inquiries& device);

}  // namespace quintet::detail::spmv
