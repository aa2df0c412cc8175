// A profile's figures, and where a device's profile comes from.
#pragma once

#include <array>
#include <quintet/model.hpp>
#include <string>

#include "runtime/device_properties.hpp"

namespace quintet::detail::model {

template <class Owner>
struct Field {
  using Member = double Owner::*;

  const char* name;
  Member member;
  bool is_optional = false;  // a file leaves it out where it is zero
};

// The figures that are fitted, stored and checked.

inline constexpr auto device_fields = std::to_array<Field<DeviceProfile>>(
    {{"bytes_per_second", &DeviceProfile::bytes_per_second},
     {"cached_bytes_per_second", &DeviceProfile::cached_bytes_per_second},
     {"cache_bytes", &DeviceProfile::cache_bytes},
     {"gather_cache_bytes", &DeviceProfile::gather_cache_bytes},
     {"near_cache_bytes", &DeviceProfile::near_cache_bytes},
     {"gather_seconds", &DeviceProfile::gather_seconds},
     {"miss_seconds", &DeviceProfile::miss_seconds},
     {"allocation_seconds", &DeviceProfile::allocation_seconds}});

inline constexpr auto kernel_fields =
    std::to_array<Field<KernelCosts>>({{"launch_seconds", &KernelCosts::launch_seconds},
                                       {"start_seconds", &KernelCosts::start_seconds},
                                       {"block_seconds", &KernelCosts::block_seconds},
                                       {"thread_seconds", &KernelCosts::thread_seconds},
                                       {"step_seconds", &KernelCosts::step_seconds},
                                       {"line_seconds", &KernelCosts::line_seconds},
                                       {"branch_seconds", &KernelCosts::branch_seconds},
                                       {"chain_seconds", &KernelCosts::chain_seconds},
                                       {"handoff_seconds", &KernelCosts::handoff_seconds, true},
                                       {"byte_factor", &KernelCosts::byte_factor},
                                       {"gather_factor", &KernelCosts::gather_factor},
                                       {"block_factor", &KernelCosts::block_factor},
                                       {"sharing_factor", &KernelCosts::sharing_factor}});

/// For a device that has not been measured: a shipped profile of its kind, scaled to it.
DeviceProfile derive_profile(const DeviceProperties& device);

/// What device_profile returns. Each file is read once, and the result lasts as long as the
/// program.
const DeviceProfile& find_profile(const DeviceProperties& device);

/// What load_profile returns.
DeviceProfile profile_in(const std::filesystem::path& path, const DeviceProperties& device);

/// Throws ArgumentError unless every figure is usable.
void require_usable(const DeviceProfile& profile);

/// Reads the text of a profile file, whose profiles then have `source`.
std::vector<DeviceProfile> parse_profiles(std::string_view text, const std::string& source);

}  // namespace quintet::detail::model
