// GaussSeidelPlan. With A = L + D + U, a forward sweep is a product with one triangle and a solve
// with the other, (D / omega + L) x = b - U x + (1 / omega - 1) D x, and a backward sweep is the
// same with L and U exchanged. Ghost columns always go with the product. From x = 0 the product
// vanishes, and that of a backward sweep after it follows from the forward one's equation.
#include <cmath>
#include <quintet/gauss_seidel.hpp>

#include "instances.hpp"
#include "matrix/matrix_plan.hpp"
#include "matrix/summed_pattern.hpp"
#include "sptrsv/solver.hpp"

namespace quintet {

std::string_view to_string(Sweep sweep) {
  if (sweep == Sweep::forward) return "forward";
  if (sweep == Sweep::backward) return "backward";
  if (sweep == Sweep::symmetric) return "symmetric";
  throw ArgumentError("there is no Sweep with the value ", static_cast<int>(sweep));
}

}  // namespace quintet

namespace quintet::detail {
namespace sptrsv {
namespace {

constexpr const char* right_side_label = "quintet::sptrsv::sweep_product";

/// The right-hand side of one sweep's solve, for one vector.
template <class Scalar, class Ordinal, class Offset>
struct SweepRightSide {
  using Real = typename Parts<Scalar>::Part;

  CsrArrays<Scalar, Ordinal, Offset> A;
  bool is_forward;
  bool is_sorted;  // so that a row's part can be read from its end, and the rest left unread
  System<Scalar> io;
  Scalar* result;

  /// Over the entries `lane`, `lane + lanes` and so on, counted from the row's outer end.
  KOKKOS_FUNCTION Scalar partial_sum(Index row, int lane, int lanes) const {
    const auto diagonal_weight = static_cast<Real>(1 - 1 / io.omega);
    const Index first = A.pattern.offsets[row];
    const Index length = A.pattern.offsets[row + 1] - first;
    Scalar sum(0);
    const auto add = [&](Index k, Index column, Real weight) {
      sum += A.values[k] * io.x.data[column * io.x.row_stride] * weight;
    };
    for (Index j = lane; j < length; j += lanes) {
      const Index k = is_forward ? first + length - 1 - j : first + j;
      const Index column = A.pattern.columns[k];
      if (is_forward ? column > row : column < row || (!is_sorted && column >= A.pattern.rows)) {
        add(k, column, 1);
      } else if (column == row) {
        if (diagonal_weight != 0) add(k, column, diagonal_weight);
      } else if (is_sorted) {
        break;
      }
    }
    if (is_forward || !is_sorted || A.pattern.cols == A.pattern.rows) return sum;
    for (Index k = first + length - 1 - lane; k >= first; k -= lanes) {
      if (A.pattern.columns[k] < A.pattern.rows) break;
      add(k, A.pattern.columns[k], 1);
    }
    return sum;
  }

  KOKKOS_FUNCTION void store(Index row, const Scalar& sum) const {
    result[row] = io.b.data[row * io.b.row_stride] - sum;
  }
};

/// Each row's diagonal entries, added in a fixed order.
template <class Scalar, class Ordinal, class Offset>
struct DiagonalSums {
  CsrArrays<Scalar, Ordinal, Offset> A;
  Scalar* result;

  KOKKOS_FUNCTION Scalar partial_sum(Index row, int lane, int lanes) const {
    Scalar sum(0);
    for (Index k = Index{A.pattern.offsets[row]} + lane; k < A.pattern.offsets[row + 1];
         k += lanes) {
      if (A.pattern.columns[k] == row) sum += A.values[k];
    }
    return sum;
  }

  KOKKOS_FUNCTION void store(Index row, const Scalar& sum) const { result[row] = sum; }
};

template <class Side>
struct SweepRows {
  Side side;

  KOKKOS_FUNCTION void operator()(Index row) const { side.store(row, side.partial_sum(row, 0, 1)); }
};

/// On a GPU: `lanes` to a row, or a whole team to each long row.
template <class Exec, class Scalar, class Ordinal, class Side>
struct SweepTeams {
  Side side;
  int lanes;
  const Ordinal* long_rows = nullptr;  // if not null, a team takes each of these and no other

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    Scalar sum(0);
    if (long_rows != nullptr) {
      const Index row = long_rows[team.league_rank()];
      Kokkos::parallel_reduce(
          Kokkos::TeamThreadRange(team, lanes),
          [&](int lane, Scalar& part) { part += side.partial_sum(row, lane, lanes); }, sum);
      Kokkos::single(Kokkos::PerTeam(team), [&] { side.store(row, sum); });
      return;
    }
    const Index row = Index{team.league_rank()} * team.team_size() + team.team_rank();
    if (row >= side.A.pattern.rows || row_length(side.A.pattern, row) > longest_whole_row) return;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, lanes),
        [&](int lane, Scalar& part) { part += side.partial_sum(row, lane, lanes); }, sum);
    Kokkos::single(Kokkos::PerThread(team), [&] { side.store(row, sum); });
  }
};

/// The right-hand side of the backward sweep that follows a forward one from zero.
template <class Exec, class Scalar>
void scale_by_diagonal(const Exec& exec, const Scalar* diagonal, const System<Scalar>& io,
                       Scalar* result) {
  const auto weight = static_cast<typename Parts<Scalar>::Part>(2 / io.omega - 1);
  for_each(
      exec, right_side_label, io.x.rows, KOKKOS_LAMBDA(Index row) {
        result[row] = diagonal[row] * io.x.data[row * io.x.row_stride] * weight;
      });
}

template <class Exec, class Ordinal, class Offset>
Index list_long_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Ordinal* rows) {
  return scan(
      exec, right_side_label, A.rows,
      KOKKOS_LAMBDA(Index row) { return row_length(A, row) > longest_whole_row ? 1 : 0; },
      KOKKOS_LAMBDA(Index row, Index before) {
        if (row < A.rows && row_length(A, row) > longest_whole_row) {
          rows[before] = static_cast<Ordinal>(row);
        }
      });
}

}  // namespace
}  // namespace sptrsv

template <class Exec, class Scalar, class Ordinal, class Offset>
class OpPlan<GaussSeidelOptions, Exec, CsrArrays<Scalar, Ordinal, Offset>> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Input = PlanInput<GaussSeidelOptions, Matrix>;
  using Solver = sptrsv::Solver<Exec, Scalar, Ordinal, Offset>;

 public:
  static constexpr Family family = Family::sptrsv;
  static constexpr FamilyLabels labels = {"gauss_seidel", "quintet::sptrsv::gauss_seidel_plan",
                                          "quintet::sptrsv::prepare", "quintet::sptrsv::sweep",
                                          "quintet::sptrsv::update_values"};

  static constexpr Reads reads = Reads::all;

  static bool update_waits(const GaussSeidelOptions& /*options*/) { return true; }

  static GaussSeidelOptions without_copies(GaussSeidelOptions options, Op /*op*/,
                                           const Matrix& /*A*/) {
    options.algorithm = sptrsv::leanest_algorithm<Exec>;
    options.expected_calls = 1;  // too few for a packed copy
    return options;
  }

  static void require_valid(const GaussSeidelOptions& options, const Matrix& A) {
    const auto [rows, cols] = std::pair(A.pattern.rows, A.pattern.cols);
    sptrsv::require_valid(sptrsv::solve_options(options, Triangle::lower, Diagonal::stored), 0, 0);
    if (cols < rows) {
      throw ShapeError("a sweep needs at least as many columns as rows, but this matrix is ", rows,
                       " x ", cols);
    }
  }

  static void require_operands(const Exec& exec, Op /*op*/, const Matrix& A,
                               const SweepOperands<Scalar>& operands) {
    const System<Scalar>& io = operands.system;
    to_string(operands.sweep);  // refuses a value that is no Sweep
    if (!std::isfinite(io.omega) || io.omega == 0) {
      throw ArgumentError("omega is ", io.omega, ", but must be finite and not zero");
    }
    if (operands.is_from_zero) return sptrsv::require_system(exec, A, io, "r", "z");
    if (io.b.rows != A.pattern.rows || io.x.rows != A.pattern.cols) {
      throw ShapeError("a ", A.pattern.rows, " x ", A.pattern.cols, " matrix needs b of ",
                       A.pattern.rows, " rows and x of ", A.pattern.cols, ", but b has ", io.b.rows,
                       " and x has ", io.x.rows);
    }
    require_vectors(exec, A, {io.b, "b"}, {io.x, "x"}, InPlace::refused);
  }

  OpPlan(Context<Exec>& context, Op /*op*/, const Input& input) : A_(input.A) {
    const auto input_for = [&](Triangle triangle) {
      return sptrsv::SolveInput<Scalar, Ordinal, Offset>{
          A_,
          Op::none,
          sptrsv::solve_options(input.options, triangle, Diagonal::stored),
          input.profile,
          labels.name,
          input.facts.hash};
    };
    const auto lower = input_for(Triangle::lower);
    const auto upper = input_for(Triangle::upper);
    auto lower_analysis = lower.analysed(context);
    auto upper_analysis = upper.analysed(context);
    lower_ = Solver(context, lower, lower_analysis);
    upper_ = Solver(context, upper, upper_analysis, &lower_analysis);
    is_sorted_ = has_sorted_rows(context.exec, A_.pattern);
    std::tie(right_side_, diagonal_) = context.template persistent_together<Scalar, Scalar>(
        sptrsv::right_side_label, A_.pattern.rows, A_.pattern.rows);
    if (!is_host<Exec> && lower_analysis.features.sums.longest > sptrsv::longest_whole_row) {
      long_rows_ = context.template persistent<Ordinal>(
          sptrsv::right_side_label, A_.pattern.entries / sptrsv::longest_whole_row);
      long_row_count_ = sptrsv::list_long_rows(context.exec, A_.pattern, long_rows_);
    }
    load_diagonal(context.exec);
  }

  void run(const Exec& exec, const SweepOperands<Scalar>& operands) const {
    for (Index v = 0; v < operands.system.x.cols && A_.pattern.rows > 0; ++v) {
      System<Scalar> one = operands.system;
      one.b.data += v * one.b.col_stride;
      one.x.data += v * one.x.col_stride;
      one.b.cols = one.x.cols = 1;
      if (operands.is_from_zero) {
        sweep_from_zero(exec, operands.sweep, one);
        continue;
      }
      if (operands.sweep != Sweep::backward) sweep(exec, true, one);
      if (operands.sweep != Sweep::forward) sweep(exec, false, one);
    }
  }

  void update_values(const Exec& exec, const Input& input) {
    A_ = input.A;
    lower_.load_values(exec, A_);
    upper_.load_values(exec, A_);
    load_diagonal(exec);
  }

  void explain(Report& report, const Input& input) const {
    sptrsv::explain_both(report, input.profile, lower_, upper_);
  }

 private:
  template <class Side>
  void sum_rows(const Exec& exec, const Side& side) const {
    const Index rows = A_.pattern.rows;
    if constexpr (is_host<Exec>) {
      for_each(exec, sptrsv::right_side_label, rows, sptrsv::SweepRows<Side>{side});
    } else if (rows > 0) {
      using Body = sptrsv::SweepTeams<Exec, Scalar, Ordinal, Side>;
      constexpr int team_threads = 256;
      // Two entries a lane, as the product takes half of each row.
      const Index wanted = min<Index>(power_of_two_from(A_.pattern.entries / rows / 4), 32);
      const int lanes = lanes_that_launch(rows, team_threads, static_cast<int>(wanted));
      const int team_rows = team_threads / lanes;
      Kokkos::parallel_for(
          sptrsv::right_side_label,
          Teams<Exec>(exec, static_cast<int>(ceil_div(rows, team_rows)), team_rows, lanes),
          Body{side, lanes});
      if (long_row_count_ > 0) {
        Kokkos::parallel_for(sptrsv::right_side_label,
                             Teams<Exec>(exec, static_cast<int>(long_row_count_), team_threads),
                             Body{side, team_threads, long_rows_});
      }
    }
  }

  void load_diagonal(const Exec& exec) const {
    sum_rows(exec, sptrsv::DiagonalSums<Scalar, Ordinal, Offset>{A_, diagonal_});
  }

  System<Scalar> with_own_right_side(System<Scalar> io) const {
    io.b = DenseArray<const Scalar>{right_side_, A_.pattern.rows, 1, 1, A_.pattern.rows};
    return io;
  }

  void sweep(const Exec& exec, bool is_forward, const System<Scalar>& io) const {
    sum_rows(exec, sptrsv::SweepRightSide<Scalar, Ordinal, Offset>{A_, is_forward, is_sorted_, io,
                                                                   right_side_});
    (is_forward ? lower_ : upper_).solve(exec, with_own_right_side(io));
  }

  void sweep_from_zero(const Exec& exec, Sweep order, const System<Scalar>& io) const {
    (order == Sweep::backward ? upper_ : lower_).solve(exec, io);
    if (order != Sweep::symmetric) return;
    sptrsv::scale_by_diagonal(exec, diagonal_, io, right_side_);
    upper_.solve(exec, with_own_right_side(io));
  }

  Matrix A_;
  Solver lower_;
  Solver upper_;
  bool is_sorted_ = false;
  Scalar* right_side_ = nullptr;
  Scalar* diagonal_ = nullptr;
  Ordinal* long_rows_ = nullptr;
  Index long_row_count_ = 0;
};

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                       \
  template class MatrixPlanImpl<GaussSeidelOptions, SweepOperands<Scalar>, Exec, \
                                CsrArrays<Scalar, Ordinal, Offset>>;
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
