// What the performance model knows of a device, and what it says of a candidate.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace quintet {

/// What one kernel's work costs. A step is one thread's handling of one entry.
struct KernelCosts {
  double launch_seconds = 0;   ///< of the calling thread, to enqueue it
  double start_seconds = 0;    ///< of the device, however little work there is
  double block_seconds = 0;    ///< of the device, to hand out a block
  double thread_seconds = 0;   ///< of a processor, for each thread
  double step_seconds = 0;     ///< of a processor, for each step
  double line_seconds = 0;     ///< of a processor, for each cache line that a load touches
  double branch_seconds = 0;   ///< of a processor, for each branch that is hard to predict
  double chain_seconds = 0;    ///< of one thread, for each step that follows another
  double byte_factor = 1;      ///< its time for streamed bytes over the device's
  double gather_factor = 1;    ///< its time for scattered reads over the device's
  double block_factor = 1;     ///< on its streaming and steps, for blocks twice as large
  double sharing_factor = 1;   ///< on its cache lines and repeated reads, for the same
  double handoff_seconds = 0;  ///< for a result that another processor waits for

  bool operator==(const KernelCosts&) const = default;
};

/// The figures from which run times on one device are predicted.
struct DeviceProfile {
  std::string device;  ///< the name under which a file keeps it
  std::string source;  ///< "shipped", "derived", "calibrated", or the file it was read from
  int processors = 1;  ///< a GPU's multiprocessors, or a CPU's threads
  int lanes = 1;       ///< threads that can share a row cheaply: 1 on a CPU

  double bytes_per_second = 0;         ///< streaming from main memory
  double cached_bytes_per_second = 0;  ///< streaming from the last-level cache
  double cache_bytes = 0;              ///< the streamed data that stays in that cache
  double gather_cache_bytes = 0;       ///< the scattered data that stays there beside a stream
  double near_cache_bytes = 0;         ///< the scattered data that a processor's own cache keeps
  double gather_seconds = 0;           ///< for a scattered read from the last-level cache
  double miss_seconds = 0;             ///< for one from main memory
  double allocation_seconds = 0;
  std::map<std::string, KernelCosts, std::less<>> kernels = {};

  std::string name() const { return device + " (" + source + ")"; }
  bool operator==(const DeviceProfile&) const = default;
};

/// The profile that calls on `exec` use unless their options give another: this device's in the
/// file that $QUINTET_PROFILE names, or else a shipped one, or else a derived one.
template <class Exec>
const DeviceProfile& device_profile(const Exec& exec);

/// The profile of `exec`'s device in a file. Throws if the file has none.
template <class Exec>
DeviceProfile load_profile(const Exec& exec, const std::filesystem::path& path);

/// The profiles of all the devices in a file.
std::vector<DeviceProfile> load_profiles(const std::filesystem::path& path);

/// Keeps the file's profiles of other devices. The file is replaced whole or not at all.
void save(const std::filesystem::path& path, const DeviceProfile& profile);
void save(std::ostream& out, const DeviceProfile& profile);

struct CalibrationOptions {
  /// The time to spend measuring. Inputs shrink or are left out to fit it.
  double seconds = 50;
  /// Called before each input with the share of the work that is done, and at the end with 1.
  std::function<void(double)> progress = nullptr;
};

struct Calibration {
  DeviceProfile profile;
  std::size_t measurements = 0;
  double coverage = 0;      ///< the share of the inputs that there was time for
  double median_error = 0;  ///< of the fitted profile on those measurements, as a share
};

/// Times the kernels on synthetic inputs and fits a profile. The device should be otherwise idle.
template <class Exec>
Calibration calibrate(const Exec& exec, const CalibrationOptions& options = {});

struct Prediction {
  std::string candidate;
  double seconds = 0;        ///< for one call
  double setup_seconds = 0;  ///< for conversion, once
  std::size_t bytes = 0;     ///< that the plan would hold
  bool fits_memory = true;
  std::optional<double> measured_seconds = std::nullopt;  ///< for one call, where it was timed
};

}  // namespace quintet
