// A product of a few thousand terms, by one block. It ranks the terms' rows in shared memory, and
// then adds them up in y itself, with no accumulator and no grid barrier.
#pragma once

#include "backends/cuda/common/block_scan.cuh"
#include "backends/cuda/spmspv/push.cuh"

namespace quintet::detail::cuda_backend {

/// All of a block's threads make each call.
class SingleBlockProduct {
  static constexpr int depth = 4;
  static constexpr int most_terms = depth * BlockScan::threads;
  static constexpr Index rows_in_words = Index{most_terms} * word_bits;

 public:
  /// Returns whether the push is one for a single block, which is then the grid's first. Every
  /// block comes to the same answer.
  template <class Scalar, class Ordinal, class Offset>
  __device__ __forceinline__ bool run(const CsrArrays<Scalar, Ordinal, Offset>& A,
                                      const Job<Scalar, Ordinal>& job) {
    const auto& sums = job.sums;
    if (job.x.size > BlockScan::threads || job.y.length > rows_in_words * word_bits) return false;
    if (job.x.size * A.pattern.entries > 2 * most_terms * job.x.length) return false;  // unlikely
    const int count = list_columns(A.pattern, job.x);
    if (count > most_terms || blockIdx.x > 0) return count <= most_terms;

    Terms terms;
    int rows[depth] = {};
    Scalar values[depth] = {};
    Scalar factors[depth] = {};
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int term = i * BlockScan::threads + static_cast<int>(threadIdx.x);
      terms.exists[i] = term < count;
      if (!terms.exists[i]) continue;
      int column = 0;
      for (int step = 1 << bits_for(job.x.size) >> 1; step > 0; step /= 2) {
        if (ends_[column + step - 1] <= term) column += step;
      }
      const Index entry = firsts_[column] + term;
      rows[i] = static_cast<int>(A.pattern.columns[entry]);
      values[i] = value_or_one(A.values, entry);
      factors[i] = job.x.values[column];
    }
    // In a loop of their own, so that the loads above are in flight together.
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (!terms.exists[i]) break;
      values[i] = sums.semiring.multiply(values[i], factors[i]);
    }
    if (sums.mask.element_bytes > 0 || sums.totals.cols > 0) {
#pragma unroll
      for (int i = 0; i < depth; ++i) {
        terms.exists[i] = terms.exists[i] && spmspv::allows(sums.mask, rows[i]) &&
                          sums.matters(rows[i], values[i]);
      }
    }
    const Index size = job.outcome(rank_rows(terms, rows, job.y.length));
    if (threadIdx.x == 0) *job.y_size = size;
    if (size > 0) write(job, terms, rows, values);
    return true;
  }

 private:
  struct Terms {
    bool exists[depth];
    bool is_first[depth];  // of those with its key
    int keys[depth];
  };

  /// Returns the terms, or too many if x is out of order. Clears the words too.
  template <class Scalar, class Ordinal, class Offset>
  __device__ __forceinline__ int list_columns(const CsrPattern<Ordinal, Offset>& A,
                                              const spmspv::TiledVector<Scalar, Ordinal>& x) {
    Index first = 0;
    int length = 0;
    if (threadIdx.x < x.size) {
      length = most_terms + 1;
      if (x.is_in_order(threadIdx.x)) {
        const Offset* column = A.offsets + x.indices[threadIdx.x];
        first = column[0];
        length = static_cast<int>(min<Index>(column[1] - first, length));
      }
    }
    int start[] = {length};
    const int count = scan_.to_starts(start);
    ends_[threadIdx.x] = start[0] + length;
    firsts_[threadIdx.x] = first - start[0];
    words_[threadIdx.x] = {};
    __syncthreads();
    return count;
  }

  /// Makes each term's key its row's position in y, and returns y's size. Where the rows are too
  /// many for a bit each, their words are ranked first.
  __device__ __forceinline__ int rank_rows(Terms& terms, const int (&rows)[depth], Index length) {
    const bool ranks_words = length > rows_in_words;
#pragma unroll
    for (int i = 0; i < depth; ++i) terms.keys[i] = ranks_words ? rows[i] / word_bits : rows[i];
    const int count = rank_keys(terms);
    if (!ranks_words) return count;
#pragma unroll
    for (int i = 0; i < depth; ++i) terms.keys[i] = terms.keys[i] * word_bits + rows[i] % word_bits;
    __syncthreads();
    words_[threadIdx.x] = {};
    __syncthreads();
    return rank_keys(terms);
  }

  /// Replaces each key by its rank among the different ones, and returns their number.
  __device__ __forceinline__ int rank_keys(Terms& terms) {
    auto* words = reinterpret_cast<std::uint32_t*>(words_);
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const std::uint32_t bit = bit_of(terms.keys[i]);
      terms.is_first[i] =
          terms.exists[i] && (atomicOr(words + word_of(terms.keys[i]), bit) & bit) == 0;
    }
    __syncthreads();
    const uint4 own = words_[threadIdx.x];
    int before[depth] = {__popc(own.x), __popc(own.y), __popc(own.z), __popc(own.w)};
    const int count = scan_.to_starts(before);
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      before_[depth * threadIdx.x + i] = static_cast<std::uint16_t>(before[i]);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int key = terms.keys[i];
      if (terms.exists[i]) {
        terms.keys[i] = before_[word_of(key)] + __popc(words[word_of(key)] & (bit_of(key) - 1));
      }
    }
    return count;
  }

  template <class Scalar, class Ordinal>
  static __device__ __forceinline__ void write(const Job<Scalar, Ordinal>& job, const Terms& terms,
                                               const int (&rows)[depth],
                                               const Scalar (&values)[depth]) {
    const auto& sums = job.sums;
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (!terms.is_first[i]) continue;
      job.y.indices[terms.keys[i]] = rows[i];
      job.y.values[terms.keys[i]] = values[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (terms.exists[i] && !terms.is_first[i]) {
        sums.semiring.add_to(Atomics(), job.y.values[terms.keys[i]], values[i]);
      }
    }
    if (sums.totals.cols == 0 && sums.semiring.kind != Semiring::or_and) return;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (!terms.is_first[i]) continue;
      Scalar& value = job.y.values[terms.keys[i]];
      value = sums.finish(rows[i], value);
    }
  }

  uint4 words_[BlockScan::threads];
  Index firsts_[BlockScan::threads];  // of each column's entries, less the terms before it
  int ends_[BlockScan::threads];      // of each column's terms
  std::uint16_t before_[most_terms];
  BlockScan scan_;
};

}  // namespace quintet::detail::cuda_backend
