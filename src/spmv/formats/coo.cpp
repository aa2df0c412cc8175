#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"
#include "spmv/generic/scale.hpp"

namespace quintet::detail::spmv {
namespace {

/// Where each row starts once its first `skipped` entries are left out. Returns the total.
template <class Exec, class Ordinal, class Offset>
Index offsets_of_tails(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index skipped,
                       Index* offsets) {
  return offsets_from_sizes(
      exec, "quintet::spmv::coo_offsets", A.rows, offsets,
      KOKKOS_LAMBDA(Index row) { return max(row_length(A, row) - skipped, Index{0}); });
}

/// Sets each entry's row and, where `sources` is given, its position in CSR.
template <class Exec, class Ordinal, class Offset>
void expand_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, const Index* offsets,
                 Index entries, Ordinal* rows, Offset* sources) {
  for_each(
      exec, "quintet::spmv::coo_rows", entries, KOKKOS_LAMBDA(Index k) {
        const Index row = segment_of(offsets, A.rows, k);
        rows[k] = static_cast<Ordinal>(row);
        if (sources != nullptr) {
          sources[k] = static_cast<Offset>(A.offsets[row + 1] - (offsets[row + 1] - k));
        }
      });
}

template <class Exec, class Ordinal>
void find_tile_rows(const Exec& exec, const Ordinal* rows, Index tiles, Index tile_entries,
                    Index row_count, Ordinal* tile_rows) {
  for_each(
      exec, "quintet::spmv::find_tiles", tiles + 1, KOKKOS_LAMBDA(Index tile) {
        tile_rows[tile] =
            tile < tiles ? rows[tile * tile_entries] : static_cast<Ordinal>(row_count);
      });
}

/// With nothing skipped, the columns and values are CSR's own. Otherwise they are gathered.
template <class Exec, class Scalar, class Ordinal, class Offset>
class Coo final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Layout = CooLayout<Scalar, Ordinal>;

 public:
  Coo(Context<Exec>& context, const Matrix& A, Index skipped) {
    const Exec& exec = context.exec;
    auto* offsets = context.template temporary<Index>(A.pattern.rows + 1);
    const Index entries = offsets_of_tails(exec, A.pattern, skipped, offsets);
    if (entries == 0) return;

    const Index gathered = skipped > 0 ? entries : 0;
    auto* rows = context.template persistent<Ordinal>("quintet::spmv::coo_rows", entries);
    auto* columns = context.template persistent<Ordinal>("quintet::spmv::coo_columns", gathered);
    values_ = context.template persistent<Scalar>("quintet::spmv::coo_values", gathered);
    sources_ = context.template persistent<Offset>("quintet::spmv::coo_sources", gathered);
    expand_rows(exec, A.pattern, offsets, entries, rows, sources_);
    gather_values(exec, gathered, sources_, A.pattern.columns, columns);

    const Index tiles = ceil_div(entries, Layout::tile_entries);
    auto* tile_rows = context.template persistent<Ordinal>("quintet::spmv::tile_rows", tiles + 1);
    auto* sums = context.template persistent<Scalar>("quintet::spmv::carries", tiles);
    find_tile_rows(exec, rows, tiles, Layout::tile_entries, A.pattern.rows, tile_rows);
    layout_ = {entries, rows, columns, values_, {tiles, tile_rows, sums}};
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    if (sources_ != nullptr)
      return gather_values(exec, layout_.entries, sources_, A.values, values_);
    layout_.columns = A.pattern.columns;
    layout_.values = A.values;
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    generic::scale(exec, io.beta, io.y);
    if (layout_.carries.tiles > 0) dispatch(exec, backend, layout_, io);
    if (layout_.carries.tiles > 1) dispatch(exec, backend, layout_.carries, io);
  }

  int vectors_at_once() const override { return 1; }

  std::string describe() const override {
    return concat(layout_.entries, " entries in ", layout_.carries.tiles, " tiles");
  }

 private:
  Layout layout_{};
  Scalar* values_ = nullptr;
  Offset* sources_ = nullptr;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_coo(Context<Exec>& context,
                                                  const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                  Index skipped) {
  return std::make_unique<Coo<Exec, Scalar, Ordinal, Offset>>(context, A, skipped);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)    \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_coo( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
