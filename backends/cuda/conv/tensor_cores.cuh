// sums += features * weights on tensor cores, for a tile of 64 rows and four warps.
//
// Lane 4 * g + t of a warp serves rows g and g + 8 of the warp's 16. It holds piece t of each span
// of those rows, and sums[4 * j + 2 * h + e] for row g + 8 * h and column 8 * j + 2 * t + e. The
// weights lie in shared memory as `width` pieces, one to a column, for each word of a piece.
//
// A build for sm_90a multiplies with the asynchronous wgmma, and any other with mma.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "backends/common/conv/fused_shape.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

using conv::Arithmetic;

template <Arithmetic arithmetic>
using ScalarFor = std::conditional_t<
    arithmetic == Arithmetic::float16, __half,
    std::conditional_t<arithmetic == Arithmetic::bfloat16, __nv_bfloat16, float>>;

/// A piece of each of a lane's two rows.
struct RowPieces {
  unsigned words[2][4];
};

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The nearest TF32 number.
__device__ __forceinline__ float leading_part(float x) {
  unsigned bits = 0;
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#elif __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#endif
  constexpr unsigned kept = 0xffffe000U;
  return __uint_as_float(bits & kept);
}

__device__ __forceinline__ unsigned bfloat_pair(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | static_cast<unsigned>(pair.y) << 16;
}

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

#define QUINTET_SUMS_8(i)                                                                    \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define QUINTET_FACTORS "r"(a0), "r"(a1), "r"(a2), "r"(a3), "l"(descriptor)
#define QUINTET_FIRST_16 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define QUINTET_WGMMA(types, modifiers)                                                         \
  if constexpr (columns == 32) {                                                                \
    asm volatile("wgmma.mma_async.sync.aligned.m64n32" types " " QUINTET_FIRST_16               \
                 "}, {%16, %17, %18, %19}, %20, " modifiers ";"                                 \
                 : QUINTET_SUMS_8(0), QUINTET_SUMS_8(8)                                         \
                 : QUINTET_FACTORS);                                                            \
  } else {                                                                                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n64" types " " QUINTET_FIRST_16               \
                 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, "          \
                 "%29, %30, %31}, {%32, %33, %34, %35}, %36, " modifiers ";"                    \
                 : QUINTET_SUMS_8(0), QUINTET_SUMS_8(8), QUINTET_SUMS_8(16), QUINTET_SUMS_8(24) \
                 : QUINTET_FACTORS);                                                            \
  }

template <Arithmetic type, int columns>
__device__ __forceinline__ void warpgroup_mma(float* sums, unsigned a0, unsigned a1, unsigned a2,
                                              unsigned a3, unsigned long long descriptor) {
  if constexpr (type == Arithmetic::tf32) {
    QUINTET_WGMMA("k8.f32.tf32.tf32", "1, 1, 1")
  } else if constexpr (type == Arithmetic::float16) {
    QUINTET_WGMMA("k16.f32.f16.f16", "1, 1, 1, 0")
  } else {
    QUINTET_WGMMA("k16.f32.bf16.bf16", "1, 1, 1, 0")
  }
}
#undef QUINTET_WGMMA
#undef QUINTET_FIRST_16
#undef QUINTET_FACTORS
#undef QUINTET_SUMS_8

/// Starts the product of one span. Neither `sums` nor `a` may be touched until end_products.
template <Arithmetic type, int width>
__device__ __forceinline__ void multiply_span(float (&sums)[width / 2], const RowPieces& a,
                                              const uint4* weights) {
  constexpr int columns = width < 64 ? width : 64;
  // In pieces: the start, the distance to the next word's weights, and to the next 8 columns'.
  const unsigned long long span = shared_address(weights) / conv::piece_bytes % (1U << 14) |
                                  static_cast<unsigned long long>(width) << 16 | 8ULL << 32;
#pragma unroll
  for (int word = 0; word < 4; word += 2) {
#pragma unroll
    for (int column = 0; column < width; column += columns) {
      warpgroup_mma<type, columns>(sums + column / 2, a.words[0][word], a.words[1][word],
                                   a.words[0][word + 1], a.words[1][word + 1],
                                   span + word * width + column);
    }
  }
}

/// Keeps the compiler from moving uses of the sums across the fences.
template <int count>
__device__ __forceinline__ void pin(float (&sums)[count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

/// For each thread that has written weights, before the barrier.
__device__ __forceinline__ void publish_weights() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

template <int count>
__device__ __forceinline__ void begin_products(float (&sums)[count]) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int count>
__device__ __forceinline__ void end_products(float (&sums)[count]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

#else

#define QUINTET_MMA(types)                                                       \
  asm("mma.sync.aligned.m16n8" types                                             \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "                          \
      "{%0, %1, %2, %3};"                                                        \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])               \
      : "r"(a.words[0][word]), "r"(a.words[1][word]), "r"(a.words[0][word + 1]), \
        "r"(a.words[1][word + 1]), "r"(b[word]), "r"(b[word + 1]))

template <Arithmetic type>
__device__ __forceinline__ void warp_mma(float* sums, const RowPieces& a, const unsigned (&b)[4],
                                         int word) {
  if constexpr (type == Arithmetic::tf32) {
    QUINTET_MMA("k8.row.col.f32.tf32.tf32.f32");
  } else if constexpr (type == Arithmetic::float16) {
    QUINTET_MMA("k16.row.col.f32.f16.f16.f32");
  } else {
    QUINTET_MMA("k16.row.col.f32.bf16.bf16.f32");
  }
}
#undef QUINTET_MMA

template <Arithmetic type, int width>
__device__ __forceinline__ void multiply_span(float (&sums)[width / 2], const RowPieces& a,
                                              const uint4* weights) {
  const uint4* own = weights + lane_id() / 8 * width + lane_id() % 8;
#pragma unroll
  for (int column = 0; column < width; column += 8) {
    unsigned b[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                 : "r"(shared_address(own + column))
                 : "memory");
    warp_mma<type>(sums + column / 2, a, b, 0);
    warp_mma<type>(sums + column / 2, a, b, 2);
  }
}

// These products are done when they return.
__device__ __forceinline__ void publish_weights() {}
__device__ __forceinline__ void begin_products(float* /*sums*/) {}
__device__ __forceinline__ void commit_products() {}
__device__ __forceinline__ void end_products(float* /*sums*/) {}

#endif

/// The features of one step, in the form that tensor cores take.
///
/// A float x is its leading part x' plus a rest x". Of x * w, TF32 gives x' * w' exactly, and one
/// product of bfloat pairs gives x" * w' + x' * w", which is small enough for their 8 bits.
template <Arithmetic arithmetic, int spans>
class StepFeatures {
  static constexpr bool is_split = arithmetic == Arithmetic::float32;

 public:
  __device__ __forceinline__ void set(int span, int row, uint4 piece) {
    const unsigned words[] = {piece.x, piece.y, piece.z, piece.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float x = __uint_as_float(words[i]);
      const float leading = conv::scalar_bytes(arithmetic) == 4 ? leading_part(x) : x;
      main_[span].words[row][i] = __float_as_uint(leading);
      if constexpr (is_split) {
        // An infinity needs no correction, and its rest would turn it into NaN.
        const float rest = x - leading;
        rests_[span].words[row][i] = isnan(rest) ? 0 : bfloat_pair(rest, leading);
      }
    }
  }

  /// Calls meanwhile() while the tensor cores work.
  template <int width, class Meanwhile>
  __device__ __forceinline__ void multiply(float (&sums)[width / 2], const uint4* weights,
                                           const Meanwhile& meanwhile) const {
    if constexpr (is_split) {
      // Tensor cores round their sums towards zero, which would build up over many steps.
      float fresh[width / 2] = {};
      begin_products(fresh);
      start<Arithmetic::bfloat16, width>(fresh, rests_,
                                         weights + spans * conv::span_pieces * width);
      start<Arithmetic::tf32, width>(fresh, main_, weights);
      commit_products();
      meanwhile();
      end_products(fresh);
#pragma unroll
      for (int i = 0; i < width / 2; ++i) sums[i] += fresh[i];
    } else {
      begin_products(sums);
      start<arithmetic, width>(sums, main_, weights);
      commit_products();
      meanwhile();
      end_products(sums);
    }
  }

 private:
  template <Arithmetic type, int width>
  static __device__ __forceinline__ void start(float (&sums)[width / 2], const RowPieces* a,
                                               const uint4* weights) {
#pragma unroll
    for (int span = 0; span < spans; ++span) {
      multiply_span<type, width>(sums, a[span], weights + span * conv::span_pieces * width);
    }
  }

  RowPieces main_[spans];
  RowPieces rests_[is_split ? spans : 1];
};

}  // namespace quintet::detail::cuda_backend
