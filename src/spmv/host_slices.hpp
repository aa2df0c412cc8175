// Sliced ELL's product on a CPU, where a thread takes whole slices.
#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>

#include "backends/common/spmv/gpu_loops.hpp"
#include "primitives/load_balance.hpp"
#include "spmv/host_columns.hpp"
#include "spmv/host_loops.hpp"

namespace quintet::detail::spmv {

template <class Decoder>
struct DecodedAt {
  Decoder decoder;

  QUINTET_FUNCTION auto operator()(Index position) const {
    return decoder.decode(decoder.load(position));
  }

  /// Requests a cache line of values from that position on.
  void prefetch([[maybe_unused]] Index position) const {
    if constexpr (requires { decoder.values; }) prefetch_stream(decoder.values + position);
  }
};

/// Looks at the code for each value, which spares unusual vectors a kernel for each code.
template <class Scalar, class Ordinal>
struct AnyValueAt {
  const SlicedLayout<Ordinal>& A;
  ValueCode code;

  QUINTET_FUNCTION Scalar operator()(Index position) const {
    Scalar value;
    with_value_code<Scalar>(A, code, 0, [&](const auto& at) {
      value = converted<Scalar>(at.decode(at.load(position)));
    });
    return value;
  }

  void prefetch(Index /*position*/) const {}
};

template <class Scalar, class Ordinal, int Count>
void store_slice(const Ordinal* order, Index first, const Pack<Scalar, Count>* sums,
                 const Operands<Scalar>& io) {
  with_store<Count>(io, [&](const auto& put) {
    for (int i = 0; i < slice_rows && order == nullptr; ++i) put(first + i, sums[i]);
    for (int i = 0; i < slice_rows && order != nullptr; ++i) put(order[first + i], sums[i]);
  });
}

/// A whole slice with shared columns, slot by slot, so that the compiler keeps the sums in vector
/// registers. A lane's offsets count from diagonal_of(lane).
template <class Ordinal, class DiagonalOf, class ValueAt, class Reader, class Sums>
void sum_shared_slice(const SlicedRow& at, const DiagonalOf& diagonal_of, const ValueAt& value_at,
                      const Reader& x, Sums* result) {
  const auto* slots = SharedColumns<Ordinal, PlainLoads>(at).slots;
  Sums sums[slice_rows];
  Index own = at.first_value();
  for (int slot = 0; slot < at.slice.width; ++slot, own += slice_rows) {
    const Index offset = slots[slot].offset;
    for (int i = 0; i < slice_rows; i += line_values) value_at.prefetch(own + i);
    if (const std::uint32_t lanes = slots[slot].lanes; lanes == ~std::uint32_t{0}) {
      for (int i = 0; i < slice_rows; ++i)
        sums[i].add_product(value_at(own + i), x(offset + diagonal_of(i)));
    } else {
      // A grid's edge leaves out a few rows, whose values are finite.
      Sums present[slice_rows];
      for (std::uint64_t left = lanes; left != 0;) {
        const int begin = std::countr_zero(left);
        const int end = begin + std::countr_one(left >> begin);
        left = left >> end << end;
        for (int i = begin; i < end; ++i) present[i] = x(offset + diagonal_of(i));
      }
      for (int i = 0; i < slice_rows; ++i) sums[i].add_product(value_at(own + i), present[i]);
    }
  }
  std::copy_n(sums, slice_rows, result);
}

template <class Scalar, class Ordinal, class ValueAt, class Reader>
void multiply_shared_slice(const SlicedLayout<Ordinal>& A, Index first, const ValueAt& value_at,
                           const Reader& x, const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(first);
  const Ordinal* order = A.pattern.order;
  decltype(x(0)) sums[slice_rows];
  if (order == nullptr && at.block.size == 1) {
    // Then a slot's columns are consecutive too, and x is loaded in vectors.
    sum_shared_slice<Ordinal>(
        at, [first](int lane) { return first + lane; }, value_at, x, sums);
  } else {
    Index diagonals[slice_rows];
    for (int i = 0; i < slice_rows; ++i)
      diagonals[i] = block_start<Ordinal>(A.pattern.row_at(first + i), at.block.size);
    sum_shared_slice<Ordinal>(
        at, [&](int lane) { return diagonals[lane]; }, value_at, x, sums);
  }
  store_slice(order, first, sums, io);
}

/// The address, or else that of a zero, with no branch: which lanes end early is unpredictable.
template <class Scalar>
inline const Scalar* element_or_zero(const Scalar* x, Index col, bool is_zero) {
  static const Scalar zero(0);
  const std::uintptr_t own = std::bit_cast<std::uintptr_t>(x) + col * sizeof(Scalar);
  const std::uintptr_t change = own ^ std::bit_cast<std::uintptr_t>(&zero);
  return std::bit_cast<const Scalar*>(own ^ (change & -std::uintptr_t{is_zero}));
}

/// A whole slice with columns of its own, a group of lanes at a time.
template <class Decoder, class Scalar, class Ordinal, class ValueAt>
void multiply_lane_groups(const SlicedLayout<Ordinal>& A, Index first, const ValueAt& value_at,
                          const Scalar* x, const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(first);
  const Index width = at.slice.width;
  Pack<Scalar, 1> all[slice_rows];
  for (int lane = 0; lane < slice_rows; lane += lane_group) {
    const GroupColumns<Decoder> columns(A.pattern, first + lane);
    Pack<Scalar, 1> sums[lane_group];
    const auto add_slot = [&](Index slot, const auto& x_at) {
      const Index own = at.first_value() + slot * slice_rows + lane;
      value_at.prefetch(own + width * slice_rows);
      columns.prefetch(slot);
      for (int i = 0; i < lane_group; ++i) sums[i].add_product(value_at(own + i), {{x_at(i)}});
    };
    for (Index slot = 0; slot < width;) {
      for (; slot < width && !columns.has_padding(slot); ++slot) {
        const Scalar* from = x + columns.base(slot);
        add_slot(slot, [&](int i) { return from[columns.offset(slot, i)]; });
      }
      for (; slot < width && columns.has_padding(slot); ++slot) {
        add_slot(slot, [&](int i) {
          return *element_or_zero(x, columns.base(slot) + columns.offset(slot, i),
                                  columns.is_padding(slot, i));
        });
      }
    }
    std::copy_n(sums, lane_group, all + lane);
  }
  store_slice(A.pattern.order, first, all, io);
}

/// Returns false for the operands that it does not take.
template <class Scalar, class Ordinal, class ValueAt, class Reader>
bool multiply_own_slice(const SlicedLayout<Ordinal>& A, Index first, const ValueAt& value_at,
                        const Reader& x, const Operands<Scalar>& io) {
  if constexpr (std::is_same_v<Reader, ContiguousVector<Scalar>>) {
    const ColumnCode code = A.pattern.slices[first / slice_rows].code;
    const auto multiply = [&]<class Decoder>(std::type_identity<Decoder> /*decoder*/) {
      multiply_lane_groups<Decoder>(A, first, value_at, x.data, io);
    };
    using std::type_identity;
    if (code == ColumnCode::blocks) multiply(type_identity<BlockColumns<Ordinal, PlainLoads>>());
    if (code == ColumnCode::near) multiply(type_identity<NearColumns<Ordinal, PlainLoads>>());
    if (code == ColumnCode::narrow) multiply(type_identity<NarrowColumns<Ordinal, PlainLoads>>());
    if (code == ColumnCode::wide) multiply(type_identity<WideColumns<Ordinal, PlainLoads>>());
  }
  return std::is_same_v<Reader, ContiguousVector<Scalar>>;
}

/// Marked for the device only because with_columns is.
template <class Scalar, class Ordinal, class ValueAt, class Reader>
KOKKOS_INLINE_FUNCTION void multiply_own_columns(const SlicedLayout<Ordinal>& A, Index position,
                                                 const ValueAt& value_at, const Reader& x,
                                                 const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(position);
  decltype(x(0)) sums;
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    for (Index slot = 0; slot < at.slice.width; ++slot) {
      const Ordinal col = column_at(slot);
      if (col != no_column)
        sums.add_product(value_at(at.first_value() + slot * slice_rows), x(col));
    }
  });
  store(io, at.row, sums);
}

/// A CPU has mirrors only under a GPU's profile, as they defeat its prefetching.
template <class Scalar, class Ordinal>
[[gnu::noinline]] void multiply_mirrored_rows(const SlicedLayout<Ordinal>& A, Index first,
                                              Index end, const Operands<Scalar>& io) {
  for (Index row = first; row < end; ++row) {
    store(io, row,
          mirrored_sums<vectors_per_pass, PlainLoads, entries_in_flight - 1>(
              A, A.pattern.locate(row), io.x));
  }
}

template <class Scalar, class Ordinal, class ValueAt, class Reader>
[[gnu::flatten]] void multiply_slice(const SlicedLayout<Ordinal>& A, Index slice,
                                     const ValueAt& value_at, const Reader& x,
                                     const Operands<Scalar>& io) {
  const Index first = slice * slice_rows;
  const Index end = min(first + slice_rows, A.pattern.rows);
  if (A.pattern.slices[slice].has_mirrors != 0) {
    multiply_mirrored_rows(A, first, end, io);
  } else if (A.pattern.slices[slice].code == ColumnCode::shared && end - first == slice_rows) {
    multiply_shared_slice(A, first, value_at, x, io);
  } else if (end - first < slice_rows || !multiply_own_slice(A, first, value_at, x, io)) {
    for (Index position = first; position < end; ++position) {
      multiply_own_columns(A, position, value_at, x, io);
    }
  }
  if (io.dot_terms == nullptr) return;
  Scalar sum(0);
  for (Index position = first; position < end; ++position) {
    const Index row = A.pattern.row_at(position);
    sum += dot_term(io, row, element(io.y, row));
  }
  io.dot_terms[slice] = sum;
}

template <class Scalar, class Ordinal, class Reader>
void multiply_slices(const SlicedLayout<Ordinal>& A, Index first, Index end, const Reader& x,
                     const Operands<Scalar>& io) {
  const auto multiply = [&](const auto& value_at) {
    const Operands<Scalar> own = io;  // a local copy, which stores to y cannot alias
    for (Index slice = first; slice < end; ++slice) multiply_slice(A, slice, value_at, x, own);
  };
  const ValueCode code = A.pattern.slices[0].value_code;
  if constexpr (std::is_same_v<Reader, ContiguousVector<Scalar>>) {
    with_value_code<Scalar>(A, code, 0,
                            [&]<class At>(const At& at) { multiply(DecodedAt<At>{at}); });
  } else {
    multiply(AnyValueAt<Scalar, Ordinal>{A, code});
  }
}

/// Calls body(first, end) on ranges of slices that are equal work.
template <class Exec, class Ordinal, class Body>
void for_each_slice_range(const Exec& exec, const char* label, const SlicedPattern<Ordinal>& A,
                          Stealing stealing, const Body& body) {
  const Index count = ceil_div(A.rows, slice_rows);
  const auto work_before = [slices = A.slices](Index s) {
    return (slices[s].first_slot + s) * slice_rows;
  };
  const Index total = work_before(count - 1) + (A.slices[count - 1].width + Index{1}) * slice_rows;
  for_each_balanced(exec, label, A.slices, count, total, work_before, body, stealing);
}

template <class Exec, class Scalar, class Ordinal, class Reader>
void slices_by_threads(const Exec& exec, const SlicedLayout<Ordinal>& A, const Reader& x,
                       const Operands<Scalar>& io) {
  for_each_slice_range(exec, A.label, A.pattern, Stealing::allowed,
                       [=](Index first, Index end) { multiply_slices(A, first, end, x, io); });
}

}  // namespace quintet::detail::spmv
