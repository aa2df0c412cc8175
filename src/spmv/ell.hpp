// ELL, after Bell and Garland: rows padded to one width and stored slot by slot, a thread to a row.
#pragma once

#include "backends/common/spmv/gpu_loops.hpp"
#include "spmv/format.hpp"
#include "spmv/table_row.hpp"

namespace quintet::detail::spmv {

/// A thread to each row of ELL or of sliced ELL.
template <int Count, class Exec, class Layout, class Scalar>
void multiply_rows(const Exec& exec, const Layout& A, const Operands<Scalar>& io) {
  for_each(
      exec, Layout::label, A.pattern.rows,
      KOKKOS_LAMBDA(Index row) { multiply_row<Count, PlainLoads>(A, row, io); });
}

template <class Exec, class Scalar, class Ordinal>
void multiply_generic(const Exec& exec, const EllLayout<Ordinal>& A, const Operands<Scalar>& io) {
  io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
}

inline constexpr int one_band_shift = 62;

/// Fills in the shape of the pattern, and returns the number of slots in all bands together.
template <class Exec, class Ordinal, class Offset>
Index lay_out_bands(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Index width,
                    EllPattern<Ordinal>& pattern) {
  const bool banded = ell_needs_bands(A.rows, A.entries, width);
  const Index pitch = banded ? ell_band_rows : round_up(A.rows, ell_pitch_multiple);
  const Index bands = ceil_div(A.rows, pitch);
  auto* starts = context.template persistent<Index>("quintet::spmv::ell_bands", bands + 1);
  pattern = {A.rows, banded ? ell_band_shift : one_band_shift, pitch, starts, nullptr};
  return offsets_from_sizes(
      context.exec, "quintet::spmv::ell_widths", bands, starts, KOKKOS_LAMBDA(Index band) {
        if (!banded) return width;
        Index longest = 0;
        for (Index row = band * pitch; row < min((band + 1) * pitch, A.rows); ++row) {
          longest = max(longest, row_length(A, row));
        }
        return min(longest, width);
      });
}

/// Lays out one of CSR's arrays of entries, columns or values, as ELL.
template <class Exec, class Ordinal, class Offset, class T>
void pad_rows(const Exec& exec, const EllPattern<Ordinal>& pattern, const Offset* offsets,
              const T* from, T padding, T* to) {
  for_each(
      exec, "quintet::spmv::ell_fill", pattern.rows, KOKKOS_LAMBDA(Index row) {
        const auto at = pattern.locate(row);
        for (Index slot = 0; slot < at.width; ++slot) {
          const Index k = offsets[row] + slot;
          to[at.start + slot * pattern.pitch] = k < offsets[row + 1] ? from[k] : padding;
        }
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class EllFormat final : public FormatOf<EllFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  EllFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from)
      : EllFormat(context, from, from.longest_row) {}

  /// Holds the first `width` entries of each row.
  EllFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from, Index width)
      : width_(width), shape_(from.shape()) {
    const Index slots = lay_out_bands(context, from.pattern, width, pattern_) * pattern_.pitch;
    // A thread has its rows' part of every slot.
    auto* columns = reinterpret_cast<Ordinal*>(context.template persistent<UnplacedByte>(
        "quintet::spmv::ell_columns", slots * Index{sizeof(Ordinal)}));
    values_ = from.template allocate_values<Scalar>(context, "quintet::spmv::ell_values", slots);
    pattern_.columns = columns;
    if (width == 0) return;
    pad_rows(context.exec, pattern_, from.pattern.offsets, from.pattern.columns, Ordinal{no_column},
             columns);
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    if (width_ == 0) return;
    with_both<Scalar>(A.values, values_, [&]<class Stored>(const Stored* from, Stored* to) {
      pad_rows(exec, pattern_, A.pattern.offsets, from, Stored(0), to);
    });
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    if (width_ == 0) return store_zero_sums(exec, io);
    launch(exec, backend, EllLayout<Ordinal>{pattern_, values_, shape_}, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::string describe(const Exec& /*exec*/) const override {
    if (pattern_.band_shift == one_band_shift) return concat("width ", width_);
    return concat("widths up to ", width_, ", one for each band of ", pattern_.pitch, " rows");
  }

 private:
  Index width_;
  LaunchShape shape_;
  EllPattern<Ordinal> pattern_{};
  StoredValues values_;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, ell);
inline QUINTET_KERNEL(spmv, make_ell);
}  // namespace kernels

struct Ell : TableRow<SpmvAlgorithm::ell> {
  static constexpr const char* name = "ell";
  template <class... Types>
  using Converted = EllFormat<Types...>;

  /// Kokkos chooses the blocks of the generic kernel.
  static bool has_block_size(Backend backend) { return backend != Backend::generic; }

  /// For the first `width` entries of each row, which are a `fraction` of all.
  static void add_head(Candidate& sum, const Workload& job, Index width, double fraction) {
    const bool banded = ell_needs_bands(job.stats.rows, job.stats.entries, width);
    const Index bands = banded ? ceil_div(job.stats.rows, ell_band_rows) : 1;
    const Index values = banded ? std::min(job.stats.band_widths, bands * width) * ell_band_rows
                                : round_up(job.stats.rows, ell_pitch_multiple) * width;
    Work work = job.padded(kernels::ell, fraction, real(values), width);
    work.bytes += real(values) * job.bytes.ordinal;
    sum.call.push_back(width > 0 ? work : job.scale());
    sum.setup.push_back(job.conversion(kernels::make_ell, real(values), 3));
    sum.setup.back().longest_chain = real(width);
    sum.bytes += array_bytes(bands + 1, sizeof(Index)) + array_bytes(values, job.bytes.ordinal) +
                 array_bytes(values, job.bytes.stored);
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    add_head(sum, job, job.stats.longest_row, 1);
  }
};

}  // namespace quintet::detail::spmv
