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

/// The fitted costs of one kernel. A step is one thread's handling of one entry, and a processor is
/// a GPU's multiprocessor or a CPU's thread.
struct KernelCosts {
  /// The time that the calling thread takes to enqueue the kernel.
  double launch_seconds = 0;
  /// The device's fixed time for a launch, however little work it has.
  double start_seconds = 0;
  /// The device's time to dispatch one thread block.
  double block_seconds = 0;
  /// A processor's time for each of the kernel's threads.
  double thread_seconds = 0;
  /// A processor's time for each step.
  double step_seconds = 0;
  /// A processor's time for each cache line that a load touches.
  double line_seconds = 0;
  /// A processor's time for each branch that is hard to predict.
  double branch_seconds = 0;
  /// The latency of each step of the busiest thread, whose steps run one after another.
  double chain_seconds = 0;
  /// The kernel's time to stream from main memory, relative to the profile's `bytes_per_second`.
  double byte_factor = 1;
  /// The kernel's time for a scattered read, relative to the profile's `gather_seconds`.
  double gather_factor = 1;
  /// Multiplies the costs of streaming, threads and steps for each doubling of the block size from
  /// 256 threads.
  double block_factor = 1;
  /// Multiplies the costs of cache lines and repeated reads for each such doubling.
  double sharing_factor = 1;
  /// The latency of passing a result to another processor that waits for it.
  double handoff_seconds = 0;

  /// Compares every cost exactly.
  bool operator==(const KernelCosts&) const = default;
};

/// The figures from which run times on one device are predicted.
struct DeviceProfile {
  /// The device's name, which is the profile's key in a file.
  std::string device;
  /// Where it came from: "shipped", "derived", "calibrated", or the path of a file.
  std::string source;
  /// The number of a GPU's multiprocessors, or of a CPU's threads.
  int processors = 1;
  /// How many threads can share a row cheaply: a warp on a GPU, and 1 on a CPU.
  int lanes = 1;

  /// The streaming bandwidth of main memory.
  double bytes_per_second = 0;
  /// The streaming bandwidth of the last-level cache.
  double cached_bytes_per_second = 0;
  /// How much streamed data stays in the last-level cache.
  double cache_bytes = 0;
  /// How much data that is read at scattered addresses stays there, while other data is streamed.
  double gather_cache_bytes = 0;
  /// How much such data stays in a processor's own cache.
  double near_cache_bytes = 0;
  /// The device's time for each scattered read from the last-level cache, at full throughput.
  double gather_seconds = 0;
  /// The device's time for each scattered read from main memory, at full throughput.
  double miss_seconds = 0;
  /// The time of one allocation.
  double allocation_seconds = 0;
  /// The costs of each kernel, by its name.
  std::map<std::string, KernelCosts, std::less<>> kernels = {};

  /// The device and the source, as "device (source)".
  std::string name() const { return device + " (" + source + ")"; }
  /// Compares every field exactly, `source` included.
  bool operator==(const DeviceProfile&) const = default;
};

/// The profile that calls use unless their options give another: the device's entry in the file
/// that $QUINTET_PROFILE names, or else a shipped profile, or else one derived from the device's
/// properties.
///
/// \param exec an instance on the device
/// \return a reference that is valid until the program ends
/// \throws FileError, ParseError if $QUINTET_PROFILE names a file that cannot be used
template <class Exec>
const DeviceProfile& device_profile(const Exec& exec);

/// Reads one device's profile from a file. Kernels that it lacks get the shipped or derived costs.
///
/// \param exec an instance on the device
/// \param path the JSON file of profiles
/// \return the profile, to pass in a plan's options
/// \throws FileError, ParseError if the file cannot be used, or has no profile for the device
template <class Exec>
DeviceProfile load_profile(const Exec& exec, const std::filesystem::path& path);

/// Reads the profiles of all the devices in a file.
///
/// \param path the JSON file of profiles
/// \return the profiles as they are stored, in the file's order
/// \throws FileError, ParseError if the file cannot be used
std::vector<DeviceProfile> load_profiles(const std::filesystem::path& path);

/// Adds a profile to a file, or replaces that of the same device. Other devices' profiles are kept,
/// and the file is replaced atomically.
///
/// \param path the JSON file of profiles, which need not exist
/// \param profile the profile
/// \throws ArgumentError if one of its figures is out of range
/// \throws FileError, ParseError if the file cannot be written, or exists and cannot be used
void save(const std::filesystem::path& path, const DeviceProfile& profile);

/// Writes the text of a profile file that has only this profile.
///
/// \param[in,out] out the stream
/// \param profile the profile
/// \throws ArgumentError if one of its figures is out of range
void save(std::ostream& out, const DeviceProfile& profile);

/// The options of `calibrate`.
struct CalibrationOptions {
  /// The time to spend measuring, which must be positive. Inputs shrink or are left out to fit it.
  double seconds = 50;
  /// If set, it is called before each input with the fraction of the work done, and at the end with
  /// 1.
  std::function<void(double)> progress = nullptr;
};

/// The result of `calibrate`.
struct Calibration {
  /// The fitted profile, to save or to pass in a plan's options.
  DeviceProfile profile;
  /// The number of timings that it was fitted to.
  std::size_t measurements = 0;
  /// The fraction of the inputs that there was time for, from 0 to 1.
  double coverage = 0;
  /// The profile's median relative error on those timings, weighted towards the fastest candidates.
  double median_error = 0;
};

/// Times the kernels on synthetic inputs and fits a profile. The device should be otherwise idle.
///
/// \param exec the instance that does the work, for which it waits
/// \param options the time to spend, and a callback for progress
/// \return the profile and the quality of its fit; calls use it only once it is passed in their
///   options, or saved in the file that $QUINTET_PROFILE names
template <class Exec>
Calibration calibrate(const Exec& exec, const CalibrationOptions& options = {});

/// The model's estimate for one candidate: an entry of `Report::ranking`.
struct Prediction {
  /// The algorithm and its parameters, in words.
  std::string candidate;
  /// The predicted time of one call.
  double seconds = 0;
  /// The predicted time of its set-up, such as conversion, which is paid once.
  double setup_seconds = 0;
  /// The memory that the plan would hold.
  std::size_t bytes = 0;
  /// False if the memory limit rules the candidate out.
  bool fits_memory = true;
  /// The measured time of one call, if autotuning timed it now or for a saved tuning.
  std::optional<double> measured_seconds = std::nullopt;
};

}  // namespace quintet
