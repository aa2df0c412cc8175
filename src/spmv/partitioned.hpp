// Row partitions, after Guo et al. (TeraGrid 2011): ranges of rows, each in a format of its own.
// On a GPU they can share one launch, in which a whole team takes the same branch. partitioning.cpp
// finds the ranges.
#pragma once

#include <algorithm>
#include <array>
#include <quintet/error.hpp>
#include <vector>

#include "backends/common/spmv/partitioned_layout.hpp"
#include "model/algorithm_table.hpp"
#include "spmv/csr_vector.hpp"
#include "spmv/format.hpp"
#include "spmv/merge_path.hpp"
#include "spmv/sliced_ell.hpp"
#include "spmv/table_row.hpp"

namespace quintet::detail::spmv {

/// What a partition can be in. ELL, COO and HYB are left out: on any rows, sliced ELL or merge path
/// moves fewer bytes.
inline constexpr std::array partition_algorithms = {CsrVector::id, MergePath::id, SlicedEll::id};
using PartitionAlgorithms =
    model::AlgorithmTable<partition_algorithms, CsrVector, MergePath, SlicedEll>;

/// The launch has no vector lanes, so a row's first thread takes all of it.
template <class Scalar, class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void multiply_csr_row(const CsrVectorLayout<Ordinal, Offset>& A,
                                             Index thread, const Operands<Scalar>& io) {
  const auto& pattern = A.matrix.pattern;
  const Index row = A.lanes == 1 ? thread : thread / A.lanes;
  if (row >= pattern.rows || row * A.lanes != thread) return;
  store(io, row, csr_lane_sums<1>(A.matrix, row, 0, 0, io));
}

template <class Scalar, class Ordinal, class Offset>
struct PartsByTeams {
  PartitionedLayout<Scalar, Ordinal, Offset> A;
  Operands<Scalar> all_rows;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const auto& part = A.part_of(team.league_rank());
    const Index block = team.league_rank() - part.first_block;
    const Index thread = block * team.team_size() + team.team_rank();
    const Operands<Scalar> io = from_row(all_rows, part.first_row);
    switch (part.format) {
      case PartFormat::csr_vector:
        return multiply_csr_row(part.csr_vector, thread, io);
      case PartFormat::sliced_ell:
        multiply_row<1, PlainLoads>(part.sliced_ell, thread, io);
        return;
      case PartFormat::merge_path:
        return MergeTile<Scalar, Ordinal, Offset>{part.merge_path, io, block}.multiply(team);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_generic(const Exec& exec, const PartitionedLayout<Scalar, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  Kokkos::parallel_for(A.label,
                       StagedProducts<Scalar>::policy(exec, A.blocks(), A.shape.block_threads),
                       PartsByTeams<Scalar, Ordinal, Offset>{A, io});
}

/// As a kernel, so that nothing waits and no host memory must outlive the call.
template <class Exec, class Layout>
void store_part(const Exec& exec, const Layout& part, Layout* to) {
  for_each(
      exec, "quintet::spmv::store_part", 1, KOKKOS_LAMBDA(Index) { *to = part; });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class PartitionedFormat final : public FormatOf<PartitionedFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;
  using Layout = PartLayout<Scalar, Ordinal, Offset>;

  struct RangeFormat {
    RowRange range;
    FormatPtr<Exec, Scalar, Ordinal, Offset> format;
  };

 public:
  PartitionedFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from) {
    for (const Part& part : from.choice.parts) {
      const RowStats rows = from.features.rows_between(part.first_row, part.end_row);
      const RowRange range = {part.first_row, rows.rows, rows.entries};
      const Choice own = {part.setting, {}, from.choice.hints};
      const Conversion<Ordinal, Offset> conversion = {
          range.of(from.pattern), from.features, own, rows.longest_row, {}, range.first};
      ranges_.push_back({range, make_format<PartitionAlgorithms, Scalar>(context, conversion)});
    }
    if (is_host<Exec> || !from.choice.setting.one_launch) return;
    parts_ = context.template persistent<Layout>("quintet::spmv::parts", std::ssize(ranges_));
    shared_ = {parts_, {}, from.shape()};
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    Index blocks = 0;
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      const auto& [range, format] = ranges_[i];
      format->load_values(exec, Matrix{range.of(A.pattern), A.values});
      if (parts_ == nullptr) continue;
      // A part may point at A's arrays, which an update can replace.
      std::optional<Layout> part = format->as_part();
      if (!part)
        throw ArgumentError("a partition of ", format->describe(exec), " cannot share a launch");
      part->first_row = range.first;
      part->first_block = blocks;
      blocks += part->blocks;
      store_part(exec, *part, parts_ + i);
      std::fill(shared_.end_blocks + i, shared_.end_blocks + max_partitions,
                static_cast<int>(blocks));
    }
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    if constexpr (!is_host<Exec>) {
      if (parts_ != nullptr) return launch(exec, backend, shared_, io);
    }
    for (const auto& [range, format] : ranges_) {
      format->apply(exec, backend, from_row(io, range.first));
    }
  }

  int vectors_at_once() const override { return parts_ != nullptr ? 1 : vectors_per_pass; }

  std::string describe(const Exec& /*exec*/) const override {
    return concat(ranges_.size(), ranges_.size() == 1 ? " range" : " ranges", " of rows, ",
                  parts_ != nullptr ? "in one launch" : "launched apart");
  }

 private:
  std::vector<RangeFormat> ranges_;
  Layout* parts_ = nullptr;  // on the device; null unless they share a launch
  PartitionedLayout<Scalar, Ordinal, Offset> shared_{};
};

struct Partitioned : TableRow<SpmvAlgorithm::partitioned> {
  static constexpr const char* name = "partitioned";
  template <class... Types>
  using Converted = PartitionedFormat<Types...>;

  static std::vector<Choice> choices(const Problem& problem) {
    return partitioned_choices(problem);
  }

  static std::string parameters(const Setting& setting, const RowStats& /*rows*/,
                                const Features& /*features*/) {
    return setting.one_launch ? "in one launch" : "launched apart";
  }

  /// Of one partition.
  static Work main_work(const Workload& job, bool shares_launch) {
    return PartitionAlgorithms::visit(job.setting.algorithm,
                                      [&](auto row) { return row.main_work(job, shares_launch); });
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    for (const Part& part : job.parts) {
      const RowStats rows = job.features.rows_between(part.first_row, part.end_row);
      const Workload own(job.problem, rows, part.setting);
      add_cost_from<PartitionAlgorithms>(sum, own);
      if (!job.setting.one_launch) continue;
      sum.call.back() = main_work(own, true);
      sum.call.back().shares_launch = part.first_row > 0;
      sum.bytes += sizeof(PartLayout<double, int, int>);  // which holds every type by pointer
    }
  }
};

}  // namespace quintet::detail::spmv
