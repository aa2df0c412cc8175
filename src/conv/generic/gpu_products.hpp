// The portable products in a GPU's form: each thread sums a patch of results in registers.
#pragma once

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/links.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv::generic {

template <class Scalar>
struct Patch {
  static constexpr int rows = 4;
  static constexpr int width = 8;
  static constexpr int depth = piece_channels<Scalar>;

  float sums[rows][width] = {};

  /// `weights` points at the patch's first column. A null input stands for zeros.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Scalar* const (&inputs)[rows], int pieces,
                                       const Scalar* weights, Index pitch) {
    for (int piece = 0; piece < pieces; ++piece) {
      Pack<Scalar> x[rows] = {};
      QUINTET_UNROLL
      for (int r = 0; r < rows; ++r) {
        if (inputs[r] != nullptr) x[r] = load_pack<depth>(inputs[r] + piece * depth);
      }
      QUINTET_UNROLL
      for (int i = 0; i < depth; ++i, weights += pitch) {
        QUINTET_UNROLL
        for (int first = 0; first < width; first += depth) {
          add_piece(x, i, load_pack<depth>(weights + first), first);
        }
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add_piece(const Pack<Scalar> (&x)[rows], int i,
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
struct FusedPatches {
  using Sums = Patch<Scalar>;

  TiledLinks map;
  FeatureRows<Scalar> input;
  PaddedWeights<Scalar> weights;
  Results<Scalar> results;

  KOKKOS_FUNCTION Index across() const { return ceil_div(results.output.cols, Sums::width); }
  Index count() const { return ceil_div(map.links.rows, Sums::rows) * across(); }

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Runs& runs = map.links.runs;
    const Index first = item / across() * Sums::rows;
    const Index column = item % across() * Sums::width;
    Sums patch;
    for (int run = 0, end = runs.count(); run < end; ++run) {
      Link links[Sums::rows];
      Link hits = 0;
      QUINTET_UNROLL
      for (int r = 0; r < Sums::rows; ++r) {
        links[r] = first + r < map.links.rows ? map.links.at(run, first + r) : 0;
        hits |= links[r] & hit_bits;
      }
      for (; hits != 0; hits &= hits - 1) {
        const int step = countr_zero(hits);
        const Scalar* inputs[Sums::rows];
        QUINTET_UNROLL
        for (int r = 0; r < Sums::rows; ++r) {
          const int row = linked_row(links[r], step);
          inputs[r] = row == absent ? nullptr : input.row(row);
        }
        patch.add(inputs, input.pieces,
                  weights.of(runs.offset_of(runs.first_place(run) + step)) + column,
                  weights.outputs);
      }
    }
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) {
      if (first + r >= map.links.rows) continue;
      QUINTET_UNROLL
      for (int c = 0; c < Sums::width; c += Sums::depth) {
        results.template store<Sums::depth>(map.row_at(first + r), column + c, patch.sums[r] + c);
      }
    }
  }
};

template <class Scalar>
struct DensePatches {
  using Sums = Patch<Scalar>;

  DenseProduct<Scalar> job;

  KOKKOS_FUNCTION Index across() const { return ceil_div(job.product_pitch, Sums::width); }
  Index count() const { return ceil_div(job.rows, Sums::rows) * across(); }

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index first = item / across() * Sums::rows;
    const Index column = item % across() * Sums::width;
    const Scalar* inputs[Sums::rows];
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) inputs[r] = job.input.row(min(first + r, job.rows - 1));
    Sums patch;
    patch.add(inputs, job.input.pieces, job.weights + column, job.weight_pitch);
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) {
      QUINTET_UNROLL
      for (int c = 0; c < Sums::width; c += piece_channels<float>) {
        if (first + r >= job.rows || column + c >= job.product_pitch) continue;
        const float* sums = patch.sums[r] + c;
        store_pack(job.products + (first + r) * job.product_pitch + column + c,
                   Pack<float>{{sums[0], sums[1], sums[2], sums[3]}});
      }
    }
  }
};

}  // namespace quintet::detail::conv::generic
