// The gradient of a layer's weights: lists the map's pairs, sums them in parts, and adds those up.
#pragma once

#include "conv/operands.hpp"
#include "conv/weights.hpp"

namespace quintet::detail::conv {

/// The first call builds them, and waits.
template <class Exec>
const PairList& pairs_of(Context<Exec>& context, const Map& map) {
  constexpr const char* label = "quintet::conv::list_pairs";
  constexpr Index run_rows = 16;
  const std::lock_guard lock(map.mutex);
  if (map.pairs.starts != nullptr) return map.pairs;
  const MapEntries entries = map.entries;
  const int volume = map.summary.volume;
  Index* starts = nullptr;
  Pair* pairs = nullptr;
  std::tie(starts, pairs) = context.template borrowed<Index, Pair>(label, map.pairs_memory,
                                                                   volume + 1, map.summary.pairs);
  const Index runs = max(ceil_div(entries.rows, run_rows), Index{1});
  auto* hits = context.template temporary<std::uint16_t>(volume * runs);
  auto* before = context.template temporary<Index>(volume * runs + 1);
  for_each(
      context.exec, label, volume * runs, KOKKOS_LAMBDA(Index item) {
        const auto tap = static_cast<int>(item / runs);
        const Index first = (item - tap * runs) * run_rows;
        const int z_group = entries.z_groups.z_group_of(tap);
        const int step = entries.z_groups.step_of(tap);
        MapEntry bits = 0;
        QUINTET_UNROLL
        for (int i = 0; i < run_rows; ++i) {
          if (first + i < entries.rows)
            bits |= (entries.entry(z_group, first + i) >> step & 1) << i;
        }
        hits[item] = static_cast<std::uint16_t>(bits);
      });
  offsets_from_sizes(
      context.exec, label, volume * runs, before,
      KOKKOS_LAMBDA(Index item) { return Index{popcount(std::uint32_t{hits[item]})}; });
  for_each(
      context.exec, label, volume * runs + 1, KOKKOS_LAMBDA(Index item) {
        const auto tap = static_cast<int>(item / runs);
        const Index first = (item - tap * runs) * run_rows;
        if (first == 0) starts[tap] = before[item];
        if (tap == volume) return;
        Pair* next = pairs + before[item];
        for (std::uint32_t bits = hits[item]; bits != 0; bits &= bits - 1) {
          const Index row = first + countr_zero(bits);
          *next++ = Pair{entries.input_at(tap, row), static_cast<int>(row)};
        }
      });
  fence(context.exec, label);  // so that any instance may read them
  return map.pairs = PairList{volume, starts, pairs};
}

template <int InFlight>
KOKKOS_INLINE_FUNCTION float sum_in_order(const float* terms, Index stride, int count) {
  float sum = 0;
  for (int first = 0; first < count; first += InFlight) {
    float loaded[InFlight];
    QUINTET_UNROLL
    for (int i = 0; i < InFlight; ++i) loaded[i] = terms[min(first + i, count - 1) * stride];
    QUINTET_UNROLL
    for (int i = 0; i < InFlight; ++i) sum += first + i < count ? loaded[i] : 0;
  }
  return sum;
}

template <class Scalar>
struct AddParts {
  WeightSums<Scalar> job;
  ZGroups z_groups;
  OffsetOrder order;
  WeightArray<void> result;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index row = item / result.outputs;
    const Index output = item - row * result.outputs;
    const auto tap = static_cast<int>(row / result.inputs);
    const Index input = row - tap * result.inputs;
    const TapParts parts = job.parts.of_tap(tap);
    const float* terms = job.sums_of(parts.first) + input * job.outputs + output;
    const Index stride = Index{job.inputs} * job.outputs;
    // The centre tap has far more parts than the others, and its loads set the time.
    constexpr int few = 8;
    const float sum = parts.count <= 2 * few ? sum_in_order<few>(terms, stride, parts.count)
                                             : sum_in_order<4 * few>(terms, stride, parts.count);
    const Index site = result.site(order(z_groups.offset_of(tap)), input, output);
    if (result.is_float) {
      static_cast<float*>(result.data)[site] = sum;
    } else {
      static_cast<Scalar*>(result.data)[site] = static_cast<Scalar>(sum);
    }
  }
};

template <class Exec, class Scalar>
void write_weight_gradient(Context<Exec>& context, const LoadedWeights<Exec, Scalar>& weights,
                           const Map& map, const DenseArray<const Scalar>& input,
                           const DenseArray<const Scalar>& gradient,
                           const WeightArray<void>& result) {
  constexpr Index least_part = 256;
  constexpr Index most_part = 1 << 16;  // which bounds the rounding of a part's sums
  const Exec& exec = context.exec;
  if (result.inputs * result.outputs == 0) return;
  WeightSums<Scalar> job = {};
  job.inputs = static_cast<int>(round_up(result.inputs, gradient_channel_multiple));
  job.outputs = static_cast<int>(round_up(result.outputs, gradient_channel_multiple));
  const auto rows_of = [&](const DenseArray<const Scalar>& features, Index depth) {
    return vectorised_rows(exec, features, depth,
                           context.template temporary<Scalar>(padded_size(features, depth)));
  };
  job.input = rows_of(input, job.inputs);
  job.gradient = rows_of(gradient, job.outputs);
  weights.kernels.visit([&](const auto& kernels) {
    // Each tap's last part is a short one, so there are up to `volume` more than the pairs fill.
    const auto [each, busy] = kernels.gradient_workers(exec, job.inputs, job.outputs);
    const Index parts = max(busy / each - map.summary.volume, ceil_div(busy, 2 * each));
    job.parts = PairParts{pairs_of(context, map),
                          std::clamp(ceil_div(map.summary.pairs, parts), least_part, most_part)};
    job.part_count = job.parts.first_of(map.summary.volume, map.summary.pairs);
    job.sums = context.template temporary<float>(Index{job.part_count} * job.inputs * job.outputs);
    kernels.sum_gradient(exec, job);
  });
  for_each_waiting(exec, gradient_label, result.offsets * result.inputs * result.outputs,
                   AddParts<Scalar>{job, map.entries.z_groups, weights.padded.order, result});
}

}  // namespace quintet::detail::conv
