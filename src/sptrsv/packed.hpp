// Substitution on one thread of a CPU, from a packed copy of the triangle.
//
// In their own order most rows wait for the one before, so the processor idles for the length of
// that chain. The copy therefore cuts the rows into short runs, and orders each run by its own
// levels. Neighbouring rows are then independent and equally long, while x stays in cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "backends/common/sptrsv/vectors.hpp"
#include "matrix/summed_pattern.hpp"
#include "primitives/host_dot.hpp"
#include "runtime/context.hpp"
#include "sptrsv/model.hpp"
#include "sptrsv/values.hpp"

namespace quintet::detail::sptrsv {

template <class Ordinal>
struct PackedRow {
  Ordinal row;
  std::make_unsigned_t<Ordinal> length;
};

/// Writes the indices in the order in which they are solved, with their numbers of dependencies.
template <class Ordinal, class Offset>
void order_by_local_levels(const Triangular<Ordinal, Offset>& triangle, PackedRow<Ordinal>* rows) {
  constexpr Index shortest_run = 2048;
  constexpr Index longest_run = 1 << 15;
  constexpr Index rows_a_level = 6;  // enough to hide one row's latency
  constexpr unsigned lengths_told_apart = 32;
  std::vector<int> levels(longest_run);
  std::vector<PackedRow<Ordinal>> by_index(longest_run);
  std::vector<int> by_length(longest_run);
  std::vector<int> starts;
  // A stable counting sort of the run's rows.
  const auto sort = [&](int count, int keys, const auto& row_at, const auto& key_of,
                        const auto& put) {
    starts.assign(keys + 1, 0);
    for (int i = 0; i < count; ++i) ++starts[key_of(i) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int k = 0; k < count; ++k) put(starts[key_of(row_at(k))]++, row_at(k));
  };
  for (Index first = 0; first < triangle.pattern.rows;) {
    int count = 0;
    int depth = 0;
    do {
      int level = 0;
      PackedRow<Ordinal> row = {static_cast<Ordinal>(triangle.flip(first + count)), 0};
      triangle.for_each_dependency(first + count, [&](Offset /*entry*/, Ordinal dependency) {
        if (dependency >= first) level = max(level, levels[dependency - first] + 1);
        ++row.length;
      });
      by_index[count] = row;
      levels[count++] = level;
      depth = max(depth, level + 1);
    } while (first + count < triangle.pattern.rows && count < longest_run &&
             (count < shortest_run || count < rows_a_level * depth));
    sort(
        count, lengths_told_apart, std::identity(),
        [&](int i) { return std::min<Index>(by_index[i].length, lengths_told_apart - 1); },
        [&](int place, int i) { by_length[place] = i; });
    sort(
        count, depth, [&](int k) { return by_length[k]; }, [&](int i) { return levels[i]; },
        [&](int place, int i) { rows[first + place] = by_index[i]; });
    first += count;
  }
}

/// `Count` vectors whose elements in one row are `col_stride` apart.
template <class Scalar, int Count, class RowStride, class ColStride>
struct PackedVectors {
  using Row = Pack<Scalar, Count>;

  const Scalar* b;
  Scalar* x;
  RowStride b_rows, x_rows;
  ColStride b_cols, x_cols;

  static Row gather(const Scalar* start, Index stride) {
    Row row;
    for (int v = 0; v < Count; ++v) row.of[v] = start[v * stride];
    return row;
  }

  Row right_side(Index row) const { return gather(b + row * b_rows, b_cols); }
  Row load(Index row) const { return gather(x + row * x_rows, x_cols); }
  void store(Index row, const Row& result) const {
    for (int v = 0; v < Count; ++v) x[row * x_rows + v * x_cols] = result.of[v];
  }
};

template <class Scalar, class Ordinal>
class PackedTriangle {
  static constexpr const char* label = "quintet::sptrsv::packed";

 public:
  template <class Exec, class Offset>
  PackedTriangle(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                 const Features& features)
      : count_(features.rows), has_sorted_rows_(has_sorted_rows(context.exec, triangle.pattern)) {
    std::tie(rows_, columns_, values_.memory) =
        context.template persistent_together<PackedRow<Ordinal>, Ordinal, std::byte>(
            label, count_, features.dependencies, features.dependencies * features.value_bytes);
    values_.is_rounded = features.is_rounded();
    for_each(context.exec, label, 1, [&](Index /*alone*/) {
      order_by_local_levels(triangle, rows_);
      for (Index p = 0, k = 0; p < count_; ++p) {
        triangle.for_each_dependency(
            triangle.flip(Index{rows_[p].row}),
            [&](Offset /*entry*/, Ordinal from) { columns_[k++] = triangle.flip(from); });
      }
    });
    fence(context.exec, label);
  }

  /// Writes `diagonal`, unless it is null, in the order of the rows here.
  template <class Exec, class Offset>
  void load_values(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                   const GivenValues<Scalar, Ordinal, Offset>& given, Scalar* diagonal) {
    for_each(exec, "quintet::sptrsv::load_values", 1,
             [&](Index /*alone*/) { copy_values(triangle, given, diagonal); });
  }

  /// A thread takes each group of vectors.
  template <class Exec>
  void solve(const Exec& exec, const char* solve_label, const Scalar* diagonal,
             const System<Scalar>& io) const {
    constexpr int group = group_vectors<Scalar>;
    const Index groups = io.x.cols / group;
    for_each(exec, solve_label, groups + io.x.cols % group, [&](Index task) {
      if (task < groups) return solve_vectors<group>(diagonal, io, task * group);
      solve_vectors<1>(diagonal, io, task + groups * (group - 1));
    });
  }

 private:
  /// The entry after a row's dependencies, if that is all of its diagonal. Otherwise no_source.
  template <class Offset>
  Index lone_diagonal(const Triangular<Ordinal, Offset>& triangle, Index index,
                      Index dependencies) const {
    using Count = typename Triangular<Ordinal, Offset>::Count;
    const auto row = triangle.row_at(index);
    const auto j = static_cast<Count>(dependencies);
    if (!has_sorted_rows_ || j == row.length || triangle.column_index(row, j) != index)
      return no_source;
    return triangle.entry(row, j);
  }

  /// By value, so that no store can change them.
  template <class Offset>
  [[gnu::flatten]] void copy_values(const Triangular<Ordinal, Offset> triangle,
                                    const GivenValues<Scalar, Ordinal, Offset> given,
                                    Scalar* diagonal) {
    const bool is_plain =
        triangle.is_split && given.sources == nullptr && !given.conjugate && !values_.is_rounded;
    auto* const exact = reinterpret_cast<Scalar*>(values_.memory);
    bool are_moderate = true;
    const Index step = triangle.is_upper ? -1 : 1;
    const PackedRow<Ordinal>* rows = rows_;
    for (Index p = 0, k = 0, count = count_; p < count; ++p) {
      const Index index = triangle.flip(Index{rows[p].row});
      if (is_plain) {
        // The rows of a run come in an order that the processor cannot foresee.
        constexpr Index rows_ahead = 16;
        const Index later = rows[min(p + rows_ahead, count - 1)].row;
        const Offset* offsets = triangle.pattern.offsets + later;
        for (Index j = offsets[0]; j < offsets[1]; j += 8) __builtin_prefetch(given.A.values + j);
        __builtin_prefetch(triangle.pattern.columns + offsets[0]);
        const Scalar* from = given.A.values + triangle.row_at(index).first;
        for (const Index end = k + rows[p].length; k < end; ++k, from += step) exact[k] = *from;
      } else {
        triangle.for_each_dependency(index, [&](Offset entry, Ordinal /*dependency*/) {
          values_.set(k++, given.at(given.source_of(entry)));
        });
      }
      if (diagonal == nullptr) continue;
      diagonal[p] = given.diagonal(
          rows[p].row, is_plain ? lone_diagonal(triangle, index, rows[p].length) : no_source);
      are_moderate &= Pivot<Scalar>::is_moderate(diagonal[p]);
    }
    has_reciprocals_ = are_moderate;
  }

  /// With the stride that is 1, if any, known to the compiler.
  template <int Count>
  void solve_vectors(const Scalar* diagonal, const System<Scalar>& io, Index first) const {
    const auto with_strides = [&]<class Rows, class Cols>(Rows b_rows, Rows x_rows, Cols b_cols,
                                                          Cols x_cols) {
      substitute(PackedVectors<Scalar, Count, Rows, Cols>{io.b.data + first * io.b.col_stride,
                                                          io.x.data + first * io.x.col_stride,
                                                          b_rows, x_rows, b_cols, x_cols},
                 diagonal, io.omega);
    };
    if constexpr (Count == 1 && HasHostDot<Scalar>) {
      if (io.b.row_stride == 1 && io.x.row_stride == 1 && has_reciprocals_) {
        const auto with = [&](const auto* values) {
          substitute_one(values, diagonal, io.b.data + first * io.b.col_stride,
                         io.x.data + first * io.x.col_stride, io.omega);
        };
        const StoredValues<Scalar> values = values_.stored();
        return values.is_rounded() ? with(values.rounded) : with(values.exact);
      }
    } else if constexpr (Count > 1) {
      const std::integral_constant<Index, 1> one;
      if (io.b.col_stride == 1 && io.x.col_stride == 1)
        return with_strides(io.b.row_stride, io.x.row_stride, one, one);
    }
    with_strides(io.b.row_stride, io.x.row_stride, io.b.col_stride, io.x.col_stride);
  }

  template <class Vectors>
  [[gnu::flatten]] void substitute(const Vectors vectors, const Scalar* diagonal,
                                   double omega) const {
    const auto all_rows = [&](const auto& value_at) {
      const Ordinal* columns = columns_;
      const PackedRow<Ordinal>* rows = rows_;
      for (Index p = 0, k = 0, count = count_; p < count; ++p) {
        auto rest = vectors.right_side(rows[p].row);
        for (const Index end = k + static_cast<Index>(rows[p].length); k < end; ++k) {
          rest.subtract(value_at(k), vectors.load(columns[k]));
        }
        vectors.store(rows[p].row, rest.over(Pivot<Scalar>::at(diagonal, p, omega)));
      }
    };
    const StoredValues<Scalar> values = values_.stored();
    if (values.is_rounded()) return all_rows([values](Index k) { return values.rounded_at(k); });
    all_rows([values](Index k) { return values.exact[k]; });
  }

  /// The usual case: one contiguous vector, and a diagonal that is stored as its reciprocals.
  template <class Stored>
  [[gnu::flatten, gnu::noinline]] void substitute_one(const Stored* values,
                                                      const Scalar* reciprocals, const Scalar* b,
                                                      Scalar* x, double omega) const {
    const Ordinal* columns = columns_;
    const PackedRow<Ordinal>* rows = rows_;
    for (Index p = 0, k = 0, count = count_; p < count; ++p) {
      const Index row = rows[p].row;
      const Index first = std::exchange(k, k + static_cast<Index>(rows[p].length));
      const Scalar rest = b[row] - host_dot(columns, values, first, k, x);
      x[row] = rest * (reciprocals == nullptr ? omega : omega * reciprocals[p]);
    }
  }

  Index count_;
  PackedRow<Ordinal>* rows_ = nullptr;
  Ordinal* columns_ = nullptr;  // as rows of x
  ValueArray<Scalar> values_;
  bool has_sorted_rows_;         // with no repeats
  bool has_reciprocals_ = true;  // as a Pivot stores all but extreme entries
};

}  // namespace quintet::detail::sptrsv
