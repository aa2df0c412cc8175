// The tuned SpMSpV kernels. A product enqueues several, with no wait between them: those that read
// x's indices first note whether they are out of order, and the later ones then stand down.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/spmspv/form.hpp"
#include "backends/cuda/common/complex.hpp"
#include "backends/cuda/common/grid_barrier_counters.hpp"

namespace quintet::detail::cuda_backend {

/// All zero between products.
struct ProductStatus {
  Index pieces;  // that the push has listed
  unsigned counted_blocks;
  int is_disordered;
};

inline constexpr int group_chunks = 32;

/// Where the chunks of rows start in y.
struct ChunkStarts {
  int* in_group;
  Index* of_group;  // and then y's size, or `disordered`
  Index* size;      // the same again, in memory that the host reads
};

/// What a product in one launch needs beside the status.
struct SmallProductSpace {
  Index blocks;                   // at most one for each multiprocessor
  GridBarrierCounters* counters;  // zero between products
  int* counts;                    // of each block's rows
  Index* size;                    // of y, or `disordered`, in memory that the host reads
};

/// A push and `collect` in one launch, where is_small_product says so. It uses no flags.
template <class Scalar, class Ordinal, class Offset>
cudaError_t small_product(cudaStream_t stream, const spmspv::Form<Scalar, Ordinal, Offset>& A,
                          const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status,
                          const SmallProductSpace& space);

template <class Scalar, class Ordinal>
cudaError_t tile_vector(cudaStream_t stream, const spmspv::Job<Scalar, Ordinal>& job,
                        ProductStatus* status);

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const spmspv::Form<Scalar, Ordinal, Offset>& A,
                 const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status);

// The next two need x's tiles. The pull must be the first to write to the sums, and sets no
// flags. Given `direct_size`, where fills_y says so, it writes y in their place and y's size there,
// or `disordered`. No `collect` follows then, and the caller clears the status after a disorder.

template <class Scalar, class Ordinal, class Offset>
cudaError_t pull(cudaStream_t stream, const spmspv::Form<Scalar, Ordinal, Offset>& A,
                 const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status,
                 Index* direct_size = nullptr);

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply_tiles(cudaStream_t stream, const spmspv::Form<Scalar, Ordinal, Offset>& A,
                           const spmspv::Job<Scalar, Ordinal>& job, ProductStatus* status);

/// Moves the sums to y, if x was in order and y has room, and clears them and the status.
template <class Scalar, class Ordinal>
cudaError_t collect(cudaStream_t stream, const spmspv::Job<Scalar, Ordinal>& job,
                    ProductStatus* status, const ChunkStarts& starts);

}  // namespace quintet::detail::cuda_backend
