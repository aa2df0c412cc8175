// Typed tests over every enabled execution space.
#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <quintet/quintet.hpp>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace quintet::test {

using Spaces = ::testing::Types<QUINTET_EXECUTION_SPACES>;

struct SpaceName {
  template <class Exec>
  // NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's spelling
  static std::string GetName(int /*index*/) {
    return Exec::name();
  }
};

/// Those that every family has on the space.
template <class Exec>
std::vector<Backend> backends_of() {
  using enum detail::Family;
  for (const auto family : {matrix, spmv, sptrsv, spgemm, spmspv, bfs, conv}) {
    if (!detail::Device<Exec>::has_tuned_kernels(family)) return {Backend::generic};
  }
  return {Backend::tuned, Backend::generic};
}

template <class Exec>
class OnSpace : public ::testing::Test {
 public:
  template <class T>
  using View = Kokkos::View<T, typename Exec::memory_space>;

  template <class T>
  View<T*> view_of(const std::vector<T>& elements) const {
    View<T*> view("elements", elements.size());
    detail::upload(instance, view, [&](std::size_t i) { return elements[i]; });
    return view;
  }

  View<double*> vector(const std::vector<double>& elements) const { return view_of(elements); }

  /// Column after column.
  template <class Any>
  std::vector<double> elements(const Any& view) const {
    return to_host(instance, view).values.parts;
  }

  /// [1 0 2]
  /// [0 3 4]
  auto small_matrix() const {
    return CsrMatrix(3, view_of<int>({0, 2, 4}), view_of<int>({0, 2, 1, 2}), vector({1, 2, 3, 4}));
  }

  Exec instance;
};

using Doubles = std::vector<double>;

}  // namespace quintet::test

#define QUINTET_SPACE_SUITE(Name)                        \
  template <class Exec>                                  \
  class Name : public ::quintet::test::OnSpace<Exec> {}; \
  TYPED_TEST_SUITE(Name, ::quintet::test::Spaces, ::quintet::test::SpaceName)
