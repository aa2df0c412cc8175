#pragma once

#include <Tpetra_Operator.hpp>
#include <memory>
#include <quintet/ilu.hpp>
#include <quintet/sptrsv.hpp>
#include <quintet/tpetra/detail/diagonal_block.hpp>
#include <quintet/tpetra/detail/operands.hpp>
#include <quintet/tpetra/rank_error.hpp>
#include <utility>

namespace quintet::tpetra {

/// The options of BlockJacobiIlu.
struct IluOptions {
  /// The options of both factors' plans. `triangle` and `diagonal` are ignored.
  SptrsvOptions solves = {};
  /// ILU(0) or IC(0).
  Factorization factorization = Factorization::ilu0;
  /// Added to each diagonal entry before the factorisation.
  double shift = 0;
};

/// A block-Jacobi preconditioner, as a Tpetra::Operator. It applies the inverse of M = L * U, the
/// ILU(0) factors of each rank's diagonal block of a matrix.
///
/// An IluPlan computes the factors and solves with them, on the default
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
  using Plan = IluPlan<Exec, LocalScalar, Ordinal, Offset>;
  using Block = typename Plan::factors_type;
  using Solve = SptrsvPlan<Exec, LocalScalar, Ordinal, Offset>;

 public:
  /// Factors each rank's diagonal block, and plans the two solves. Collective.
  ///
  /// \param[in] A the matrix, after its fillComplete
  /// \param options the factorisation, and the options of the solves
  /// \throws ArgumentError unless A's row, domain and range maps are the same
  /// \throws RankError on every rank, if any has a bad pivot or cannot build its plans
  explicit BlockJacobiIlu(Teuchos::RCP<const Matrix> A, const IluOptions& options = {})
      : A_(std::move(A)), solves_(options.solves) {
    const quintet::IluOptions planned = {.factorization = options.factorization,
                                         .shift = options.shift,
                                         .storage = solves_.storage,
                                         .algorithm = solves_.algorithm,
                                         .backend = solves_.backend,
                                         .profile = solves_.profile,
                                         .workspace = solves_.workspace,
                                         .expected_calls = solves_.expected_calls,
                                         .bands = solves_.bands,
                                         .check_matrix = true,
                                         .autotune = solves_.autotune,
                                         .tuning = solves_.tuning};
    with_block([&](const Block& block) { plan_ = Plan(Exec(), block, planned); });
  }

  /// Factors the matrix's current values, and keeps the solves' analysis. Collective. If it throws,
  /// `apply` refuses to run until an update succeeds.
  ///
  /// \throws RankError on every rank, if any has a bad pivot or its block's pattern has changed
  void update_values() {
    with_block([&](const Block& block) {
      plan_.update_values(Exec(), block);
      if (!transposed_) return;
      transposed_->lower.update_values(Exec(), plan_.factors());
      transposed_->upper.update_values(Exec(), plan_.factors());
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
    prepared_.require(*A_->getComm(), op, [&] { prepare_transposed(op); });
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

  /// What this rank chose for its solves, and why. Not collective.
  ///
  /// \param factor `Triangle::lower` for L, or `Triangle::upper` for U; with `Op::none` either
  /// gives
  ///   the report on both
  /// \param op the form of the factor to report on; a transposed one must have been applied
  Report report(Triangle factor, Op op = Op::none) const {
    if (op == Op::none) return plan_.report();
    if (!transposed_) throw StateError("the preconditioner has not been applied transposed");
    return (factor == Triangle::lower ? transposed_->lower : transposed_->upper).report(op);
  }

 private:
  /// An IluPlan has no transposed solves, so these are planned on its factors.
  struct TransposedSolves {
    Solve lower;
    Solve upper;
  };

  /// Calls `use` with this rank's diagonal block.
  template <class Use>
  void with_block(const Use& use) {
    is_factored_ = false;
    detail::tpetra::require_fill_complete(A_);
    const Map& rows = *A_->getRowMap();
    if (!rows.isSameAs(*A_->getDomainMap()) || !rows.isSameAs(*A_->getRangeMap())) {
      throw ArgumentError(
          "block-Jacobi ILU needs a matrix whose row, domain and range maps are the same");
    }
    detail::tpetra::on_every_rank(*A_->getComm(), [&] {
      try {
        use(detail::tpetra::diagonal_block<Block>(*A_));
      } catch (const SingularError& error) {
        throw StructureError(
            "the factorisation has a missing, unusable or zero pivot in global row ",
            rows.getGlobalElement(static_cast<Ordinal>(error.row())), ": local ", error.what());
      }
    });
    is_factored_ = true;
  }

  void prepare_transposed(Op op) const {
    const auto planned = [&](Triangle triangle, Diagonal diagonal) {
      SptrsvOptions options = solves_;
      options.triangle = triangle;
      options.diagonal = diagonal;
      return Solve(Exec(), plan_.factors(), options);
    };
    if (!transposed_) {
      transposed_ = std::make_unique<TransposedSolves>(TransposedSolves{
          planned(Triangle::lower, Diagonal::unit), planned(Triangle::upper, Diagonal::stored)});
    }
    transposed_->lower.prepare(Exec(), op);
    transposed_->upper.prepare(Exec(), op);
  }

  void solve(Op op, const Vectors& B, Vectors& X) const {
    const auto b = B.getLocalViewDevice(Tpetra::Access::ReadOnly);
    const auto x = X.getLocalViewDevice(Tpetra::Access::ReadWrite);
    if (op == Op::none) return plan_.apply(Exec(), b, x);
    transposed_->upper.solve(Exec(), op, b, x);
    transposed_->lower.solve(Exec(), op, x, x);
  }

  Teuchos::RCP<const Matrix> A_;
  SptrsvOptions solves_;
  Plan plan_;
  mutable std::unique_ptr<TransposedSolves> transposed_;
  mutable detail::tpetra::PreparedOps prepared_;
  bool is_factored_ = false;
  mutable detail::tpetra::Buffer<Vectors> buffer_;
};

template <class Matrix>
BlockJacobiIlu(Teuchos::RCP<Matrix>, const IluOptions& = {})
    -> BlockJacobiIlu<std::remove_const_t<Matrix>>;

}  // namespace quintet::tpetra
