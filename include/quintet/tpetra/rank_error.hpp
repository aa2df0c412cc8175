// A failure on one rank is thrown on all, so that none is left waiting for it.
#pragma once

#include <Teuchos_CommHelpers.hpp>
#include <exception>
#include <quintet/error.hpp>
#include <quintet/options.hpp>
#include <set>
#include <string>

namespace quintet::tpetra {

/// A failure of a collective call on some rank, which every rank throws alike. The message reads
/// `rank N: cause`.
class RankError : public Error {
 public:
  /// Builds the message for one rank's failure.
  ///
  /// \param rank the rank that failed
  /// \param cause the message of the exception that it caught
  RankError(int rank, const std::string& cause) : Error("rank ", rank, ": ", cause), rank_(rank) {}

  /// The lowest rank that failed.
  int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

}  // namespace quintet::tpetra

namespace quintet::detail::tpetra {

/// Collective. Does `work`, which must not communicate, and throws RankError if any rank's threw.
template <class Work>
void on_every_rank(const Teuchos::Comm<int>& comm, const Work& work) {
  int own = comm.getSize();
  std::string cause;
  try {
    work();
  } catch (const std::exception& error) {
    own = comm.getRank();
    cause = error.what();
  }
  int first = 0;
  Teuchos::reduceAll(comm, Teuchos::REDUCE_MIN, 1, &own, &first);
  if (first == comm.getSize()) return;

  auto length = static_cast<int>(cause.size());
  Teuchos::broadcast(comm, first, 1, &length);
  cause.resize(length);
  Teuchos::broadcast(comm, first, length, cause.data());
  throw quintet::tpetra::RankError(first, cause);
}

/// Prepares plans for a transposed Op on all ranks together, as any one may lack the memory.
class PreparedOps {
 public:
  template <class Prepare>
  void require(const Teuchos::Comm<int>& comm, Op op, const Prepare& prepare) {
    if (ops_.contains(op)) return;
    on_every_rank(comm, prepare);
    ops_.insert(op);
  }

 private:
  std::set<Op> ops_ = {Op::none};
};

}  // namespace quintet::detail::tpetra
