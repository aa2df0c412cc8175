#pragma once

#include <Tpetra_Operator.hpp>
#include <array>
#include <optional>
#include <quintet/spmv.hpp>
#include <quintet/tpetra/detail/operands.hpp>
#include <quintet/tpetra/rank_error.hpp>
#include <utility>

namespace quintet::tpetra {

/// A Tpetra::Operator that multiplies by a Tpetra::CrsMatrix. Tpetra exchanges the halo, and an
/// SpmvPlan computes each rank's local product on the default execution space instance.
///
/// It keeps the matrix alive. After the matrix's values change, call `update_values` before the
/// next product. Construction, `update_values` and `apply` are collective. It serves one call at a
/// time.
///
/// \tparam Matrix the type of the Tpetra::CrsMatrix
template <class Matrix = Tpetra::CrsMatrix<>>
class Operator : public detail::tpetra::Like<Tpetra::Operator, Matrix> {
  using Exec = typename Matrix::execution_space;
  using Scalar = typename Matrix::scalar_type;
  using Map = typename Matrix::map_type;
  using Vectors = detail::tpetra::Like<Tpetra::MultiVector, Matrix>;
  using Local = typename Matrix::local_matrix_device_type;
  using LocalScalar = detail::ScalarOf<Local>;

 public:
  /// Plans the product of each rank's rows. Collective.
  ///
  /// \param[in] A the matrix, after its fillComplete; it may have any maps
  /// \param options the options of each rank's SpmvPlan
  /// \throws RankError on every rank, if any cannot build its plan
  explicit Operator(Teuchos::RCP<const Matrix> A, const SpmvOptions& options = {})
      : A_(std::move(A)) {
    detail::tpetra::require_fill_complete(A_);
    with_local_rows([&](const auto& rows) { plan_ = {Exec(), rows, options}; });
  }

  /// Takes the matrix's current values, without a new analysis. Collective. Call it after
  /// fillComplete.
  ///
  /// \throws RankError on every rank, if the pattern has changed on any
  void update_values() {
    detail::tpetra::require_fill_complete(A_);
    with_local_rows([&](const auto& rows) {
      plan_.validate(Exec(), rows);
      plan_.update_values(Exec(), rows);
    });
  }

  /// Computes Y = alpha * op(A) * X + beta * Y. Collective.
  ///
  /// The first call in each transposed mode prepares it, and throws RankError on every rank if any
  /// fails. Any other exception may be thrown on only some ranks.
  ///
  /// \param[in] X vectors on the domain map, or on the range map if transposed; they may overlap Y
  /// \param[in,out] Y as many vectors on the range map, or on the domain map if transposed
  /// \param mode whether op(A) is A, its transpose or its conjugate transpose
  /// \param alpha the factor of the product
  /// \param beta the factor of Y; 0 overwrites Y
  void apply(const Vectors& X, Vectors& Y, Teuchos::ETransp mode = Teuchos::NO_TRANS,
             Scalar alpha = Scalar(1), Scalar beta = Scalar(0)) const override {
    const Op op = detail::tpetra::op_of(mode);
    require_current();
    detail::tpetra::require_operands(*this, op, X, Y);
    const auto comm = A_->getComm();
    prepared_.require(*comm, op, [&] { plan_.prepare(Exec(), op); });
    // Where every rank has all of Y, their shares are added up, and so Y must count only once.
    const bool is_replicated = !Y.isDistributed() && comm->getSize() > 1;
    if (is_replicated && comm->getRank() > 0) beta = Scalar(0);

    const auto& graph = *A_->getCrsGraph();
    const Side columns{graph.getColMap(), graph.getImporter(), column_buffer_};
    const Side rows{graph.getRowMap(), graph.getExporter(), row_buffer_};
    if (op == Op::none) {
      multiply(op, alpha, *gather(X, Y, columns), beta, Y, rows);
    } else {
      multiply(op, alpha, *gather(X, Y, rows), beta, Y, columns);
    }
    if (is_replicated) add_up_over_ranks(Y);
  }

  /// The matrix's domain map.
  Teuchos::RCP<const Map> getDomainMap() const override { return A_->getDomainMap(); }
  /// The matrix's range map.
  Teuchos::RCP<const Map> getRangeMap() const override { return A_->getRangeMap(); }
  /// Always true: `apply` takes every mode.
  bool hasTransposeApply() const override { return true; }

  /// What this rank's plan chose, and why. Not collective.
  ///
  /// \param op the form of the matrix to report on; a transposed one must have been applied
  Report report(Op op = Op::none) const { return plan_.report(op); }

 private:
  using Buffer = detail::tpetra::Buffer<Vectors>;
  using Addresses = std::array<const void*, 3>;

  /// The local matrix's rows or its columns. `exchange` is null if no other rank is concerned.
  template <class Exchange>
  struct Side {
    Side(Teuchos::RCP<const Map> on, Teuchos::RCP<const Exchange> by, Buffer& through)
        : map(std::move(on)), exchange(std::move(by)), buffer(through) {}

    Teuchos::RCP<const Map> map;
    Teuchos::RCP<const Exchange> exchange;
    Buffer& buffer;
  };

  static Addresses addresses_of(const Local& local) {
    return {local.graph.row_map.data(), local.graph.entries.data(), local.values.data()};
  }

  /// By pointer, since Tpetra denies the host a matrix whose device Views are held.
  template <class Use>
  void with_local_rows(const Use& use) {
    planned_.reset();
    Addresses addresses = {};
    detail::tpetra::on_every_rank(*A_->getComm(), [&] {
      const Local local = A_->getLocalMatrixDevice();
      addresses = addresses_of(local);
      use(wrap_csr(Exec(), local.numRows(), local.numCols(), local.values.extent(0),
                   local.graph.row_map.data(), local.graph.entries.data(),
                   static_cast<const LocalScalar*>(local.values.data())));
    });
    planned_ = addresses;
  }

  void require_current() const {
    detail::tpetra::require_fill_complete(A_);
    if (!planned_) throw StateError("the operator's last update failed");
    if (addresses_of(A_->getLocalMatrixDevice()) != *planned_) {
      throw StateError("the matrix has new arrays: call the operator's update_values");
    }
  }

  /// X as the local product can read it, while it writes Y.
  template <class Exchange>
  static const Vectors* gather(const Vectors& X, const Vectors& Y, const Side<Exchange>& side) {
    if (side.exchange.is_null() && X.isConstantStride() && !X.aliases(Y)) return &X;
    Vectors& local = side.buffer.on(side.map, X.getNumVectors());
    if (side.exchange.is_null()) {
      Tpetra::deep_copy(local, X);
    } else {
      local.doImport(X, *side.exchange, Tpetra::INSERT);
    }
    return &local;
  }

  template <class Exchange>
  void multiply(Op op, Scalar alpha, const Vectors& x, Scalar beta, Vectors& Y,
                const Side<Exchange>& side) const {
    const auto into = [&](Vectors& y, Scalar y_factor) {
      plan_.apply(Exec(), op, LocalScalar(alpha), x.getLocalViewDevice(Tpetra::Access::ReadOnly),
                  LocalScalar(y_factor), y.getLocalViewDevice(Tpetra::Access::ReadWrite));
    };
    if (side.exchange.is_null() && Y.isConstantStride()) return into(Y, beta);

    Vectors& local = side.buffer.on(side.map, Y.getNumVectors());
    into(local, Scalar(0));
    // Not a scaling by zero, which would keep a NaN.
    beta == Scalar(0) ? Y.putScalar(beta) : Y.scale(beta);
    if (side.exchange.is_null()) {
      Y.update(Scalar(1), local, Scalar(1));
    } else {
      Y.doExport(local, *side.exchange, Tpetra::ADD_ASSIGN);
    }
  }

  static void add_up_over_ranks(Vectors& Y) {
    if (Y.isConstantStride()) return Y.reduce();
    // Tpetra would add up the columns between these too.
    for (std::size_t j = 0; j < Y.getNumVectors(); ++j) Y.getVectorNonConst(j)->reduce();
  }

  Teuchos::RCP<const Matrix> A_;
  mutable SpmvPlan<Exec, LocalScalar, detail::OrdinalOf<Local>, detail::OffsetOf<Local>> plan_;
  mutable detail::tpetra::PreparedOps prepared_;
  std::optional<Addresses> planned_;
  mutable Buffer column_buffer_;
  mutable Buffer row_buffer_;
};

template <class Matrix>
Operator(Teuchos::RCP<Matrix>, const SpmvOptions& = {}) -> Operator<std::remove_const_t<Matrix>>;

}  // namespace quintet::tpetra
