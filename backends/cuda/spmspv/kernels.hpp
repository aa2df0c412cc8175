// The tuned SpMSpV kernels. A product enqueues several with no wait between them. The first to read
// x's indices sets a flag if they are unsorted, and the later ones then write nothing to y.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/spmspv/layout.hpp"
#include "backends/cuda/common/complex.hpp"
#include "backends/cuda/common/grid_barrier_counters.hpp"

namespace quintet::detail::cuda_backend {

/// All zero between products.
struct ProductStatus {
  Index segments;  // that the push has listed
  unsigned counted_blocks;
  int is_unsorted;
};

inline constexpr int group_chunks = 32;

/// Where the chunks of rows start in y.
struct ChunkStarts {
  int* in_group;
  Index* of_group;  // and then the outcome
};

/// What a product in one launch needs beside the status. The arrays are zero between products.
struct WholeProductSpace {
  Index blocks;  // at most one for each multiprocessor
  GridBarrierCounters* counters;
  Index* counts;            // one more than each block's rows
  bool is_awaited = false;  // by the host, which then gets y's size as early as it can
};

/// A push or a pull, and `collect`, in one launch. It uses no flags, and no tiles of the matrix.
template <class Scalar, class Ordinal, class Offset>
cudaError_t whole_product(cudaStream_t stream,
                          const spmspv::LayoutPair<Scalar, Ordinal, Offset>& layouts,
                          const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status,
                          const WholeProductSpace& space);

template <class Scalar, class Ordinal>
cudaError_t tile_vector(cudaStream_t stream, const spmspv::Job<Scalar, Ordinal>& job,
                        ProductStatus* status);

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const spmspv::MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status);

// The next two need x's tiles. The pull must be the first to write to the accumulator, and sets no
// chunk flags. Where fills_y holds it may be direct: it then writes y itself, and the
// outcome. No `collect` follows, so after `unsorted` the caller clears the status.

template <class Scalar, class Ordinal, class Offset>
cudaError_t pull(cudaStream_t stream, const spmspv::MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status, bool is_direct);

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply_tiles(cudaStream_t stream,
                           const spmspv::MatrixLayout<Scalar, Ordinal, Offset>& A,
                           const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status);

/// Moves the sums to y, if x was in order and y has room, and clears them and the status.
template <class Scalar, class Ordinal>
cudaError_t collect(cudaStream_t stream, const spmspv::Job<Scalar, Ordinal>& job,
                    ProductStatus* status, const ChunkStarts& starts);

}  // namespace quintet::detail::cuda_backend
