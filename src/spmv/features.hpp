// What analysis tells the model about a matrix. No Kokkos here.
#pragma once

#include <array>
#include <cmath>
#include <quintet/detail/spmv_operands.hpp>
#include <vector>

namespace quintet::detail::spmv {

/// csr_vector's groups have 2^i lanes, for i below this.
inline constexpr int lane_choices = 6;

/// The size of one way of slicing.
struct SliceTotals {
  Index slots = 0;
  Index code_bytes = 0;
};

/// How entries read x, estimated from a sample. Each figure counts entries.
struct Locality {
  double row_lines = 0;     // the first of 32 consecutive entries to touch their cache line
  double slot_lines = 0;    // the same, among the entries in one slot of 32 consecutive rows
  double near_sectors = 0;  // read a new sector, close to one that was read just before
  double far_sectors = 0;   // read a new sector, far from all of those
  double far_log_span = 0;  // over the latter, the sum of log2 of the bytes they are spread over

  /// The typical number of those bytes.
  double far_span() const { return far_sectors > 0 ? std::exp2(far_log_span / far_sectors) : 0; }
};

/// Totals over consecutive rows. Those of adjacent ranges add up.
struct RowStats {
  Index rows = 0;
  Index entries = 0;
  Index longest_row = 0;
  /// Summed over warps, the rounds that the longest of a warp's rows takes with 2^i lanes.
  std::array<Index, lane_choices> warp_rounds = {};
  Index band_widths = 0;     // summed over ELL's bands, the longest row
  Index length_changes = 0;  // rows that differ in length from the one before, in their slice
  Locality locality = {};
  /// Unsorted and sorted. Lower bounds, until analyse_slicing has run.
  std::array<SliceTotals, 2> slicings = {};

  RowStats& operator+=(const RowStats& other);
};

struct ElementBytes {
  int scalar;  // of the vectors
  int ordinal;
  int offset;
  int stored = scalar;  // of the matrix's values
  int sum = scalar;     // of the room for a partial sum, which any vectors must fit
};

struct Features {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  ElementBytes bytes = {};
  int stored_block = 1;  // the size of the blocks, if the caller's matrix is in block CSR

  bool knows_longest_row = false;
  bool is_analysed = false;
  // Rows are analysed in chunks, and partitions start only where chunks do.
  Index chunk_rows = 0;  // of each chunk but the last: whole windows and whole bands
  std::vector<RowStats> chunks = {};
  int block = 1;   // the size of the dense blocks
  int window = 1;  // in which a sorted slicing sorts: whole slices and whole blocks
  std::array<bool, 2> is_slicing_exact = {};
  Index hyb_width = 0;
  Index hyb_overflow = 0;  // the entries past that width
  int coded_saving = 0;    // the bytes of each value that its code is expected to save

  /// The totals of rows that start and end where chunks do.
  RowStats rows_between(Index first_row, Index end_row) const;
  RowStats whole() const { return rows_between(0, rows); }

  /// The bytes of x over which the reads are spread, if many are scattered; otherwise 0.
  double scattered_span() const;
};

/// Before any analysis: typical rows are of the mean length, but one may hold everything.
Features assumed_features(Index rows, Index cols, Index entries, const ElementBytes& bytes);

template <class Scalar, class Ordinal, class Offset>
Features assumed_features(const CsrPattern<Ordinal, Offset>& A, bool stores_single = false) {
  const std::size_t stored = stores_single ? sizeof(Single<Scalar>) : sizeof(Scalar);
  return assumed_features(A.rows, A.cols, A.entries,
                          {sizeof(Scalar), sizeof(Ordinal), sizeof(Offset),
                           static_cast<int>(stored), sizeof(Double<Scalar>)});
}

}  // namespace quintet::detail::spmv
