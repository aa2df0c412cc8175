// The performance model. A family describes the work of its kernels, and the model alone turns that
// into time.
#pragma once

#include <quintet/model.hpp>
#include <span>
#include <string_view>

namespace quintet::detail::model {

/// Memory moves in sectors and is looked up in lines.
inline constexpr int sector_bytes = 32;
inline constexpr int line_bytes = 128;

/// One launch, or one part of a launch.
struct Work {
  std::string_view kernel;  // the name of its costs in a profile; it must outlive the Work
  double bytes = 0;         // streamed through once, in either direction
  double reread_bytes = 0;  // read again soon after, by another processor
  double gathers = 0;       // reads of a sector that nothing nearby has read
  double gather_span = 0;   // the bytes over which those are spread
  double lines = 0;         // that a warp's loads touch, summed over the loads
  double branches = 0;      // that go another way than the time before
  double threads = 0;
  double steps = 0;          // of all threads, those that idle beside a busy one included
  double longest_chain = 0;  // the steps of the busiest thread
  double handoffs = 0;       // of a result to another processor, one after another along that chain
  double launches = 1;       // one after another, over which all the above is spread evenly
  int block_threads = 0;     // zero where threads do not come in blocks of a known size
  int allocations = 0;
  bool shares_launch = false;  // with the Work before it
};

/// In seconds, of works that follow one another in a call that repeats.
double predict(const DeviceProfile& profile, std::span<const Work> call);

/// The time that `work` adds to a launch, in a call that streams `working_set` bytes and whose
/// other work can hide a chain of `hidden_seconds`.
double predict_part(const DeviceProfile& profile, const Work& work, double working_set,
                    double hidden_seconds);

/// The time that one more launch of `kernel` adds to a call.
double launch_overhead(const DeviceProfile& profile, std::string_view kernel);

/// Whether so little of a call's data stays in cache that it should not push out what does.
bool outgrows_cache(const DeviceProfile& profile, std::span<const Work> call);

/// Whether so many of a call's steps read beyond a processor's own cache that it should prefetch.
bool waits_for_gathers(const DeviceProfile& profile, std::span<const Work> call);

/// The profile's own, or typical ones for a kernel that it lacks.
const KernelCosts& costs_of(const DeviceProfile& profile, std::string_view kernel);

}  // namespace quintet::detail::model
