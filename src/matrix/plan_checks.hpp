// Whether a plan can serve the matrices that it is given.
#pragma once

#include <array>
#include <quintet/matrix.hpp>

#include "matrix/validate.hpp"
#include "runtime/aliasing.hpp"
#include "runtime/device.hpp"
#include "runtime/matrix_size.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail {

[[noreturn]] inline void refuse_size(const MatrixSize& planned, const MatrixSize& given,
                                     const char* name) {
  throw ShapeError("the plan is for a ", planned.rows, " x ", planned.cols, " matrix of ",
                   planned.entries, " entries, but ", name, " is ", given.rows, " x ", given.cols,
                   " with ", given.entries);
}

template <class Matrix>
void require_same_blocks(const Matrix& planned, const Matrix& given) {
  const int size = block_size_in(planned);
  const int other = block_size_in(given);
  if (size == other) return;
  throw ShapeError("the plan is for blocks of ", size, " x ", size,
                   ", but the matrix has blocks of ", other, " x ", other);
}

/// A, trimmed to the plan's entries, unless it has another size. Its arrays may be longer. On a
/// GPU only the comparison of patterns can tell whether its last offset is then the plan's.
template <class Exec, class Matrix>
Matrix of_planned_size(const Exec& exec, const MatrixSize& planned, const Matrix& A,
                       const char* name) {
  MatrixSize given = size_of(A.pattern);
  if (given.rows == planned.rows && given.entries > planned.entries) {
    given.entries =
        is_host<Exec> && given.rows > 0 ? A.pattern.offsets[given.rows] : planned.entries;
  }
  if (given != planned) refuse_size(planned, given, name);
  require_on_device(exec, A);
  return trimmed(A, planned.entries);
}

/// Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
void require_pattern(const Exec& exec, const MatrixSize& planned, std::uint64_t planned_hash,
                     const CsrPattern<Ordinal, Offset>& given, const char* name) {
  public_call("quintet::core::validate", [&] {
    const PatternFacts facts = inspect_pattern(exec, given);
    const MatrixSize size = {given.rows, given.cols, facts.entries};
    if (size != planned) refuse_size(planned, size, name);
    if (facts.hash == planned_hash) return;
    throw StructureError(name, " has the plan's size, ", size.rows, " x ", size.cols, " with ",
                         size.entries, " entries, but another pattern");
  });
}

/// What a plan knows of a matrix that each call gives it again.
struct KnownPattern {
  MatrixSize size = {};
  std::uint64_t hash = 0;
  Index longest_row = 0;

  /// Checks A's structure, and returns it, trimmed. Errors name A if it has a `name`.
  template <class Exec, class Matrix>
  auto learn(const Exec& exec, const Matrix& A, const char* name = nullptr) {
    require_on_device(exec, A);
    const PatternFacts facts = inspect_named(exec, A.pattern, name);
    size = MatrixSize{A.pattern.rows, A.pattern.cols, facts.entries};
    hash = facts.hash;
    longest_row = facts.longest_row;
    return trimmed(A, size.entries);
  }

  /// Throws unless A has this pattern. Waits for `exec`.
  template <class Exec, class Matrix>
  void require(const Exec& exec, const Matrix& A, const char* name) const {
    require_pattern(exec, size, hash, A.pattern, name);
  }
};

/// Returns `result`, trimmed to its entries. Throws unless it has the right shape, room and device,
/// and no array of it that is written shares memory with another or with an input.
template <class Exec, class Scalar, class Ordinal, class... Inputs>
ResultArrays<Scalar, Ordinal> checked_result(const Exec& exec, const MatrixSize& size,
                                             ResultArrays<Scalar, Ordinal> result,
                                             bool writes_pattern, const Inputs&... inputs) {
  if (result.rows != size.rows || result.cols != size.cols || result.entries < size.entries) {
    throw ShapeError("the result is ", size.rows, " x ", size.cols, " with ", size.entries,
                     " entries, but the matrix given for it is ", result.rows, " x ", result.cols,
                     " with ", result.entries);
  }
  result.entries = size.entries;
  const Index offset_bytes =
      result.rows == 0 ? 0 : (result.rows + 1) * (result.offsets.is_wide ? 8 : 4);
  const std::array names = {"the result's values", "the result's columns",
                            "the result's row offsets"};
  const std::array<const void*, 3> starts = {result.values, result.columns, result.offsets.data};
  const std::array arrays = {footprint(result.values, result.entries),
                             footprint(result.columns, result.entries),
                             footprint(static_cast<const std::byte*>(starts[2]), offset_bytes)};
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].rows > 0) Device<Exec>::require_reachable(exec, starts[i], names[i]);
    if (i > 0 && !writes_pattern) continue;
    if ((overlap(arrays[i], inputs) || ...)) {
      throw AliasError(names[i], " at ", starts[i], " share memory with an input");
    }
    for (std::size_t other = i + 1; other < arrays.size(); ++other) {
      if (overlap(arrays[i], arrays[other])) {
        throw AliasError(names[i], " at ", starts[i], " share memory with ", names[other]);
      }
    }
  }
  return result;
}

}  // namespace quintet::detail
