#include "support/tool_events.hpp"

#include <gtest/gtest.h>

#include <string_view>

namespace quintet::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

ToolEvents* listener = nullptr;

/// Kokkos' own scratch for reductions comes and goes under its own labels.
bool is_kokkos(std::string_view label) { return label.starts_with("Kokkos::"); }

bool is_checksums(std::string_view label) { return label == "quintet::core::checksums"; }

void on_kernel(const char* label, std::uint32_t instance, std::uint64_t* /*id*/) {
  (is_checksums(label) ? listener->checksum_kernels : listener->kernels)
      .push_back({label, instance});
}

void on_push(const char* label) {
  listener->regions.emplace_back(label);
  ++listener->open_regions;
}

void on_fence(const char* label, std::uint32_t /*instance*/, std::uint64_t* /*id*/) {
  if (!std::string_view(label).starts_with("Kokkos::Tools::")) listener->fences.emplace_back(label);
}

void on_pop() { --listener->open_regions; }

void on_allocate(Kokkos_Profiling_SpaceHandle /*space*/, const char* label, const void* /*data*/,
                 std::uint64_t bytes) {
  if (is_kokkos(label)) return;
  listener->allocations.emplace_back(label);
  (is_checksums(label) ? listener->checksum_bytes : listener->live_bytes) +=
      static_cast<std::int64_t>(bytes);
}

void on_free(Kokkos_Profiling_SpaceHandle /*space*/, const char* label, const void* /*data*/,
             std::uint64_t bytes) {
  // OpenMP's scratch has lost its label by the time that it is outgrown.
  if (is_kokkos(label) || std::string_view(label) == "[unlabeled]") return;
  (is_checksums(label) ? listener->checksum_bytes : listener->live_bytes) -=
      static_cast<std::int64_t>(bytes);
}

}  // namespace

ToolEvents::ToolEvents() {
  listener = this;
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_begin_fence_callback(on_fence);
  tools::set_push_region_callback(on_push);
  tools::set_pop_region_callback(on_pop);
  tools::set_allocate_data_callback(on_allocate);
  tools::set_deallocate_data_callback(on_free);
}

ToolEvents::~ToolEvents() {
  tools::set_callbacks({});
  listener = nullptr;
}

void ToolEvents::expect_tidy(const std::string& family, std::uint32_t instance) const {
  const auto is_ours = [&](const std::string& label) {
    return label.starts_with("quintet::" + family + "::") || label.starts_with("quintet::core::");
  };
  ASSERT_FALSE(kernels.empty() || regions.empty() || allocations.empty());
  for (const Kernel& kernel : kernels) {
    EXPECT_PRED1(is_ours, kernel.label);
    EXPECT_EQ(kernel.instance, instance) << kernel.label;
  }
  for (const Kernel& kernel : checksum_kernels) EXPECT_EQ(kernel.instance, instance);
  for (const std::string& label : regions) EXPECT_PRED1(is_ours, label);
  for (const std::string& label : allocations) EXPECT_PRED1(is_ours, label);
  EXPECT_EQ(open_regions, 0);
  EXPECT_EQ(live_bytes, 0);
  EXPECT_EQ(checksum_bytes, 0);
}

}  // namespace quintet::test
