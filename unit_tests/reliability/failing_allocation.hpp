#pragma once

#include <Kokkos_Core.hpp>
#include <map>
#include <new>
#include <string>
#include <string_view>

namespace quintet::test {

/// While it lives, the allocation under a label of Quintet's that follows `successes` others fails.
/// With `least_bytes`, only allocations of that size count.
/// Kokkos Tools hears of an allocation once it is made, so this frees it again and throws.
template <class Exec>
class FailingAllocation {
 public:
  explicit FailingAllocation(int successes, std::uint64_t least_bytes = 0)
      : successes_(successes), least_bytes_(least_bytes) {
    current = this;
    Kokkos::Tools::Experimental::set_allocate_data_callback(on_allocate);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(on_free);
  }
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation() {
    Kokkos::Tools::Experimental::set_callbacks({});
    current = nullptr;
  }

  /// Empty until one has failed.
  const std::string& failed_label() const { return failed_label_; }

  /// The labels of what has been allocated since the start, and not freed.
  std::string still_allocated() const {
    std::string labels;
    for (const auto& [address, label] : live_) labels += label + ' ';
    return labels;
  }

 private:
  static void on_allocate(Kokkos_Profiling_SpaceHandle space, const char* label,
                          const void* address, std::uint64_t bytes) {
    if (!std::string_view(label).starts_with("quintet::")) return;
    if (bytes < current->least_bytes_ || current->successes_-- != 0) {
      current->live_[address] = label;
      return;
    }
    current->failed_label_ = label;
    give_back(space.name, const_cast<void*>(address), bytes);
    throw std::bad_alloc();
  }

  static void on_free(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/,
                      const void* address, std::uint64_t /*bytes*/) {
    current->live_.erase(address);
  }

  static void give_back([[maybe_unused]] std::string_view space, void* address, std::size_t bytes) {
#ifdef KOKKOS_ENABLE_CUDA
    using Pinned = Kokkos::CudaHostPinnedSpace;
    if (space == Pinned::name()) return Pinned().deallocate(address, bytes);
#endif
    typename Exec::memory_space().deallocate(address, bytes);
  }

  static inline FailingAllocation* current = nullptr;

  int successes_;
  std::uint64_t least_bytes_;
  std::string failed_label_;
  std::map<const void*, std::string> live_;
};

}  // namespace quintet::test
