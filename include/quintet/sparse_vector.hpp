// Sparse vectors, and the masks that limit a sparse result.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <quintet/detail/sparse_arrays.hpp>
#include <quintet/detail/transfer.hpp>
#include <quintet/matrix.hpp>

namespace quintet {
namespace detail {

inline Index checked_size(Index size) {
  if (size >= 0) return size;
  if (size == unsorted) {
    throw StructureError(
        "an enqueued product was given an x whose indices do not rise strictly within its length: "
        "`apply` takes any order, and names an index that is out of range");
  }
  throw ShapeError("the result of an enqueued product has ", no_room - size,
                   " entries, past the capacity of its y");
}

}  // namespace detail

/// The entries of a vector of `length()` elements: the first `size()` indices and values of two
/// Views that have room for `capacity()`.
///
/// An input's indices may be unsorted and may repeat, and its element types may be const. Copies
/// share their arrays, as Views do, but each has a size of its own, unless that is on the device.
///
/// \tparam Scalar, Ordinal the types of the values and the indices
/// \tparam MemorySpace where both lie
template <class Scalar, class MemorySpace, class Ordinal = int>
class SparseVector {
 public:
  using scalar_type = Scalar;
  using ordinal_type = Ordinal;
  using memory_space = MemorySpace;
  using index_view = Kokkos::View<Ordinal*, MemorySpace>;
  using value_view = Kokkos::View<Scalar*, MemorySpace>;
  using size_view = Kokkos::View<std::int64_t, MemorySpace>;

  /// Of length 0.
  SparseVector() = default;

  /// Allocates a vector with no entries.
  ///
  /// \param exec the instance on which it is allocated
  /// \param length its elements, present or not
  /// \param capacity the entries that it has room for; by default `length`, which no result exceeds
  template <ExecutionSpace Exec>
  SparseVector(const Exec& exec, std::int64_t length,
               std::optional<std::int64_t> capacity = std::nullopt)
      : length_(checked(length)) {
    const std::int64_t room = capacity.value_or(length);
    if (room < 0) throw ShapeError("a sparse vector cannot have a capacity of ", room);
    indices_ = detail::allocate_view<index_view>(exec, "quintet::core::vector_indices", room);
    values_ = detail::allocate_view<value_view>(exec, "quintet::core::vector_values", room);
    allocate_size(exec);
  }

  /// Shares two Views, all of whose elements are entries until `resize` says otherwise.
  ///
  /// \param length its elements, present or not
  /// \param indices a contiguous View of rank 1, of indices from 0
  /// \param values a contiguous View of the same extent
  template <DenseView Indices, DenseView Values>
  SparseVector(std::int64_t length, const Indices& indices, const Values& values)
      : length_(checked(length)), size_(static_cast<std::int64_t>(indices.extent(0))) {
    if (indices.extent(0) != values.extent(0)) {
      throw ShapeError("the sparse vector has ", indices.extent(0), " indices but ",
                       values.extent(0), " values");
    }
    // Before the assignments, where Kokkos would abort on a strided View.
    if (size_ > 1 && (indices.stride(0) != 1 || values.stride(0) != 1)) {
      throw ShapeError("a sparse vector's arrays must be contiguous, but their strides are ",
                       indices.stride(0), " and ", values.stride(0));
    }
    indices_ = indices;
    values_ = values;
  }

  /// The elements, present or not.
  std::int64_t length() const { return length_; }
  /// The entries that are present. If that number is on the device, waits for the instance that
  /// last wrote it.
  ///
  /// \throws StructureError, ShapeError if an enqueued product was refused on the way to this
  /// vector
  std::int64_t size() const { return read_size_ ? read_size_(device_size_) : size_; }
  /// The entries that there is room for.
  std::int64_t capacity() const { return static_cast<std::int64_t>(indices_.extent(0)); }

  /// Says how many elements are entries. It neither allocates nor writes any.
  ///
  /// \param size from 0 to `capacity()`
  void resize(std::int64_t size) {
    if (size < 0 || size > capacity()) {
      throw ShapeError("a sparse vector with a capacity of ", capacity(), " cannot have ", size,
                       " entries");
    }
    size_ = size;
    read_size_ = nullptr;
  }

  /// Moves the size to the device, where it stays until `resize` or a product that waits.
  ///
  /// \param exec the instance on which that is enqueued, and for which `size()` then waits
  /// \return a View of it, which kernels may read and write; it is negative after a refused product
  template <ExecutionSpace Exec>
  const size_view& device_size(const Exec& exec) {
    if (device_size_.data() == nullptr) allocate_size(exec);
    if (!read_size_) Kokkos::deep_copy(exec, device_size_, size_);
    read_size_ = [exec](const size_view& on_device) {
      std::int64_t size = 0;
      Kokkos::deep_copy(exec, size, on_device);
      exec.fence();
      return detail::checked_size(size);
    };
    return device_size_;
  }

  /// Where the size is on the device, or null if the host has it.
  const std::int64_t* size_on_device() const { return read_size_ ? device_size_.data() : nullptr; }

  /// `capacity()` indices, of which the first `size()` are the entries'.
  const index_view& indices() const { return indices_; }
  /// The values, in the same order.
  const value_view& values() const { return values_; }

 private:
  static std::int64_t checked(std::int64_t length) {
    constexpr std::int64_t most = std::numeric_limits<detail::CanonicalIndex<Ordinal>>::max();
    if (length < 0) throw ShapeError("a sparse vector cannot have a length of ", length);
    if (length > most) {
      throw OverflowError("a length of ", length, " is past the ", most,
                          " that the vector's index type can count: use std::int64_t indices");
    }
    return length;
  }

  template <class Exec>
  void allocate_size(const Exec& exec) {
    device_size_ = detail::allocate_view<size_view>(exec, "quintet::core::vector_size");
  }

  std::int64_t length_ = 0;
  std::int64_t size_ = 0;
  index_view indices_;
  value_view values_;
  size_view device_size_;
  std::function<std::int64_t(const size_view&)> read_size_;  // empty while `size_` holds
};

template <DenseView Indices, DenseView Values>
SparseVector(std::int64_t, const Indices&, const Values&)
    -> SparseVector<typename Values::value_type, typename Values::memory_space,
                    typename Indices::value_type>;

/// Lets a result have entry i only where element i of a View of bools or integers is not zero.
template <DenseView View>
class Mask {
  static_assert(detail::rank_of<View> == 1 && std::is_integral_v<typename View::value_type> &&
                    sizeof(typename View::value_type) <= 8,
                "quintet: a mask is a View of rank 1, of bools or integers");

 public:
  /// \param view of rank 1 and any stride, with an element for each of the result
  explicit Mask(const View& view) : view_(view) {}

  /// The mask that allows what this one does not.
  Mask complement() const {
    Mask other = *this;
    other.is_complement_ = !is_complement_;
    return other;
  }

  /// The View that it was made from.
  const View& view() const { return view_; }
  /// Whether it allows the entries where the View is zero.
  bool is_complement() const { return is_complement_; }

 private:
  View view_;
  bool is_complement_ = false;
};

namespace detail {

inline StructureError index_outside(Index entry, Index index, Index length) {
  return StructureError("entry ", entry, " of the sparse vector has the index ", index,
                        ", but its length is ", length, ", and indices count from 0");
}

struct NoMask {};

template <class T>
concept SparseView = requires(const T& vector) {
  vector.indices().data();
  vector.capacity();
};

template <class T>
concept MaskOrNone = std::is_same_v<T, NoMask> || requires(const T& mask) {
  mask.is_complement();
};

template <class Exec>
MaskArray canonical_mask(const NoMask& /*mask*/) {
  return {};
}

template <class Exec, class View>
MaskArray canonical_mask(const Mask<View>& mask) {
  static_assert(require_reachable<Exec, View>());
  const View& view = mask.view();
  return {view.data(), static_cast<Index>(view.extent(0)), static_cast<Index>(view.stride(0)),
          sizeof(typename View::value_type), mask.is_complement()};
}

/// `Scalar` and `Ordinal` are the matrix's canonical types, const for an input.
template <class Exec, class Scalar, class Ordinal, class Vector>
SparseArray<Scalar, Ordinal> canonical_sparse(const Vector& vector) {
  using Own = typename Vector::scalar_type;
  using OwnIndex = typename Vector::ordinal_type;
  static_assert(std::is_same_v<const Own, const Scalar>,
                "quintet: the matrix and the vectors must have the same scalar type");
  static_assert(is_index<OwnIndex> && sizeof(OwnIndex) == sizeof(Ordinal),
                "quintet: a sparse vector's indices must be of the size of the matrix's columns");
  static_assert(std::is_const_v<Scalar> || !(std::is_const_v<Own> || std::is_const_v<OwnIndex>),
                "quintet: an output cannot be a View of const");
  static_assert(require_reachable<Exec, Vector>());
  return {vector.length(), vector.capacity(), reinterpret_cast<Ordinal*>(vector.indices().data()),
          vector.values().data()};
}

template <class Exec, class Scalar, class Ordinal, class X, class Y, class M>
SparseOperands<Scalar, Ordinal> sparse_operands(const X& x, const Y& y, const M& mask) {
  return {canonical_sparse<Exec, const Scalar, const Ordinal>(x),
          canonical_sparse<Exec, Scalar, Ordinal>(y), canonical_mask<Exec>(mask)};
}

/// Calls multiply(operands), and gives y the size that it found.
template <class Exec, class Scalar, class Ordinal, class X, class Y, class M, class Multiply>
void with_sparse_operands(const X& x, Y& y, const M& mask, const Multiply& multiply) {
  Index size = 0;
  auto operands = sparse_operands<Exec, Scalar, Ordinal>(x, y, mask);
  operands.x.size = x.size();
  operands.y_size = &size;
  multiply(operands);
  y.resize(size);
}

/// For a product that leaves y's size on the device.
template <class Scalar, class Ordinal, class Exec, class X, class Y, class M>
SparseOperands<Scalar, Ordinal> enqueued_operands(const Exec& exec, const X& x, Y& y,
                                                  const M& mask) {
  auto operands = sparse_operands<Exec, Scalar, Ordinal>(x, y, mask);
  operands.is_enqueued = true;
  operands.x_size = x.size_on_device();
  if (operands.x_size == nullptr) operands.x.size = x.size();
  operands.y_size = y.device_size(exec).data();
  return operands;
}

}  // namespace detail
}  // namespace quintet
