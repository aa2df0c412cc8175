// The options of the operations that build and edit matrices. This header needs no Kokkos.
#pragma once

#include <optional>
#include <quintet/options.hpp>
#include <quintet/workspace.hpp>

namespace quintet {

/// The options of `AssemblyPlan`, `add`, `AddPlan` and `to_csr`.
struct MatrixOptions {
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// Whether a plan compares the patterns of each call's matrices with those that it is for.
  bool check_matrix = true;
};

/// A part of a matrix, by its side of the diagonal.
enum class Part {
  all,             ///< every entry
  lower,           ///< on and below the diagonal
  strictly_lower,  ///< below the diagonal
  upper,           ///< on and above the diagonal
  strictly_upper,  ///< above the diagonal
};

/// Which entries `filter` keeps.
struct FilterOptions {
  /// Those in this part.
  Part part = Part::all;
  /// Of those off the diagonal, only the ones whose magnitude exceeds this. So 0 drops stored
  /// zeros.
  std::optional<double> threshold = std::nullopt;
  /// Multiplies the threshold of entry (i, j) by sqrt(|A(i, i) A(j, j)|). A must be square.
  bool relative = false;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Where temporaries come from. Without one, the call allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
};

}  // namespace quintet
