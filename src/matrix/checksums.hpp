// The checksums that a plan keeps of one matrix, and the kernels that record and compare them.
#pragma once

#include <memory>

#include "backends/common/checksums.hpp"
#include "runtime/device.hpp"

namespace quintet::detail {

template <class T>
inline constexpr std::uint8_t words_in = sizeof(T) / sizeof(std::uint32_t);

template <class Ordinal, class Offset>
MatrixWords words_of(const CsrPattern<Ordinal, Offset>& A) {
  return {.rows = A.rows,
          .entries = A.entries,
          .offsets = reinterpret_cast<const std::uint32_t*>(A.offsets),
          .columns = reinterpret_cast<const std::uint32_t*>(A.columns),
          .offset_words = words_in<Offset>,
          .column_words = words_in<Ordinal>};
}

template <class Ordinal, class Offset>
MatrixWords words_of(const GraphArrays<Ordinal, Offset>& A, UsedEntries /*used*/) {
  return words_of(A.pattern);
}

template <class Scalar, class Ordinal, class Offset>
MatrixWords words_of(const CsrArrays<Scalar, Ordinal, Offset>& A, UsedEntries used) {
  MatrixWords words = words_of(A.pattern);
  if (A.values == nullptr) return words;
  words.values = reinterpret_cast<const std::uint32_t*>(A.values);
  words.value_count = A.pattern.entries;
  words.value_words = words_in<Scalar>;
  words.used = used;
  return words;
}

template <class Scalar, class Ordinal, class Offset>
MatrixWords words_of(const BlockArrays<Scalar, Ordinal, Offset>& A, UsedEntries used) {
  MatrixWords words = words_of(CsrArrays<Scalar, Ordinal, Offset>(A), used);
  words.value_count *= Index{A.size} * A.size;
  return words;
}

/// Of a result's pattern. Offsets of either width give the same checksums.
template <class Scalar, class Ordinal>
MatrixWords words_of(const ResultArrays<Scalar, Ordinal>& C) {
  return {.rows = C.rows,
          .entries = C.entries,
          .offsets = static_cast<const std::uint32_t*>(C.offsets.data),
          .columns = reinterpret_cast<const std::uint32_t*>(C.columns),
          .offset_words = C.offsets.is_wide ? words_in<std::int64_t> : words_in<std::int32_t>,
          .column_words = words_in<Ordinal>};
}

/// Room for `count` checksums on the instance's device. It is not part of a plan's `bytes_held`,
/// so that no memory limit turns the checks off.
template <class Exec>
std::shared_ptr<std::uint64_t[]> allocate_checksums(const Exec& exec, Index count);

/// A job for all of A's chunks.
inline ChecksumJob whole_matrix(ChecksumAction action, const MatrixWords& A,
                                std::uint64_t* checksums, const FaultSink& faults,
                                MatrixRole role = MatrixRole::only) {
  return {.matrix = A,
          .checksums = checksums,
          .faults = faults,
          .count = static_cast<int>(A.chunks()),
          .action = action,
          .role = role};
}

/// Enqueues the jobs on a GPU, and runs them on a host.
template <class Exec>
void run_checksums(const Exec& exec, Backend backend, const ChecksumJobs& jobs);

}  // namespace quintet::detail
