// How a plan that holds a matrix notices that it has changed in place.
#pragma once

#include "matrix/checksums.hpp"
#include "runtime/faults.hpp"

namespace quintet::detail {

/// How much of the matrix one call of a plan reads, and so how large a sample it can afford.
enum class Reads { all, few };

/// Keeps checksums of the whole matrix, and compares a rotating sample as the plan is used.
template <class Exec>
class MatrixWatch {
 public:
  /// Records A. Every sample includes the value at `anchor`, such as one on the diagonal.
  MatrixWatch(const Exec& exec, Backend backend, const MatrixWords& A, Index anchor, Reads reads,
              FaultSlot& faults)
      : backend_(backend),
        matrix_(A),
        checksums_(allocate_checksums(exec, A.chunks())),
        faults_(faults),
        anchor_chunk_(static_cast<int>(anchor / checksum_chunk)),
        stride_(static_cast<int>(ceil_div(A.chunks(), sample_chunks(exec, A.chunks(), reads)))) {
    run_checksums(exec, backend_, {{whole(ChecksumAction::record)}});
  }

  /// Compares all of A's pattern, and takes its values.
  void refresh(const Exec& exec, const MatrixWords& A) {
    matrix_ = A;
    calls_ = 0;
    run_checksums(exec, backend_, {{whole(ChecksumAction::refresh)}});
  }

  void compare_all(const Exec& exec) {
    run_checksums(exec, backend_, {{whole(ChecksumAction::compare)}});
  }

  /// Counts a call, and returns what it should compare.
  PendingSample next_sample(const Exec& exec) {
    if constexpr (!is_host<Exec>) {
      if (calls_++ % gpu_period != 0) return {};
      if (Device<Exec>::is_capturing(exec)) {
        calls_ = 0;
        return {};
      }
    }
    ChecksumJob job = whole(ChecksumAction::compare);
    if (stride_ > 1) {
      turn_ = (turn_ + 1) % stride_;
      job.count = static_cast<int>(ceil_div(job.count - turn_, stride_)) + 1;
      job.first = turn_;
      job.stride = stride_;
      job.extra = anchor_chunk_;
    }
    return {job};
  }

 private:
  /// The result of a comparison reaches the host a call or two later, and so within 8.
  static constexpr int gpu_period = 6;

  /// Sized to take under 1% of the calls' time. A host's sample is mostly read by one thread.
  static Index sample_chunks(const Exec& exec, Index chunks, Reads reads) {
    constexpr Index most_checked_whole = 16;
    constexpr Index least_on_a_gpu = 7;
    if (chunks <= most_checked_whole) return most_checked_whole;
    if (reads == Reads::few) return 1;
    if constexpr (is_host<Exec>) return ceil_div(chunks, Index{256} * exec.concurrency());
    return max(least_on_a_gpu, chunks / 64);
  }

  ChecksumJob whole(ChecksumAction action) const {
    return whole_matrix(action, matrix_, checksums_.get(), faults_.sink());
  }

  Backend backend_;
  MatrixWords matrix_;
  std::shared_ptr<std::uint64_t[]> checksums_;
  FaultSlot& faults_;
  int anchor_chunk_;
  int stride_;
  int turn_ = 0;
  std::uint64_t calls_ = 0;
};

}  // namespace quintet::detail
