// COO, after Bell and Garland: tiles of equally many entries, each with a segmented reduction. And
// their HYB: ELL up to a cut-off width, and COO for the rest of each longer row.
#pragma once

#include "matrix/transpose.hpp"
#include "spmv/ell.hpp"
#include "spmv/format.hpp"
#include "spmv/host_loops.hpp"
#include "spmv/table_row.hpp"
#include "spmv/tiles.hpp"

namespace quintet::detail::spmv {

template <class Scalar, class Ordinal>
struct CooTile {
  using Layout = CooLayout<Scalar, Ordinal>;

  const Layout& A;
  const Operands<Scalar>& io;
  Index index;
  Index start = index * Layout::tile_entries;
  int count = static_cast<int>(min(A.entries - start, Index{Layout::tile_entries}));
  const Ordinal* rows = A.rows + start;

  KOKKOS_INLINE_FUNCTION bool ends_segment(int i) const {
    return i + 1 == count || rows[i] != rows[i + 1];
  }

  /// Takes the sum of the segment whose last entry is `last`.
  KOKKOS_INLINE_FUNCTION void write_segment(int last, const Scalar& sum) const {
    const bool continues = rows[last] == A.carries.tile_rows[index + 1];
    if (!continues) accumulate(io, rows[last], sum);
    if (last + 1 == count) A.carries.sums[index] = continues ? sum : Scalar(0);
  }
};

template <class Exec, class Scalar, class Ordinal>
void coo_by_threads(const Exec& exec, const CooLayout<Scalar, Ordinal>& A,
                    const Operands<Scalar>& io) {
  for_each(exec, A.label, A.carries.tiles, [=](Index t) {
    const CooTile<Scalar, Ordinal> tile{A, io, t};
    with_values<Scalar>(A.values, [&](const auto* values) {
      for (int begin = 0, i = 0; i < tile.count; ++i) {
        if (!tile.ends_segment(i)) continue;
        tile.write_segment(i, dot(A.columns, values, tile.start + begin, tile.start + i + 1,
                                  StridedVectors<Scalar, 1>{io.x})
                                  .of[0]);
        begin = i + 1;
      }
    });
  });
}

template <class Exec, class Scalar, class Ordinal>
void coo_by_teams(const Exec& exec, const CooLayout<Scalar, Ordinal>& A,
                  const Operands<Scalar>& io) {
  using Staged = StagedProducts<Scalar>;
  Kokkos::parallel_for(
      A.label, Staged::policy(exec, A.carries.tiles, coo_tile_entries / entries_in_flight),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        const CooTile<Scalar, Ordinal> tile{A, io, team.league_rank()};
        const Staged products(team, A.columns, A.values, tile.start, tile.count, io);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile.count), [&](int i) {
          if (!tile.ends_segment(i)) return;
          const Index begin =
              partition_point(0, i, [&](Index k) { return tile.rows[k] < tile.rows[i]; });
          tile.write_segment(i, products.sum(static_cast<int>(begin), i + 1));
        });
      });
}

template <class Exec, class Scalar, class Ordinal>
void multiply_generic(const Exec& exec, const CooLayout<Scalar, Ordinal>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    coo_by_threads(exec, A, io);
  } else {
    coo_by_teams(exec, A, io);
  }
}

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

template <class Exec, class Scalar, class Ordinal, class Offset>
class CooFormat final : public FormatOf<CooFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;
  using Layout = CooLayout<Scalar, Ordinal>;

 public:
  /// Holds all but the first `skipped` entries of each row. With none skipped, the columns and
  /// values are CSR's own. Otherwise they are gathered.
  CooFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from, Index skipped = 0) {
    const CsrPattern<Ordinal, Offset>& A = from.pattern;
    const Exec& exec = context.exec;
    auto* offsets = context.template temporary<Index>(A.rows + 1);
    const Index entries = offsets_of_tails(exec, A, skipped, offsets);
    if (entries == 0) return;

    const Index gathered = skipped > 0 ? entries : 0;
    auto* rows = context.template persistent<Ordinal>("quintet::spmv::coo_rows", entries);
    auto* columns = context.template persistent<Ordinal>("quintet::spmv::coo_columns", gathered);
    values_ = from.template allocate_values<Scalar>(context, "quintet::spmv::coo_values", gathered);
    sources_ = context.template persistent<Offset>("quintet::spmv::coo_sources", gathered);
    expand_rows(exec, A, offsets, entries, rows, sources_);
    gather_values(exec, gathered, sources_, A.columns, columns);

    const Index tiles = ceil_div(entries, Layout::tile_entries);
    auto* tile_rows = context.template persistent<Ordinal>("quintet::spmv::tile_rows", tiles + 1);
    auto* sums = context.template persistent<Scalar>("quintet::spmv::carries", tiles);
    find_tile_rows(exec, rows, tiles, Layout::tile_entries, A.rows, tile_rows);
    layout_ = {entries, rows, columns, values_, {tiles, tile_rows, sums}};
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    if (sources_ != nullptr) {
      return with_both<Scalar>(A.values, values_, [&](const auto* from, auto* to) {
        gather_values(exec, layout_.entries, sources_, from, to);
      });
    }
    layout_.columns = A.pattern.columns;
    layout_.values = A.values;
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    store_zero_sums(exec, io);
    if (layout_.carries.tiles > 0) launch(exec, backend, layout_, io);
    if (layout_.carries.tiles > 1) launch(exec, backend, layout_.carries, io);
  }

  int vectors_at_once() const override { return 1; }

  std::string describe(const Exec& /*exec*/) const override {
    return concat(layout_.entries, " entries in ", layout_.carries.tiles, " tiles");
  }

 private:
  Layout layout_{};
  StoredValues values_;
  Offset* sources_ = nullptr;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, coo);
inline QUINTET_KERNEL(spmv, make_coo);
}  // namespace kernels

struct Coo : TableRow<SpmvAlgorithm::coo> {
  static constexpr const char* name = "coo";
  template <class... Types>
  using Converted = CooFormat<Types...>;

  static bool has_block_size(Backend /*backend*/) { return false; }

  /// For the last `entries` of the rows, which it adds to y.
  static void add_tail(Candidate& sum, const Workload& job, Index entries, bool is_gathered) {
    sum.setup.push_back(job.conversion(kernels::make_coo, real(entries), is_gathered ? 7 : 4));
    sum.setup.back().longest_chain = 0;
    if (entries == 0) return;
    const double fraction = real(entries) / job.entries;
    const Index tiles = ceil_div(entries, coo_tile_entries);
    Work work = job.vectors(kernels::coo, fraction);
    work.bytes += real(entries) * (job.entry_bytes + job.bytes.ordinal);
    work.threads = std::min(job.rows, real(entries));
    work.steps = real(entries);
    work.lines = fraction * job.stats.locality.row_lines;
    work.block_threads = 0;
    sum.call.push_back(work);
    if (tiles > 1) sum.call.push_back(job.carries(tiles, coo_tile_entries));
    sum.bytes += array_bytes(entries, job.bytes.ordinal) +
                 array_bytes(tiles + 1, job.bytes.ordinal) + array_bytes(tiles, job.bytes.sum) +
                 (is_gathered ? job.gathered_bytes(entries) : 0);
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    sum.call.push_back(job.scale());
    add_tail(sum, job, job.stats.entries, false);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class HybFormat final : public FormatOf<HybFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  HybFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from)
      : head_(context, from, from.features.hyb_width),
        tail_(context, from, from.features.hyb_width) {}

  void load_values(const Exec& exec, const Matrix& A) override {
    head_.load_values(exec, A);
    tail_.load_values(exec, A);
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    head_.apply(exec, backend, io);
    tail_.apply(exec, backend, adding(io));
  }

  int vectors_at_once() const override { return 1; }

  std::string describe(const Exec& exec) const override {
    return concat("ELL of ", head_.describe(exec), "; COO of ", tail_.describe(exec));
  }

 private:
  EllFormat<Exec, Scalar, Ordinal, Offset> head_;
  CooFormat<Exec, Scalar, Ordinal, Offset> tail_;
};

struct Hyb : TableRow<SpmvAlgorithm::hyb> {
  static constexpr const char* name = "hyb";
  template <class... Types>
  using Converted = HybFormat<Types...>;

  static bool has_block_size(Backend backend) { return Ell::has_block_size(backend); }

  static std::string parameters(const Setting& /*setting*/, const RowStats& /*rows*/,
                                const Features& features) {
    return "width=" + std::to_string(features.hyb_width);
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    const Features& features = job.features;
    Ell::add_head(sum, job, features.hyb_width, 1 - real(features.hyb_overflow) / job.entries);
    Coo::add_tail(sum, job, features.hyb_overflow, features.hyb_width > 0);
  }
};

}  // namespace quintet::detail::spmv
