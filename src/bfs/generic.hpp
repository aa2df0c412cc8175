// Level-synchronous BFS in Kokkos, with top-down, bottom-up and TileBFS (ICPP 2022) steps. One team
// runs through any number of the narrowest levels in a single launch. The host launches the others,
// on a GPU many at a time.
#pragma once

#include "backends/common/bfs/search.hpp"
#include "primitives/atomics.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail::bfs::generic {

/// Visits vertices for one thread. It queues them `Room` at a time, since all threads share the
/// queue's end, which `all` counts with the masks that leave the queued vertices.
template <int Room, class Ordinal, class Offset>
class Visitor {
 public:
  KOKKOS_FUNCTION Visitor(const Search<Ordinal, Offset>& job, Level* all, Index level,
                          const Atomics& atomics, Index queued_before = 0)
      : job_(job), all_(all), level_(level), atomics_(atomics), queued_before_(queued_before) {}
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  KOKKOS_FUNCTION ~Visitor() { flush(); }

  /// Visits those of a mask's vertices that no other thread has.
  KOKKOS_FUNCTION void claim(const EdgeMask<Ordinal>& mask, Ordinal parent) {
    for (std::uint32_t bits = atomics_.set_bits(job_.marks.visited[mask.word], mask.bits);
         bits != 0; bits &= bits - 1) {
      const Ordinal vertex = mask.lowest(bits);
      job_.record(vertex, level_, parent);
      masks_ += job_.graph.out.of(vertex).masks;
      found_[count_++] = vertex;
      if (count_ == Room) flush();
    }
  }

  KOKKOS_FUNCTION void claim(Index vertex, Ordinal parent) {
    claim({static_cast<Ordinal>(word_of(vertex)), bit_of(vertex)}, parent);
  }

  /// Follows a vertex's masks from `first` to `end`.
  KOKKOS_FUNCTION void push(Ordinal vertex, const Neighbours<Offset>& own, Index first, Index end) {
    for (Index i = first; i < end; ++i) claim(job_.graph.out.mask(vertex, own, i), vertex);
  }

 private:
  KOKKOS_FUNCTION void flush() {
    if (count_ == 0) return;
    Ordinal* queue = job_.marks.queue + queued_before_ + atomics_.reserve(all_->vertices, count_);
    atomics_.reserve(all_->masks, masks_);
    for (int i = 0; i < count_; ++i) queue[i] = found_[i];
    count_ = 0;
    masks_ = 0;
  }

  const Search<Ordinal, Offset>& job_;
  Level* all_;
  Index level_;
  Atomics atomics_;
  Index queued_before_;  // that `all` leaves out
  int count_ = 0;
  Index masks_ = 0;
  Ordinal found_[Room];
};

struct Counts {
  Level all;          // that has been queued
  Progress progress;  // as of the latest level that was pushed with no word from the host
};

/// A level that the host launches before it knows whether it is one to push.
struct LevelAhead {
  Progress before;
  Level found;
  bool is_skipped = false;  // and the rest are then those of the last that was not
};

inline constexpr int most_ahead = 32;

/// What a search keeps on the device.
struct Counters {
  Counts counts;
  LevelAhead ahead[most_ahead];
};

template <class Exec, class Ordinal, class Offset>
using VisitorOn = Visitor<is_host<Exec> ? 256 : 4, Ordinal, Offset>;

/// Moves on to the level that has been queued since `progress`.
KOKKOS_INLINE_FUNCTION void catch_up(Progress& progress, const Level& all) {
  progress.advance({all.vertices - progress.visited.vertices, all.masks - progress.visited.masks});
}

template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION const Ordinal* frontier_of(const Search<Ordinal, Offset>& job,
                                                  const Progress& now) {
  return job.marks.queue + (now.visited.vertices - now.frontier.vertices);
}

template <class Exec, class Ordinal, class Offset>
void start(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters) {
  constexpr const char* label = "quintet::bfs::start";
  for_each(
      exec, label, job.graph.vertices(), KOKKOS_LAMBDA(Index vertex) {
        job.clear(vertex);
        if (vertex == 0) counters->counts = {};
      });
  for_each_even_chunk(
      exec, label, job.source_count(),
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->counts.all, 0, atomics);
        for (Index i = first; i < end; ++i) visitor.claim(job.source(i), job.source(i));
      });
}

/// Pushes level after level, for as long as that is the best step.
template <class Exec, class Ordinal, class Offset>
void push_alone(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters,
                const Progress& before) {
  constexpr int gpu_threads = 64;
  constexpr int gpu_lanes = 4;
  const Atomics atomics = {is_host<Exec>};
  Kokkos::parallel_for(
      "quintet::bfs::push_alone",
      Teams<Exec>(exec, 1, is_host<Exec> ? 1 : gpu_threads, is_host<Exec> ? 1 : gpu_lanes),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        Progress now = before;
        for (;;) {
          const Ordinal* frontier = frontier_of(job, now);
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, now.frontier.vertices), [&](Index i) {
            const Ordinal vertex = atomics.peek(frontier[i]);
            const Neighbours<Offset> own = job.graph.out.of(vertex);
            Visitor<1, Ordinal, Offset> visitor(job, &counters->counts.all, now.levels, atomics);
            Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, own.masks),
                                 [&](Index k) { visitor.push(vertex, own, k, k + 1); });
          });
          team.team_barrier();
          Progress next = now;
          catch_up(next, {atomics.peek(counters->counts.all.vertices),
                          atomics.peek(counters->counts.all.masks)});
          team.team_barrier();
          if (next.frontier.vertices == 0 || job.rates.choose(next) != Step::push_alone) break;
          now = next;
          Kokkos::single(Kokkos::PerTeam(team), [&] { job.trace.append(now); });
        }
        Kokkos::single(Kokkos::PerTeam(team), [&] { counters->counts.progress = now; });
      });
}

/// The lanes that each of the frontier's vertices gets of a launch's threads, or none if some may
/// have far too many masks for that.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION int lanes_ahead(const Search<Ordinal, Offset>& job, const Level& frontier,
                                       Index threads) {
  constexpr Index most_lanes = 64;
  constexpr Index most_turns = 16;
  const Index lanes = power_of_two_from(
      min(max(ceil_div(frontier.masks, frontier.vertices), threads / 2 / frontier.vertices),
          most_lanes));
  const bool is_even = job.graph.segment_count == 0 || frontier.masks <= most_turns * lanes;
  return is_even ? static_cast<int>(lanes) : 0;
}

/// Launches `count` levels with no wait, each of which pushes if that is still the best step.
template <class Exec, class Ordinal, class Offset>
void push_ahead(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters,
                const Progress& start, int count, Index threads) {
  constexpr const char* label = "quintet::bfs::push_ahead";
  LevelAhead* ahead = counters->ahead;
  fill(exec, label, count, ahead, LevelAhead{});
  for (int k = 0; k < count; ++k) {
    for_each(
        exec, label, threads, KOKKOS_LAMBDA(Index thread) {
          LevelAhead last = k == 0 ? LevelAhead{start, {}} : ahead[k - 1];
          Progress now = last.before;
          if (k > 0) now.advance(last.found);
          const bool pushes = !last.is_skipped && now.frontier.vertices > 0 &&
                              job.rates.choose(now) <= Step::push_alone;
          const int lanes = pushes ? lanes_ahead(job, now.frontier, threads) : 0;
          if (lanes == 0) {
            if (thread == 0) ahead[k] = {last.before, last.found, true};
            return;
          }
          if (thread == 0) {
            ahead[k].before = now;
            job.trace.append(now);
          }
          const Ordinal* frontier = frontier_of(job, now);
          Visitor<1, Ordinal, Offset> visitor(job, &ahead[k].found, now.levels, Atomics(),
                                              now.visited.vertices);
          for (Index i = thread; i < now.frontier.vertices * lanes; i += threads) {
            const Ordinal vertex = frontier[i >> countr_zero(lanes)];
            const Neighbours<Offset> own = job.graph.out.of(vertex);
            for (Index mask = i & (lanes - 1); mask < own.masks; mask += lanes) {
              visitor.push(vertex, own, mask, mask + 1);
            }
          }
        });
  }
  for_each(
      exec, label, 1, KOKKOS_LAMBDA(Index /*only*/) {
        const LevelAhead last = ahead[count - 1];
        const Level before = last.before.visited;
        counters->counts = {
            {before.vertices + last.found.vertices, before.masks + last.found.masks}, last.before};
      });
}

/// Shares the frontier's masks evenly. `starts` has room for one more than the vertices.
template <class Exec, class Ordinal, class Offset>
void push(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters,
          const Progress& now, bool skips_tiles, Index* starts) {
  constexpr const char* label = "quintet::bfs::push";
  const Ordinal* frontier = frontier_of(job, now);
  const Index masks = offsets_from_sizes(
      exec, label, now.frontier.vertices, starts, KOKKOS_LAMBDA(Index i) {
        const Neighbours<Offset> own = job.graph.out.of(frontier[i]);
        return own.masks - (skips_tiles ? own.tiles : 0);
      });
  const Spans<Index> vertices = {starts, now.frontier.vertices};
  const Index level = now.levels;
  for_each_even_chunk(
      exec, label, masks, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->counts.all, level, atomics);
        vertices.for_each_part(first, end, [&](Index i, Index from, Index to) {
          const Neighbours<Offset> own = job.graph.out.of(frontier[i]);
          const Index skipped = skips_tiles ? own.tiles : 0;
          visitor.push(frontier[i], own, skipped + from, skipped + to);
        });
      });
}

template <class Exec, class Ordinal, class Offset>
void settle(const Exec& exec, const Search<Ordinal, Offset>& job) {
  const Marks<Ordinal> marks = job.marks;
  for_each(
      exec, "quintet::bfs::settle", words_for(job.graph.vertices()),
      KOKKOS_LAMBDA(Index word) { marks.settle(word); });
}

template <class Exec, class Ordinal, class Offset>
void sweep(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters, Index level) {
  constexpr Index tiles_worth_a_thread = 1024;
  for_each_grain(
      exec, "quintet::bfs::sweep", job.graph.in.tiles.count, 1, tiles_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->counts.all, level, atomics);
        const auto& tiles = job.graph.in.tiles;
        for (Index tile = first; tile < end; ++tile) {
          if (!job.is_worth_sweeping(tile)) continue;
          const Index row_block = tiles.row_blocks[tile];
          for (std::uint32_t bits = job.pull_candidates(row_block); bits != 0; bits &= bits - 1) {
            const int row = countr_zero(bits);
            const Ordinal parent =
                job.parent_in({tiles.col_blocks[tile], tiles.words[tile * word_bits + row]});
            if (parent >= 0) visitor.claim(row_block * word_bits + row, parent);
          }
        }
      });
}

template <class Exec, class Ordinal, class Offset>
void pull(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters, Index level) {
  constexpr Index vertices_worth_a_thread = 4096;
  for_each_grain(
      exec, "quintet::bfs::pull", job.graph.vertices(), 1, vertices_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->counts.all, level, atomics);
        for (Index word = word_of(first); word * word_bits < end; ++word) {
          std::uint32_t bits = job.pull_candidates(word);
          if (word == word_of(first)) bits &= ~(bit_of(first) - 1);
          if (word == word_of(end)) bits &= bit_of(end) - 1;
          for (; bits != 0; bits &= bits - 1) {
            const auto vertex = static_cast<Ordinal>(word * word_bits + countr_zero(bits));
            const Neighbours<Offset> own = job.graph.in.of(vertex);
            Ordinal parent = -1;
            for (Index i = 0; i < own.masks && parent < 0; ++i) {
              parent = job.parent_in(job.graph.in.mask(vertex, own, i));
            }
            if (parent >= 0) visitor.claim(vertex, parent);
          }
        }
      });
}

template <class Exec, class Ordinal, class Offset>
void trace_level(const Exec& exec, const Search<Ordinal, Offset>& job, const Progress& now) {
  if (now.levels > job.trace.capacity) return;
  fill(exec, "quintet::bfs::trace", 1, job.trace.levels + now.levels - 1, now.frontier);
}

/// Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
Progress search(const Exec& exec, const Search<Ordinal, Offset>& job, Counters* counters,
                Index* starts) {
  start(exec, job, counters);
  Progress now;
  int ahead = 0;  // the levels that were last launched at once
  for (Step step = Step::push;;) {
    const Counts seen = fetch(exec, &counters->counts, 1).front();
    if (step == Step::push_alone || ahead > 0) now = seen.progress;
    catch_up(now, seen.all);
    if (now.frontier.vertices == 0) return now;
    trace_level(exec, job, now);
    step = job.rates.choose(now);
    if constexpr (!is_host<Exec>) {
      constexpr Index least_threads = 8192;
      const Index threads = std::clamp<Index>(2 * now.frontier.masks, least_threads,
                                              max<Index>(least_threads, exec.concurrency()));
      const bool goes_ahead = step == Step::push && lanes_ahead(job, now.frontier, threads) > 0;
      ahead = goes_ahead ? min(2 * ahead + 2, most_ahead) : 0;
      if (goes_ahead) {
        push_ahead(exec, job, counters, now, ahead, threads);
        continue;
      }
    }
    if (step == Step::sweep || step == Step::pull) settle(exec, job);
    if (step == Step::sweep) sweep(exec, job, counters, now.levels);
    if (step == Step::pull) {
      pull(exec, job, counters, now.levels);
    } else if (step == Step::push_alone) {
      push_alone(exec, job, counters, now);
    } else {
      push(exec, job, counters, now, step == Step::sweep, starts);
    }
  }
}

/// Lowers each parent to the least vertex of the level before that has an edge to it.
template <class Exec, class Ordinal, class Offset>
void choose_least_parents(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                          const Search<Ordinal, Offset>& job) {
  constexpr const char* label = "quintet::bfs::least_parents";
  const Spans<Offset> rows = {A.offsets, A.rows};
  for_each_even_chunk(
      exec, label, A.entries, KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        rows.for_each_part(first, end, [&](Index vertex, Index from, Index to) {
          const Ordinal level = job.level_of(vertex);
          for (Index i = from; i < to && level >= 0; ++i) {
            const Ordinal other = A.columns[A.offsets[vertex] + i];
            if (job.level_of(other) == level + 1 && vertex < atomics.peek(job.parent_of(other))) {
              Kokkos::atomic_fetch_min(&job.parent_of(other), static_cast<Ordinal>(vertex));
            }
          }
        });
      });
  fence(exec, label);
}

}  // namespace quintet::detail::bfs::generic
