// Voxels, and features on them.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <quintet/conv_options.hpp>
#include <quintet/detail/canonical.hpp>
#include <quintet/detail/conv_arrays.hpp>
#include <quintet/detail/transfer.hpp>
#include <quintet/matrix.hpp>

namespace quintet {
namespace detail::conv {

/// What a caller may see of a VoxelSet.
struct VoxelSummary {
  Index size = 0;
  const int* voxels = nullptr;
  Index points = 0;
  const int* voxel_of_point = nullptr;
  PerAxis stride = 1;
  Index skipped_points = 0;
  std::optional<PerAxis> grid = std::nullopt;
  Index batches = 0;
};

VoxelSummary summarise(const VoxelSet* set);

template <class Exec>
std::shared_ptr<const VoxelSet> find_voxels(const Exec& exec, const Points& points,
                                            const VoxelOptions& options);

/// Also reduces each voxel's features, to the array that allocate(voxels) returns.
template <class Exec, class Scalar>
void reduce_voxels(
    const Exec& exec, const Points& points, const DenseArray<const Scalar>& features,
    const VoxelOptions& options,
    const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>& allocate);

template <class Exec, class Scalar>
using FeatureView = Kokkos::View<Scalar**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Uninitialised. A workspace lends it again once its last copy is gone.
template <class Exec, class Scalar>
FeatureView<Exec, Scalar> new_features(const Exec& exec, Index rows, Index channels,
                                       const std::optional<Workspace>& workspace);

/// Detects half_t and bhalf_t by their members, since older versions of Kokkos lack those names.
template <class Scalar>
inline constexpr bool is_16_bit_real = sizeof(Scalar) == 2 && requires {
  typename Scalar::impl_type;
};

template <class Exec, class Scalar>
constexpr bool require_compiled() {
  constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
  static_assert(std::is_same_v<Scalar, float> || (is_gpu && is_16_bit_real<Scalar>),
                "quintet: features must be float, or on a GPU Kokkos' half_t or bhalf_t");
  return require_compiled_pattern<Exec, int, int>();
}

struct OneBatch {};

template <class Exec, class View, class Batch>
Points canonical_points(const View& view, const Batch& batch, const VoxelSize& voxel_size) {
  using T = typename View::non_const_value_type;
  static_assert(rank_of<View> == 2, "quintet: points must be a View of rank 2");
  static_assert(is_one_of<T, float, double> || (is_index<T> && std::is_signed_v<T>),
                "quintet: points must be float, double, or signed integers of 32 or 64 bits");
  static_assert(require_compiled<Exec, float>());
  constexpr PointType real = sizeof(T) == 4 ? PointType::float32 : PointType::float64;
  constexpr PointType integer = sizeof(T) == 4 ? PointType::int32 : PointType::int64;
  const auto array = canonical_dense<Exec, const T>(view);
  Points points = {array.data,       is_index<T> ? integer : real,
                   array.rows,       array.cols,
                   array.row_stride, array.col_stride};
  points.voxel_size = voxel_size;
  if constexpr (!std::is_same_v<Batch, OneBatch>) {
    static_assert(rank_of<Batch> == 1 && std::is_same_v<typename Batch::non_const_value_type, int>,
                  "quintet: batches must be a View of int of rank 1");
    points.batch = canonical_dense<Exec, const int>(batch);
  }
  return points;
}

template <class Exec, class Scalar, class Void, class View>
AnyView<Void> canonical_view(const View& view) {
  using Element = typename View::non_const_value_type;
  static_assert(is_one_of<Element, Scalar, float>,
                "quintet: the View must be of float, or of the features' scalar type");
  static_assert(rank_of<View> <= AnyView<Void>::most_ranks && require_reachable<Exec, View>());
  AnyView<Void> any = {view.data(), std::is_same_v<Element, float>, rank_of<View>};
  for (int r = 0; r < any.rank; ++r) {
    any.extents[r] = static_cast<Index>(view.extent(r));
    any.strides[r] = static_cast<Index>(view.stride(r));
  }
  return any;
}

template <class View>
concept IntegerView = DenseView<View> && std::is_integral_v<typename View::value_type>;

}  // namespace detail::conv

/// Distinct voxels, sorted by batch, x, y and z. They never change, and copies share them: two
/// Coordinates are equal only if one is a copy of the other.
///
/// \tparam MemorySpace where the voxels live
template <class MemorySpace>
class Coordinates {
  template <class Data>
  using Borrowed =
      Kokkos::View<Data, Kokkos::LayoutRight, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

 public:
  /// Empty coordinates, to be assigned later.
  Coordinates() = default;

  /// Sorts voxels and drops their repeats. Waits for `exec`. For voxels with features, which must
  /// be sorted alike, use `make_tensor`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] voxels integer rows of x, y and z, in any order and with repeats
  /// \param options the stride, and where memory comes from
  template <ExecutionSpace Exec, detail::conv::IntegerView Voxels>
  Coordinates(const Exec& exec, const Voxels& voxels, const VoxelOptions& options = {})
      : set_(find(exec, voxels, detail::conv::OneBatch(), options)) {}

  /// The same for several clouds. Voxels of different batches are never neighbours.
  ///
  /// \param exec the instance that does the work
  /// \param[in] voxels integer rows of x, y and z, in any order and with repeats
  /// \param[in] batch for each row an int, from 0 up
  /// \param options the stride, and where memory comes from
  template <ExecutionSpace Exec, detail::conv::IntegerView Voxels, DenseView Batch>
  Coordinates(const Exec& exec, const Voxels& voxels, const Batch& batch,
              const VoxelOptions& options = {})
      : set_(find(exec, voxels, batch, options)) {}

  /// The number of distinct voxels.
  std::int64_t size() const { return summary().size; }

  /// Every voxel is a multiple of this.
  PerAxis stride() const { return summary().stride; }

  /// The cells along each axis, if the voxels are bounded. A voxel's cell is voxel / stride.
  std::optional<PerAxis> grid() const { return summary().grid; }

  /// One more than the highest batch, here or in the coordinates that these were mapped from.
  std::int64_t batches() const { return summary().batches; }

  /// Rows of batch, x, y and z, which last as long as these coordinates.
  Borrowed<const int* [4]> voxels() const {
    return Borrowed<const int* [4]>(summary().voxels, static_cast<std::size_t>(size()));
  }

  /// The row of each point that these were made from, or -1 for one that was skipped. For the
  /// output of a strided map, the points are the input's voxels; with a padding there are none. It
  /// lasts as long as these coordinates.
  Borrowed<const int*> voxel_of_point() const {
    return Borrowed<const int*>(summary().voxel_of_point,
                                static_cast<std::size_t>(summary().points));
  }

  /// How many points the options' `skip_non_finite` and `range` left out.
  std::int64_t skipped_points() const { return summary().skipped_points; }

  /// Whether one is a copy of the other. The voxels are not compared.
  bool operator==(const Coordinates&) const = default;

  /// For the library's use.
  explicit Coordinates(std::shared_ptr<const detail::conv::VoxelSet> set) : set_(std::move(set)) {}
  const std::shared_ptr<const detail::conv::VoxelSet>& set() const { return set_; }

 private:
  template <class Exec, class Voxels, class Batch>
  static auto find(const Exec& exec, const Voxels& voxels, const Batch& batch,
                   const VoxelOptions& options) {
    static_assert(std::is_same_v<typename Exec::memory_space, MemorySpace>,
                  "quintet: coordinates live in the execution space's own memory space");
    return detail::conv::find_voxels(exec, detail::conv::canonical_points<Exec>(voxels, batch, 1),
                                     options);
  }

  detail::conv::VoxelSummary summary() const { return detail::conv::summarise(set_.get()); }

  std::shared_ptr<const detail::conv::VoxelSet> set_;
};

template <ExecutionSpace Exec, class Voxels>
Coordinates(const Exec&, const Voxels&, const VoxelOptions& = {})
    -> Coordinates<typename Exec::memory_space>;
template <ExecutionSpace Exec, class Voxels, DenseView Batch>
Coordinates(const Exec&, const Voxels&, const Batch&, const VoxelOptions& = {})
    -> Coordinates<typename Exec::memory_space>;

/// A row of features for each voxel. Rows of consecutive channels are the fastest layout.
///
/// \tparam Scalar, MemorySpace, Layout those of the View of features
template <class Scalar, class MemorySpace, class Layout = Kokkos::LayoutRight>
struct SparseTensor {
  /// Indexed by voxel and channel.
  using feature_view = Kokkos::View<Scalar**, Layout, MemorySpace>;

  /// An empty tensor, to be assigned later.
  SparseTensor() = default;

  /// Shares existing features.
  ///
  /// \param where the voxels
  /// \param what a row for each voxel, in their order
  SparseTensor(Coordinates<MemorySpace> where, feature_view what)
      : coordinates(std::move(where)), features(std::move(what)) {}

  /// Allocates features, and leaves them uninitialised.
  ///
  /// \param exec the instance that allocates
  /// \param where the voxels
  /// \param channels the number of features of each voxel
  template <ExecutionSpace Exec>
  SparseTensor(const Exec& exec, Coordinates<MemorySpace> where, std::int64_t channels)
      : coordinates(std::move(where)) {
    if (channels < 0) throw ShapeError("a tensor cannot have ", channels, " channels");
    features = detail::allocate_view<feature_view>(exec, "quintet::conv::features",
                                                   coordinates.size(), channels);
  }

  /// Borrows uninitialised features, in LayoutRight, which return to the workspace with their last
  /// copy.
  ///
  /// \param exec the instance that uses them
  /// \param where the voxels
  /// \param channels the number of features of each voxel
  /// \param workspace lends the memory; without one it is allocated
  template <ExecutionSpace Exec>
  SparseTensor(const Exec& exec, Coordinates<MemorySpace> where, std::int64_t channels,
               const std::optional<Workspace>& workspace)
      : coordinates(std::move(where)) {
    static_assert(detail::conv::require_compiled<Exec, Scalar>());
    if (channels < 0) throw ShapeError("a tensor cannot have ", channels, " channels");
    features =
        detail::conv::new_features<Exec, Scalar>(exec, coordinates.size(), channels, workspace);
  }

  /// The number of features of each voxel.
  std::int64_t channels() const { return static_cast<std::int64_t>(features.extent(1)); }

  /// The voxels.
  Coordinates<MemorySpace> coordinates;
  /// A row for each voxel, in their order.
  feature_view features;
};

template <class MemorySpace, class View>
SparseTensor(Coordinates<MemorySpace>, View)
    -> SparseTensor<typename View::value_type, MemorySpace, typename View::array_layout>;

namespace detail::conv {

template <class Exec, class Element, class Scalar, class Memory, class Layout>
Tensor<Element> canonical_tensor(const SparseTensor<Scalar, Memory, Layout>& tensor) {
  static_assert(std::is_same_v<std::remove_const_t<Scalar>, std::remove_const_t<Element>>,
                "quintet: the weights and the features must have the same scalar type");
  return {tensor.coordinates.set().get(), canonical_dense<Exec, Element>(tensor.features)};
}

template <class Exec, class Features>
auto voxelize(const Exec& exec, const Points& points, const Features& features,
              const VoxelOptions& options) {
  using Scalar = typename Features::non_const_value_type;
  using Memory = typename Exec::memory_space;
  static_assert(require_compiled<Exec, Scalar>());
  SparseTensor<Scalar, Memory> cloud;
  reduce_voxels<Exec, Scalar>(exec, points, canonical_dense<Exec, const Scalar>(features), options,
                              [&](std::shared_ptr<const VoxelSet> set) {
                                cloud = SparseTensor<Scalar, Memory>(
                                    exec, Coordinates<Memory>(std::move(set)),
                                    static_cast<Index>(features.extent(1)), options.workspace);
                                return canonical_dense<Exec, Scalar>(cloud.features);
                              });
  return cloud;
}

}  // namespace detail::conv

/// Puts each point in the voxel floor(point / voxel_size), which is computed in double whatever the
/// points' type, and gives each voxel the mean of its points' features. Waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] points a row of x, y and z for each point: float, double or signed integers
/// \param[in] features a row for each point
/// \param voxel_size one edge, or one for each axis, as in {0.05, 0.05, 0.1}
/// \param options which points are skipped, and another reduction than the mean
/// \return a new SparseTensor
template <ExecutionSpace Exec, DenseView Points, DenseView Features>
auto voxelize(const Exec& exec, const Points& points, const Features& features,
              const VoxelSize& voxel_size, const VoxelOptions& options = {}) {
  using namespace detail::conv;
  return detail::conv::voxelize(exec, canonical_points<Exec>(points, OneBatch(), voxel_size),
                                features, options);
}

/// The same for several clouds. Points of different batches never share a voxel.
///
/// \param exec the instance that does the work
/// \param[in] points a row of x, y and z for each point: float, double or signed integers
/// \param[in] batch for each point an int, from 0 up
/// \param[in] features a row for each point
/// \param voxel_size one edge, or one for each axis, as in {0.05, 0.05, 0.1}
/// \param options which points are skipped, and another reduction than the mean
/// \return a new SparseTensor
template <ExecutionSpace Exec, DenseView Points, DenseView Batch, DenseView Features>
auto voxelize(const Exec& exec, const Points& points, const Batch& batch, const Features& features,
              const VoxelSize& voxel_size, const VoxelOptions& options = {}) {
  return detail::conv::voxelize(
      exec, detail::conv::canonical_points<Exec>(points, batch, voxel_size), features, options);
}

/// Sorts voxels and their features together. The result's `coordinates.voxel_of_point()` has the
/// row that each went to. Waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] voxels integer rows of x, y and z, in any order
/// \param[in] features a row for each of those
/// \param options the stride and the grid, and what a repeated voxel takes: by default the mean
/// \return a new SparseTensor
template <ExecutionSpace Exec, detail::conv::IntegerView Voxels, DenseView Features>
auto make_tensor(const Exec& exec, const Voxels& voxels, const Features& features,
                 const VoxelOptions& options = {}) {
  return voxelize(exec, voxels, features, 1, options);
}

/// The same for several clouds.
///
/// \param exec the instance that does the work
/// \param[in] voxels integer rows of x, y and z, in any order
/// \param[in] batch for each row an int, from 0 up
/// \param[in] features a row for each row of voxels
/// \param options the stride and the grid, and what a repeated voxel takes: by default the mean
/// \return a new SparseTensor
template <ExecutionSpace Exec, detail::conv::IntegerView Voxels, DenseView Batch,
          DenseView Features>
auto make_tensor(const Exec& exec, const Voxels& voxels, const Batch& batch,
                 const Features& features, const VoxelOptions& options = {}) {
  return voxelize(exec, voxels, batch, features, 1, options);
}

}  // namespace quintet
