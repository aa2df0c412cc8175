#include "spmv/candidates.hpp"

#include <algorithm>
#include <string>

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {
namespace {

using model::Work;

double real(Index count) { return static_cast<double>(count); }

Work operator+(const Work& a, const Work& b) {
  return {a.bytes + b.bytes, a.steps + b.steps, a.longest_chain + b.longest_chain,
          a.launches + b.launches, a.allocations + b.allocations};
}

/// The cost of each part of a kernel in steps, where a step is one entry of a well-ordered loop.
struct StepCosts {
  bool has_lanes;
  double thread;          // starting a thread on a row, and storing its sum
  double scattered_load;  // an entry that a warp reads from a cache line of its own
  double padded_entry;
  double tiled_item;  // a row or an entry of merge path
  double coo_entry;
  double tile_chain;  // the steps of one thread in a tile
};

// Fitted to an H100.
constexpr StepCosts gpu_steps = {.has_lanes = true,
                                 .thread = 3.5,
                                 .scattered_load = 12,
                                 .padded_entry = 1,
                                 .tiled_item = 2.2,
                                 .coo_entry = 4,
                                 .tile_chain = 8};
// Estimates. A CPU walks a padded row with a stride, which it prefetches badly.
constexpr StepCosts cpu_steps = {.has_lanes = false,
                                 .thread = 2,
                                 .scattered_load = 0,
                                 .padded_entry = 2.5,
                                 .tiled_item = 1.5,
                                 .coo_entry = 4,
                                 .tile_chain = 0};

/// Counts the work of each format.
class Counter {
 public:
  Counter(const Features& features, const StepCosts& steps)
      : f_(features),
        steps_(steps),
        rows_(real(features.rows)),
        entries_(real(features.entries)),
        entry_bytes_(features.scalar_bytes + features.ordinal_bytes),
        vector_bytes_(real(features.rows + features.cols) * features.scalar_bytes),
        csr_bytes_(entries_ * entry_bytes_ + rows_ * features.offset_bytes) {}

  Work csr_vector(int lanes) const {
    // With few lanes on long rows, neighbouring threads read different cache lines.
    const double spread =
        std::min(entries_ / std::max(rows_, 1.0) / max_lanes_per_row, 1.0) / lanes;
    return {.bytes = csr_bytes_ + vector_bytes_,
            .steps = rows_ * lanes * (lockstep_rounds(lanes) + steps_.thread) +
                     entries_ * spread * steps_.scattered_load,
            .longest_chain = real(ceil_div(f_.longest_row, lanes)),
            .launches = 1};
  }

  Work merge_path() const {
    return {
        .bytes = csr_bytes_ + vector_bytes_,
        .steps = entries_ * steps_.tiled_item + rows_ * std::max(steps_.tiled_item, steps_.thread),
        .longest_chain = steps_.tile_chain,
        .launches = f_.longest_row > merge_snap_entries ? 2 : 1};
  }

  Work sliced(const SliceTotals& totals) const {
    const double values = real(totals.slots) * slice_rows;
    // A sorted row has its index to read, and a sector of y to itself.
    const double order_bytes = totals.window > 1 ? rows_ * (f_.ordinal_bytes + sector_bytes) : 0;
    const double slice_bytes = rows_ / slice_rows * sizeof(Slice);
    return padded(values, f_.longest_row,
                  values * f_.scalar_bytes + real(totals.code_bytes) + order_bytes + slice_bytes);
  }

  Work ell(Index width) const {
    const double values = rows_ * real(width);
    return padded(values, width, values * entry_bytes_);
  }

  Work coo() const {
    const Work scale_y = {.bytes = rows_ * f_.scalar_bytes, .steps = rows_, .launches = 1};
    return scale_y + coo_entries(entries_) + Work{.bytes = vector_bytes_};
  }

  Work hyb(Index width) const {
    if (f_.longest_row <= width) return ell(width);
    double sampled = 0;
    for (const Index length : f_.sampled_lengths) sampled += real(std::min(length, width));
    const double in_ell = sampled / static_cast<double>(f_.sampled_lengths.size()) * rows_;
    return ell(width) + coo_entries(std::max(entries_ - in_ell, real(f_.longest_row - width)));
  }

  /// Conversion reads CSR and writes the format about twice: for the pattern, and for the values.
  Work conversion(const Work& call, int arrays) const {
    return {.bytes = 2 * (csr_bytes_ + call.bytes),
            .steps = conversion_steps * call.steps,
            .longest_chain = conversion_steps * call.longest_chain,
            .launches = 2 * arrays,
            .allocations = arrays};
  }

 private:
  static constexpr double sector_bytes = 32;
  static constexpr double conversion_steps = 4;

  Work padded(double values, Index width, double matrix_bytes) const {
    return {.bytes = matrix_bytes + vector_bytes_,
            .steps = values * steps_.padded_entry + rows_ * steps_.thread,
            .longest_chain = real(width),
            .launches = 1};
  }

  Work coo_entries(double entries) const {
    return {.bytes = entries * (entry_bytes_ + f_.ordinal_bytes) +
                     std::min(rows_, entries) * f_.scalar_bytes,
            .steps = entries * steps_.coo_entry,
            .longest_chain = steps_.tile_chain,
            .launches = 2};
  }

  /// The mean rounds of a row's loop, where the rows of a warp all wait for the longest.
  double lockstep_rounds(int lanes) const {
    const auto& lengths = f_.sampled_lengths;
    const std::ptrdiff_t together = steps_.has_lanes ? Features::sample_run / lanes : 1;
    double rounds = 0;
    for (auto first = lengths.begin(); first != lengths.end();) {
      const auto last = first + std::min(together, lengths.end() - first);
      rounds += real(ceil_div(*std::max_element(first, last), lanes) * (last - first));
      first = last;
    }
    const double sampled = lengths.empty() ? 0 : rounds / static_cast<double>(lengths.size());
    // The sample can miss a few very long rows.
    return std::max(sampled, entries_ / std::max(rows_, 1.0) / lanes);
  }

  const Features& f_;
  StepCosts steps_;
  double rows_;
  double entries_;
  double entry_bytes_;
  double vector_bytes_;
  double csr_bytes_;
};

/// Bell and Garland's cut-off: ELL is about three times as fast as COO for an entry, so a slot pays
/// while at least a third of the rows fill it.
Index hyb_width(std::vector<Index> lengths) {
  if (lengths.empty()) return 0;
  const auto cut = lengths.begin() + std::ssize(lengths) * 2 / 3;
  std::nth_element(lengths.begin(), cut, lengths.end());
  return *cut;
}

struct Candidates {
  std::vector<Choice> choices;
  std::vector<model::Candidate> work;

  void add(const Choice& choice, const std::string& variant, const Work& call, const Work& setup) {
    choices.push_back(choice);
    work.push_back({std::string(to_string(choice.algorithm)) + variant, call, setup});
  }
};

void add_candidates(Candidates& all, SpmvAlgorithm algorithm, const Features& features,
                    const DeviceProfile& profile, int forced_lanes) {
  const Counter count(features, profile.lanes > 1 ? gpu_steps : cpu_steps);
  const auto add_converted = [&](const Choice& choice, const std::string& variant, const Work& call,
                                 int arrays) {
    all.add(choice, variant, call, count.conversion(call, arrays));
  };
  switch (algorithm) {
    case SpmvAlgorithm::csr_vector:
      for (int lanes = 1; lanes <= max_lanes_per_row; lanes *= 2) {
        if (forced_lanes != 0 ? lanes != forced_lanes : lanes > profile.lanes) continue;
        all.add({algorithm, lanes}, " lanes=" + std::to_string(lanes), count.csr_vector(lanes), {});
      }
      return;
    case SpmvAlgorithm::merge_path:
      return all.add({algorithm}, "", count.merge_path(), {.launches = 1});
    case SpmvAlgorithm::sliced_ell:
      if (features.slicings.empty()) {
        const SliceTotals ideal = {.slots = features.entries / slice_rows};
        return add_converted({algorithm}, " at best", count.sliced(ideal), 3);
      }
      for (std::size_t i = 0; i < features.slicings.size(); ++i) {
        const SliceTotals& totals = features.slicings[i];
        add_converted({.algorithm = algorithm, .slicing = i},
                      " window=" + std::to_string(totals.window), count.sliced(totals), 3);
      }
      return;
    case SpmvAlgorithm::ell:
      return add_converted({algorithm}, "", count.ell(features.longest_row), 3);
    case SpmvAlgorithm::coo:
      return add_converted({algorithm}, "", count.coo(), 3);
    case SpmvAlgorithm::hyb: {
      const Index width = hyb_width(features.sampled_lengths);
      return add_converted({.algorithm = algorithm, .ell_width = width},
                           " width=" + std::to_string(width), count.hyb(width), 9);
    }
    case SpmvAlgorithm::automatic:
      return;
  }
}

}  // namespace

bool runs_from_csr(SpmvAlgorithm algorithm) {
  return algorithm == SpmvAlgorithm::csr_vector || algorithm == SpmvAlgorithm::merge_path;
}

Decision decide(const Features& features, const DeviceProfile& profile, const SpmvOptions& options,
                bool csr_only) {
  Candidates all;
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const bool allowed = options.algorithm == SpmvAlgorithm::automatic
                             ? !csr_only || runs_from_csr(algorithm)
                             : algorithm == options.algorithm;
    if (allowed) add_candidates(all, algorithm, features, profile, options.lanes_per_row);
  }
  model::Ranking ranking = model::rank(profile, all.work, options.expected_calls);
  return {all.choices[ranking.best], std::move(ranking.predictions)};
}

}  // namespace quintet::detail::spmv
