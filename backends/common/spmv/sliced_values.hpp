// The values of sliced ELL, in the smallest of four codes that loses nothing.
//
// All slices have one code, and an entry's position is the same in each. Only the width of an
// element differs: none for a constant, a byte that indexes a dictionary, or a number in single or
// in full precision.
//
// A slice with shared columns may also have mirrors: where a slot below the diagonal equals the
// entries across it, a row reads those instead. Other rows have just brought them into the cache,
// so half of a symmetric matrix is never fetched from memory.
#pragma once

#include <cstdint>

#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {

inline constexpr int dictionary_size = 256;

/// Finite values, so that padding may index any. A constant is the first.
template <class Scalar>
struct Dictionary {
  Double<Scalar> wide[dictionary_size];
  Single<Scalar> single[dictionary_size];

  QUINTET_FUNCTION const Scalar* values() const {
    if constexpr (is_single<Scalar>) {
      return single;
    } else {
      return wide;
    }
  }
};

/// Where some rows of a slice find their values in one slot: at `distance` from the slice's first
/// value, plus a row's lane for its own values, or plus its image_lane for their mirror images.
struct ValueSource {
  static constexpr Index farthest = Index{1} << 28;

  std::int32_t bits;

  static QUINTET_FUNCTION ValueSource own(Index slot) {
    return {static_cast<std::int32_t>(slot * slice_rows * 4)};
  }

  static QUINTET_FUNCTION ValueSource image(Index distance, bool conjugates) {
    return {static_cast<std::int32_t>(distance * 4 + (conjugates ? 3 : 1))};
  }

  QUINTET_FUNCTION int distance() const { return bits >> 2; }
  QUINTET_FUNCTION bool is_image() const { return (bits & 1) != 0; }

  template <class Stored>
  QUINTET_FUNCTION Stored reflect(const Stored& value) const {
    return (bits & 2) != 0 ? conjugated(value) : value;
  }
};

/// The rows of a dense block have their images in one row, and in consecutive slots.
QUINTET_FUNCTION int image_lane(int lane, int row_in_block) {
  return lane - row_in_block + row_in_block * slice_rows;
}

/// A slot's columns are consecutive, so as rows they lie in an even slice and an odd one.
struct alignas(8) Mirror {
  ValueSource even;
  ValueSource odd;

  static QUINTET_FUNCTION bool is_odd(Index column) { return (column & slice_rows) != 0; }
  QUINTET_FUNCTION ValueSource of(Index column) const {
    return {is_odd(column) ? odd.bits : even.bits};
  }
};

template <class Ordinal>
struct SlicedLayout {
  static constexpr const char* label = "quintet::spmv::sliced_ell";
  using Column = Ordinal;

  SlicedPattern<Ordinal> pattern;
  void* values;  // with room for any code; zero in padding
  const void* dictionary;
  Mirror* mirrors;  // one for each slot; null where no slice may have any
  LaunchShape shape;
  bool prefetches;  // later slices

  /// Of a slice whose code is `single` or `full`.
  QUINTET_FUNCTION StoredValues numbers(const Slice& slice) const {
    return {values, slice.value_code == ValueCode::single};
  }

  QUINTET_FUNCTION std::uint8_t* indices() const { return static_cast<std::uint8_t*>(values); }
};

// Each decoder loads the code at a position, counted from a first one, and turns it into a value.

template <class Stored, class Loads>
struct NumberAt {
  const Stored* values;

  QUINTET_FUNCTION Stored load(Index position) const { return Loads::once(values + position); }
  QUINTET_FUNCTION Stored decode(const Stored& value) const { return value; }
};

template <class Scalar>
struct ConstantAt {
  Scalar value;

  QUINTET_FUNCTION bool load(Index /*position*/) const { return false; }
  QUINTET_FUNCTION Scalar decode(bool /*nothing*/) const { return value; }
};

template <class Scalar, class Loads>
struct DictionaryAt {
  const std::uint8_t* indices;
  const Scalar* dictionary;

  QUINTET_FUNCTION unsigned load(Index position) const { return Loads::reused(indices + position); }
  QUINTET_FUNCTION Scalar decode(unsigned index) const { return Loads::reused(dictionary + index); }
};

/// Calls `use` with the decoder for the values from position `first` on.
QUINTET_CALLS_EITHER_SIDE
template <class Scalar, class Loads = PlainLoads, class Ordinal, class Use>
QUINTET_FUNCTION void with_value_code(const SlicedLayout<Ordinal>& A, ValueCode code, Index first,
                                      const Use& use) {
  if constexpr (!is_single<Scalar>) {
    if (code == ValueCode::full) {
      return use(NumberAt<Scalar, Loads>{static_cast<Scalar*>(A.values) + first});
    }
  }
  if (code == ValueCode::single) {
    return use(NumberAt<Single<Scalar>, Loads>{static_cast<Single<Scalar>*>(A.values) + first});
  }
  const Scalar* dictionary = static_cast<const Dictionary<Scalar>*>(A.dictionary)->values();
  if (code == ValueCode::constant) return use(ConstantAt<Scalar>{Loads::reused(dictionary)});
  use(DictionaryAt<Scalar, Loads>{A.indices() + first, dictionary});
}

}  // namespace quintet::detail::spmv
