// Sorts a triangle's rows by band, level and shape, and stores its pattern in slices.
#include "backends/common/sptrsv/slice_layout.hpp"
#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "primitives/sort.hpp"
#include "sptrsv/analysis.hpp"

namespace quintet::detail::sptrsv {
namespace {

/// Consecutive rows of a step that have as many lanes each.
struct Run {
  Index first;
  Index end;
  int lane_bits;

  KOKKOS_FUNCTION int slice_rows() const { return group_lanes >> lane_bits; }
  KOKKOS_FUNCTION Index slices() const { return ceil_div(end - first, slice_rows()); }
};

KOKKOS_INLINE_FUNCTION Index width_for(Index length, int lane_bits) {
  return ceil_div(length, Index{1} << lane_bits);
}

/// The sorted rows, by position.
struct RowOrder {
  static constexpr int widths = 8;
  static_assert(widths >= batch_slots<float> && (most_lane_bits + 1) * widths <= row_shapes);

  SortKeys format;
  Index level_count;
  const std::uint64_t* keys = nullptr;

  /// The longest rows come first, so that they start first and a slice's first row is its widest.
  KOKKOS_FUNCTION std::uint64_t key_of(Index index, Index band, Index level, Index length,
                                       int batch) const {
    const int lane_bits = lane_bits_for(length, batch);
    const Index width = max(min(width_for(length, lane_bits), Index{widths}), Index{1});
    const Index shape = (most_lane_bits - lane_bits) * widths + widths - width;
    return format.pack((band * level_count + level) * row_shapes + shape, index);
  }

  KOKKOS_FUNCTION Index index(Index position) const { return format.index(keys[position]); }

  /// Rises with the step, but may skip numbers.
  KOKKOS_FUNCTION Index step_key(Index position) const {
    return format.bucket(keys[position]) / row_shapes;
  }

  KOKKOS_FUNCTION bool is_before_band(Index position, Index band) const {
    return step_key(position) < band * level_count;
  }

  KOKKOS_FUNCTION Index band_start(Index position) const {
    const Index band = step_key(position) / level_count;
    return partition_point(0, position, [&](Index p) { return is_before_band(p, band); });
  }

  /// The run that starts at `first`, in a step that ends at `end`.
  KOKKOS_FUNCTION Run run_from(Index first, Index end) const {
    const int bits = lane_bits(first);
    const auto belongs = [&](Index position) { return lane_bits(position) == bits; };
    return {first, belongs(end - 1) ? end : partition_point(first, end, belongs), bits};
  }

  KOKKOS_FUNCTION int lane_bits(Index position) const {
    return most_lane_bits - static_cast<int>(format.bucket(keys[position]) % row_shapes / widths);
  }
};

template <class Ordinal, class Offset>
struct SlicingInput {
  Triangular<Ordinal, Offset> triangle;
  const Offset* sources;  // of a transposed pattern's entries; otherwise null
  LevelSets<Ordinal> levels;
  int batch;
  int bands;  // zero for none
  bool has_ring;
};

/// Each step's first position and first slice, and an end to both.
template <class Ordinal>
struct Steps {
  Index count;
  Index slice_count;
  const Ordinal* positions;
  const Index* slices;
};

/// The slices before their slots are filled, in temporaries.
template <class Ordinal, class Offset>
struct Slicing {
  SlicingInput<Ordinal, Offset> input;
  RowOrder order;
  Steps<Ordinal> steps;
  Index slots;
  const Slice<Ordinal>* slices;
  const Ordinal* ring_floors;  // of each slice: the first position that it finds in the ring
};

template <class Exec, class Ordinal, class Offset>
RowOrder sort_rows(Context<Exec>& context, const SlicingInput<Ordinal, Offset>& input) {
  const Index rows = input.triangle.pattern.rows;
  const int bands = max(input.bands, 1);
  const RowOrder unsorted = {SortKeys(bands * input.levels.count * row_shapes, rows),
                             input.levels.count};
  const BandCuts cuts(input.triangle, bands);
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::sptrsv::row_keys", unsorted.format, rows, KOKKOS_LAMBDA(Index index) {
        return unsorted.key_of(index, cuts.band_of(index), input.levels.of_index[index],
                               count_dependencies(input.triangle, index), input.batch);
      });
  return {unsorted.format, input.levels.count, sorted};
}

/// Writes the steps' first positions and an end, and returns their number.
template <class Exec, class Ordinal>
Index find_step_starts(const Exec& exec, const RowOrder& order, Index rows, int bands,
                       Ordinal* positions) {
  constexpr const char* label = "quintet::sptrsv::find_step_starts";
  if (bands > 1) {
    return find_segments(
        exec, label, rows, positions,
        KOKKOS_LAMBDA(Index p) { return order.step_key(p) != order.step_key(p - 1); });
  }
  // No level is empty, which spares a pass over the rows and a wait.
  for_each(
      exec, label, order.level_count + 1, KOKKOS_LAMBDA(Index level) {
        const auto is_earlier = [&](Index p) { return order.step_key(p) < level; };
        positions[level] = static_cast<Ordinal>(partition_point(0, rows, is_earlier));
      });
  return order.level_count;
}

template <class Ordinal, class Exec>
Steps<Ordinal> find_steps(Context<Exec>& context, const RowOrder& order, Index rows, int bands) {
  const Index most = min(rows, max(bands, 1) * order.level_count);
  auto* positions = context.template temporary<Ordinal>(most + 1);
  const Index count = find_step_starts(context.exec, order, rows, bands, positions);
  auto* slices = context.template temporary<Index>(count + 1);
  const Index slice_count = offsets_from_sizes(
      context.exec, "quintet::sptrsv::count_slices", count, slices, KOKKOS_LAMBDA(Index step) {
        Index total = 0;
        for (Index first = positions[step]; first < positions[step + 1];) {
          const Run run = order.run_from(first, positions[step + 1]);
          total += run.slices();
          first = run.end;
        }
        return total;
      });
  return {count, slice_count, positions, slices};
}

/// Only a step's last band_warps slices arrive at its barrier, as no warp has a later one there.
/// The very last makes up for any that the step lacks.
KOKKOS_INLINE_FUNCTION Index arrivals_of(Index slice, Index step_first, Index step_end) {
  if (slice + 1 < step_end) return step_end - slice <= band_warps ? 1 : 0;
  return 1 + max(band_warps - (step_end - step_first), Index{0});
}

/// Slice `s`, which is of `step`, but for its first_slot.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION Slice<Ordinal> cut_slice(const SlicingInput<Ordinal, Offset>& input,
                                                const RowOrder& order, const Steps<Ordinal>& steps,
                                                Index step, Index s) {
  const Index step_end = steps.positions[step + 1];
  Run run = order.run_from(steps.positions[step], step_end);
  Index in_run = s - steps.slices[step];
  for (; in_run >= run.slices(); run = order.run_from(run.end, step_end)) in_run -= run.slices();
  const Index first = run.first + in_run * run.slice_rows();
  const Index length = count_dependencies(input.triangle, order.index(first));

  Slice<Ordinal> slice{};
  slice.first_position = static_cast<Ordinal>(first);
  slice.gate = input.bands == 0 && step > 0 ? steps.positions[step - 1] - 1 : -1;
  slice.width = static_cast<std::int32_t>(width_for(length, run.lane_bits));
  slice.rows = min(Index{run.slice_rows()}, run.end - first);
  slice.lane_bits = run.lane_bits;
  slice.arrivals = arrivals_of(s, steps.slices[step], steps.slices[step + 1]);
  slice.step_number = step % (1 << step_number_bits);
  slice.enters_ring = first >= step_end - ring_size;
  return slice;
}

/// Writes one lane's slots. The first lane of a row or a slice writes that too.
template <class Ordinal, class Offset>
struct FillLane {
  using Count = typename Triangular<Ordinal, Offset>::Count;

  Slicing<Ordinal, Offset> slicing;
  const Ordinal* positions;  // of each index
  SlicedPattern<Ordinal, Offset> stored;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Slice<Ordinal> slice = slicing.slices[thread / group_lanes];
    const auto lane = static_cast<int>(thread % group_lanes);
    if (lane >= slice.lanes()) return;
    const auto& input = slicing.input;
    const auto& triangle = input.triangle;
    const Index own_position = slice.first_position + (lane >> slice.lane_bits);
    const Index index = slicing.order.index(own_position);
    const auto row = triangle.row_at(index);
    const Index row_lanes = Index{1} << slice.lane_bits;
    const Index padding = slice.width * row_lanes - count_dependencies(triangle, index);
    const Ordinal ring_floor = slicing.ring_floors[thread / group_lanes];
    if (lane == 0) stored.slices[thread / group_lanes] = slice;
    if (lane % row_lanes == 0)
      stored.rows[own_position] = static_cast<Ordinal>(triangle.flip(index));

    Count next = 0;    // of the row's entries
    Index passed = 0;  // of its dependencies
    for (Index k = 0; k < slice.width; ++k) {
      const Index slot = slice.first_slot + k * slice.lanes() + lane;
      const Index wanted = k * row_lanes + lane % row_lanes - padding;
      if (wanted < 0) {
        stored.columns[slot] = padding_column;
        stored.sources[slot] = -1;
        continue;
      }
      for (; !triangle.is_split && passed <= wanted; ++next) {
        passed += triangle.column_index(row, next) < index ? 1 : 0;
      }
      const Count j = triangle.is_split ? static_cast<Count>(wanted) : next - 1;
      const Ordinal position = positions[triangle.column_index(row, j)];
      // Earlier batches are consumed before the step's barrier, so they use ready flags.
      const bool is_in_ring =
          input.has_ring && position >= ring_floor && k >= slice.width - input.batch;
      const Offset entry = triangle.entry(row, j);
      stored.columns[slot] =
          is_in_ring ? ring_column(static_cast<int>(position % ring_size)) : position;
      stored.sources[slot] = input.sources == nullptr ? entry : input.sources[entry];
    }
  }
};

template <class Exec, class Ordinal>
void find_band_starts(const Exec& exec, const RowOrder& order, const Steps<Ordinal>& steps,
                      int bands, Index* starts) {
  for_each(
      exec, "quintet::sptrsv::find_bands", bands + 1, KOKKOS_LAMBDA(Index band) {
        const auto is_earlier = [&](Index step) {
          return order.is_before_band(steps.positions[step], band);
        };
        starts[band] = steps.slices[partition_point(0, steps.count, is_earlier)];
      });
}

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal, Offset> slice_by_level(Context<Exec>& context,
                                        const SlicingInput<Ordinal, Offset>& input) {
  const Exec& exec = context.exec;
  const RowOrder order = sort_rows(context, input);
  const auto steps = find_steps<Ordinal>(context, order, input.triangle.pattern.rows, input.bands);
  const Index count = steps.slice_count;
  auto* slices = context.template temporary<Slice<Ordinal>>(count);
  auto* ring_floors = context.template temporary<Ordinal>(count);
  for_each(
      exec, "quintet::sptrsv::cut_slices", count, KOKKOS_LAMBDA(Index s) {
        const Index step = segment_of(steps.slices, steps.count, s);
        slices[s] = cut_slice(input, order, steps, step, s);
        // From here on, a position's whole slice entered the ring and this step overwrites none.
        const Index oldest_kept = Index{steps.positions[step + 1]} - ring_size + group_lanes;
        ring_floors[s] =
            static_cast<Ordinal>(max(oldest_kept, order.band_start(steps.positions[step])));
      });
  const Index slots = scan(
      exec, "quintet::sptrsv::count_slots", count,
      KOKKOS_LAMBDA(Index s) { return Index{slices[s].width} * slices[s].lanes(); },
      KOKKOS_LAMBDA(Index s, Index first_slot) {
        if (s < count) slices[s].first_slot = first_slot;
      });
  return {input, order, steps, slots, slices, ring_floors};
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
const Index* store_slices(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
                          int bands, SlicedPattern<Ordinal, Offset>& stored,
                          const std::function<void()>& allocate) {
  const SlicingInput<Ordinal, Offset> input = {
      .triangle = analysis.triangle,
      .sources = analysis.sources,
      .levels = analysis.levels,
      .batch = batch_slots_for(analysis.features.bytes.scalar),
      .bands = bands,
      .has_ring = bands > 0 && context.backend == Backend::tuned};
  const Slicing<Ordinal, Offset> slicing = slice_by_level(context, input);
  stored.step_count = slicing.steps.count;
  stored.slice_count = slicing.steps.slice_count;
  stored.slots = slicing.slots;
  allocate();

  const Exec& exec = context.exec;
  const RowOrder order = slicing.order;
  const Index rows = input.triangle.pattern.rows;
  auto* positions = context.template temporary<Ordinal>(rows);
  for_each(
      exec, "quintet::sptrsv::invert_order", rows, KOKKOS_LAMBDA(Index position) {
        positions[order.index(position)] = static_cast<Ordinal>(position);
      });
  for_each(exec, "quintet::sptrsv::fill_slices", slicing.steps.slice_count * group_lanes,
           FillLane<Ordinal, Offset>{slicing, positions, stored});
  if (bands > 0) find_band_starts(exec, order, slicing.steps, bands, stored.band_starts);
  return slicing.steps.slices;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                          \
  template const Index* store_slices(Context<Exec>&, const Analysis<Ordinal, Offset>&, int, \
                                     SlicedPattern<Ordinal, Offset>&,                       \
                                     const std::function<void()>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
