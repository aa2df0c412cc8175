// From Tpetra's matrices, vectors and modes to Quintet's.
#pragma once

#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_MultiVector.hpp>
#include <quintet/matrix.hpp>
#include <quintet/options.hpp>

namespace quintet::detail::tpetra {

/// The instantiation of Tpetra's class `Kind` that goes with a matrix.
template <template <class, class, class, class> class Kind, class Matrix>
using Like = Kind<typename Matrix::scalar_type, typename Matrix::local_ordinal_type,
                  typename Matrix::global_ordinal_type, typename Matrix::node_type>;

inline Op op_of(Teuchos::ETransp mode) {
  if (mode == Teuchos::NO_TRANS) return Op::none;
  return mode == Teuchos::TRANS ? Op::transpose : Op::conjugate_transpose;
}

template <class Matrix>
void require_fill_complete(const Teuchos::RCP<const Matrix>& A) {
  if (A.is_null()) throw ArgumentError("the matrix is a null RCP");
  if (!A->isFillComplete()) throw StateError("the matrix is being filled: call its fillComplete");
}

template <class Vectors, class Map>
void require_on_map(const char* name, const Vectors& vectors, const Map& map) {
  const Map& own = *vectors.getMap();
  if (own.getGlobalNumElements() != map.getGlobalNumElements()) {
    throw ShapeError(name, " has ", own.getGlobalNumElements(),
                     " rows, but the operator's map has ", map.getGlobalNumElements());
  }
  if (!own.locallySameAs(map)) {
    throw ShapeError(name, " has other rows on rank ", map.getComm()->getRank(),
                     " than the operator's map");
  }
}

/// Without communication, so a map that differs on some ranks only throws on those.
template <class Operator, class Vectors>
void require_operands(const Operator& A, Op op, const Vectors& x, const Vectors& y) {
  if (x.getNumVectors() != y.getNumVectors()) {
    throw ShapeError("X has ", x.getNumVectors(), " columns, but Y has ", y.getNumVectors());
  }
  require_on_map("X", x, op == Op::none ? *A.getDomainMap() : *A.getRangeMap());
  require_on_map("Y", y, op == Op::none ? *A.getRangeMap() : *A.getDomainMap());
}

/// Temporary vectors, kept for as long as the calls want the same.
template <class Vectors>
class Buffer {
 public:
  Vectors& on(const Teuchos::RCP<const typename Vectors::map_type>& map, std::size_t columns) {
    if (held_.is_null() || held_->getMap() != map || held_->getNumVectors() != columns) {
      held_ = Teuchos::rcp(new Vectors(map, columns));
    }
    return *held_;
  }

 private:
  Teuchos::RCP<Vectors> held_;
};

}  // namespace quintet::detail::tpetra
