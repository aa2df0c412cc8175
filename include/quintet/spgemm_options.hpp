// The algorithms and options of the sparse matrix product. This header needs no Kokkos.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// The accumulator: how the products of one row are combined. Rows are binned by their work. A
/// forced accumulator takes every bin that it can hold, and the model chooses for the others.
enum class SpgemmAlgorithm {
  automatic,    ///< the performance model chooses for each bin
  reg_spgemm,   ///< a merge in registers, straight from the rows of B
  smem_spgemm,  ///< several such merges, whose results are merged through shared memory
  reg_merge,    ///< a merge in registers of products that are staged in shared memory
  reg_sort,     ///< the products are sorted in registers, and runs of one column summed
  reg_hash,     ///< a hash table in shared memory
  bitmap,       ///< a bit for each column, whose prefix sums give positions with no sort
  global_hash,  ///< a hash table in the workspace, for rows of any size
};

/// Every algorithm that can be forced.
inline constexpr std::array spgemm_algorithms = {
    SpgemmAlgorithm::reg_spgemm, SpgemmAlgorithm::smem_spgemm, SpgemmAlgorithm::reg_merge,
    SpgemmAlgorithm::reg_sort,   SpgemmAlgorithm::reg_hash,    SpgemmAlgorithm::bitmap,
    SpgemmAlgorithm::global_hash};

/// The algorithm's name in reports, flags and tunings.
///
/// \param algorithm a value of the enumeration; any other throws ArgumentError
std::string_view to_string(SpgemmAlgorithm algorithm);

/// The options of `spgemm` and `SpgemmPlan`.
struct SpgemmOptions {
  /// Forces an accumulator on every bin of rows that it can take.
  SpgemmAlgorithm algorithm = SpgemmAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Adds each entry's products in a fixed order, so that every run gives the same bits.
  bool deterministic = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// The most bytes of temporaries, from 65536 up. Rows are taken in batches that fit.
  std::optional<std::size_t> workspace_limit = std::nullopt;
  /// Whether a plan compares the patterns of each call's matrices with those that it is for.
  bool check_matrix = true;
  /// A plan times the model's mixture of accumulators and each promising one forced, and takes the
  /// fastest. Meanwhile it holds a C of its own, beyond `workspace_limit`. One-shot calls ignore
  /// it.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own. One-shot calls
  /// ignore it.
  std::optional<Tuning> tuning = std::nullopt;
  /// The most bytes in which a plan records where each product goes, by default three times those
  /// of A, B and C. That makes new values faster, and the plan slower to build. With 0 it records
  /// nothing.
  std::optional<std::size_t> recording_limit = std::nullopt;
};

}  // namespace quintet
