// Markdown tables of benchmarks' medians.
#pragma once

#include <cmath>
#include <iomanip>
#include <limits>
#include <ostream>
#include <quintet/error.hpp>
#include <string>
#include <vector>

#include "harness.hpp"

namespace quintet::perf {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// In microseconds, of those of `implementations` that have run.
inline double fastest(const std::string& prefix, const std::vector<std::string>& implementations) {
  double best = missing;
  for (const std::string& name : implementations) {
    best = std::fmin(best, median_of(detail::concat(prefix, '/', name)).value_or(missing) * 1e6);
  }
  return best;
}

inline void print_header(std::ostream& out, const std::vector<std::string>& titles) {
  out << "\n|";
  for (const std::string& title : titles) out << ' ' << title << " |";
  out << "\n|---|---|";
  for (std::size_t i = 2; i < titles.size(); ++i) out << "--:|";
  out << '\n';
}

inline void print_cell(std::ostream& out, double value, int decimals) {
  out << ' ' << std::fixed << std::setprecision(decimals);
  (std::isnan(value) ? out << '-' : out << value) << " |";
}

/// Of the ratios that are not missing.
class Means {
 public:
  /// Returns the ratio.
  double add(double ratio) {
    if (std::isnan(ratio)) return ratio;
    ++count_;
    sum_ += ratio;
    log_sum_ += std::log(ratio);
    return ratio;
  }

  int count() const { return count_; }
  double arithmetic() const { return sum_ / count_; }
  double geometric() const { return std::exp(log_sum_ / count_); }

 private:
  int count_ = 0;
  double sum_ = 0;
  double log_sum_ = 0;
};

}  // namespace quintet::perf
