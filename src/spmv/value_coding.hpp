// Loads sliced ELL's values: finds the smallest code that fits them, writes them in it, and finds
// the slots that have mirror images. sliced_values.hpp describes the result.
//
// Every decision is made on the device, so an update neither waits nor allocates, and a captured
// product follows it. Values count as the same if they compare equal: the sign of a zero cannot
// reach a sum.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/common/bits.hpp"
#include "backends/common/spmv/sliced_values.hpp"
#include "primitives/hash.hpp"
#include "primitives/load_balance.hpp"
#include "runtime/context.hpp"
#include "spmv/host_slices.hpp"

namespace quintet::detail::spmv {

template <class Stored>
KOKKOS_INLINE_FUNCTION Kokkos::complex<double> as_complex(const Stored& value) {
  return Kokkos::complex<double>(converted<Double<Stored>>(value));
}

/// Which codes fit a matrix's values, with a hash table of the distinct ones while they are few.
template <class Scalar>
struct ValueCoding {
  static constexpr int buckets = 2 * dictionary_size;
  static constexpr int most_probes = 96;
  static constexpr Index unused = -1;

  Dictionary<Scalar> dictionary;
  Index entries[buckets];  // one that has the bucket's value
  std::uint8_t indices[buckets];
  int distinct;  // past dictionary_size if no dictionary fits
  int needs_full;

  KOKKOS_FUNCTION bool fits_dictionary() const { return distinct <= dictionary_size; }

  KOKKOS_FUNCTION ValueCode code() const {
    if (fits_dictionary()) return distinct <= 1 ? ValueCode::constant : ValueCode::dictionary;
    return needs_full != 0 ? ValueCode::full : ValueCode::single;
  }

  /// Whether no further value can change the code.
  template <class Stored>
  KOKKOS_FUNCTION bool is_settled() const {
    return !fits_dictionary() && (is_single<Stored> || needs_full != 0);
  }

  /// Any number of threads may call this at once. What they read may be stale, and then only costs
  /// them an atomic.
  template <class Stored>
  KOKKOS_FUNCTION void add(const Stored* values, Index k) {
    const Stored value = values[k];
    if (!is_single<Stored> && needs_full == 0 &&
        !(converted<Stored>(converted<Single<Stored>>(value)) == value)) {
      Atomics{}.store(needs_full, 1);
    }
    if (!fits_dictionary()) return;
    const bool is_finite = value * Stored(0) == Stored(0);
    int bucket = first_bucket(value);
    for (int probe = 0; is_finite && probe < most_probes; ++probe, bucket = next(bucket)) {
      Index entry = entries[bucket];
      if (entry == unused) entry = Atomics{}.peek(entries[bucket]);
      if (entry == unused) {
        if (Atomics{}.peek(distinct) > dictionary_size) return;
        entry = Kokkos::atomic_compare_exchange(entries + bucket, Index{unused}, k);
        if (entry == unused) return append(bucket, value);
      }
      if (values[entry] == value) return;
    }
    Kokkos::atomic_fetch_max(&distinct, dictionary_size + 1);
  }

  /// Of a value that has been added, if all fit the dictionary.
  template <class Stored>
  KOKKOS_FUNCTION std::uint8_t index_of(const Stored& value) const {
    int bucket = first_bucket(value);
    for (int probe = 1; probe < most_probes; ++probe, bucket = next(bucket)) {
      if (dictionary.wide[indices[bucket]] == converted<Scalar>(value)) break;
    }
    return indices[bucket];
  }

 private:
  template <class Stored>
  KOKKOS_FUNCTION void append(int bucket, const Stored& value) {
    const int index = Kokkos::atomic_fetch_add(&distinct, 1);
    if (index >= dictionary_size) return;
    indices[bucket] = static_cast<std::uint8_t>(index);
    dictionary.wide[index] = converted<Scalar>(value);
    dictionary.single[index] = converted<Single<Scalar>>(value);
  }

  static KOKKOS_FUNCTION int next(int bucket) { return (bucket + 1) % buckets; }

  template <class Stored>
  static KOKKOS_FUNCTION int first_bucket(const Stored& value) {
    const auto wide = as_complex(value);
    const double real = wide.real();
    const double imag = wide.imag();
    const std::uint64_t bits =
        mix(__builtin_bit_cast(std::uint64_t, real), __builtin_bit_cast(std::uint64_t, imag) >> 20);
    return static_cast<int>(bits % buckets);
  }
};

/// Finds the codes that fit the values of A's rows.
template <class Exec, class Stored, class Ordinal, class Offset>
void classify_values(const Exec& exec, const BlockArrays<Stored, Ordinal, Offset>& A,
                     ValueCoding<Double<Stored>>* coding) {
  using Coding = ValueCoding<Double<Stored>>;
  constexpr const char* label = "quintet::spmv::classify_values";
  for_each(
      exec, label, Coding::buckets, KOKKOS_LAMBDA(Index bucket) {
        coding->entries[bucket] = Coding::unused;
        if (bucket == 0) coding->distinct = coding->needs_full = 0;
      });
  // A sample settles most matrices, and spares the others a rush of atomics.
  constexpr Index samples = 1024;
  const Index entries = A.pattern.entries * A.size * A.size;
  for_each(
      exec, label, entries > 8 * samples ? samples : 0, KOKKOS_LAMBDA(Index i) {
        coding->add(A.values, A.pattern.offsets[0] + sample_position(i, samples, entries));
      });
  constexpr Index gpu_run = 16;
  constexpr Index host_run = 4096;
  for_each_grain(
      exec, label, entries, gpu_run, host_run,
      KOKKOS_LAMBDA(const Atomics& /*atomics*/, Index first, Index end) {
        if (coding->template is_settled<Stored>()) return;
        const Index start = A.pattern.offsets[0];
        for (Index k = start + first; k < start + end; ++k) {
          if (k > start + first && A.values[k] == A.values[k - 1]) continue;
          coding->add(A.values, k);
          if (coding->template is_settled<Stored>()) return;
        }
      });
}

template <class Stored, class Ordinal, class Offset>
struct LoadSliceRow {
  SlicedLayout<Ordinal> sliced;
  BlockArrays<Stored, Ordinal, Offset> A;
  const ValueCoding<Double<Stored>>* coding;

  KOKKOS_FUNCTION void operator()(Index position) const {
    const SlicedRow at = sliced.pattern.locate(position);
    const ValueCode code = coding->code();
    if (at.lane() == 0) {
      Slice& slice = sliced.pattern.slices[position / slice_rows];
      slice.value_code = code;
      slice.has_mirrors = 0;
    }
    if (code == ValueCode::dictionary) {
      write(at, sliced.indices(), [&](const Stored& value) { return coding->index_of(value); });
    } else if (code == ValueCode::single) {
      write(at, static_cast<Single<Stored>*>(sliced.values),
            [](const Stored& value) { return converted<Single<Stored>>(value); });
    } else if (code == ValueCode::full) {
      write(at, static_cast<Stored*>(sliced.values), [](const Stored& value) { return value; });
    }
  }

  template <class Coded, class Encode>
  KOKKOS_FUNCTION void write(const SlicedRow& at, Coded* all, const Encode& encode) const {
    RowValues<Stored> row(A.pattern, A.size, A.values, at.row);
    Coded* own = all + at.first_value();
    const Index width = at.slice.width;
    with_columns<Ordinal>(at, [&](const auto& column_at) {
      for (Index slot = 0; slot < width; ++slot) {
        const bool holds_entry =
            row.left() == width - slot || (row.left() > 0 && column_at(slot) != no_column);
        own[slot * slice_rows] = holds_entry ? encode(row.take()) : Coded(0);
      }
    });
  }
};

/// The lanes of an unsorted slice take its slots in turn, two to each. The pattern only suggests
/// where a slot's images are: it has a mirror if the values there are its own.
template <class Scalar, class Ordinal>
struct FindMirrors {
  using Shared = SharedColumns<Ordinal, PlainLoads>;
  static constexpr int widest = 256;  // as each slot searches another slice

  SlicedLayout<Ordinal> A;
  Index first_row;  // of the slices, in the whole matrix

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index first = thread / slice_rows * slice_rows;
    const SlicedRow at = A.pattern.locate(first);
    if (!may_mirror(at.slice)) return;
    const bool is_odd = thread % 2 == 1;
    for (Index slot = (thread - first) / 2; slot < at.slice.width; slot += slice_rows / 2) {
      const ValueSource source = find(at, slot, is_odd);
      Mirror& mirror = A.mirrors[at.slice.first_slot + slot];
      (is_odd ? mirror.odd : mirror.even) = source;
      if (!source.is_image()) continue;
      Atomics{}.store(A.pattern.slices[first / slice_rows].has_mirrors, std::uint16_t{1});
    }
  }

  static KOKKOS_FUNCTION bool may_mirror(const Slice& slice) {
    return slice.code == ColumnCode::shared && slice.value_code >= ValueCode::single &&
           slice.width <= widest;
  }

  /// For the entries of a slot whose images lie in an odd slice, or else in an even one.
  KOKKOS_FUNCTION ValueSource find(const SlicedRow& at, Index slot, bool is_odd) const {
    const auto shared = Shared(at).slots[slot];
    const ValueSource own = ValueSource::own(slot);
    if (shared.offset >= first_row) return own;
    Index image_slice = -1;
    Index distance = 0;
    bool are_equal = true;
    bool are_conjugate = true;
    for (std::uint32_t lanes = shared.lanes & lanes_for(at, shared.offset, is_odd); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = countr_zero(lanes);
      if (at.row + lane >= A.pattern.rows) break;
      const Index diagonal = block_start<Ordinal>(at.row + lane, at.block.size);
      const Index column = diagonal + shared.offset;
      if (Mirror::is_odd(column) != is_odd) continue;
      if (column < first_row) return own;
      const int mirrored_lane = image_lane(lane, static_cast<int>(at.row + lane - diagonal));
      if (image_slice < 0) {
        image_slice = column / slice_rows;
        const Index image = position_of(column - first_row, diagonal + first_row);
        distance = image - at.first_value() - (diagonal - at.row);
        if (image < 0 || distance < -ValueSource::farthest) return own;
      }
      if (column / slice_rows != image_slice) return own;
      const Scalar value = value_at(at, own.distance() + lane);
      const Scalar image = value_at(at, distance + mirrored_lane);
      are_equal = are_equal && value == image;
      are_conjugate = are_conjugate && value == conjugated(image);
      if (!are_equal && !are_conjugate) return own;
    }
    return image_slice < 0 ? own : ValueSource::image(distance, !are_equal);
  }

  /// At least the lanes whose column at `offset` lies in an odd slice, or else in an even one.
  static KOKKOS_FUNCTION std::uint32_t lanes_for(const SlicedRow& at, Index offset, bool is_odd) {
    if (at.block.size > 1) return ~0U;
    const Index first_column = at.row + offset;
    const std::uint32_t with_first = ~0U >> (first_column & (slice_rows - 1));
    return Mirror::is_odd(first_column) == is_odd ? with_first : ~with_first;
  }

  /// Of the entry of `row` that starts a block in `column`, or -1.
  KOKKOS_FUNCTION Index position_of(Index row, Index column) const {
    const SlicedRow at = A.pattern.locate(row);
    if (!may_mirror(at.slice)) return -1;
    const Shared column_at(at);
    for (Index slot = at.slice.width - at.block.size; slot >= 0; --slot) {
      if (column_at(slot) == column) return at.first_value() + slot * slice_rows;
    }
    return -1;
  }

  /// At `distance` from the slice's first value.
  KOKKOS_FUNCTION Scalar value_at(const SlicedRow& at, Index distance) const {
    Scalar value[1];
    load_entries<PlainLoads>(value, A.numbers(at.slice), at.first_value() + distance, 0, 1);
    return value[0];
  }
};

/// `first_row` is where A lies in the whole matrix.
template <class Exec, class Stored, class Ordinal, class Offset>
void load_slices(const Exec& exec, const SlicedLayout<Ordinal>& sliced,
                 const BlockArrays<Stored, Ordinal, Offset>& A, Index first_row,
                 ValueCoding<Double<Stored>>* coding) {
  const Index rows = sliced.pattern.rows;
  classify_values(exec, A, coding);
  constexpr const char* label = "quintet::spmv::slice_values";
  const LoadSliceRow<Stored, Ordinal, Offset> load = {sliced, A, coding};
  if constexpr (is_host<Exec>) {
    // In the product's shares, so that each page is first touched by the thread that will read it.
    for_each_slice_range(exec, label, sliced.pattern, Stealing::never, [=](Index first, Index end) {
      for (Index row = first * slice_rows; row < min(end * slice_rows, rows); ++row) load(row);
    });
  } else {
    for_each(exec, label, rows, load);
  }
  if (sliced.mirrors == nullptr) return;
  for_each(exec, "quintet::spmv::find_mirrors", round_up(rows, slice_rows),
           FindMirrors<Double<Stored>, Ordinal>{sliced, first_row});
}

template <class Stored>
struct SampleValue {
  const Stored* values;
  Index entries;
  Index count;
  Kokkos::complex<double>* sample;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Stored value = values[sample_position(i, count, entries)];
    sample[i] = as_complex(value);
  }
};

/// The bytes of each value that its code should save, from a sample. Waits for the instance.
template <class Exec, class Stored>
int estimate_coded_saving(Context<Exec>& context, const Stored* values, Index entries) {
  using Number = Kokkos::complex<double>;
  const Index count = min(entries, Index{dictionary_size});
  auto* sample = context.template temporary<Number>(count);
  for_each(context.exec, "quintet::spmv::sample_values", count,
           SampleValue<Stored>{values, entries, count, sample});
  std::vector<Number> distinct;
  bool fits_single = true;
  for (const Number& value : fetch(context.exec, sample, count)) {
    fits_single = fits_single && converted<Number>(converted<Single<Number>>(value)) == value;
    // Values of which a sample has so many are likely to be more than a dictionary holds.
    if (std::ssize(distinct) <= count / 2 &&
        std::count(distinct.begin(), distinct.end(), value) == 0) {
      distinct.push_back(value);
    }
  }
  if (std::ssize(distinct) <= count / 2) return int{sizeof(Stored)} - (distinct.size() > 1 ? 1 : 0);
  return fits_single ? int{sizeof(Stored) - sizeof(Single<Stored>)} : 0;
}

}  // namespace quintet::detail::spmv
