// Pooling of sparse tensors, and their conversion to dense ones.
#pragma once

#include <quintet/kernel_map.hpp>

namespace quintet {
namespace detail::conv {

template <class Exec, class Scalar>
struct Pooling {
  static_assert(require_compiled<Exec, Scalar>());
  using Input = Tensor<const Scalar>;

  static void forward(const Exec& exec, const Map* given, const Input& input,
                      const Tensor<Scalar>& output, Reduction reduction);
  static void backward(const Exec& exec, const Map* given, const Input& input, const Input& output,
                       const Input& output_gradient, const Tensor<Scalar>& input_gradient,
                       Reduction reduction);
  static void global(const Exec& exec, const Input& input, const DenseArray<Scalar>& output,
                     Reduction reduction, const std::optional<Workspace>& workspace);
  static void to_dense(const Exec& exec, const Input& input, const AnyView<void>& dense);
};

PerAxis grid_of(const VoxelSet* voxels);

}  // namespace detail::conv

/// Gives each output the maximum, the mean, the sum or the first of the inputs that the map finds
/// for it, or zero if there are none. Empty cells do not count.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] map the windows
/// \param[in] input features on `map.input()`
/// \param[out] output as many features on `map.output()`, which do not overlap the input's
/// \param reduction what is taken
template <ExecutionSpace Exec, class Scalar, class... In, class... Out>
void pool(const Exec& exec, const KernelMap<Exec>& map, const SparseTensor<In...>& input,
          const SparseTensor<Scalar, Out...>& output, Reduction reduction) {
  using namespace detail::conv;
  Pooling<Exec, Scalar>::forward(exec, map.map(), canonical_tensor<Exec, const Scalar>(input),
                                 canonical_tensor<Exec, Scalar>(output), reduction);
}

/// The same into a new tensor.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] map the windows
/// \param[in] input features on `map.input()`
/// \param reduction what is taken
/// \param workspace lends the result its memory
/// \return a tensor on `map.output()`
template <ExecutionSpace Exec, class Scalar, class... In>
auto pool(const Exec& exec, const KernelMap<Exec>& map, const SparseTensor<Scalar, In...>& input,
          Reduction reduction, const std::optional<Workspace>& workspace = std::nullopt) {
  SparseTensor<std::remove_const_t<Scalar>, typename Exec::memory_space> output(
      exec, map.output(), input.channels(), workspace);
  pool(exec, map, input, output, reduction);
  return output;
}

/// The gradient of a pooling's input. Every input that equals a maximum gets all of its gradient,
/// as in spconv. The first call builds the map's transpose, and waits for that.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] map, input, output those of the forward pass
/// \param[in] output_gradient a tensor on `map.output()`
/// \param[out] input_gradient a tensor on `map.input()`, which overlaps no other operand
/// \param reduction that of the forward pass
template <ExecutionSpace Exec, class Input, class Output, class Gradient, class Scalar,
          class... Rest>
void pool_backward(const Exec& exec, const KernelMap<Exec>& map, const Input& input,
                   const Output& output, const Gradient& output_gradient,
                   const SparseTensor<Scalar, Rest...>& input_gradient, Reduction reduction) {
  using namespace detail::conv;
  Pooling<Exec, Scalar>::backward(exec, map.map(), canonical_tensor<Exec, const Scalar>(input),
                                  canonical_tensor<Exec, const Scalar>(output),
                                  canonical_tensor<Exec, const Scalar>(output_gradient),
                                  canonical_tensor<Exec, Scalar>(input_gradient), reduction);
}

/// Reduces all the voxels of each batch. One with no voxels gets zeros.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] input the features
/// \param reduction what is taken
/// \param workspace where temporaries and the result come from; without one the call waits
/// \return a new View, by batch and channel, with `input.coordinates.batches()` rows
template <ExecutionSpace Exec, class Element, class... In>
auto global_pool(const Exec& exec, const SparseTensor<Element, In...>& input, Reduction reduction,
                 const std::optional<Workspace>& workspace = std::nullopt) {
  using namespace detail::conv;
  using Scalar = std::remove_const_t<Element>;
  auto output =
      new_features<Exec, Scalar>(exec, input.coordinates.batches(), input.channels(), workspace);
  Pooling<Exec, Scalar>::global(exec, canonical_tensor<Exec, const Scalar>(input),
                                detail::canonical_dense<Exec, Scalar>(output), reduction,
                                workspace);
  return output;
}

/// Writes a tensor whose coordinates have a grid into a dense one, with zeros in the empty cells.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] input the features
/// \param[out] dense a View of any layout, indexed by batch, channel and the cell's x, y and z. It
///   has the grid's shape, and at least `input.coordinates.batches()` batches.
template <ExecutionSpace Exec, class Element, class... In, DenseView Dense>
void to_dense(const Exec& exec, const SparseTensor<Element, In...>& input, const Dense& dense) {
  using namespace detail::conv;
  using Scalar = std::remove_const_t<Element>;
  static_assert(detail::rank_of<Dense> == 5, "quintet: a dense tensor must be a View of rank 5");
  Pooling<Exec, Scalar>::to_dense(exec, canonical_tensor<Exec, const Scalar>(input),
                                  canonical_view<Exec, Scalar, void>(dense));
}

/// The same into a new View.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] input the features
/// \return a View in LayoutRight, indexed by batch, channel, x, y and z
template <ExecutionSpace Exec, class Element, class... In>
auto to_dense(const Exec& exec, const SparseTensor<Element, In...>& input) {
  using Dense = Kokkos::View<std::remove_const_t<Element>*****, Kokkos::LayoutRight,
                             typename Exec::memory_space>;
  const PerAxis grid = detail::conv::grid_of(input.coordinates.set().get());
  const double cells = static_cast<double>(input.coordinates.batches()) * grid.x * grid.y * grid.z;
  if (cells * static_cast<double>(input.channels()) >= 0x1p56) {
    throw OutOfMemoryError("a dense tensor on a grid of ", grid, " is too large for any memory");
  }
  auto dense =
      detail::allocate_view<Dense>(exec, "quintet::conv::dense", input.coordinates.batches(),
                                   input.channels(), grid.x, grid.y, grid.z);
  to_dense(exec, input, dense);
  return dense;
}

}  // namespace quintet
