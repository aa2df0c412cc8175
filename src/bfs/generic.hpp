// Level-synchronous BFS in Kokkos, with top-down, bottom-up and TileBFS (ICPP 2022) steps. The host
// launches each wide level, and one team runs through any number of narrow ones in a single launch.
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
                          const Atomics& atomics)
      : job_(job), all_(all), level_(level), atomics_(atomics) {}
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
    Ordinal* queue = job_.marks.queue + atomics_.reserve(all_->vertices, count_);
    atomics_.reserve(all_->masks, masks_);
    for (int i = 0; i < count_; ++i) queue[i] = found_[i];
    count_ = 0;
    masks_ = 0;
  }

  const Search<Ordinal, Offset>& job_;
  Level* all_;
  Index level_;
  Atomics atomics_;
  int count_ = 0;
  Index masks_ = 0;
  Ordinal found_[Room];
};

/// What a search keeps on the device.
struct Counters {
  Level all;          // that has been queued
  Progress progress;  // as of the latest level that a lone team finished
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
        if (vertex == 0) *counters = {};
      });
  for_each_even_chunk(
      exec, label, job.source_count(),
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->all, 0, atomics);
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
            Visitor<1, Ordinal, Offset> visitor(job, &counters->all, now.levels, atomics);
            Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, own.masks),
                                 [&](Index k) { visitor.push(vertex, own, k, k + 1); });
          });
          team.team_barrier();
          Progress next = now;
          catch_up(next, {atomics.peek(counters->all.vertices), atomics.peek(counters->all.masks)});
          team.team_barrier();
          if (next.frontier.vertices == 0 || job.rates.choose(next) != Step::push_alone) break;
          now = next;
          Kokkos::single(Kokkos::PerTeam(team), [&] { job.trace.append(now); });
        }
        Kokkos::single(Kokkos::PerTeam(team), [&] { counters->progress = now; });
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
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->all, level, atomics);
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
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->all, level, atomics);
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
        VisitorOn<Exec, Ordinal, Offset> visitor(job, &counters->all, level, atomics);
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
  for (Step step = Step::push;;) {
    const Counters seen = fetch(exec, counters, 1).front();
    if (step == Step::push_alone) now = seen.progress;
    catch_up(now, seen.all);
    if (now.frontier.vertices == 0) return now;
    trace_level(exec, job, now);
    step = job.rates.choose(now);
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
