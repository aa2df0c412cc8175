#pragma once

#include <cstring>

namespace quintet::detail {

/// Those of a register of the widest vector unit that the build is for.
template <class Real>
inline constexpr int simd_lanes = __BIGGEST_ALIGNMENT__ / sizeof(Real);

template <class Real, int Lanes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef Real Type __attribute__((vector_size(Lanes * sizeof(Real))));
};

template <class Real, int Lanes = simd_lanes<Real>>
using SimdVector = typename VectorOf<Real, Lanes>::Type;

/// From an address of any alignment.
template <class Real, int Lanes = simd_lanes<Real>>
SimdVector<Real, Lanes> load_vector(const Real* from) {
  SimdVector<Real, Lanes> loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

}  // namespace quintet::detail
