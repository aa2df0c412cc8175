// Ranges of rows in different formats, served by one launch. Each block works on one of them.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/merge_layout.hpp"
#include "backends/common/spmv/sliced_values.hpp"

namespace quintet::detail::spmv {

inline constexpr int max_partitions = 8;

enum class PartFormat { csr_vector, merge_path, sliced_ell };

/// Only the layout that `format` names is filled in. It counts rows from `first_row`.
template <class Scalar, class Ordinal, class Offset>
struct PartLayout {
  PartFormat format;
  Index blocks;
  Index first_block;
  Index first_row;
  CsrVectorLayout<Ordinal, Offset> csr_vector;
  MergePathLayout<Scalar, Ordinal, Offset> merge_path;
  SlicedLayout<Ordinal> sliced_ell;
};

template <class Scalar, class Ordinal, class Offset>
struct PartitionedLayout {
  static constexpr const char* label = "quintet::spmv::partitioned";

  const PartLayout<Scalar, Ordinal, Offset>* parts;
  int end_blocks[max_partitions];  // past the last part, all the blocks
  LaunchShape shape;

  QUINTET_FUNCTION int blocks() const { return end_blocks[max_partitions - 1]; }

  QUINTET_FUNCTION const PartLayout<Scalar, Ordinal, Offset>& part_of(int block) const {
    int earlier = 0;
    QUINTET_UNROLL
    for (const int end : end_blocks) earlier += end <= block ? 1 : 0;
    return parts[earlier];
  }
};

/// The operands of the rows from `first_row` on.
template <class Scalar>
QUINTET_FUNCTION Operands<Scalar> from_row(Operands<Scalar> io, Index first_row) {
  io.first_row = first_row;
  return io;
}

}  // namespace quintet::detail::spmv
