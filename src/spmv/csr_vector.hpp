// CSR-vector, after Bell and Garland: a few lanes share each row, straight from CSR or block CSR.
// On a CPU each thread takes a range of whole rows.
#pragma once

#include <bit>
#include <cmath>

#include "backends/common/bits.hpp"
#include "backends/common/spmv/gpu_loops.hpp"
#include "spmv/format.hpp"
#include "spmv/host_blocks.hpp"
#include "spmv/table_row.hpp"

template <class Scalar, int Count>
struct Kokkos::reduction_identity<quintet::detail::spmv::Pack<Scalar, Count>> {
  KOKKOS_INLINE_FUNCTION static quintet::detail::spmv::Pack<Scalar, Count> sum() { return {}; }
};

namespace quintet::detail::spmv {

/// The host form: a CPU has no lanes to share a row among.
template <class Exec, class Scalar, class Ordinal, class Offset, class Reader>
void csr_by_threads(const Exec& exec, const CsrVectorLayout<Ordinal, Offset>& A, const Reader& x,
                    const Operands<Scalar>& io) {
  const Index block_rows = io.checks.is_validated ? A.matrix.pattern.rows : 128;
  for_each_row_block(exec, A.label, A.matrix, block_rows, io, [=](Index first, Index end) {
    multiply_stored_rows(A.matrix, first, end, x, io);
  });
}

template <int Count, bool HasBlocks, class Exec, class Scalar, class Ordinal, class Offset>
void csr_by_lanes(const Exec& exec, const CsrVectorLayout<Ordinal, Offset>& A,
                  const Operands<Scalar>& io) {
  const Index rows = A.matrix.rows();
  const int lanes = lanes_that_launch(rows, A.shape.block_threads, A.lanes);
  const int lane_bits = countr_zero(lanes);
  const int team_rows = A.shape.block_threads / lanes;
  const auto teams = static_cast<int>(ceil_div(rows, team_rows));
  Kokkos::parallel_for(
      A.label, Blocks<Exec>(exec, teams, team_rows, lanes), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const Index row = Index{team.league_rank()} * team_rows + team.team_rank();
        if (row >= rows) return;
        Pack<Scalar, Count> sums;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, 1 << lane_bits),
            [&](int lane, Pack<Scalar, Count>& partial) {
              partial += lane_sums<Count, HasBlocks>(A.matrix, row, lane, lane_bits, io);
            },
            sums);
        Kokkos::single(Kokkos::PerThread(team), [&] { store(io, row, sums); });
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_generic(const Exec& exec, const CsrVectorLayout<Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_csr_reader<vectors_per_pass>(A.matrix.pattern, A.shape.hints, io.x,
                                      [&](const auto& x) { csr_by_threads(exec, A, x, io); });
  } else if (A.matrix.has_blocks()) {
    io.y.cols == 1 ? csr_by_lanes<1, true>(exec, A, io)
                   : csr_by_lanes<vectors_per_pass, true>(exec, A, io);
  } else {
    io.y.cols == 1 ? csr_by_lanes<1, false>(exec, A, io)
                   : csr_by_lanes<vectors_per_pass, false>(exec, A, io);
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class CsrVectorFormat final : public FormatOf<CsrVectorFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  CsrVectorFormat(Context<Exec>& /*context*/, const Conversion<Ordinal, Offset>& from)
      : layout_{{from.pattern}, is_host<Exec> ? 1 : from.choice.setting.lanes, from.shape()} {}

  void load_values(const Exec& /*exec*/, const Matrix& A) override { layout_.matrix = A; }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    launch(exec, backend, layout_, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    part.format = PartFormat::csr_vector;
    part.blocks =
        ceil_div(layout_.matrix.pattern.rows * layout_.lanes, layout_.shape.block_threads);
    part.csr_vector = layout_;
    return part;
  }

  std::string describe(const Exec& /*exec*/) const override {
    return concat(layout_.lanes, layout_.lanes == 1 ? " lane" : " lanes", " a row",
                  layout_.matrix.has_blocks() ? ", straight from block CSR" : "");
  }

 private:
  CsrVectorLayout<Ordinal, Offset> layout_;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, csr_vector);
inline QUINTET_KERNEL(spmv, part_csr_vector);
}  // namespace kernels

struct CsrVector : TableRow<SpmvAlgorithm::csr_vector> {
  static constexpr const char* name = "csr_vector";
  template <class... Types>
  using Converted = CsrVectorFormat<Types...>;
  static constexpr bool runs_from_csr = true;
  static constexpr bool reads_blocks = true;

  static std::vector<Setting> settings(const Problem& problem, const RowStats& /*rows*/) {
    const int forced = problem.options.lanes_per_row;
    if (forced != 0) return {Setting{id, forced}};
    const auto most =
        static_cast<int>(std::bit_floor<unsigned>(min(problem.profile.lanes, max_lanes_per_row)));
    const Features& features = problem.features;
    // An unknown row may hold every entry, and then needs all the lanes.
    int least = features.knows_longest_row || features.is_analysed ? 1 : most;
    // A row's lanes should cover a block at a time, or its lines leave the cache half read.
    if (features.stored_block > 1)
      least = min(static_cast<int>(power_of_two_from(features.stored_block)), most);
    std::vector<Setting> all;
    for (int lanes = least; lanes <= most; lanes *= 2) all.push_back({id, lanes});
    return all;
  }

  static std::string parameters(const Setting& setting, const RowStats& /*rows*/,
                                const Features& /*features*/) {
    return "lanes=" + std::to_string(setting.lanes);
  }

  static Work main_work(const Workload& job, bool shares_launch) {
    const int lanes = job.setting.lanes;
    Work work = job.vectors(shares_launch ? kernels::part_csr_vector : kernels::csr_vector);
    // A partition has a copy of a block matrix in CSR.
    const double block = job.stats.rows == job.features.rows ? job.features.stored_block : 1;
    work.bytes += job.csr_bytes() - job.entries * job.bytes.ordinal * (1 - 1 / (block * block));
    work.threads = job.rows * lanes;
    work.steps = job.entries;
    work.longest_chain = real(ceil_div(job.stats.longest_row, lanes));
    work.branches = real(job.stats.length_changes);
    if (!job.problem.is_gpu()) return work;

    constexpr double block_slowdown = 1.25;  // on an H100, against sliced ELL on as many bytes
    if (block > 1) work.bytes *= block_slowdown;
    constexpr double warp = Workload::warp;
    const double rounds =
        real(job.stats.warp_rounds[std::countr_zero(static_cast<unsigned>(lanes))]);
    const double mean_length = std::max(job.entries / job.rows, 1.0);
    // A warp's rows each take a line of their own, unless they are short enough to share one.
    const auto matrix_lines = [&](int element_bytes) {
      const double spanned = warp / lanes * mean_length * element_bytes / model::line_bytes;
      return std::min(job.entries / std::min<double>(lanes, mean_length), rounds * (1 + spanned));
    };
    const double along_rows = std::log2(lanes) / std::log2(std::clamp(mean_length, 2.0, warp));
    work.steps = rounds * warp;
    work.lines = matrix_lines(job.bytes.stored) + matrix_lines(job.bytes.ordinal) +
                 std::lerp(job.stats.locality.slot_lines, job.stats.locality.row_lines,
                           std::min(along_rows, 1.0));
    return work;
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    sum.call.push_back(main_work(job, false));
  }
};

}  // namespace quintet::detail::spmv
