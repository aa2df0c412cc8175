// What the algorithms share in counting their work, for the model to price.
#pragma once

#include <algorithm>
#include <vector>

#include "backends/common/sptrsv/ready_flags.hpp"
#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {

using model::array_bytes;
using model::real;
using model::Work;

/// The kernels' names in a profile.
namespace profiled {
inline QUINTET_KERNEL(sptrsv, blank);  // the reset of the ready flags
inline QUINTET_KERNEL(sptrsv, sequential);
inline QUINTET_KERNEL(sptrsv, own_rows);     // a lane to a row
inline QUINTET_KERNEL(sptrsv, shared_rows);  // a warp to a row
inline QUINTET_KERNEL(sptrsv, level);
inline QUINTET_KERNEL(sptrsv, slices);
inline QUINTET_KERNEL(sptrsv, bands);
inline QUINTET_KERNEL(sptrsv, find_levels);
inline QUINTET_KERNEL(sptrsv, make_rows);
inline QUINTET_KERNEL(sptrsv, make_slices);
}  // namespace profiled

/// A reset takes a launch, which is much of a small solve. So for few rows the tuned kernels have a
/// second buffer of flags, which each solve resets for the next.
inline int flag_buffers(Backend backend, Index rows) {
  constexpr Index most_rows_in_cache = 1 << 17;
  return backend == Backend::tuned && rows <= most_rows_in_cache ? 2 : 1;
}

/// A problem, with the quantities that several costs need.
struct Costs : Problem {
  explicit Costs(const Problem& problem) : Problem(problem) {}

  static double fraction(unsigned part, unsigned whole) {
    return whole == 0 ? 0 : real(part) / whole;
  }

  std::string_view name(const model::Kernel& kernel) const { return kernel.on(backend); }
  double vector_bytes() const { return rows * bytes.scalar; }
  double row_length() const { return std::max(features.sums.weighted_length(), entries / rows); }
  double scattered_reads() const { return scattered * real(features.dependencies); }
  int buffers() const { return flag_buffers(backend, features.rows); }

  double resident_rows() const {
    constexpr double threads_per_processor = 1024;
    return processors * threads_per_processor;
  }

  std::size_t flag_bytes(int buffer_count) const {
    return array_bytes(buffer_count * features.rows, bytes.scalar) +
           ReadyFlags<double>::header_bytes;
  }

  std::size_t diagonal_bytes() const {
    return features.is_unit ? 0 : array_bytes(features.rows, bytes.scalar) + 256;
  }

  /// The launches of a solve that waits on ready flags.
  std::vector<Work> after_reset(const Work& solve) const {
    if (buffers() == 2) return {solve};
    return {Work{.kernel = name(profiled::blank), .bytes = vector_bytes()}, solve};
  }

  model::TypeBytes bytes = features.bytes;
  int processors = profile.processors;
  int entry_bytes = bytes.ordinal + features.value_bytes;  // a column and a value
  double rows = real(features.rows);
  double entries = real(features.entries);
  double levels = real(features.levels);
  /// The fraction of the dependencies that lie far from those of the row before.
  double scattered =
      fraction(features.column_sample.scattered_rows, features.column_sample.dependent_rows);
  /// The fraction of the rows that depend on one shortly before them.
  double adjacent = fraction(features.column_sample.adjacent_rows, features.column_sample.rows);
};

/// The defaults of a row in the table of algorithms.
struct AlgorithmRow {
  static bool applies(const Features& /*features*/, const Choice& /*choice*/) { return true; }
  static bool has_own_costs(const Problem& /*problem*/) { return true; }
};

}  // namespace quintet::detail::sptrsv
