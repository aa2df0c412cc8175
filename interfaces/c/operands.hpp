// A call's pointers and matrices as Views. Indices that count from 1 are read through copies that
// count from 0, which every call brings up to date, so that a plan's checks see the caller's
// arrays.
#pragma once

#include <cstring>

#include "call.hpp"

namespace quintet::c {

/// Leaves negative indices as they are. It writes only what differs, as other calls may be reading.
template <class Integer>
struct ShiftIndex {
  const Integer* from;
  Integer* to;
  int by;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Integer shifted = from[k] < 0 ? from[k] : from[k] + by;
    if (by > 0 || to[k] != shifted) to[k] = shifted;
  }
};

inline constexpr const char* shifted_label = "quintet::c::shifted_indices";

template <class Exec, class Integer>
void shift(const Exec& exec, Index count, const Integer* from, Integer* to, int by) {
  Kokkos::parallel_for(shifted_label,
                       Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>(exec, 0, count),
                       ShiftIndex<Integer>{from, to, by});
}

template <class T>
T* checked_pointer(const void* data, Index count, const char* name) {
  if (count < 0) throw ShapeError(name, " cannot have ", count, " elements");
  if (count > 0 && data == nullptr) throw ArgumentError(name, " is null");
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) {
    throw ArgumentError(name, " must be aligned to ", alignof(T), " bytes");
  }
  return static_cast<T*>(const_cast<void*>(data));
}

/// The operands that have no values.
template <class Types>
class Indices : public Types {
 public:
  using typename Types::Exec;
  using typename Types::Offset;
  using typename Types::Ordinal;
  template <class T>
  using Array = typename Types::template Array<T>;
  using Pattern = std::pair<Array<Offset>, Array<Ordinal>>;

  explicit Indices(Call& of) : call(of), exec(of.context().exec<Exec>()) {}

  template <class T>
  static Array<T> array(const void* data, Index count, const char* name) {
    return Array<T>(checked_pointer<T>(data, count, name), static_cast<std::size_t>(count));
  }

  template <class T>
  Array<T> zeros(Index count) const {
    const auto made = detail::allocate_view<Array<T>>(exec, shifted_label, count);
    Kokkos::deep_copy(exec, made, T{0});
    return made;
  }

  /// The given indices, counted from 0. A copy lies in `scratch`, which grows.
  Array<Ordinal> from_zero(const void* data, Index count, int base, std::any& scratch,
                           const char* name) const {
    auto given = array<Ordinal>(data, count, name);
    if (base == 0) return given;
    const auto* held = std::any_cast<Array<Ordinal>>(&scratch);
    if (held == nullptr || held->size() < given.size()) {
      held = &scratch.emplace<Array<Ordinal>>(zeros<Ordinal>(held == nullptr ? count : 2 * count));
    }
    shift(exec, count, given.data(), held->data(), -1);
    return Array<Ordinal>(held->data(), given.size());
  }

  void to_base(const Array<Ordinal>& indices, Index count, int base) const {
    if (base != 0) shift(exec, count, indices.data(), indices.data(), 1);
  }

  static Pattern given_pattern(const MatrixHandle& A) {
    const Index offsets = A.rows == 0 && A.offsets == nullptr ? 0 : A.rows + 1;
    return {array<Offset>(A.offsets, offsets, "offsets"),
            array<Ordinal>(A.columns, A.nnz, "columns")};
  }

  /// Counted from 0.
  Pattern pattern(const MatrixHandle& A) const {
    Pattern given = given_pattern(A);
    if (A.base == 0) return given;
    const auto& own = std::any_cast<const Pattern&>(A.from_zero);
    shift(exec, static_cast<Index>(given.first.size()), given.first.data(), own.first.data(), -1);
    shift(exec, A.nnz, given.second.data(), own.second.data(), -1);
    return own;
  }

  Call& call;
  const Exec& exec;
};

template <class Types, class ScalarType>
class Operands : public Indices<Types> {
 public:
  using Scalar = ScalarType;
  using Csr = typename Types::template Csr<Scalar>;
  using Block = Kokkos::View<Scalar**, Kokkos::LayoutStride, typename Types::Exec::memory_space>;
  template <template <class, class, class, class> class Plan>
  using PlanOf =
      Plan<typename Types::Exec, Scalar, typename Types::Ordinal, typename Types::Offset>;

  /// `shape` is the plan, or the first matrix of one that is being built.
  Operands(Call& of, Shaped& shape) : Indices<Types>(of), shaped(shape) {}

  Index rows(Op op = Op::none) const { return op == Op::none ? shaped.rows : shaped.cols; }
  Index cols(Op op = Op::none) const { return op == Op::none ? shaped.cols : shaped.rows; }

  static Scalar scalar(const void* data, const char* name) {
    if (data == nullptr) throw ArgumentError(name, " is null");
    Scalar value;
    std::memcpy(static_cast<void*>(&value), data, sizeof value);
    return value;
  }

  static auto vector(const void* data, Index length, const char* name) {
    return Indices<Types>::template array<Scalar>(data, length, name);
  }

  static Block block(const void* data, Index length, Index vectors, quintet_layout layout, Index ld,
                     const char* name) {
    const bool by_rows = enumerator<int>(layout, 2, "layout") == QUINTET_ROW_MAJOR;
    if (vectors < 0) throw ShapeError("there cannot be ", vectors, " vectors");
    if (const Index least = by_rows ? vectors : length; ld < least) {
      throw ShapeError("ld", name, " is ", ld, ", but must be at least ", least);
    }
    const auto size = [](Index count) { return static_cast<std::size_t>(count); };
    return Block(checked_pointer<Scalar>(data, std::min(length, vectors), name),
                 Kokkos::LayoutStride(size(length), size(by_rows ? ld : 1), size(vectors),
                                      size(by_rows ? 1 : ld)));
  }

  Csr matrix(quintet_matrix handle, const char* name) const {
    const MatrixHandle& A = find(handle, name);
    return with_values(A, this->pattern(A), name);
  }

  /// Calls write(C) for a result of the plan's shape, whose pattern it writes too.
  template <class Write>
  void fill(quintet_matrix handle, const char* name, const Write& write) const {
    const MatrixHandle& C = find(handle, name);
    const auto given = this->given_pattern(C);
    if (C.base == 0) return write(with_values(C, given, name));
    const auto& own = std::any_cast<const typename Indices<Types>::Pattern&>(C.from_zero);
    write(with_values(C, own, name));
    shift(this->exec, static_cast<Index>(own.first.size()), own.first.data(), given.first.data(),
          1);
    shift(this->exec, shaped.nnz, own.second.data(), given.second.data(), 1);
  }

  Shaped& shaped;

 private:
  const MatrixHandle& find(quintet_matrix handle, const char* name) const {
    const auto& A = this->call.template find<MatrixHandle>(handle, name);
    const TypeCodes& wanted = shaped.types;
    if (A.types.offset != wanted.offset || A.types.column != wanted.column ||
        (A.types.value != wanted.value && wanted.value != 0)) {
      throw ArgumentError(
          name, " must have the offset, column and value types of the plan's other matrices");
    }
    return A;
  }

  static Csr with_values(const MatrixHandle& A, const typename Indices<Types>::Pattern& pattern,
                         const char* name) {
    if (A.values == nullptr && A.nnz > 0) throw ArgumentError(name, " has no values");
    return {A.cols, pattern.first, pattern.second, vector(A.values, A.nnz, "values")};
  }
};

/// Calls use(operands), in the types of `shape` and that value type.
template <class Use>
void with_operands(Call& call, Shaped& shape, quintet_type value, const Use& use) {
  with_pattern_types(shape.types, [&](auto types) {
    with_scalar(value, [&](auto scalar) {
      use(Operands<decltype(types), typename decltype(scalar)::type>(call, shape));
    });
  });
}

}  // namespace quintet::c
