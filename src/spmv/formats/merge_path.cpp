#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {
namespace {

/// The arrays that say where the tiles start. The last two may be null.
template <class Ordinal, class Offset>
struct TileArrays {
  Ordinal* rows;
  Offset* starts;
  TileRun* runs;
  unsigned* counts;
};

/// A's offsets need not have been validated. Whatever they are, the tiles' rows rise from the first
/// to the last, and every run lies among the tiles.
template <class Exec, class Ordinal, class Offset>
void find_tiles(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index tiles, Index stride,
                const TileArrays<Ordinal, Offset>& out) {
  for_each(
      exec, "quintet::spmv::find_tiles", tiles + 1, KOKKOS_LAMBDA(Index tile) {
        const auto items_before = [&](Index r) { return Index{A.offsets[r]} - A.offsets[0] + r; };
        const Index items = tile * stride;
        const auto is_earlier = [&](Index r) { return items_before(r + 1) <= items; };
        const Index row = tile == 0       ? 0
                          : tile == tiles ? A.rows
                                          : partition_point(0, A.rows, is_earlier);
        const Index into_row = items - items_before(row);
        const bool cuts = row < A.rows && into_row > merge_snap_entries;
        out.rows[tile] = static_cast<Ordinal>(row);
        out.starts[tile] = static_cast<Offset>(A.offsets[row] + (cuts ? into_row : 0));
        if (out.runs == nullptr) return;
        const auto tile_of = [&](Index item) {
          return static_cast<std::int32_t>(max<Index>(min(item / stride, tiles - 1), 0));
        };
        TileRun run{};
        if (cuts) {
          run = {tile_of(items_before(row) + merge_snap_entries),
                 tile_of(items_before(row + 1) - 1)};
        }
        out.runs[tile] = run;
        if (tile < tiles) out.counts[tile] = 0;
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class MergePath final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  MergePath(Context<Exec>& context, const Matrix& A, Index longest_row, bool one_launch,
            LaunchShape shape) {
    const Index stride = merge_tile_stride(shape.block_threads);
    const Index tiles = ceil_div(A.pattern.rows + A.pattern.entries, stride);
    const bool cuts_rows = tiles > 1 && longest_row > merge_snap_entries;
    const Index counted = cuts_rows && one_launch ? tiles : 0;
    const TileArrays<Ordinal, Offset> arrays = {
        context.template persistent<Ordinal>("quintet::spmv::tile_rows", tiles + 1),
        context.template persistent<Offset>("quintet::spmv::tile_starts", tiles + 1),
        context.template persistent<TileRun>("quintet::spmv::tile_runs",
                                             counted > 0 ? tiles + 1 : 0),
        context.template persistent<unsigned>("quintet::spmv::arrivals", counted)};
    auto* sums = context.template persistent<Scalar>("quintet::spmv::carries", tiles);
    auto* last_partials =
        context.template persistent<Scalar>("quintet::spmv::last_partials", counted);
    find_tiles(context.exec, A.pattern, tiles, stride, arrays);
    layout_ = {A,
               arrays.starts,
               {tiles, arrays.rows, sums},
               {arrays.runs, last_partials, arrays.counts},
               shape};
    adds_carries_ = cuts_rows && !one_launch;
  }

  void load_values(const Exec& /*exec*/, const Matrix& A) override { layout_.matrix = A; }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    dispatch(exec, backend, layout_, io);
    if (adds_carries_) dispatch(exec, backend, layout_.carries, io);
  }

  int vectors_at_once() const override { return 1; }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    if (adds_carries_) return std::nullopt;
    part.format = PartFormat::merge_path;
    part.blocks = layout_.carries.tiles;
    part.merge_path = layout_;
    return part;
  }

  std::string describe() const override {
    return concat(layout_.carries.tiles, " tiles of up to ",
                  merge_tile_items(layout_.shape.block_threads), " rows plus entries");
  }

 private:
  MergePathLayout<Scalar, Ordinal, Offset> layout_{};
  bool adds_carries_ = false;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index longest_row,
    bool one_launch, LaunchShape shape) {
  return std::make_unique<MergePath<Exec, Scalar, Ordinal, Offset>>(context, A, longest_row,
                                                                    one_launch, shape);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)           \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_merge_path( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index, bool, LaunchShape);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
