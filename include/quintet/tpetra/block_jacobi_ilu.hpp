#pragma once

#include <Tpetra_Operator.hpp>
#include <quintet/detail/transfer.hpp>
#include <quintet/sptrsv.hpp>
#include <quintet/tpetra/detail/ilu.hpp>
#include <quintet/tpetra/detail/operands.hpp>
#include <quintet/tpetra/rank_error.hpp>
#include <utility>

namespace quintet::tpetra {

/// The options of BlockJacobiIlu.
struct IluOptions {
  /// The options of both factors' plans. `triangle` and `diagonal` are ignored.
  SptrsvOptions solves = {};
};

/// A block-Jacobi preconditioner, as a Tpetra::Operator. It applies the inverse of M = L * U, the
/// ILU(0) factors of each rank's diagonal block of a matrix.
///
/// One host thread computes the factors, and two SptrsvPlans solve with them on the default
/// instance of the matrix's execution space. It keeps the matrix alive. Construction,
/// `update_values` and `apply` are collective. It serves one call at a time.
///
/// \tparam Matrix the type of the Tpetra::CrsMatrix
template <class Matrix = Tpetra::CrsMatrix<>>
class BlockJacobiIlu : public detail::tpetra::Like<Tpetra::Operator, Matrix> {
  using Exec = typename Matrix::execution_space;
  using Scalar = typename Matrix::scalar_type;
  using Map = typename Matrix::map_type;
  using Vectors = detail::tpetra::Like<Tpetra::MultiVector, Matrix>;
  using Local = typename Matrix::local_matrix_device_type;
  using LocalScalar = detail::ScalarOf<Local>;
  using Ordinal = detail::OrdinalOf<Local>;
  using Offset = detail::OffsetOf<Local>;
  using Block = detail::tpetra::SortedRows<LocalScalar, Ordinal, Offset>;
  using Factors = CsrMatrix<LocalScalar, typename Exec::memory_space, Ordinal, Offset>;

 public:
  /// Factors each rank's diagonal block, and plans the two solves. Collective.
  ///
  /// \param[in] A the matrix, after its fillComplete
  /// \param options the options of the solves
  /// \throws ArgumentError unless A's row, domain and range maps are the same
  /// \throws RankError on every rank, if any has a missing or zero pivot or cannot build its plans
  explicit BlockJacobiIlu(Teuchos::RCP<const Matrix> A, const IluOptions& options = {})
      : A_(std::move(A)) {
    with_factors([&](const Factors& LU) {
      SptrsvOptions solves = options.solves;
      solves.triangle = Triangle::lower;
      solves.diagonal = Diagonal::unit;
      lower_ = {Exec(), LU, solves};
      solves.triangle = Triangle::upper;
      solves.diagonal = Diagonal::stored;
      upper_ = {Exec(), LU, solves};
    });
  }

  /// Factors the matrix's current values, and keeps the solves' analysis. Collective. If it throws,
  /// `apply` refuses to run until an update succeeds.
  ///
  /// \throws RankError on every rank, if any has a zero pivot or its block's pattern has changed
  void update_values() {
    with_factors([&](const Factors& LU) {
      lower_.validate(Exec(), LU);
      lower_.update_values(Exec(), LU);
      upper_.update_values(Exec(), LU);
    });
  }

  /// Computes Y = alpha * op(M)^-1 * X + beta * Y. Collective.
  ///
  /// The first call in each transposed mode prepares it, and throws RankError on every rank if any
  /// fails. Any other exception may be thrown on only some ranks.
  ///
  /// \param[in] X the right-hand sides, on the matrix's row map; they may overlap Y
  /// \param[in,out] Y as many vectors, on the same map
  /// \param mode whether op(M) is M, its transpose or its conjugate transpose
  /// \param alpha the factor of the solution
  /// \param beta the factor of Y
  void apply(const Vectors& X, Vectors& Y, Teuchos::ETransp mode = Teuchos::NO_TRANS,
             Scalar alpha = Scalar(1), Scalar beta = Scalar(0)) const override {
    const Op op = detail::tpetra::op_of(mode);
    if (!is_factored_) throw StateError("the preconditioner's last update failed");
    detail::tpetra::require_operands(*this, op, X, Y);
    prepared_.require(*A_->getComm(), Exec(), op, lower_, upper_);
    if (alpha == Scalar(1) && beta == Scalar(0) && X.isConstantStride() && Y.isConstantStride() &&
        !X.aliases(Y)) {
      return solve(op, X, Y);
    }
    Vectors& solution = buffer_.on(A_->getRowMap(), X.getNumVectors());
    Tpetra::deep_copy(solution, X);
    solve(op, solution, solution);
    Y.update(alpha, solution, beta);
  }

  /// The matrix's row map.
  Teuchos::RCP<const Map> getDomainMap() const override { return A_->getRowMap(); }
  /// The matrix's row map.
  Teuchos::RCP<const Map> getRangeMap() const override { return A_->getRowMap(); }
  /// Always true: `apply` takes every mode.
  bool hasTransposeApply() const override { return true; }

  /// What this rank's plan for one factor chose, and why. Not collective.
  ///
  /// \param factor `Triangle::lower` for L, or `Triangle::upper` for U
  /// \param op the form of the factor to report on; a transposed one must have been applied
  Report report(Triangle factor, Op op = Op::none) const {
    return (factor == Triangle::lower ? lower_ : upper_).report(op);
  }

 private:
  template <class Use>
  void with_factors(const Use& use) {
    is_factored_ = false;
    detail::tpetra::require_fill_complete(A_);
    const Map& rows = *A_->getRowMap();
    if (!rows.isSameAs(*A_->getDomainMap()) || !rows.isSameAs(*A_->getRangeMap())) {
      throw ArgumentError(
          "block-Jacobi ILU needs a matrix whose row, domain and range maps are the same");
    }
    detail::tpetra::on_every_rank(*A_->getComm(), [&] {
      Block block = diagonal_block();
      if (const auto row = factor_in_place(block)) {
        throw StructureError("ILU(0) has a missing or zero pivot in global row ",
                             rows.getGlobalElement(*row));
      }
      use(Factors(block.rows(), to_view(block.offsets), to_view(block.columns),
                  to_view(block.values)));
    });
    is_factored_ = true;
  }

  /// Its columns are numbered as its rows are, which the column map need not do.
  Block diagonal_block() const {
    const auto local = A_->getLocalMatrixHost();
    const Map& rows = *A_->getRowMap();
    const Map& columns = *A_->getColMap();
    Block block;
    std::vector<typename Block::Entry> entries;
    for (Ordinal row = 0; row < local.numRows(); ++row) {
      entries.clear();
      for (Offset k = local.graph.row_map(row); k < local.graph.row_map(row + 1); ++k) {
        const Ordinal column =
            rows.getLocalElement(columns.getGlobalElement(local.graph.entries(k)));
        if (column != Teuchos::OrdinalTraits<Ordinal>::invalid()) {
          entries.emplace_back(column, local.values(k));
        }
      }
      block.append_row(entries);
    }
    return block;
  }

  template <class T>
  static auto to_view(const std::vector<T>& elements) {
    auto view = detail::allocate_view<Kokkos::View<T*, typename Exec::memory_space>>(
        Exec(), "quintet::tpetra::factors", static_cast<detail::Index>(elements.size()));
    detail::upload(Exec(), view, [&](std::size_t i) { return elements[i]; });
    return view;
  }

  void solve(Op op, const Vectors& B, Vectors& X) const {
    const auto b = B.getLocalViewDevice(Tpetra::Access::ReadOnly);
    const auto x = X.getLocalViewDevice(Tpetra::Access::ReadWrite);
    (op == Op::none ? lower_ : upper_).solve(Exec(), op, b, x);
    (op == Op::none ? upper_ : lower_).solve(Exec(), op, x, x);
  }

  Teuchos::RCP<const Matrix> A_;
  mutable SptrsvPlan<Exec, LocalScalar, Ordinal, Offset> lower_;
  mutable SptrsvPlan<Exec, LocalScalar, Ordinal, Offset> upper_;
  mutable detail::tpetra::PreparedOps prepared_;
  bool is_factored_ = false;
  mutable detail::tpetra::Buffer<Vectors> buffer_;
};

template <class Matrix>
BlockJacobiIlu(Teuchos::RCP<Matrix>, const IluOptions& = {})
    -> BlockJacobiIlu<std::remove_const_t<Matrix>>;

}  // namespace quintet::tpetra
