// Merge-path CSR, after Merrill and Garland. The ends of rows and the entries are merged into one
// list, which is cut into tiles of equal length.
#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {
namespace {

/// Leaves each tile room to reach back to the start of a row.
constexpr Index tile_stride = merge_tile_items - merge_snap_entries;

template <class Exec, class Ordinal, class Offset>
void find_tiles(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index tiles,
                Ordinal* tile_rows, Offset* tile_starts) {
  for_each(
      exec, "quintet::spmv::find_tiles", tiles + 1, KOKKOS_LAMBDA(Index tile) {
        const Index items = smaller(tile * tile_stride, A.rows + A.entries);
        const Index row =
            partition_point(0, A.rows, [&](Index r) { return A.offsets[r + 1] + r < items; });
        const Index entry = items - row;
        const bool snaps = entry - A.offsets[row] <= merge_snap_entries;
        tile_rows[tile] = static_cast<Ordinal>(row);
        tile_starts[tile] = snaps ? A.offsets[row] : static_cast<Offset>(entry);
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class MergePath final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  MergePath(Context<Exec>& context, const Matrix& A, Index longest_row) {
    const Index tiles = ceil_div(A.pattern.rows + A.pattern.entries, tile_stride);
    auto* rows = context.template lasting<Ordinal>("quintet::spmv::tile_rows", tiles + 1);
    auto* starts = context.template lasting<Offset>("quintet::spmv::tile_starts", tiles + 1);
    auto* sums = context.template lasting<Scalar>("quintet::spmv::carries", tiles);
    find_tiles(context.exec, A.pattern, tiles, rows, starts);
    layout_ = {A, starts, {tiles, rows, sums}};
    cuts_rows_ = tiles > 1 && longest_row > merge_snap_entries;
  }

  void load_values(const Exec& /*exec*/, const Matrix& A) override { layout_.matrix = A; }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    dispatch(exec, backend, layout_, io);
    if (cuts_rows_) dispatch(exec, backend, layout_.carries, io);
  }

  int vectors_at_once() const override { return 1; }

  std::string describe() const override {
    return concat(layout_.carries.tiles, " tiles of up to ", merge_tile_items,
                  " rows plus entries");
  }

 private:
  MergePathLayout<Scalar, Ordinal, Offset> layout_{};
  bool cuts_rows_ = false;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index longest_row) {
  return std::make_unique<MergePath<Exec, Scalar, Ordinal, Offset>>(context, A, longest_row);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)           \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
