// Direction-optimising BFS, and TileBFS (ICPP 2022), as one persistent kernel: a block on each
// multiprocessor, and a grid barrier after each level. single_block.cuh takes the first levels,
// while they are narrow.
//
// A block lists the vertices that it finds in shared memory. While they are few it keeps them for
// its own next push, with their adjacency offsets loaded. A small level costs only a chain of
// latencies, and this takes the queue's atomic and two loads out of that chain.
#include "backends/cuda/bfs/kernels.hpp"
#include "backends/cuda/bfs/single_block.cuh"
#include "backends/cuda/common/grid_barrier.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/processors.hpp"
#include "backends/cuda/common/ranges.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using bfs::EdgeMask;
using bfs::Neighbours;
using bfs::Step;

constexpr int block_threads = 1024;
constexpr int block_warps = block_threads / warp_lanes;
/// A graph has a block for so many edges, since a grid barrier of fewer blocks is faster.
constexpr Index edges_a_block = 8192;
constexpr int most_kept = 192;
constexpr int found_bytes = 32 << 10;
/// A pull's loads in flight, and the masks after which the whole warp helps a vertex.
constexpr int pull_depth = 4;
constexpr int lone_masks = 32;

__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class Ordinal, class Offset>
struct Vertex {
  Ordinal number;
  Neighbours<Offset> neighbours;
};

template <class Ordinal, class Offset>
struct BlockState {
  static constexpr int most_found = found_bytes / sizeof(Ordinal);

  union {
    Ordinal found[most_found];
    SingleBlockMemory<Ordinal, Offset> single_block;
  };
  Vertex<Ordinal, Offset> kept[2][most_kept];  // of even levels and of odd ones
  Index warp_masks[block_warps];
  int found_count;  // those past most_found went straight to the queue
  // The rest is written by the first warp alone, for all.
  int kept_count;
  Step step;
  Index spill_start;
  Index queue_first;
  Index queue_end;
  Index segments_first;
  Index segments_end;
  bfs::Progress progress;
};

template <bool HasTiles, class Ordinal, class Offset>
class Searcher {
  using State = BlockState<Ordinal, Offset>;
  using Known = Vertex<Ordinal, Offset>;

 public:
  __device__ Searcher(const bfs::Search<Ordinal, Offset>& job, SearchCounters* counters,
                      State& state)
      : job_(job), counters_(counters), state_(state), barrier_(&counters->barrier) {}

  __device__ __forceinline__ void run() {
    start();
    while (finish_level()) {
      const Step step = state_.step;
      if (step != Step::push) settle();
      if (step == Step::pull) {
        pull();
        continue;
      }
      if (HasTiles && step == Step::sweep) sweep();
      push(step == Step::sweep);
    }
  }

 private:
  static __device__ __forceinline__ int warp_in_block() {
    return static_cast<int>(threadIdx.x / warp_lanes);
  }
  /// Neighbouring numbers are on different multiprocessors, which spreads a small job over all.
  static __device__ __forceinline__ Index warp() {
    return warp_in_block() * gridDim.x + blockIdx.x;
  }
  static __device__ __forceinline__ Index warps() { return gridDim.x * block_warps; }
  static __device__ __forceinline__ Index threads() { return warps() * warp_lanes; }

  __device__ __forceinline__ void start() {
    if (threadIdx.x == 0) {
      state_.found_count = 0;
      state_.queue_end = state_.segments_end = 0;
      state_.progress = {};
    }
    for (Index v = global_thread(); v < job_.graph.vertices(); v += threads()) job_.clear(v);
    barrier_.wait_for_all();
    if (!HasTiles && job_.source_count() == 1 && !is_barred(Step::push)) {
      if (blockIdx.x == 0) run_single_block();
      return;
    }
    for (Index first = warp() * warp_lanes; first < job_.source_count(); first += threads()) {
      const bool exists = first + lane_id() < job_.source_count();
      const Ordinal source = exists ? job_.source(first + lane_id()) : 0;
      claim({static_cast<Ordinal>(word_of(source)), exists ? bit_of(source) : 0}, source);
    }
  }

  /// The other blocks wait for it at the next grid barrier.
  __device__ __forceinline__ void run_single_block() {
    SingleBlockPhase<block_threads, Ordinal, Offset> single_block(job_, state_.single_block);
    bfs::Progress progress;
    level_ = single_block.run(progress);
    if (threadIdx.x == 0) counters_->single_block = progress;
    __syncthreads();
#pragma unroll
    for (const auto& one : single_block.discovered) discover(one.is_new, one.vertex, one.parent);
  }

  /// Lists a vertex, where `is_new`, that this lane alone has marked as visited.
  __device__ __forceinline__ void discover(bool is_new, Ordinal vertex, Ordinal parent) {
    const unsigned lanes = lanes_where(is_new);
    if (lanes == 0) return;
    Neighbours<Offset> neighbours = {};
    if (is_new) neighbours = job_.graph.out.template of<HasTiles>(vertex);
    const int first =
        from_lane(lane_id() == 0 ? atomicAdd(&state_.found_count, __popc(lanes)) : 0, 0);
    const int slot = first + __popc(lanes & lanes_below());
    if (first + __popc(lanes) > State::most_found) {
      const unsigned extra = lanes_where(is_new && slot >= State::most_found);
      const Index start =
          from_lane(lane_id() == 0 ? reserve(counters_->queued, __popc(extra)) : 0, 0);
      if ((extra >> lane_id() & 1) != 0)
        job_.marks.queue[start + __popc(extra & lanes_below())] = vertex;
    }
    if (!is_new) return;
    job_.record(vertex, level_, parent);
    masks_ += neighbours.masks;
    if (slot < State::most_found) state_.found[slot] = vertex;
    if (slot < most_kept) {
      state_.kept[level_ & 1][slot] = {vertex, neighbours};
      prefetch(job_.graph.out.list.columns + neighbours.first_edge);
    }
  }

  /// Visits those of a mask's vertices that no other thread has.
  __device__ __forceinline__ void claim(const EdgeMask<Ordinal>& mask, Ordinal parent,
                                        bool looks_first = true) {
    std::uint32_t* word = job_.marks.visited + mask.word;
    std::uint32_t bits = mask.bits;
    if (bits != 0) {
      if (looks_first) {
        bits &= ~*word;  // races with the atomics, but a stale word only leaves more to them
      } else {
        prefetch(job_.graph.out.list.offsets + mask.lowest(bits));
      }
    }
    if (bits != 0) bits &= ~atomicOr(word, bits);
    do {
      discover(bits != 0, bits != 0 ? mask.lowest(bits) : 0, parent);
      bits &= bits - 1;
    } while (HasTiles && lanes_where(bits != 0) != 0);
  }

  /// Returns whether the level has any vertex.
  __device__ __forceinline__ bool finish_level() {
    const Index warp_masks = lanes_where(masks_ != 0) == 0 ? 0 : group_sum(masks_, warp_lanes);
    if (lane_id() == 0) state_.warp_masks[warp_in_block()] = warp_masks;
    masks_ = 0;
    __syncthreads();
    const int found = state_.found_count;
    const Index masks = found == 0 ? 0 : group_sum(state_.warp_masks[lane_id()], warp_lanes);
    // What one round of the block's lanes cannot push is better shared with all blocks.
    const bool keeps = found <= most_kept && masks <= block_threads;
    if (keeps) {
      __syncthreads();
    } else {
      spill(min(found, State::most_found));
    }
    if (warp_in_block() == 0) sum_level(found, masks, keeps);
    __syncthreads();
    level_ = static_cast<Ordinal>(state_.progress.levels);
    return state_.progress.frontier.vertices > 0;
  }

  __device__ __forceinline__ void spill(int count) {
    if (threadIdx.x == 0) state_.spill_start = reserve(counters_->queued, count);
    __syncthreads();
    for (auto i = static_cast<int>(threadIdx.x); i < count; i += block_threads) {
      job_.marks.queue[state_.spill_start + i] = state_.found[i];
    }
    __syncthreads();
  }

  __device__ __forceinline__ bool is_barred(Step step) const {
    return job_.rates.of[static_cast<int>(step)].fixed == HUGE_VALF;
  }

  /// Adds up the level with the other blocks, each of which then chooses the same next step.
  __device__ __forceinline__ void sum_level(int found, Index masks, bool keeps) {
    const Index queued = keeps ? 0 : found;
    // A push reads nothing of other blocks but the queue, and their marks only as a hint.
    const bool only_pushes = is_barred(Step::pull) && is_barred(Step::sweep);
    const bool is_first = state_.progress.levels == 0;
    const bool publishes = is_first || !keeps || !only_pushes;
    const Index total = barrier_.arrive_and_sum(lane_id() == 0   ? found
                                                : lane_id() == 1 ? masks
                                                                 : queued,
                                                publishes);
    const bfs::Level level = {from_lane(total, 0), from_lane(total, 1)};
    const Index all_queued = from_lane(total, 2);
    __syncwarp();  // all have read the progress
    if (lane_id() != 0) return;
    bfs::Progress progress = is_first ? counters_->single_block : state_.progress;
    progress.advance(level);
    state_.progress = progress;
    state_.step = only_pushes ? Step::push : job_.rates.choose(progress);
    state_.found_count = 0;
    state_.kept_count = keeps ? found : 0;
    state_.queue_first = state_.queue_end;
    state_.queue_end += all_queued;
    if (blockIdx.x == 0) job_.trace.append(progress);
  }

  __device__ __forceinline__ void settle() {
    const Index words = words_for(job_.graph.vertices());
    for (Index word = global_thread(); word < words; word += threads()) job_.marks.settle(word);
    barrier_.wait_for_all();
  }

  static __device__ __forceinline__ Known from_owner(const Known& own, int lane) {
    const auto& [first_tile, tiles, first_edge, masks] = own.neighbours;
    return {from_lane(own.number, lane),
            {HasTiles ? from_lane(first_tile, lane) : 0, HasTiles ? from_lane(tiles, lane) : 0,
             from_lane(first_edge, lane), from_lane(masks, lane)}};
  }

  __device__ __forceinline__ void push_mask(const Known& from, Index i, bool exists,
                                            bool looks_first) {
    EdgeMask<Ordinal> mask = {};
    if (exists) mask = job_.graph.out.template mask<HasTiles>(from.number, from.neighbours, i);
    claim(mask, from.number, looks_first);
  }

  /// Pushes the lanes' vertices, but for the long ones, whose segments it lists and counts.
  __device__ __forceinline__ int push_vertices(const Known& own, bool skips_tiles,
                                               bool looks_first) {
    const auto& graph = job_.graph;
    const Offset first = HasTiles && skips_tiles ? own.neighbours.tiles : 0;
    const Offset length = own.neighbours.masks - first;
    for_each_in_ranges(length > push_segment ? 0 : static_cast<int>(length),
                       [&](int lane, int i, bool exists) {
                         const Known from = from_owner(own, lane);
                         const Offset skipped = HasTiles && skips_tiles ? from.neighbours.tiles : 0;
                         push_mask(from, Index{skipped} + i, exists, looks_first);
                       });
    return list_segments(own.number, first, length, graph.segments, graph.segment_count,
                         counters_->segments);
  }

  __device__ __forceinline__ void push(bool skips_tiles) {
    const Index level_masks = state_.progress.frontier.masks;
    // A look at a word saves most atomics, but takes as long as one.
    const bool looks_first = level_masks > threads();
    Index segments = 0;
    const int kept_a_warp = (state_.kept_count + block_warps - 1) / block_warps;
    if (const int first = warp_in_block() * kept_a_warp; first < state_.kept_count) {
      const bool exists = lane_id() < kept_a_warp && first + lane_id() < state_.kept_count;
      const Known own = exists ? state_.kept[(level_ - 1) & 1][first + lane_id()] : Known{};
      segments += push_vertices(own, skips_tiles, looks_first);
    }
    if (const Index end = state_.queue_end; end > state_.queue_first) {
      const Index share = min(ceil_div(end - state_.queue_first, warps()), Index{warp_lanes});
      for (Index first = state_.queue_first + warp() * share; first < end;
           first += warps() * share) {
        Known own = {};
        if (lane_id() < share && first + lane_id() < end) {
          own.number = job_.marks.queue[first + lane_id()];
          own.neighbours = job_.graph.out.template of<HasTiles>(own.number);
        }
        segments += push_vertices(own, skips_tiles, looks_first);
      }
    }
    if (job_.graph.segment_count > 0 && level_masks > push_segment)
      push_segments(segments, looks_first);
  }

  __device__ __forceinline__ void push_segments(Index listed_by_warp, bool looks_first) {
    if (lane_id() == 0) state_.warp_masks[warp_in_block()] = listed_by_warp;
    __syncthreads();
    if (warp_in_block() == 0) {
      const Index listed =
          barrier_.arrive_and_sum(group_sum(state_.warp_masks[lane_id()], warp_lanes));
      if (lane_id() == 0) {
        state_.segments_first = state_.segments_end;
        state_.segments_end += listed;
      }
    }
    __syncthreads();
    // A warp for each 32 masks of a segment.
    constexpr int parts = push_segment / warp_lanes;
    for (Index i = state_.segments_first * parts + warp(); i < state_.segments_end * parts;
         i += warps()) {
      const RowSegment<Ordinal> segment = job_.graph.segments[i / parts];
      const Known from = {segment.owner, job_.graph.out.template of<HasTiles>(segment.owner)};
      const auto position = static_cast<int>(i % parts) * warp_lanes + lane_id();
      push_mask(from, segment.first + position, position < segment.length, looks_first);
    }
  }

  /// A lane looks at a tile's header, and then the warp multiplies each tile that is worth it.
  __device__ __forceinline__ void sweep() {
    const auto& tiles = job_.graph.in.tiles;
    const Index share = min(ceil_div(tiles.count, warps()), Index{warp_lanes});
    for (Index first = warp() * share; first < tiles.count; first += warps() * share) {
      const Index own = first + lane_id();
      const bool is_live = lane_id() < share && own < tiles.count && job_.is_worth_sweeping(own);
      for (unsigned live = lanes_where(is_live); live != 0; live &= live - 1) {
        const Index tile = first + countr_zero(live);
        const Ordinal row_block = tiles.row_blocks[tile];
        const Ordinal parent =
            job_.parent_in({tiles.col_blocks[tile], tiles.words[tile * word_bits + lane_id()]});
        std::uint32_t bits = lanes_where(parent >= 0) & ~job_.marks.settled[row_block];
        if (bits == 0) continue;
        if (lane_id() == 0) bits &= ~atomicOr(job_.marks.visited + row_block, bits);
        discover((from_lane(bits, 0) >> lane_id() & 1) != 0, row_block * word_bits + lane_id(),
                 parent);
      }
    }
  }

  /// Tries the masks first, first + stride and so on, `pull_depth` of them at once.
  __device__ __forceinline__ Ordinal try_masks(const Known& vertex, Index first, int stride) const {
    EdgeMask<Ordinal> masks[pull_depth];
#pragma unroll
    for (int i = 0; i < pull_depth; ++i) {
      const Index position = min<Index>(first + i * stride, vertex.neighbours.masks - 1);
      masks[i] = job_.graph.in.template mask<HasTiles>(vertex.number, vertex.neighbours, position);
    }
    Ordinal parent = -1;
#pragma unroll
    for (int i = 0; i < pull_depth; ++i) parent = max(parent, job_.parent_in(masks[i]));
    return parent;
  }

  __device__ __forceinline__ Ordinal find_parent(const Known& own) const {
    Ordinal parent = -1;
    const Offset alone = min<Offset>(own.neighbours.masks, lone_masks);
    for (int i = 0; i < alone && parent < 0; i += pull_depth) parent = try_masks(own, i, 1);
    for (unsigned lanes = lanes_where(parent < 0 && own.neighbours.masks > alone); lanes != 0;
         lanes &= lanes - 1) {
      const Known vertex = from_owner(own, countr_zero(lanes));
      for (Index i = lone_masks; i < vertex.neighbours.masks; i += pull_depth * warp_lanes) {
        const Ordinal found = try_masks(vertex, i + lane_id(), warp_lanes);
        const unsigned hits = lanes_where(found >= 0);
        if (hits == 0) continue;
        const Ordinal first_found = from_lane(found, countr_zero(hits));
        if (lane_id() == countr_zero(lanes)) parent = first_found;
        break;
      }
    }
    return parent;
  }

  /// A warp takes words from all over the graph, whose parts differ in work, and gives each of
  /// their unvisited vertices a lane.
  __device__ __forceinline__ void pull() {
    const Index words = words_for(job_.graph.vertices());
    for (Index first = warp(); first < words; first += threads()) {
      const Index word = first + lane_id() * warps();
      const std::uint32_t bits = word < words ? job_.pull_candidates(word) : 0;
      for_each_in_ranges(__popc(bits), [&](int lane, int i, bool exists) {
        const Index own_word = first + lane * warps();
        Known own = {};
        const int bit = nth_one(from_lane(bits, lane), i);
        if (exists) {
          own.number = static_cast<Ordinal>(own_word * word_bits + bit);
          own.neighbours = job_.graph.in.template of<HasTiles>(own.number);
        }
        const Ordinal parent = find_parent(own);
        if (parent >= 0) atomicOr(job_.marks.visited + own_word, 1U << bit);
        discover(parent >= 0, own.number, parent);
      });
    }
  }

  const bfs::Search<Ordinal, Offset>& job_;
  SearchCounters* counters_;
  State& state_;
  GridBarrier barrier_;
  Ordinal level_ = 0;  // of the vertices being found
  Index masks_ = 0;    // that leave those which this lane has found
};

template <bool HasTiles, class Ordinal, class Offset>
__global__ void __launch_bounds__(block_threads)
    search_kernel(const __grid_constant__ bfs::Search<Ordinal, Offset> job,
                  SearchCounters* counters, bfs::Progress* result) {
  // As bytes, since a shared variable cannot have the initialisers that Progress has.
  using State = BlockState<Ordinal, Offset>;
  __shared__ alignas(State) unsigned char memory[sizeof(State)];
  auto& state = *reinterpret_cast<State*>(memory);
  Searcher<HasTiles, Ordinal, Offset>(job, counters, state).run();
  if (global_thread() == 0) *result = state.progress;
}

}  // namespace

template <class Ordinal, class Offset>
cudaError_t search(cudaStream_t stream, const bfs::Search<Ordinal, Offset>& job,
                   SearchCounters* counters, bfs::Progress* result) {
  int processors = 0;
  if (const cudaError_t error = stream_processors(stream, processors)) return error;
  if (const cudaError_t error = cudaMemsetAsync(counters, 0, sizeof(*counters), stream))
    return error;
  const Index wanted = ceil_div(job.graph.vertices() + job.rates.whole.masks, edges_a_block);
  const Index blocks = min<Index>(wanted, min(processors, GridBarrier::most_blocks));
  const bool has_tiles = job.graph.out.tiles.count > 0;
  const Grid grid = {blocks * block_threads, block_threads, 0, Start::together};
  return launch(
      has_tiles ? search_kernel<true, Ordinal, Offset> : search_kernel<false, Ordinal, Offset>,
      grid, stream, job, counters, result);
}

#define QUINTET_INSTANTIATE(Ordinal, Offset)                                                      \
  template cudaError_t search(cudaStream_t, const bfs::Search<Ordinal, Offset>&, SearchCounters*, \
                              bfs::Progress*);
QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
