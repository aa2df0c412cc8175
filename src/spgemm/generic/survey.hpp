// The generic survey.
#pragma once

#include "backends/common/spgemm/survey.hpp"
#include "primitives/parallel.hpp"
#include "spgemm/generic/crews.hpp"

namespace quintet::detail::spgemm {

inline constexpr const char* survey_label = "quintet::spgemm::survey";

namespace generic {

/// The base of a functor that sums a struct.
template <class Value>
struct Summing {
  using value_type = Value;

  KOKKOS_FUNCTION void init(Value& value) const { value = Value(); }
  KOKKOS_FUNCTION void join(Value& total, const Value& part) const { total += part; }
};

/// Waits for `exec`.
template <class Exec, class Functor>
auto sum(const Exec& exec, const char* label, Index count, const Functor& functor) {
  typename Functor::value_type total;
  Kokkos::parallel_reduce(label, Range<Exec>(exec, 0, count), functor, total);
  fence(exec, label);
  return total;
}

template <class Ordinal, class Offset>
struct Inspect : Summing<Tallies<quantities, 1>> {
  static constexpr int entries_each = 8;

  SurveyJob<Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(Index i, value_type& found) const {
    if (i * entries_each < job.B.entries) {
      job.template inspect_entries<entries_each>(i * entries_each, 1, found.bins[0]);
    }
    if (i < job.B.rows) job.inspect_row(i, found.bins[0]);
  }
};

/// The findings on B.
template <class Exec, class Ordinal, class Offset>
RowTally inspect(const Exec& exec, const SurveyJob<Ordinal, Offset>& job) {
  const Inspect<Ordinal, Offset> body = {{}, job};
  const Index count = max(job.B.rows, ceil_div(job.B.entries, body.entries_each));
  return sum(exec, survey_label, count, body).bins[0];
}

template <class Ordinal, class Offset>
struct SurveyOnHost : Summing<Survey> {
  SurveyJob<Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(Index row, Survey& survey) const {
    const RowSpan span = span_of(job.A, job.first_row + row);
    RowTally tally;
    const int bin = job.file(row, span, reach_of(Solo(), job, span.begin, span.end), tally);
    survey.bins[bin].add(tally);
  }
};

/// A GPU would take milliseconds to reduce a struct as large as a Survey. Its threads add to a few
/// copies instead, which a count of the long rows follows.
inline Index survey_copies(Index rows) { return std::clamp(rows / 512, Index{1}, Index{32}); }
inline Index survey_bytes(Index rows) { return (survey_copies(rows) + 1) * Index{sizeof(Survey)}; }

template <class Ordinal, class Offset>
struct SurveyOnGpu {
  static constexpr Index longest_short_row = 128;

  SurveyJob<Ordinal, Offset> job;
  Index threads;
  Survey* copies;
  Index copy_count;
  Ordinal* long_rows;

  KOKKOS_FUNCTION Index& long_count() const { return copies[copy_count].bins[0].of[0].sum; }

  KOKKOS_FUNCTION void publish(Index turn, int bin, const RowTally& tally) const {
    for (int i = 0; i < quantities; ++i) {
      Amount& total = copies[turn % copy_count].bins[bin].of[i];
      if (tally.of[i].sum != 0) Kokkos::atomic_add(&total.sum, tally.of[i].sum);
      if (tally.of[i].most != 0) Kokkos::atomic_fetch_max(&total.most, tally.of[i].most);
    }
  }

  /// A thread adds up its rows for as long as they stay in one bin.
  KOKKOS_FUNCTION void operator()(Index thread) const {
    int held_bin = 0;
    RowTally held;
    for (Index row = thread; row < job.rows; row += threads) {
      const RowSpan span = span_of(job.A, job.first_row + row);
      if (span.end - span.begin > longest_short_row) {
        long_rows[Kokkos::atomic_fetch_add(&long_count(), Index{1})] = static_cast<Ordinal>(row);
        continue;
      }
      RowTally tally;
      const int bin = job.file(row, span, reach_of(Solo(), job, span.begin, span.end), tally);
      if (bin != held_bin) {
        publish(thread, held_bin, held);
        held = {};
        held_bin = bin;
      }
      held.add(tally);
    }
    publish(thread, held_bin, held);
  }
};

template <class Ordinal, class Offset>
struct SurveyLongRows {
  SurveyOnGpu<Ordinal, Offset> survey;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const auto& job = survey.job;
    for (Index place = team.league_rank(); place < survey.long_count();
         place += team.league_size()) {
      const Index row = survey.long_rows[place];
      const RowSpan span = span_of(job.A, job.first_row + row);
      const auto reach = reach_of(TeamCrew<Member>{team}, job, span.begin, span.end);
      if (team.team_rank() != 0) continue;
      RowTally tally;
      const int bin = job.file(row, span, reach, tally);
      survey.publish(place, bin, tally);
    }
  }
};

/// `memory` has survey_bytes, and `queue` room for the job's rows. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
Survey survey_rows(const Exec& exec, const SurveyJob<Ordinal, Offset>& job,
                   [[maybe_unused]] std::byte* memory, [[maybe_unused]] Ordinal* queue) {
  if constexpr (is_host<Exec>) {
    return sum(exec, survey_label, job.rows, SurveyOnHost<Ordinal, Offset>{{}, job});
  } else {
    constexpr int team_threads = 256;
    const Index threads = exec.concurrency() / 2;
    const SurveyOnGpu<Ordinal, Offset> body = {job, min(job.rows, threads),
                                               reinterpret_cast<Survey*>(memory),
                                               survey_copies(job.rows), queue};
    fill(exec, survey_label, survey_bytes(job.rows) / Index{sizeof(Index)},
         reinterpret_cast<Index*>(memory), Index{0});
    for_each(exec, survey_label, body.threads, body);
    Kokkos::parallel_for(
        survey_label,
        Teams<Exec>(exec, static_cast<int>(ceil_div(threads, team_threads)), team_threads),
        SurveyLongRows<Ordinal, Offset>{body});
    Survey total;
    for (const Survey& copy : fetch(exec, body.copies, body.copy_count)) total += copy;
    return total;
  }
}

}  // namespace generic
}  // namespace quintet::detail::spgemm
