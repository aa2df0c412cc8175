#include "model/predict.hpp"

#include <algorithm>
#include <cmath>

namespace quintet::detail::model {
namespace {

constexpr KernelCosts typical_gpu_costs = {.launch_seconds = 4e-6,
                                           .start_seconds = 2.5e-6,
                                           .block_seconds = 5e-10,
                                           .thread_seconds = 5e-10,
                                           .step_seconds = 1.5e-10,
                                           .line_seconds = 5e-10,
                                           .branch_seconds = 1.5e-10,
                                           .chain_seconds = 1e-7,
                                           .handoff_seconds = 5e-7};
constexpr KernelCosts typical_cpu_costs = {.launch_seconds = 1e-7,
                                           .start_seconds = 1e-6,
                                           .thread_seconds = 2e-9,
                                           .step_seconds = 6e-10,
                                           .line_seconds = 5e-10,
                                           .branch_seconds = 3e-9,
                                           .chain_seconds = 3e-10,
                                           .handoff_seconds = 2e-7};

double fourth_power(double x) { return x * x * (x * x); }

/// The time of activities that run side by side: a little more than the longest, since they overlap
/// imperfectly when they are about as long as one another.
template <class... Seconds>
double overlapped(Seconds... seconds) {
  return std::sqrt(std::sqrt((fourth_power(seconds) + ...)));
}

/// A stream that is longer than the cache has pushed out its own start by the time it repeats.
double stream_miss_share(double bytes, double cache_bytes) {
  const double pressure = fourth_power(bytes / cache_bytes);
  return pressure / (1 + pressure);
}

/// A scattered read finds as much of its span in the cache as fits there.
double gather_miss_share(double span, double cache_bytes) {
  return 1 - cache_bytes / overlapped(span, cache_bytes);
}

/// How long each resource is kept busy.
struct Demand {
  double memory = 0;
  double cache = 0;
  double processors = 0;
  double dispatch = 0;
  double chain = 0;
  double blocks = 0;

  void add(const Demand& other) {
    memory += other.memory;
    cache += other.cache;
    processors += other.processors;
    dispatch += other.dispatch;
    chain = std::max(chain, other.chain);
    blocks += other.blocks;
  }
};

/// `factor`, once for each doubling of the block size.
double for_block_size(double factor, int block_threads) {
  constexpr int middling = 256;
  double product = 1;
  for (int threads = block_threads; threads > middling; threads /= 2) product *= factor;
  for (int threads = block_threads; threads > 0 && threads < middling; threads *= 2)
    product /= factor;
  return product;
}

Demand demand_of(const DeviceProfile& profile, const KernelCosts& costs, const Work& work,
                 double working_set) {
  const double from_memory = stream_miss_share(working_set, profile.cache_bytes);
  const double gathers = work.gathers * costs.gather_factor;
  const double blocks = work.block_threads > 0 ? std::ceil(work.threads / work.block_threads) : 0;
  const double misses =
      work.gathers * gather_miss_share(work.gather_span, profile.gather_cache_bytes);
  const double cached_gathers =
      gathers * gather_miss_share(work.gather_span, profile.near_cache_bytes);
  // A larger block holds its place until its slowest warp is done, but shares more of what it
  // loads.
  const double holding = for_block_size(costs.block_factor, work.block_threads);
  const double sharing = for_block_size(costs.sharing_factor, work.block_threads);
  return {
      .memory = holding * work.bytes * from_memory * costs.byte_factor / profile.bytes_per_second +
                misses * profile.miss_seconds,
      .cache = (work.bytes + sharing * work.reread_bytes) / profile.cached_bytes_per_second +
               cached_gathers * profile.gather_seconds,
      .processors =
          (holding * (work.threads * costs.thread_seconds + work.steps * costs.step_seconds) +
           sharing * work.lines * costs.line_seconds + work.branches * costs.branch_seconds) /
          profile.processors,
      .dispatch = blocks * costs.block_seconds,
      .chain = work.longest_chain * costs.chain_seconds + work.handoffs * costs.handoff_seconds,
      .blocks = blocks};
}

double working_set_of(std::span<const Work> call) {
  double bytes = 0;
  for (const Work& work : call) bytes += work.bytes;
  return bytes;
}

/// Blocks go to the processors in waves, and the last wave may leave most of them idle.
double wave_stretch(double blocks, int processors) {
  return blocks > 0 ? std::ceil(blocks / processors) * processors / blocks : 1;
}

}  // namespace

double predict(const DeviceProfile& profile, std::span<const Work> call) {
  const double working_set = working_set_of(call);

  double allocating = 0;
  double enqueuing = 0;
  double running = 0;
  for (auto work = call.begin(); work != call.end();) {
    const KernelCosts& costs = costs_of(profile, work->kernel);
    const double launches = work->launches;
    Demand launch = demand_of(profile, costs, *work, working_set);
    allocating += work->allocations * profile.allocation_seconds;
    for (++work; work != call.end() && work->shares_launch; ++work) {
      launch.add(demand_of(profile, costs_of(profile, work->kernel), *work, working_set));
      allocating += work->allocations * profile.allocation_seconds;
    }
    const double stretch = wave_stretch(launch.blocks, profile.processors);
    enqueuing += launches * costs.launch_seconds;
    const double busy = overlapped(launch.memory, launch.cache * stretch,
                                   launch.processors * stretch, launch.dispatch);
    // The busiest thread overlaps less well with the rest, as it is slower on a busy device.
    running +=
        launches * costs.start_seconds + std::sqrt(busy * busy + launch.chain * launch.chain);
  }
  // The host enqueues ahead of the device, so the slower of the two sets the pace.
  return allocating + std::sqrt(overlapped(enqueuing * enqueuing, running * running));
}

double predict_part(const DeviceProfile& profile, const Work& work, double working_set,
                    double hidden_seconds) {
  const Demand part = demand_of(profile, costs_of(profile, work.kernel), work, working_set);
  return overlapped(part.memory, part.cache, part.processors, part.dispatch) +
         std::max(part.chain - hidden_seconds, 0.0);
}

double launch_overhead(const DeviceProfile& profile, std::string_view kernel) {
  const KernelCosts& costs = costs_of(profile, kernel);
  return std::max(costs.launch_seconds, costs.start_seconds);
}

bool outgrows_cache(const DeviceProfile& profile, std::span<const Work> call) {
  return working_set_of(call) > profile.cache_bytes;
}

bool waits_for_gathers(const DeviceProfile& profile, std::span<const Work> call) {
  constexpr double least_share = 1.0 / 3;
  double distant = 0;
  double steps = 0;
  for (const Work& work : call) {
    // A read that only just misses is served before a prefetch would pay.
    distant += work.gathers * gather_miss_share(work.gather_span, 4 * profile.near_cache_bytes);
    steps += work.steps;
  }
  return distant > least_share * steps;
}

const KernelCosts& costs_of(const DeviceProfile& profile, std::string_view kernel) {
  const auto found = profile.kernels.find(kernel);
  if (found != profile.kernels.end()) return found->second;
  return profile.lanes > 1 ? typical_gpu_costs : typical_cpu_costs;
}

}  // namespace quintet::detail::model
