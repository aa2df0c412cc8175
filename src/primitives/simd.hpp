#pragma once

namespace quintet::detail {

template <class Real>
struct WidestVector {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef Real Type __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
};

/// A register of the widest vector unit that the build is for.
template <class Real>
using SimdVector = typename WidestVector<Real>::Type;

}  // namespace quintet::detail
