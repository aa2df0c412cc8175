// The algorithms that run straight from CSR: plain substitution, and the sync-free two-phase,
// writing-first and hybrid kernels of Su et al., "CapelliniSpTRSV" (ICPP 2020).
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "backends/common/sptrsv/sync_free.hpp"
#include "matrix/copies.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/costs.hpp"
#include "sptrsv/kernels.hpp"
#include "sptrsv/packed.hpp"
#include "sptrsv/schedule.hpp"
#include "sptrsv/values.hpp"

namespace quintet::detail::sptrsv {

struct CsrVariant {
  const char* label;
  bool has_flags = true;
  bool is_two_phase = false;
  bool is_hybrid = false;
};

/// Refers to the caller's matrix. It holds the pattern of a transpose, and the values of a
/// transpose or of a rounded matrix, unless it holds a packed triangle.
template <class Exec, class Scalar, class Ordinal, class Offset>
class CsrSchedule : public Schedule<Exec, Scalar, Ordinal, Offset> {
 public:
  CsrSchedule(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
              const Choice& choice, const CsrVariant& variant) {
    const Features& features = analysis.features;
    const Index rows = features.rows;
    layout.label = variant.label;
    layout.triangle = analysis.triangle;
    layout.tasks = ceil_div(rows, group_lanes);
    layout.is_two_phase = variant.is_two_phase;
    if (!features.is_unit) {
      std::tie(diagonal_, given_.first_fault) =
          context.template persistent_together<Scalar, Index>("quintet::sptrsv::diagonal", rows, 1);
      layout.diagonal = diagonal_;
      clear_fault(context.exec, given_.first_fault);
    }
    given_.conjugate = analysis.conjugate;
    given_.is_rounded = copy_.is_rounded = features.is_rounded();
    if (analysis.sources != nullptr) {
      constexpr const char* label = "quintet::sptrsv::transposed";
      auto& pattern = layout.triangle.pattern;
      pattern = persist(context, label, pattern);
      given_.sources = persist(context, label, analysis.sources, pattern.entries);
    }
    if constexpr (is_host<Exec>) {
      if (choice.is_packed) packed.emplace(context, layout.triangle, features);
    }
    if (!packed && (analysis.sources != nullptr || features.is_rounded())) {
      copy_.memory = context.template persistent<std::byte>(
          "quintet::sptrsv::values", features.entries * features.value_bytes);
    }
    if (variant.has_flags) {
      const int buffers = flag_buffers(context.backend, rows);
      auto* memory = context.template persistent<std::byte>(
          "quintet::sptrsv::flags", ReadyFlags<Scalar>::bytes_for(rows, buffers));
      flags = make_flags<Scalar>(context, memory, rows, buffers);
    }
    if (variant.is_hybrid && !is_host<Exec>) {
      auto* starts = context.template persistent<Ordinal>("quintet::sptrsv::tasks", rows + 1);
      layout.task_starts = starts;
      layout.tasks = cut_tasks(context.exec, layout.triangle, starts);
    }
  }

  void load_values(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) override {
    given_.A = A;
    if (given_.sources == nullptr) layout.triangle.pattern = A.pattern;
    layout.values = copy_.memory != nullptr ? copy_.stored() : StoredValues<Scalar>{A.values};
    if (copy_.memory != nullptr) {
      for_each(exec, "quintet::sptrsv::load_values", A.pattern.entries,
               CopyValue<Scalar, Ordinal, Offset>{given_, copy_});
    }
    if constexpr (is_host<Exec>) {
      if (packed) packed->load_values(exec, layout.triangle, given_, diagonal_);
    }
    if (diagonal_ == nullptr) return;
    if (!packed) {  // which has loaded its diagonal with its values
      for_each(exec, "quintet::sptrsv::load_diagonal", A.pattern.rows,
               FindDiagonal<Scalar, Ordinal, Offset>{given_, layout.triangle.is_upper, diagonal_});
    }
    require_diagonal(exec, given_.first_fault);
  }

  std::string describe() const override {
    if (packed) return "a packed copy, in the order of local levels";
    const char* storage =
        given_.sources != nullptr ? "a transposed copy in CSR" : "the matrix's own CSR";
    if (layout.task_starts == nullptr) return storage;
    return concat(storage, ", in ", layout.tasks, " tasks");
  }

  CsrLayout<Scalar, Ordinal, Offset> layout;
  ReadyFlags<Scalar> flags;
  std::optional<PackedTriangle<Scalar, Ordinal>> packed;

 private:
  /// Long vectors that lie apart would push one another out of a GPU's cache.
  Index vectors_at_once(const DenseArray<Scalar>& x) const override {
    constexpr Index most_cached_rows = 1 << 20;
    const bool are_apart =
        !is_host<Exec> && x.rows > most_cached_rows && x.col_stride > x.row_stride;
    return are_apart ? group_vectors<Scalar> : launch_vectors<Scalar>;
  }

  GivenValues<Scalar, Ordinal, Offset> given_ = {};
  ValueArray<Scalar> copy_;
  Scalar* diagonal_ = nullptr;  // null for a unit one
};

struct CsrAlgorithm : AlgorithmRow {
  static constexpr bool needs_levels = false;

  template <class Exec, class Scalar, class Ordinal, class Offset>
  using Built = CsrSchedule<Exec, Scalar, Ordinal, Offset>;

  /// A candidate with its set-up and memory, apart from any ready flags.
  static model::Candidate csr_candidate(const Costs& c, std::vector<Work> call, int allocations,
                                        bool copies_values = true) {
    model::Candidate candidate = {"", "", std::move(call)};
    candidate.setup = {Work{.kernel = c.name(profiled::make_rows),
                            .bytes = c.entries * c.bytes.ordinal + c.vector_bytes(),
                            .threads = c.rows,
                            .steps = c.entries,
                            .allocations = allocations}};
    candidate.bytes = c.diagonal_bytes();
    if (c.features.is_transposed) {
      candidate.bytes += array_bytes(c.features.rows + 1, c.bytes.offset) +
                         array_bytes(c.features.entries, c.bytes.ordinal + c.bytes.offset);
    }
    if (copies_values && (c.features.is_transposed || c.features.is_rounded())) {
      candidate.bytes += array_bytes(c.features.entries, c.features.value_bytes);
    }
    return candidate;
  }

  /// Reads the matrix, b and the diagonal, and writes x and the flags.
  static Work csr_pass(const Costs& c, const model::Kernel& kernel) {
    return {.kernel = c.name(kernel),
            .bytes = c.entries * c.entry_bytes + c.rows * c.bytes.offset + 4 * c.vector_bytes(),
            .gathers = c.scattered_reads(),
            .gather_span = c.vector_bytes(),
            .branches = c.scattered * c.rows,
            .threads = c.rows,
            .steps = c.entries};
  }
};

/// Plain substitution, which reads its dependencies from x. There is nothing in it to tune, so
/// every backend uses it.
template <class Vectors, class Scalar, class Ordinal, class Offset>
struct Substitute {
  CsrLayout<Scalar, Ordinal, Offset> layout;
  Exchange<Scalar> exchange;

  KOKKOS_FUNCTION void operator()(Index group) const {
    const Vectors vectors(exchange, static_cast<int>(group));
    layout.triangle.is_upper ? substitute<true>(vectors) : substitute<false>(vectors);
  }

  /// On copies, which no store to x can change.
  template <bool IsUpper>
  KOKKOS_FUNCTION void substitute(const Vectors vectors) const {
    CsrLayout<Scalar, Ordinal, Offset> A = layout;
    A.triangle.is_upper = IsUpper;
    for (Index index = 0; index < A.triangle.pattern.rows; ++index) {
      const Index row = A.triangle.flip(index);
      const auto pivot = Pivot<Scalar>::at(A.diagonal, index, vectors.omega());
      auto rest = vectors.right_side(row);
      A.triangle.for_each_dependency(index, [&](Offset entry, Ordinal dependency) {
        rest.subtract(A.values.at(entry), vectors.load(A.triangle.flip(dependency)));
      });
      vectors.store(row, rest.over(pivot));
    }
  }
};

/// A thread for each group of vectors.
template <class Exec, class Scalar, class Ordinal, class Offset>
void substitute(const Exec& exec, const CsrLayout<Scalar, Ordinal, Offset>& A,
                const Exchange<Scalar>& exchange) {
  with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
    for_each(exec, A.label, exchange.groups(),
             Substitute<Vectors, Scalar, Ordinal, Offset>{A, exchange});
  });
}

struct Sequential : CsrAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::sequential;
  static constexpr const char* name = "sequential";
  static constexpr std::size_t tie_order = 0;
  static constexpr auto variant =
      CsrVariant{.label = "quintet::sptrsv::sequential", .has_flags = false};

  template <class Kernels, class Exec, class Matrix, class Scalar>
  static void solve(const Exec& exec, const Matrix& A, const System<Scalar>& io) {
    if constexpr (is_host<Exec>) {
      if (A.packed) return A.packed->solve(exec, A.layout.label, A.layout.diagonal, io);
    }
    substitute(exec, A.layout, Exchange<Scalar>{io, A.flags});
  }

  static std::vector<Choice> choices(const Problem& problem, const SptrsvOptions& options) {
    constexpr Index calls_that_repay_packing = 20;
    const bool packs = !problem.is_gpu() && options.expected_calls >= calls_that_repay_packing;
    return {Choice{.algorithm = id, .is_packed = packs}};
  }

  static model::Candidate cost(const Costs& c, const Choice& choice) {
    Work work = csr_pass(c, profiled::sequential);
    work.longest_chain = c.entries + c.rows;
    if (choice.is_packed) {
      work.steps = real(c.features.dependencies);
      work.bytes = work.steps * c.entry_bytes + 4 * c.vector_bytes();
      work.longest_chain = work.branches = 0;
    }
    work.threads *= c.processors;
    work.steps *= c.processors;
    model::Candidate candidate = csr_candidate(c, {work}, 1, !choice.is_packed);
    if (!choice.is_packed) return candidate;
    candidate.setup.front().threads *= 4 * c.processors;
    candidate.setup.front().steps *= 3 * c.processors;
    candidate.bytes += model::together_bytes({c.features.rows * 2 * c.bytes.ordinal,
                                              c.features.dependencies * c.bytes.ordinal,
                                              c.features.dependencies * c.features.value_bytes});
    return candidate;
  }
};

/// What Capellini's three share. On a CPU they are one kernel.
struct SyncFreeAlgorithm : CsrAlgorithm {
  template <class Kernels, class Exec, class Matrix, class Scalar>
  static void solve(const Exec& exec, const Matrix& A, const System<Scalar>& io) {
    reset_and_solve<Kernels>(exec, A.layout, Exchange<Scalar>{io, A.flags});
  }

  static model::Candidate sync_free_cost(const Costs& c, const CsrVariant& variant) {
    const Work solve = c.is_gpu() ? by_warps(c, variant) : by_threads(c);
    model::Candidate candidate = csr_candidate(c, c.after_reset(solve), 2);
    candidate.bytes += c.flag_bytes(c.buffers());
    return candidate;
  }

  /// A thread's rows wait for the ticket before as soon as one of them depends on it.
  static Work by_threads(const Costs& c) {
    Work work = csr_pass(c, profiled::own_rows);
    const double serial = std::min(1.0, c.adjacent * host_ticket_rows / 4);
    const double stretch = std::lerp(1.0, real(c.processors), serial);
    work.threads *= stretch;
    work.steps *= stretch;
    work.handoffs = c.processors > 1 ? serial * c.rows / host_ticket_rows : 0;
    return work;
  }

  static Work by_warps(const Costs& c, const CsrVariant& variant) {
    constexpr double break_even_granularity = 0.7;
    const double long_rows = variant.is_hybrid ? real(c.features.sums.long_rows) / c.rows : 0;
    const double lanes = std::lerp(1.0, double{group_lanes}, long_rows);
    Work work = csr_pass(c, long_rows > 0 ? profiled::shared_rows : profiled::own_rows);
    work.threads *= lanes;
    // Below that granularity, more and more of a warp's rows wait while the others work.
    const double idling = std::pow(10, break_even_granularity - c.features.parallel_granularity());
    work.steps *= std::lerp(std::max(idling, 1.0), 1.0, long_rows);
    // A row holds its lanes while the rows before it in its chain, on average half, are solved.
    const double windows = c.rows * lanes / c.resident_rows();
    work.handoffs = std::max(c.levels, windows * c.features.chain_length / 2);
    // At worst: a warp that waits for all its rows' dependencies at once joins their chains.
    if (variant.is_two_phase) work.handoffs += c.adjacent * c.rows;
    work.longest_chain = c.row_length() * (long_rows > 0 ? c.levels / group_lanes : waves(c));
    work.longest_chain += real(c.features.sums.longest) / (variant.is_hybrid ? group_lanes : 1);
    return work;
  }

  /// The levels that are gone through one after another, given that only so many consecutive rows
  /// are resident at a time.
  static double waves(const Costs& c) {
    const double windows = std::ceil(c.rows / c.resident_rows());
    const double bands =
        c.features.has_levels ? std::min(windows, real(c.features.row_blocks)) : windows;
    const double steps = simulate_bands(c.features, static_cast<int>(bands), 1, 1, 0).total.steps;
    return std::clamp(steps * std::sqrt(windows / bands), c.levels, c.rows);
  }
};

struct TwoPhase : SyncFreeAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::two_phase;
  static constexpr const char* name = "two_phase";
  static constexpr std::size_t tie_order = 3;
  static constexpr auto variant =
      CsrVariant{.label = "quintet::sptrsv::two_phase", .is_two_phase = true};

  static bool has_own_costs(const Problem& /*problem*/) { return false; }
  static model::Candidate cost(const Costs& c, const Choice& /*choice*/) {
    return sync_free_cost(c, variant);
  }
};

struct WritingFirst : SyncFreeAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::writing_first;
  static constexpr const char* name = "writing_first";
  static constexpr std::size_t tie_order = 1;
  static constexpr auto variant = CsrVariant{.label = "quintet::sptrsv::writing_first"};

  static model::Candidate cost(const Costs& c, const Choice& /*choice*/) {
    return sync_free_cost(c, variant);
  }
};

struct Hybrid : SyncFreeAlgorithm {
  static constexpr SptrsvAlgorithm id = SptrsvAlgorithm::hybrid;
  static constexpr const char* name = "hybrid";
  static constexpr std::size_t tie_order = 2;
  static constexpr auto variant = CsrVariant{.label = "quintet::sptrsv::hybrid", .is_hybrid = true};

  static bool has_own_costs(const Problem& problem) { return problem.is_gpu(); }
  static model::Candidate cost(const Costs& c, const Choice& /*choice*/) {
    return sync_free_cost(c, variant);
  }
};

}  // namespace quintet::detail::sptrsv
