// Reduces segments of rows of features, in an order that is the same on every run.
//
// One thread takes a channel of a segment. So that a long segment does not hold up the rest, each
// aligned run of 64 rows that lies within one is reduced first, then each 64 of those, and so on.
#pragma once

#include "backends/common/conv/voxels.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

inline void require_reduction(Reduction reduction) {
  if (reduction < Reduction::mean || reduction > Reduction::sum) {
    throw ArgumentError("there is no Reduction with the value ", static_cast<int>(reduction));
  }
}

/// Reduces numbers one after another.
template <class Real>
struct Reducer {
  Reduction reduction;
  Index count = 0;
  Real value = 0;

  /// `term` stands for that many numbers.
  KOKKOS_FUNCTION void add(Real term, Index terms = 1) {
    const bool is_nan = term != term;  // NOLINT(misc-redundant-expression)
    if (count == 0 || (reduction == Reduction::max && (term > value || is_nan))) {
      value = term;
    } else if (reduction == Reduction::mean || reduction == Reduction::sum) {
      value += term;
    }
    count += terms;
  }

  KOKKOS_FUNCTION float result() const {
    const bool divides = reduction == Reduction::mean && count > 1;
    return static_cast<float>(divides ? value / static_cast<Real>(count) : value);
  }
};

template <class T>
KOKKOS_INLINE_FUNCTION T& element(const DenseArray<T>& array, Index row, Index channel) {
  return array.data[row * array.row_stride + channel * array.col_stride];
}

struct RowSegments {
  Index count;
  const int* starts;        // of each, and an end; null if there is one
  Index positions;          // in all
  SortedIndices rows = {};  // at each position, unless that is the row
  int most_rows = INT_MAX;  // that count in a segment

  KOKKOS_FUNCTION Index start(Index segment) const {
    return starts != nullptr ? starts[segment] : segment * positions;
  }
};

template <class Scalar>
struct ReducedRuns {
  static constexpr int run_bits = 6;
  static constexpr int most_tiers = 4;

  RowSegments segments;
  DenseArray<const Scalar> features;
  Reduction reduction;
  int tiers = 0;
  double* runs = nullptr;  // by tier from the first, run and channel

  KOKKOS_FUNCTION Index runs_in(int tier) const { return segments.positions >> (run_bits * tier); }

  KOKKOS_FUNCTION double* runs_of(int tier) const {
    double* first = runs;
    for (int lower = 1; lower < tier; ++lower) first += runs_in(lower) * features.cols;
    return first;
  }

  /// Adds a tier's runs from `first` to `end`. Those of tier 0 are the rows.
  KOKKOS_FUNCTION void add(Reducer<double>& reducer, int tier, Index first, Index end,
                           Index channel) const {
    constexpr int in_flight = 8;
    const double* reduced = runs_of(tier);
    const auto term_at = [&](Index i) -> double {
      if (tier > 0) return reduced[i * features.cols + channel];
      const Index row = segments.rows.words != nullptr ? segments.rows.at(i) : i;
      return static_cast<float>(element(features, row, channel));
    };
    const Index each = Index{1} << (run_bits * tier);
    for (; first + in_flight <= end; first += in_flight) {
      double terms[in_flight];
      QUINTET_UNROLL
      for (int i = 0; i < in_flight; ++i) terms[i] = term_at(first + i);
      QUINTET_UNROLL
      for (const double term : terms) reducer.add(term, each);
    }
    for (; first < end; ++first) reducer.add(term_at(first), each);
  }
};

template <class Scalar>
struct ReduceRun {
  ReducedRuns<Scalar> all;
  int tier;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index run = item / all.features.cols;
    const RowSegments& segments = all.segments;
    if (segments.starts != nullptr) {
      const int bits = all.run_bits * tier;
      const Index segment = segment_of(segments.starts, segments.count, run << bits);
      if (segments.starts[segment + 1] < (run + 1) << bits) return;
    }
    Reducer<double> reducer = {all.reduction};
    all.add(reducer, tier - 1, run << all.run_bits, (run + 1) << all.run_bits,
            item % all.features.cols);
    all.runs_of(tier)[item] = reducer.value;
  }
};

template <class Scalar, class Result>
struct ReduceSegment {
  ReducedRuns<Scalar> all;
  DenseArray<Result> results;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index segment = item / results.cols;
    const Index channel = item % results.cols;
    Index first = all.segments.start(segment);
    Index end = min(all.segments.start(segment + 1), first + all.segments.most_rows);
    Reducer<double> reducer = {all.reduction};
    for (int tier = 0; first < end; ++tier) {
      const Index first_run = ceil_div(first, 1 << all.run_bits);
      const Index end_run = end >> all.run_bits;
      const bool has_runs = tier < all.tiers && first_run < end_run;
      all.add(reducer, tier, first, has_runs ? first_run << all.run_bits : end, channel);
      if (!has_runs) break;
      all.add(reducer, tier, end_run << all.run_bits, end, channel);
      first = first_run;
      end = end_run;
    }
    element(results, segment, channel) = static_cast<Result>(reducer.result());
  }
};

/// Writes a row of `results` for each segment: zeros for an empty one.
template <class Exec, class Scalar, class Result>
void reduce_rows(Context<Exec>& context, const char* label, RowSegments segments,
                 const DenseArray<const Scalar>& features, Reduction reduction,
                 const DenseArray<Result>& results) {
  if (reduction == Reduction::first) segments.most_rows = 1;
  ReducedRuns<Scalar> all = {segments, features, reduction};
  const Index longest = min<Index>(segments.most_rows, segments.positions);
  Index runs = 0;
  // A tier pays from two whole runs on.
  while (all.tiers < all.most_tiers && longest >> (all.run_bits * (all.tiers + 1)) > 1) {
    runs += all.runs_in(++all.tiers);
  }
  all.runs = context.template temporary<double>(runs * features.cols);
  for (int tier = 1; tier <= all.tiers; ++tier) {
    for_each(context.exec, label, all.runs_in(tier) * features.cols, ReduceRun<Scalar>{all, tier});
  }
  for_each(context.exec, label, results.rows * results.cols,
           ReduceSegment<Scalar, Result>{all, results});
}

}  // namespace quintet::detail::conv
