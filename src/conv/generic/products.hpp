// The portable products: each thread sums a patch of results in registers.
#pragma once

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/links.hpp"
#include "core/parallel.hpp"

namespace quintet::detail::conv::generic {

template <class Exec, class Scalar>
struct Patch {
  // A processor's vector instructions want width, and a GPU wants each weight to serve several
  // rows.
  static constexpr int rows = is_host<Exec> ? 1 : 4;
  static constexpr int width = is_host<Exec> ? 32 : 8;
  static constexpr int depth = piece_channels<Scalar>;

  float sums[rows][width] = {};

  /// `weights` points at the patch's first column. A null input stands for zeros.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Scalar* const (&inputs)[rows], int pieces,
                                       const Scalar* weights, Index pitch) {
    for (int piece = 0; piece < pieces; ++piece) {
      Pack<Scalar> x[rows] = {};
      QUINTET_UNROLL
      for (int r = 0; r < rows; ++r) {
        if (rows == 1 || inputs[r] != nullptr) x[r] = load_pack<depth>(inputs[r] + piece * depth);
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

template <class Exec, class Scalar>
struct FusedPatches {
  using Sums = Patch<Exec, Scalar>;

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
        const int step = lowest_one(hits);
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

template <class Exec, class Scalar>
struct DensePatches {
  using Sums = Patch<Exec, Scalar>;

  FeatureRows<Scalar> input;
  Index rows;
  const Scalar* weights;
  Index weight_pitch;
  float* products;
  Index product_pitch;  // whole pieces, all of which are written

  KOKKOS_FUNCTION Index across() const { return ceil_div(product_pitch, Sums::width); }
  Index count() const { return ceil_div(rows, Sums::rows) * across(); }

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index first = item / across() * Sums::rows;
    const Index column = item % across() * Sums::width;
    const Scalar* inputs[Sums::rows];
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) inputs[r] = input.row(smaller(first + r, rows - 1));
    Sums patch;
    patch.add(inputs, input.pieces, weights + column, weight_pitch);
    QUINTET_UNROLL
    for (int r = 0; r < Sums::rows; ++r) {
      QUINTET_UNROLL
      for (int c = 0; c < Sums::width; c += piece_channels<float>) {
        if (first + r >= rows || column + c >= product_pitch) continue;
        const float* sums = patch.sums[r] + c;
        store_pack(products + (first + r) * product_pitch + column + c,
                   Pack<float>{{sums[0], sums[1], sums[2], sums[3]}});
      }
    }
  }
};

}  // namespace quintet::detail::conv::generic
