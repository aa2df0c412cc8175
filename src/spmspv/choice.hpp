// What an SpMSpV plan chooses, and what it chooses by. Needs no Kokkos.
#pragma once

#include <compare>
#include <functional>
#include <quintet/spmspv_options.hpp>
#include <string>
#include <vector>

#include "matrix/tile_estimate.hpp"
#include "model/choose.hpp"
#include "model/counting.hpp"

namespace quintet::detail::spmspv {

/// A tile with fewer entries costs more to look at than they do in the CSR remainder.
inline constexpr int least_tile_entries = 12;

/// Products with a full x go to an SpmvPlan on a matrix so large, from that one of them on.
inline constexpr Index least_full_entries = Index{1} << 23;
inline constexpr Index full_calls_before_plan = 64;

/// How x's indices lie: spread evenly, or in long runs.
enum class Indices { spread, clustered };

/// An algorithm with its parameter, and so one layout of the matrix.
struct Method {
  SpmspvAlgorithm algorithm = SpmspvAlgorithm::pull;
  int shift = 0;  // log2 of its tiles' width, if it has tiles

  /// Whether it reads op(A) by rows, or else by columns.
  bool is_by_rows() const;
  auto operator<=>(const Method&) const = default;
};

/// A method for each side of one crossover in x's size. The two may be the same.
struct Choice {
  Method sparse = {};
  Method dense = {};
  Index crossover = 0;  // the least size that `dense` takes, if x's indices are spread evenly

  static Choice only(const Method& method) { return {method, method}; }
  bool is_single() const { return sparse == dense; }
  const Method& method_for(Index x_size) const { return x_size < crossover ? sparse : dense; }
};

/// Of op(A).
struct Features {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  bool is_transposed = false;
  model::TypeBytes bytes = {};
  // The rest are of A as it is stored, which stands in for its transpose.
  Index longest_row = 0;
  bool has_whole_rows = false;
  TileEstimate tiles = {};  // only where may_use_tiles

  /// The method that reads the caller's arrays as they are.
  Method native() const { return {is_transposed ? SpmspvAlgorithm::push : SpmspvAlgorithm::pull}; }
};

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;
};

/// What a plan needs for `autotune` and `tuning`.
struct Tuner {
  std::string operation = {};
  std::string device = {};
  bool is_complex = false;
  std::uint64_t pattern_hash = 0;
  /// The seconds of a product with an x of each size.
  std::function<std::vector<double>(const Method&, const std::vector<Index>&)> time = {};
};

void require_valid(const SpmspvOptions& options, bool is_complex);

/// Tiles are never chosen by prediction: only by name, by timing or by a saved tuning.
bool may_use_tiles(const SpmspvOptions& options);

/// The cost of one product.
model::Candidate count_work(const Problem& problem, const Method& method, Index x_size,
                            Indices indices = Indices::spread);

/// Where the choice's crossover lies if x's indices are clustered.
Index clustered_crossover(const Problem& problem, const Choice& choice);

Choice choose_once(const Problem& problem, const SpmspvOptions& options, Index x_size);

/// For a plan, whose calls are taken to be shared equally among a few densities of x.
model::Decision<Choice> decide(const Problem& problem, const SpmspvOptions& options,
                               const Tuner& tuner = {});

/// The size of a product's x, and the crossover that its clustering gave.
struct LatestCall {
  Index x_size = 1;
  Index crossover = 0;
};

/// Reports on the latest product.
void explain(Report& report, const Problem& problem, const SpmspvOptions& options,
             const model::Decision<Choice>& decision, const LatestCall& call);

}  // namespace quintet::detail::spmspv
