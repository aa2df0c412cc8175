#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"
#include "spmv/formats/slicing.hpp"

namespace quintet::detail::spmv {
namespace {

template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void place_row(const SlicedRow& at,
                                      const CsrArrays<Scalar, Ordinal, Offset>& A, Scalar* values) {
  Index next = A.pattern.offsets[at.row];
  const Index end = A.pattern.offsets[at.row + 1];
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    for (Index slot = 0; slot < at.slice.width; ++slot) {
      const bool holds_entry = next < end && column_at(slot) != no_column;
      values[at.first_value() + slot * slice_rows] = holds_entry ? A.values[next++] : Scalar(0);
    }
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void place_values(const Exec& exec, const SlicedPattern<Ordinal>& pattern,
                  const CsrArrays<Scalar, Ordinal, Offset>& A, Scalar* values) {
  for_each(
      exec, "quintet::spmv::slice_values", pattern.rows,
      KOKKOS_LAMBDA(Index position) { place_row(pattern.locate(position), A, values); });
}

template <class Exec>
Index count_slices(const Exec& exec, const Slice* slices, Index count, ColumnCode code) {
  return reduce<Kokkos::Sum>(
      exec, "quintet::spmv::count_slices", count,
      KOKKOS_LAMBDA(Index s, Index & found) { found += slices[s].code == code ? 1 : 0; });
}

template <class Exec, class Ordinal>
std::string describe_slicing(const Exec& exec, const Slicing<Ordinal>& slicing) {
  const auto& pattern = slicing.pattern;
  const auto slices_with = [&](ColumnCode code) {
    return count_slices(exec, pattern.slices, ceil_div(pattern.rows, slice_rows), code);
  };
  const int window = slicing.window;
  return concat(window > 1 ? concat("sorted in windows of ", window, " rows") : "unsorted",
                "; slices by column code: ", slices_with(ColumnCode::shared), " shared, ",
                slices_with(ColumnCode::blocks), " blocks, ", slices_with(ColumnCode::narrow),
                " narrow, ", slices_with(ColumnCode::wide), " wide");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class SlicedEll final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  SlicedEll(Context<Exec>& context, const Matrix& A, const Slicing<Ordinal>& slicing,
            LaunchShape shape)
      : shape_(shape),
        description_(describe_slicing(context.exec, slicing)),
        pattern_(encode_slices(context, A.pattern, slicing)),
        values_(context.template persistent<Scalar>("quintet::spmv::slice_values",
                                                    slicing.totals.slots * slice_rows)) {}

  void load_values(const Exec& exec, const Matrix& A) override {
    place_values(exec, pattern_, A, values_);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    dispatch(exec, backend, SlicedLayout<Scalar, Ordinal>{pattern_, values_, shape_}, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    part.format = PartFormat::sliced_ell;
    part.blocks = ceil_div(pattern_.rows, shape_.block_threads);
    part.sliced_ell = {pattern_, values_, shape_};
    return part;
  }

  std::string describe() const override { return description_; }

 private:
  LaunchShape shape_;
  std::string description_;
  SlicedPattern<Ordinal> pattern_;
  Scalar* values_;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_sliced_ell(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A,
    const Slicing<Ordinal>& slicing, LaunchShape shape) {
  return std::make_unique<SlicedEll<Exec, Scalar, Ordinal, Offset>>(context, A, slicing, shape);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_sliced_ell(                      \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, const Slicing<Ordinal>&, \
      LaunchShape);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
