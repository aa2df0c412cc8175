#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"
#include "spmv/generic/scale.hpp"

namespace quintet::detail::spmv {
namespace {

constexpr Index pitch_multiple = 32;  // starts every slot on a cache line
constexpr int one_band_shift = 62;
constexpr int short_band_shift = 7;

/// One long row can pad a small matrix past any memory. ELL then takes a width for each short band
/// of rows, so that it can be forced on any matrix.
bool needs_bands(Index rows, Index entries, Index width) {
  constexpr double most_padding = 8;
  constexpr double harmless_slots = 1 << 20;
  return static_cast<double>(rows) * static_cast<double>(width) >
         most_padding * static_cast<double>(entries) + harmless_slots;
}

/// Fills in the shape of the pattern, and returns the number of slots in all bands together.
template <class Exec, class Ordinal, class Offset>
Index lay_out_bands(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Index width,
                    EllPattern<Ordinal>& pattern) {
  const bool banded = needs_bands(A.rows, A.entries, width);
  const Index pitch = banded ? Index{1} << short_band_shift : round_up(A.rows, pitch_multiple);
  const Index bands = ceil_div(A.rows, pitch);
  auto* starts = context.template lasting<Index>("quintet::spmv::ell_bands", bands + 1);
  pattern = {A.rows, banded ? short_band_shift : one_band_shift, pitch, starts, nullptr};
  return offsets_from_sizes(
      context.exec, "quintet::spmv::ell_widths", bands, starts, KOKKOS_LAMBDA(Index band) {
        if (!banded) return width;
        Index longest = 0;
        for (Index row = band * pitch; row < smaller((band + 1) * pitch, A.rows); ++row) {
          longest = larger(longest, row_length(A, row));
        }
        return smaller(longest, width);
      });
}

/// Lays out one of CSR's arrays of entries, columns or values, as ELL.
template <class Exec, class Ordinal, class Offset, class T>
void pad_rows(const Exec& exec, const EllPattern<Ordinal>& pattern, const Offset* offsets,
              const T* from, T padding, T* to) {
  for_each(
      exec, "quintet::spmv::ell_fill", pattern.rows, KOKKOS_LAMBDA(Index row) {
        const auto place = pattern.locate(row);
        for (Index slot = 0; slot < place.width; ++slot) {
          const Index k = offsets[row] + slot;
          to[place.start + slot * pattern.pitch] = k < offsets[row + 1] ? from[k] : padding;
        }
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class Ell final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  Ell(Context<Exec>& context, const Matrix& A, Index width) : width_(width) {
    const Index slots = lay_out_bands(context, A.pattern, width, pattern_) * pattern_.pitch;
    auto* columns = context.template lasting<Ordinal>("quintet::spmv::ell_columns", slots);
    values_ = context.template lasting<Scalar>("quintet::spmv::ell_values", slots);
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
    dispatch(exec, backend, EllLayout<Scalar, Ordinal>{pattern_, values_}, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::string describe() const override {
    if (pattern_.band_shift == one_band_shift) return concat("width ", width_);
    return concat("widths up to ", width_, ", one for each band of ", pattern_.pitch, " rows");
  }

 private:
  Index width_;
  EllPattern<Ordinal> pattern_{};
  Scalar* values_ = nullptr;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index width) {
  return std::make_unique<Ell<Exec, Scalar, Ordinal, Offset>>(context, A, width);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)    \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_ell( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
