// The generic kernels for a GPU: implicit GEMM for fused, and plain GEMM for gather_scatter. Each
// thread accumulates a 4 x 8 micro-tile of the result in registers.
#pragma once

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/map_entries.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv::generic {

template <class Scalar>
struct MicroTile {
  static constexpr int rows = 4;
  static constexpr int width = 8;
  static constexpr int depth = vector_channels<Scalar>;

  float sums[rows][width] = {};

  /// `weights` points at the micro-tile's first column. A null input stands for zeros.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Scalar* const (&inputs)[rows], int vectors,
                                       const Scalar* weights, Index pitch) {
    for (int vector = 0; vector < vectors; ++vector) {
      Pack<Scalar> x[rows] = {};
      QUINTET_UNROLL
      for (int r = 0; r < rows; ++r) {
        if (inputs[r] != nullptr) x[r] = load_pack<depth>(inputs[r] + vector * depth);
      }
      QUINTET_UNROLL
      for (int i = 0; i < depth; ++i, weights += pitch) {
        QUINTET_UNROLL
        for (int first = 0; first < width; first += depth) {
          add_vector(x, i, load_pack<depth>(weights + first), first);
        }
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add_vector(const Pack<Scalar> (&x)[rows], int i,
                                              const Pack<Scalar>& w, int first) {
    QUINTET_UNROLL
    for (int r = 0; r < rows; ++r) {
      QUINTET_UNROLL
      for (int c = 0; c < depth; ++c) {
        sums[r][first + c] += static_cast<float>(x[r].values[i]) * static_cast<float>(w.values[c]);
      }
    }
  }
};

template <class Scalar>
struct FusedMicroTiles {
  using Sums = MicroTile<Scalar>;

  TiledEntries map;
  FeatureRows<Scalar> input;
  PaddedWeights<Scalar> weights;
  Results<Scalar> results;

  KOKKOS_FUNCTION Index across() const { return ceil_div(results.output.cols, Sums::width); }
  Index count() const { return ceil_div(map.entries.rows, Sums::rows) * across(); }

  KOKKOS_FUNCTION void operator()(Index item) const {
    const ZGroups& z_groups = map.entries.z_groups;
    const Index first = item / across() * Sums::rows;
    const Index column = item % across() * Sums::width;
    Sums tile;
    for (int z_group = 0, end = z_groups.count(); z_group < end; ++z_group) {
      MapEntry entries[Sums::rows];
      MapEntry hits = 0;
      QUINTET_UNROLL
      for (int r = 0; r < Sums::rows; ++r) {
        entries[r] = first + r < map.entries.rows ? map.entries.entry(z_group, first + r) : 0;
        hits |= entries[r] & hit_bits;
      }
      for (; hits != 0; hits &= hits - 1) {
        const int step = countr_zero(hits);
        const Scalar* inputs[Sums::rows];
        QUINTET_UNROLL
        for (int r = 0; r < Sums::rows; ++r) {
          const int row = input_row(entries[r], step);
          inputs[r] = row == absent ? nullptr : input.row(row);
        }
        tile.add(inputs, input.vectors,
                 weights.of(z_groups.offset_of(z_groups.first_tap(z_group) + step)) + column,
                 weights.outputs);
      }
    }
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) {
      if (first + r >= map.entries.rows) continue;
      QUINTET_UNROLL
      for (int c = 0; c < Sums::width; c += Sums::depth) {
        results.template store<Sums::depth>(map.row_at(first + r), column + c, tile.sums[r] + c);
      }
    }
  }
};

template <class Scalar>
struct DenseMicroTiles {
  using Sums = MicroTile<Scalar>;

  DenseProduct<Scalar> job;

  KOKKOS_FUNCTION Index across() const { return ceil_div(job.product_pitch, Sums::width); }
  Index count() const { return ceil_div(job.rows, Sums::rows) * across(); }

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index first = item / across() * Sums::rows;
    const Index column = item % across() * Sums::width;
    const Scalar* inputs[Sums::rows];
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) inputs[r] = job.input.row(min(first + r, job.rows - 1));
    Sums tile;
    tile.add(inputs, job.input.vectors, job.weights + column, job.weight_pitch);
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) {
      QUINTET_UNROLL
      for (int c = 0; c < Sums::width; c += vector_channels<float>) {
        if (first + r >= job.rows || column + c >= job.product_pitch) continue;
        const float* sums = tile.sums[r] + c;
        store_pack(job.products + (first + r) * job.product_pitch + column + c,
                   Pack<float>{{sums[0], sums[1], sums[2], sums[3]}});
      }
    }
  }
};

}  // namespace quintet::detail::conv::generic
