#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// The storage format of an SpMV, and with it the kernel.
enum class SpmvAlgorithm {
  automatic,      ///< the performance model chooses
  csr_vector,     ///< a few threads to a row, straight from CSR or block CSR
  merge_path,     ///< equal tiles of rows plus entries, straight from CSR
  sliced_ell,     ///< slices of 32 rows, with compressed columns
  ell,            ///< rows padded to one width
  coo,            ///< equal tiles of entries, with a segmented reduction
  hyb,            ///< ELL for the typical row, COO for what is left
  column_panels,  ///< a pass for each range of columns, whose part of x stays in cache
  partitioned,    ///< ranges of rows, each in its best format
};

/// Every algorithm that can be forced.
inline constexpr std::array spmv_algorithms = {
    SpmvAlgorithm::csr_vector,    SpmvAlgorithm::merge_path, SpmvAlgorithm::sliced_ell,
    SpmvAlgorithm::ell,           SpmvAlgorithm::coo,        SpmvAlgorithm::hyb,
    SpmvAlgorithm::column_panels, SpmvAlgorithm::partitioned};

/// The name in reports, flags and tunings. Throws ArgumentError for a value outside the
/// enumeration.
///
/// \param algorithm any enumerator, `automatic` included
std::string_view to_string(SpmvAlgorithm algorithm);

/// The options of `spmv` and `SpmvPlan`.
struct SpmvOptions {
  /// Forces an algorithm. Its parameters below are still the model's choice unless they are set.
  SpmvAlgorithm algorithm = SpmvAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Makes a one-shot transposed product repeatable bit for bit. All others already are.
  bool deterministic = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// How many products a plan will serve. It minimises the time of conversion plus that many calls.
  std::int64_t expected_calls = 1000;
  /// The most bytes that a plan may hold beyond the caller's matrix, for all its Ops together.
  std::optional<std::size_t> memory_limit = std::nullopt;
  /// A plan times the model's best few candidates, and takes the fastest.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
  /// csr_vector's threads to a row: 1, 2, 4, 8, 16 or 32. With 0 the model chooses.
  int lanes_per_row = 0;
  /// sliced_ell sorts rows by length within windows of at least this many. With 1 it keeps their
  /// order, and with 0 the model chooses.
  int sort_window = 0;
  /// A GPU's threads to a block: 128, 256 or 512. With 0 the model chooses.
  int block_threads = 0;
  /// column_panels' number of panels, from 2 to 64. With 0 the model chooses.
  int panels = 0;
  /// Whether merge_path finishes rows that span tiles within its launch, and whether a GPU's
  /// partitions share one launch. Unset, the model chooses.
  std::optional<bool> one_launch = std::nullopt;
  /// Whether a plan keeps checksums of the matrix, and throws if it changes with no update.
  bool check_matrix = true;
  /// With `float32`, the products use A's values rounded to single precision.
  Storage storage = Storage::exact;
};

/// The coefficients of `SpmvPlan::relax`.
///
/// \tparam Scalar double, or its complex type
template <class Scalar>
struct RelaxOptions {
  /// The factor of the scaled residual.
  Scalar weight = 1;
  /// The factor of the step before. With 0, `next` is overwritten and not read.
  Scalar momentum = 0;
};

}  // namespace quintet
