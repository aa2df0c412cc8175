// sums += features * weights on tensor cores, for a tile of 64 rows and four warps.
//
// Lane 4 * g + t of a warp holds sums[4 * j + 2 * h + e] for row g + 8 * h of the warp's 16, and
// column 8 * j + 2 * t + e. The weights lie in shared memory as `width` vectors, one to a column,
// for each vector of a row of features.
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

/// A lane's words of four matrices of 8 rows and one vector.
struct Matrices {
  unsigned words[4];
};

/// Lanes 8 * i to 8 * i + 7 name the rows of matrix i.
__device__ __forceinline__ Matrices load_matrices(unsigned row_address) {
  Matrices loaded;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(loaded.words[0]), "=r"(loaded.words[1]), "=r"(loaded.words[2]),
                 "=r"(loaded.words[3])
               : "r"(row_address)
               : "memory");
  return loaded;
}

/// One instruction multiplies two vectors of 16 rows: the first vector of each 8, and then the
/// second.
inline constexpr int slice_vectors = 2;

/// The nearest TF32 number.
__device__ __forceinline__ float leading_part([[maybe_unused]] float x) {
  unsigned bits = 0;
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#elif __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#endif
  return __uint_as_float(bits);
}

__device__ __forceinline__ unsigned bfloat_pair(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | static_cast<unsigned>(pair.y) << 16;
}

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

#define QUINTET_SUMS_8(i)                                                                    \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define QUINTET_FACTORS \
  "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "l"(descriptor)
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
__device__ __forceinline__ void warpgroup_mma(float* sums, const Matrices& a,
                                              unsigned long long descriptor) {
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

/// Starts the products. Neither `sums` nor `a` may be touched until end_products.
template <Arithmetic type, int width, int slices>
__device__ __forceinline__ void start_products(float (&sums)[width / 2],
                                               const Matrices (&a)[slices], unsigned weights) {
  constexpr int columns = width < 64 ? width : 64;
  // In vectors: the start, the distance to the next vector's weights, and to the next 8 columns'.
  const unsigned start = weights / conv::vector_bytes % (1U << 14) | width << 16;
#pragma unroll
  for (int slice = 0; slice < slices; ++slice) {
#pragma unroll
    for (int column = 0; column < width; column += columns) {
      warpgroup_mma<type, columns>(sums + column / 2, a[slice],
                                   8ULL << 32 | (start + slice * slice_vectors * width + column));
    }
  }
}

/// Keeps the compiler from moving uses of the sums across the fences.
template <int count>
__device__ __forceinline__ void pin(float (&sums)[count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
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

#define QUINTET_MMA(types)                                         \
  asm("mma.sync.aligned.m16n8" types                               \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "            \
      "{%0, %1, %2, %3};"                                          \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b0), "r"(b1))

template <Arithmetic type>
__device__ __forceinline__ void warp_mma(float* sums, const Matrices& a, unsigned b0, unsigned b1) {
  if constexpr (type == Arithmetic::tf32) {  // NOLINT(bugprone-branch-clone): it ignores asm's text
    QUINTET_MMA("k8.row.col.f32.tf32.tf32.f32");
  } else if constexpr (type == Arithmetic::float16) {
    QUINTET_MMA("k16.row.col.f32.f16.f16.f32");
  } else {
    QUINTET_MMA("k16.row.col.f32.bf16.bf16.f32");
  }
}
#undef QUINTET_MMA

template <Arithmetic type, int width, int slices>
__device__ __forceinline__ void start_products(float (&sums)[width / 2],
                                               const Matrices (&a)[slices], unsigned weights) {
  const int own = lane_id() / 8 * width + lane_id() % 8;
#pragma unroll
  for (int slice = 0; slice < slices; slice += 2) {
#pragma unroll
    for (int column = 0; column < width; column += 8) {
      const Matrices b = load_matrices(weights + (own + slice * slice_vectors * width + column) *
                                                     conv::vector_bytes);
      warp_mma<type>(sums + column / 2, a[slice], b.words[0], b.words[1]);
      warp_mma<type>(sums + column / 2, a[slice + 1], b.words[2], b.words[3]);
    }
  }
}

// These products are done when they return.
__device__ __forceinline__ void begin_products(float* /*sums*/) {}
__device__ __forceinline__ void commit_products() {}
__device__ __forceinline__ void end_products(float* /*sums*/) {}

#endif

/// The features of one step, in the form that tensor cores take.
///
/// A float x is its leading part x' plus a rest x". Of x * w, TF32 gives x' * w' exactly, and one
/// product of bfloat pairs gives x" * w' + x' * w", which is small enough for their 8 bits.
template <Arithmetic arithmetic, int slices>
class StepFeatures {
  static constexpr bool is_split = arithmetic == Arithmetic::float32;

 public:
  __device__ __forceinline__ void set(int slice, const Matrices& features) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float x = __uint_as_float(features.words[i]);
      const float leading = conv::scalar_bytes(arithmetic) == 4 ? leading_part(x) : x;
      main_[slice].words[i] = __float_as_uint(leading);
      if constexpr (is_split) {
        // The rest of an infinity, or of what rounds to one, would turn it into NaN.
        rests_[slice].words[i] =
            fabsf(x) < conv::splittable_limit ? bfloat_pair(x - leading, leading) : 0;
      }
    }
  }

  /// Calls meanwhile() while the tensor cores work.
  template <int width, class Meanwhile>
  __device__ __forceinline__ void multiply(float (&sums)[width / 2], unsigned weights,
                                           const Meanwhile& meanwhile) const {
    if constexpr (is_split) {
      constexpr int plane_bytes = slices * slice_vectors * width * conv::vector_bytes;
      // Tensor cores round their sums towards zero, which would build up over many steps.
      float fresh[width / 2] = {};
      begin_products(fresh);
      start_products<Arithmetic::bfloat16, width>(fresh, rests_, weights + plane_bytes);
      start_products<Arithmetic::tf32, width>(fresh, main_, weights);
      commit_products();
      meanwhile();
      end_products(fresh);
#pragma unroll
      for (int i = 0; i < width / 2; ++i) sums[i] += fresh[i];
    } else {
      begin_products(sums);
      start_products<arithmetic, width>(sums, main_, weights);
      commit_products();
      meanwhile();
      end_products(sums);
    }
  }

 private:
  Matrices main_[slices];
  Matrices rests_[is_split ? slices : 1];
};

}  // namespace quintet::detail::cuda_backend
