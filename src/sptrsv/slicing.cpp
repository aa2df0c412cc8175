// Sorts a triangle's rows by band, level and shape, and stores its pattern in slices.
#include "sptrsv/slicing.hpp"

#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail::sptrsv {

/// One thread cuts this many positions into slices.
constexpr Index positions_cut_together = 256;

/// The sorted rows, by position.
template <class Ordinal, class Offset>
struct RowOrder {
  static constexpr int widths = 8;
  static_assert(widths >= batch_slots<float> && (most_lane_bits + 1) * widths <= row_shapes);

  Levelled<Ordinal, Offset> A;
  SortKeys format;
  const Ordinal* lengths;  // by index, of the part of a row before its block
  const std::uint64_t* keys = nullptr;

  /// The longest rows come first, so that they start first and a slice's first row has most lanes.
  /// A block's rows have one bucket, and so stay together.
  KOKKOS_FUNCTION std::uint64_t key_of(Index index, const BandCuts<Ordinal, Offset>& cuts,
                                       int batch) const {
    const InBlock block = A.block_of(index);
    const Index head = index - block.rank;
    Index length = 0;
    for (int i = 0; i < block.size; ++i) length = max<Index>(length, lengths[head + i]);
    const int lane_bits = min(lane_bits_for(length, batch), most_lane_bits - bits_for(block.size));
    const Index width = max(min(ceil_div(length, 1 << lane_bits), Index{widths}), Index{1});
    const Index shape = (most_lane_bits - lane_bits) * widths + widths - width;
    const Index step = cuts.band_of(head) * A.levels.count + A.levels.of_index[index];
    return format.pack(step * row_shapes + shape, index);
  }

  KOKKOS_FUNCTION Index size() const { return A.triangle.pattern.rows; }
  KOKKOS_FUNCTION Index index(Index position) const { return format.index(keys[position]); }

  KOKKOS_FUNCTION InBlock block_at(Index position) const {
    return A.blocks == nullptr ? InBlock{} : A.blocks[index(position)];
  }

  /// Rises with the step, but may skip numbers.
  KOKKOS_FUNCTION Index step_key(Index position) const {
    return format.bucket(keys[position]) / row_shapes;
  }

  KOKKOS_FUNCTION Index band(Index position) const { return step_key(position) / A.levels.count; }

  KOKKOS_FUNCTION int lane_bits(Index position) const {
    return most_lane_bits - static_cast<int>(format.bucket(keys[position]) % row_shapes / widths);
  }

  /// A slice takes whole blocks of one step. To save slices it also takes those that need half its
  /// lanes, and pads them.
  KOKKOS_FUNCTION Index slice_end(Index first, Index limit) const {
    const int bits = lane_bits(first);
    const Index step = step_key(first);
    const auto belongs = [&](Index p) { return step_key(p) == step && lane_bits(p) >= bits - 1; };
    const Index end = partition_point(first, min(first + (group_lanes >> bits), limit), belongs);
    return end < limit ? end - block_at(end).rank : end;
  }
};

/// Each slice's first position and each step's first slice, and an end to both.
template <class Ordinal>
struct Steps {
  Index count;
  Index slice_count;
  const Ordinal* positions;
  const Index* slices;

  KOKKOS_FUNCTION Index size(Index step) const { return slices[step + 1] - slices[step]; }
  KOKKOS_FUNCTION Index first_position(Index step) const { return positions[slices[step]]; }
};

template <class Exec, class Ordinal, class Offset>
RowOrder<Ordinal, Offset> sort_rows(Context<Exec>& context, const Levelled<Ordinal, Offset>& A,
                                    const SlicingOptions& options) {
  constexpr const char* label = "quintet::sptrsv::row_keys";
  const Index rows = A.triangle.pattern.rows;
  const int bands = max(options.bands, 1);
  auto* lengths = context.template temporary<Ordinal>(rows);
  for_each(
      context.exec, label, rows, KOKKOS_LAMBDA(Index index) {
        const Index length = count_dependencies(A.triangle, index) - A.block_of(index).rank;
        lengths[index] = static_cast<Ordinal>(length);
      });
  const RowOrder<Ordinal, Offset> unsorted = {
      A, SortKeys(bands * A.levels.count * row_shapes, rows), lengths};
  const BandCuts cuts(A.triangle, bands);
  const int batch = options.batch;
  const std::uint64_t* sorted = sorted_keys(
      context, label, unsorted.format, rows,
      KOKKOS_LAMBDA(Index index) { return unsorted.key_of(index, cuts, batch); });
  return {A, unsorted.format, lengths, sorted};
}

template <class Exec, class Ordinal, class Offset>
Steps<Ordinal> find_steps(Context<Exec>& context, const RowOrder<Ordinal, Offset>& order,
                          int bands) {
  constexpr const char* label = "quintet::sptrsv::find_steps";
  const Exec& exec = context.exec;
  const Index rows = order.size();
  auto* starts_slice = context.template temporary<bool>(rows);
  for_each(
      exec, label, ceil_div(rows, positions_cut_together), KOKKOS_LAMBDA(Index run) {
        const auto start_of = [&](Index any) {
          const Index position = any * positions_cut_together;
          return position < rows ? position - order.block_at(position).rank : rows;
        };
        const Index limit = start_of(run + 1);
        for (Index first = start_of(run); first < limit;) {
          const Index end = order.slice_end(first, limit);
          for (Index p = first; p < end; ++p) starts_slice[p] = p == first;
          first = end;
        }
      });
  auto* positions = context.template temporary<Ordinal>(rows + 1);
  const Index slice_count = find_segments(
      exec, label, rows, positions, KOKKOS_LAMBDA(Index p) { return starts_slice[p]; });
  auto* slices =
      context.template temporary<Index>(min(slice_count, max(bands, 1) * order.A.levels.count) + 1);
  const Index count = find_segments(
      exec, label, slice_count, slices, KOKKOS_LAMBDA(Index s) {
        return order.step_key(positions[s]) != order.step_key(positions[s - 1]);
      });
  return {count, slice_count, positions, slices};
}

/// Describes each slice, but for its first_slot.
template <class Ordinal, class Offset>
struct CutSlice {
  RowOrder<Ordinal, Offset> order;
  Steps<Ordinal> steps;
  SlicingOptions options;
  Slice<Ordinal>* slices;
  Ordinal* ring_floors;  // the first position that each finds in the ring

  KOKKOS_FUNCTION void operator()(Index s) const {
    const Index step = segment_of(steps.slices, steps.count, s);
    const Index first = steps.positions[s];
    const auto rows = static_cast<int>(steps.positions[s + 1] - first);
    Slice<Ordinal> slice{};
    slice.first_position = static_cast<Ordinal>(first);
    slice.gate = static_cast<Ordinal>(
        options.bands == 0 && step > 0 ? steps.first_position(step - 1) - 1 : -1);
    slice.rows = rows;
    slice.lane_bits = order.lane_bits(first);
    Index length = 0;
    for (int r = 0; r < rows; ++r) {
      const InBlock block = order.block_at(first + r);
      length = max<Index>(length, order.lengths[order.index(first + r)]);
      slice.block_heads |= block.rank == 0 ? 1U << r : 0;
      slice.block_rows = max(slice.block_rows, block.size);
    }
    slice.width = static_cast<std::int32_t>(ceil_div(length, 1 << slice.lane_bits));
    ring_floors[s] =
        static_cast<Ordinal>(options.has_ring ? use_ring(slice, s, step) : order.size());
    slices[s] = slice;
  }

  /// Sets what the tuned kernel's ring and barriers need, and returns the slice's ring floor.
  KOKKOS_FUNCTION Index use_ring(Slice<Ordinal>& slice, Index s, Index step) const {
    const bool has_blocks = order.A.blocks != nullptr;
    const Index band = order.band(slice.first_position);
    const auto size_in_band = [&](Index any) {
      const bool exists = any >= 0 && any < steps.count;
      return exists && order.band(steps.first_position(any)) == band ? steps.size(any) : 0;
    };
    const Index previous = size_in_band(step - 1);
    const Index next = size_in_band(step + 1);
    slice.barrier = step % step_barriers;
    // A warp that has come from further back must know that the barrier is free again.
    const Index last_use = step - step_barriers;
    if (size_in_band(last_use) > 0 &&
        s - resident_warps(false, has_blocks) < steps.slices[last_use]) {
      slice.gate = static_cast<Ordinal>(steps.first_position(last_use));
    }
    // A warp waits before its first slice of a step, and arrives after its last, unless it goes on
    // to the next step and so waits at that barrier itself.
    for (int several = 0; several < 2; ++several) {
      const Index warps = resident_warps(several == 1, has_blocks);
      if (previous > 0 && s - warps < steps.slices[step]) {
        slice.warps[several].before = min(warps, previous + steps.size(step));
      }
      if (next > 0 && s + warps >= steps.slices[step + 1] + next) {
        slice.warps[several].after = min(warps, steps.size(step) + next);
      }
    }
    const Index step_end = steps.first_position(step + 1);
    slice.enters_ring = slice.first_position >= step_end - ring_size;
    // From here on, a position's whole slice entered the ring and this step overwrites none.
    const Index oldest_kept = max(step_end - ring_size + group_lanes, Index{0});
    return partition_point(min<Index>(oldest_kept, slice.first_position), slice.first_position,
                           [&](Index p) { return order.band(p) < band; });
  }
};

/// Writes one lane's slots. The first lane of a row or a slice writes that too.
template <class Ordinal, class Offset>
struct FillLane {
  using Count = typename Triangular<Ordinal, Offset>::Count;

  RowOrder<Ordinal, Offset> order;
  const Slice<Ordinal>* slices;
  const Ordinal* ring_floors;
  const Ordinal* positions;  // of each index
  int batch;
  SlicedPattern<Ordinal, Offset> stored;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Slice<Ordinal> slice = slices[thread / group_lanes];
    const auto lane = static_cast<int>(thread % group_lanes);
    if (lane >= slice.lanes()) return;
    const auto& triangle = order.A.triangle;
    const int r = lane >> slice.lane_bits;
    const Index index = order.index(slice.first_position + r);
    const auto row = triangle.row_at(index);
    const Index row_lanes = Index{1} << slice.lane_bits;
    const Index width = slice.width;
    const Index padding = width * row_lanes - order.lengths[index];
    const Ordinal ring_floor = ring_floors[thread / group_lanes];
    if (lane == 0) stored.slices[thread / group_lanes] = slice;
    if (lane % row_lanes == 0) describe_row(slice, r, index);

    Ordinal* columns = stored.columns + slice.first_slot + lane;
    for (Index k = 0; k < width; ++k) {
      const Index j = k * row_lanes + lane % row_lanes - padding;
      Ordinal column = padding_column;
      if (j >= 0) column = positions[triangle.column_index(row, static_cast<Count>(j))];
      // Earlier batches are consumed before the step's barrier, so they use ready flags.
      const bool is_in_ring = column >= ring_floor && k >= width - batch;
      columns[k * slice.lanes()] = is_in_ring ? ring_column(column) : column;
    }
  }

  KOKKOS_FUNCTION void describe_row(const Slice<Ordinal>& slice, int r, Index index) const {
    const auto& triangle = order.A.triangle;
    const auto row = triangle.row_at(index);
    const auto length = static_cast<Count>(order.lengths[index] + slice.rank_of(r));
    const auto is_diagonal = [&](Count j) {
      return j < row.length && triangle.column_index(row, j) == index;
    };
    bool has_one = is_diagonal(length);
    for (Count j = length + 1; has_one && j < row.length; ++j) has_one = !is_diagonal(j);
    const auto end = static_cast<Offset>(triangle.entries_before(index) + length);
    stored.rows[slice.first_position + r] = order.A.row_of(index);
    stored.ends[slice.first_position + r] = has_one ? end : ~end;
  }
};

template <class Exec, class Ordinal, class Offset>
const Index* store_slices(Context<Exec>& context, const Levelled<Ordinal, Offset>& A,
                          const SlicingOptions& options, SlicedPattern<Ordinal, Offset>& stored,
                          const std::function<void()>& allocate) {
  const Exec& exec = context.exec;
  const RowOrder<Ordinal, Offset> order = sort_rows(context, A, options);
  const Steps<Ordinal> steps = find_steps(context, order, options.bands);
  const Index count = steps.slice_count;
  auto* slices = context.template temporary<Slice<Ordinal>>(count);
  auto* ring_floors = context.template temporary<Ordinal>(count);
  auto* first_slots = context.template temporary<Index>(count + 1);
  for_each(exec, "quintet::sptrsv::cut_slices", count,
           CutSlice<Ordinal, Offset>{order, steps, options, slices, ring_floors});
  stored.step_count = steps.count;
  stored.slice_count = count;
  stored.slots = offsets_from_sizes(
      exec, "quintet::sptrsv::count_slots", count, first_slots, KOKKOS_LAMBDA(Index s) {
        return slices[s].for_each_block_slot(0, [](int /*j*/, Index /*slot*/) {});
      });
  allocate();

  auto* positions = context.template temporary<Ordinal>(order.size());
  for_each(
      exec, "quintet::sptrsv::invert_order", order.size(), KOKKOS_LAMBDA(Index position) {
        positions[order.index(position)] = static_cast<Ordinal>(position);
        if (position < count) slices[position].first_slot = first_slots[position];
      });
  for_each(exec, "quintet::sptrsv::fill_slices", count * group_lanes,
           FillLane<Ordinal, Offset>{order, slices, ring_floors, positions, options.batch, stored});
  Index* band_starts = stored.band_starts;
  for_each(
      exec, "quintet::sptrsv::find_bands", options.bands > 0 ? options.bands + 1 : 0,
      KOKKOS_LAMBDA(Index band) {
        const auto is_earlier = [&](Index s) { return order.band(steps.positions[s]) < band; };
        band_starts[band] = partition_point(0, count, is_earlier);
      });
  return steps.slices;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                           \
  template const Index* store_slices(Context<Exec>&, const Levelled<Ordinal, Offset>&,       \
                                     const SlicingOptions&, SlicedPattern<Ordinal, Offset>&, \
                                     const std::function<void()>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
