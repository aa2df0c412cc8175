// What every family needs to count its candidates' work.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <quintet/options.hpp>
#include <string_view>

#include "backends/common/host_device.hpp"
#include "model/predict.hpp"

namespace quintet::detail::model {

struct TypeBytes {
  int scalar;
  int ordinal;
  int offset;
};

/// A kernel's names in a profile.
struct Kernel {
  std::string_view tuned;
  std::string_view generic;

  std::string_view on(Backend backend) const { return backend == Backend::tuned ? tuned : generic; }
};

#define QUINTET_KERNEL(family, name) \
  constexpr model::Kernel name = {#family "/tuned/" #name, #family "/generic/" #name}

inline double real(Index count) { return static_cast<double>(count); }

/// As the allocator rounds it.
inline std::size_t array_bytes(Index count, Index element_bytes) {
  return static_cast<std::size_t>(round_up(count * element_bytes, 8));
}

/// What arrays of these sizes hold when they are allocated together.
inline std::size_t together_bytes(std::initializer_list<Index> sizes) {
  std::size_t bytes = 0;
  for (const Index size : sizes) bytes += static_cast<std::size_t>(round_up(size, line_bytes));
  return bytes;
}

}  // namespace quintet::detail::model
