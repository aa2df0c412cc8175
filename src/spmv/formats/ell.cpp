#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"
#include "spmv/generic/scale.hpp"

namespace quintet::detail::spmv {
namespace {

constexpr int one_band_shift = 62;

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
class Ell final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  Ell(Context<Exec>& context, const Matrix& A, Index width, LaunchShape shape)
      : width_(width), shape_(shape) {
    const Index slots = lay_out_bands(context, A.pattern, width, pattern_) * pattern_.pitch;
    auto* columns = context.template persistent<Ordinal>("quintet::spmv::ell_columns", slots);
    values_ = context.template persistent<Scalar>("quintet::spmv::ell_values", slots);
    pattern_.columns = columns;
    if (width == 0) return;
    pad_rows(context.exec, pattern_, A.pattern.offsets, A.pattern.columns, Ordinal{no_column},
             columns);
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    if (width_ > 0) pad_rows(exec, pattern_, A.pattern.offsets, A.values, Scalar(0), values_);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    if (width_ == 0) return generic::scale(exec, io.beta, io.y);
    dispatch(exec, backend, EllLayout<Scalar, Ordinal>{pattern_, values_, shape_}, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::string describe() const override {
    if (pattern_.band_shift == one_band_shift) return concat("width ", width_);
    return concat("widths up to ", width_, ", one for each band of ", pattern_.pitch, " rows");
  }

 private:
  Index width_;
  LaunchShape shape_;
  EllPattern<Ordinal> pattern_{};
  Scalar* values_ = nullptr;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index width, LaunchShape shape) {
  return std::make_unique<Ell<Exec, Scalar, Ordinal, Offset>>(context, A, width, shape);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)    \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index, LaunchShape);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
