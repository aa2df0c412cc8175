#pragma once

#include <cstddef>
#include <iosfwd>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <string>
#include <vector>

namespace quintet {

/// A figure that analysis took from the input.
struct Feature {
  std::string name;
  double value = 0;
};

/// What a plan chose, and why.
struct Report {
  std::string operation;
  std::string execution_space;
  std::string profile;
  Backend backend = Backend::generic;  ///< the one that runs: never `automatic`
  std::string algorithm;               ///< the name that forces this choice
  std::string layout;                  ///< its parameters and storage, in words
  std::string reason;
  double predicted_seconds = 0;
  std::size_t bytes_held = 0;  ///< beyond the caller's own matrix
  std::vector<Feature> features;
  std::vector<Prediction> ranking;  ///< best first
};

std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace quintet
