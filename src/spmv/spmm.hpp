// Many vectors at once. An automatic choice is made for one vector, so these products leave its
// format aside where a kernel for blocks of vectors, straight from CSR, is faster.
#pragma once

#include <optional>

#include "backends/common/bits.hpp"
#include "backends/common/spmv/gpu_loops.hpp"
#include "spmv/format.hpp"
#include "spmv/host_blocks.hpp"

namespace quintet::detail::spmv {

/// The host form: a thread takes a block of rows through all the vectors while it is in cache.
template <class Exec, class Scalar, class Ordinal, class Offset>
void spmm_by_threads(const Exec& exec, const SpmmLayout<Ordinal, Offset>& A,
                     const Operands<Scalar>& io) {
  constexpr int adjacent = 64 / sizeof(Scalar);  // a cache line
  // Vectors that lie apart are read best in long runs.
  const Index block_rows = ceil_div(is_row_major(io.x) ? 32 : 1024, A.matrix.block.size);
  constexpr Index most_cached_rows = 1 << 15;
  const auto& pattern = A.matrix.pattern;
  const Ordinal* ahead = io.x.rows > most_cached_rows ? pattern.columns : nullptr;
  for_each_row_block(exec, A.label, A.matrix, block_rows, io, [=](Index first, Index end) {
    Index v = 0;
    for (; io.x.col_stride == 1 && v + adjacent <= io.x.cols; v += adjacent) {
      const AdjacentVectors<Scalar, adjacent, Ordinal> x = {io.x.data + v, io.x.row_stride, ahead,
                                                            pattern.offsets[end] - Index{1}};
      multiply_stored_rows(A.matrix, first, end, x, some_vectors(io, v, adjacent));
    }
    const auto take_apart = [&]<int Count>(std::integral_constant<int, Count> /*count*/) {
      for (; io.x.row_stride == 1 && v + Count <= io.x.cols; v += Count) {
        const ApartVectors<Scalar, Count> x = {io.x.data + v * io.x.col_stride, io.x.col_stride};
        multiply_stored_rows(A.matrix, first, end, x, some_vectors(io, v, Count));
      }
    };
    if constexpr (HasHostDot<Scalar>)
      take_apart(std::integral_constant<int, 2 * vectors_per_pass>());
    take_apart(std::integral_constant<int, vectors_per_pass>());
    for (; v < io.x.cols; v += vectors_per_pass) {
      const Operands<Scalar> some = some_vectors(io, v, vectors_per_pass);
      const StridedVectors<Scalar, vectors_per_pass> x = {some.x};
      multiply_stored_rows(A.matrix, first, end, x, some);
    }
  });
}

/// The generic form of a GPU, for vectors that lie side by side: neighbouring threads take the same
/// row, and neighbouring vectors.
template <bool HasBlocks, class Scalar, class Ordinal, class Offset>
struct SpmmByLanes {
  StoredCsr<Ordinal, Offset> A;
  Operands<Scalar> io;
  int lane_bits;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index row = thread >> lane_bits;
    const Index lanes = Index{1} << lane_bits;
    const Operands<Scalar> own = some_vectors(io, thread & (lanes - 1), vectors_per_pass, lanes);
    store(own, row, lane_sums<vectors_per_pass, HasBlocks>(A, row, 0, 0, own));
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_generic(const Exec& exec, const SpmmLayout<Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    spmm_by_threads(exec, A, io);
  } else {
    const int lane_bits = bits_for(ceil_div(io.y.cols, vectors_per_pass));
    const Index threads = A.matrix.rows() << lane_bits;
    if (A.matrix.has_blocks()) {
      return for_each(exec, A.label, threads,
                      SpmmByLanes<true, Scalar, Ordinal, Offset>{A.matrix, io, lane_bits});
    }
    for_each(exec, A.label, threads,
             SpmmByLanes<false, Scalar, Ordinal, Offset>{A.matrix, io, lane_bits});
  }
}

/// When a matrix takes the kernel for blocks of vectors, and how many at a time.
class SpmmRules {
 public:
  SpmmRules() = default;

  /// `product_seconds` is the time of one vector in the chosen format, if the rows are known.
  SpmmRules(const Problem& problem, double product_seconds)
      : is_allowed_(problem.options.algorithm == SpmvAlgorithm::automatic),
        is_gpu_(problem.is_gpu()),
        product_seconds_(product_seconds) {
    const Features& features = problem.features;
    if (features.knows_longest_row) longest_row_ = features.whole().longest_row;
    is_uneven_ = !longest_row_ || *longest_row_ > 4 * features.entries / features.rows + 64;
    const double span = features.scattered_span();
    if (span > 0) {
      apart_ = static_cast<Index>(min(problem.profile.gather_cache_bytes / span, 1.0 * most_apart));
    } else if (!features.knows_longest_row) {
      apart_ = vectors_per_pass;
    }
  }

  /// Multiplies, and returns true, unless the format that takes `at_once` vectors is faster.
  template <class Exec, class Scalar, class Ordinal, class Offset>
  bool multiply(const Exec& exec, Backend backend, const StoredCsr<Ordinal, Offset>& A,
                const Operands<Scalar>& io, int at_once) const {
    if (!is_allowed_ || io.y.cols <= (is_host<Exec> ? 1 : at_once) || most_in_format(io) == 1)
      return false;
    if (A.has_blocks()) backend = Backend::generic;  // the tuned kernel reads only CSR
    const bool is_adjacent = is_row_major(io.x);
    // More than these would outgrow the cache that neighbouring rows share.
    constexpr Index most_adjacent = 512 / sizeof(Scalar);
    const Index most = is_adjacent ? most_adjacent : apart_ / vectors_per_pass * vectors_per_pass;
    if constexpr (!is_host<Exec>) {
      // Scattered reads cost a small matrix less than a launch for every few vectors.
      constexpr Index small_entries = 1 << 19;
      const bool spares_launches =
          A.has_blocks() && A.entries() < small_entries && io.y.cols > 4 * at_once;
      if (!gains_on_gpu(backend, is_adjacent || spares_launches, min(most, io.y.cols)))
        return false;
    }
    for (Index first = 0; first < io.y.cols; first += most) {
      launch(exec, backend, SpmmLayout<Ordinal, Offset>{A, is_uneven_},
             some_vectors(io, first, most));
    }
    return true;
  }

  /// Where reads are scattered, several vectors that lie apart push one another out of the cache.
  /// And a CPU's kernels for one vector are so much faster that a few are best taken in turn.
  template <class Scalar>
  int most_in_format(const Operands<Scalar>& io) const {
    if (!is_gpu_ && io.x.row_stride == 1 && io.x.cols < vectors_per_pass) return 1;
    return apart_ < vectors_per_pass && !is_row_major(io.x) ? 1 : vectors_per_pass;
  }

 private:
  static constexpr Index most_apart = 32;

  /// A row is one thread's in the generic kernel, and at most one block's in the tuned one.
  bool gains_on_gpu(Backend backend, bool is_adjacent, Index vectors) const {
    const bool is_tuned = backend == Backend::tuned;
    if (!is_tuned && !is_adjacent) return false;
    if (!longest_row_) return is_tuned;
    const auto count = static_cast<double>(vectors);
    const double entry_seconds = !is_tuned ? 1e-7 : is_adjacent ? max(count, 8.0) * 3e-10 : 2e-9;
    return static_cast<double>(*longest_row_) * entry_seconds < count * product_seconds_;
  }

  bool is_allowed_ = false;
  bool is_gpu_ = false;
  bool is_uneven_ = true;
  std::optional<Index> longest_row_;
  Index apart_ = most_apart;  // the vectors that fit the cache together, if they lie apart
  double product_seconds_ = 0;
};

}  // namespace quintet::detail::spmv
