// A matrix that changes behind a plan's back is refused, whichever algorithm was chosen.
#include <algorithm>
#include <functional>
#include <numeric>

#include "reference/inputs.hpp"
#include "reference/spgemm.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using Place = std::function<bool(std::int64_t row, std::int64_t col)>;

/// Doubles the values at the chosen places.
HostMatrix doubled(HostMatrix A, const Place& is_chosen) {
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (auto k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (is_chosen(row, A.columns[k])) A.values.parts[k] *= 2;
    }
  }
  return A;
}

/// The same matrix, with the entries of one row, or of all, in the opposite order.
HostMatrix with_reversed_rows(HostMatrix A, std::int64_t only_row = -1) {
  for (std::int64_t row = 0; row < A.rows; ++row) {
    if (only_row >= 0 && row != only_row) continue;
    const auto [begin, end] = std::pair(A.row_offsets[row], A.row_offsets[row + 1]);
    std::reverse(A.columns.begin() + begin, A.columns.begin() + end);
    std::reverse(A.values.parts.begin() + begin, A.values.parts.begin() + end);
  }
  return A;
}

HostMatrix solvable(const char* recipe) {
  return reference::with_dominant_diagonal(generate_matrix(recipe), true);
}

const Place everywhere = [](std::int64_t /*row*/, std::int64_t /*col*/) { return true; };
const Place on_diagonal = [](std::int64_t row, std::int64_t col) { return row == col; };
const Place below_diagonal = [](std::int64_t row, std::int64_t col) { return row > col; };
const Place above_diagonal = [](std::int64_t row, std::int64_t col) { return row < col; };

template <class Exec>
class ReliabilityChanges : public OnSpace<Exec> {
 public:
  using Matrix = CsrMatrix<double, typename Exec::memory_space>;

  /// A plan of some family, with its operands.
  struct Watched {
    std::string name;
    std::function<void()> use;
    std::function<void()> update;
    std::function<void()> check;
  };

  Matrix on_device(const HostMatrix& A) const { return to_device<double>(this->instance, A); }

  void overwrite(const Matrix& A, const HostMatrix& with) const {
    const Matrix other = on_device(with);
    Kokkos::deep_copy(this->instance, A.row_offsets(), other.row_offsets());
    Kokkos::deep_copy(this->instance, A.columns(), other.columns());
    Kokkos::deep_copy(this->instance, A.values(), other.values());
    this->instance.fence();
  }

  template <class Plan, class Use>
  Watched watched(const Matrix& A, Plan built, const Use& use) const {
    const Exec exec = this->instance;
    const auto plan = std::make_shared<Plan>(std::move(built));
    const Report report = plan->report();
    return {detail::concat(report.operation, ' ', report.algorithm, ' ', to_string(report.backend)),
            [=] {
              use(*plan);
              exec.fence();
            },
            [=] { plan->update_values(exec, A); }, [=] { plan->check(exec); }};
  }

  Watched product(const Matrix& A, const SpmvOptions& options = {}, Op op = Op::none) const {
    const Exec exec = this->instance;
    const auto x = this->vector(Doubles(A.rows(), 1));
    const auto y = this->vector(Doubles(A.rows()));
    return watched(A, SpmvPlan(exec, A, options),
                   [=](const auto& plan) { plan.apply(exec, op, 1, x, 0, y); });
  }

  Watched solve(const Matrix& A, const SptrsvOptions& options) const {
    const Exec exec = this->instance;
    const auto x = this->vector(Doubles(A.rows()));
    return watched(A, SptrsvPlan(exec, A, options),
                   [=](const auto& plan) { plan.solve(exec, x, x); });
  }

  Watched smoother(const Matrix& A, const GaussSeidelOptions& options) const {
    const Exec exec = this->instance;
    const auto b = this->vector(Doubles(A.rows()));
    const auto x = this->vector(Doubles(A.cols()));
    return watched(A, GaussSeidelPlan(exec, A, options),
                   [=](const auto& plan) { plan.sweep(exec, Sweep::forward, 1, b, x); });
  }

  Watched sparse_product(const Matrix& A, const SpmspvOptions& options) const {
    const Exec exec = this->instance;
    const auto x = to_device<double>(exec, HostSparseVector{A.cols(), {3}, {false, {1}}});
    const auto y = std::make_shared<std::remove_const_t<decltype(x)>>(exec, A.rows());
    return watched(A, SpmspvPlan(exec, A, options),
                   [=](const auto& plan) { plan.apply(exec, x, *y); });
  }

  std::vector<Watched> every_plan(const Matrix& A) const {
    std::vector<Watched> all;
    for (const Backend backend : backends_of<Exec>()) {
      all.push_back(product(A, {.backend = backend}, Op::transpose));
      for (const auto algorithm : spmv_algorithms) all.push_back(product(A, {algorithm, backend}));
      for (const auto algorithm : sptrsv_algorithms) {
        all.push_back(solve(A, {.algorithm = algorithm, .backend = backend}));
      }
      for (const auto algorithm : {SptrsvAlgorithm::hybrid, SptrsvAlgorithm::level_bands})
        all.push_back(smoother(A, {.algorithm = algorithm, .backend = backend}));
      all.push_back(sparse_product(A, {.backend = backend}));
      for (const auto algorithm : spmspv_algorithms) {
        all.push_back(sparse_product(A, {.algorithm = algorithm, .backend = backend}));
      }
    }
    return all;
  }

  /// The calls within which a change must be refused.
  static void use_as_promised(const Watched& plan) {
    for (int call = 0; call < (detail::is_host<Exec> ? 1 : 8); ++call) plan.use();
  }

  /// A host must throw from `call` itself.
  template <class Call, class Check>
  static auto now_or_at_check(const Call& call, const Check& check) {
    return [&] {
      call();
      if (!detail::is_host<Exec>) check();
    };
  }
};
TYPED_TEST_SUITE(ReliabilityChanges, Spaces, SpaceName);

TYPED_TEST(ReliabilityChanges, NewValuesOrANewDiagonalAreRefusedUntilAnUpdate) {
  // The last has rows so long that most chunks of them miss the diagonal.
  const auto all_of = [](std::int64_t /*row*/) {
    Columns columns(700);
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  };
  for (HostMatrix host :
       {solvable("grid2d5:5"), solvable("rmat:12:6"),
        reference::with_dominant_diagonal(matrix_by_rows(700, 700, all_of), true)}) {
    const auto A = this->on_device(host);
    const auto plans = this->every_plan(A);
    for (const Place& place : {everywhere, on_diagonal}) {
      for (const auto& plan : plans) plan.use();
      host = doubled(host, place);
      this->overwrite(A, host);
      for (const auto& plan : plans) {
        SCOPED_TRACE(plan.name);
        EXPECT_TRUE(throws<StateError>([&] { this->use_as_promised(plan); }, {"update_values"}));
        EXPECT_TRUE(throws<StateError>(plan.use, {"update_values"}));
        plan.update();
        EXPECT_NO_THROW(this->use_as_promised(plan));
        EXPECT_NO_THROW(plan.check());
      }
    }
  }
}

TYPED_TEST(ReliabilityChanges, OneValueIsFoundAtOnceInASmallMatrixAndInTimeInALargeOne) {
  for (const bool is_small : {true, false}) {
    const HostMatrix host = solvable(is_small ? "grid2d5:25" : "grid2d5:90");
    for (const std::int64_t entry : {std::int64_t{0}, host.nnz() / 3, host.nnz() - 1}) {
      const auto A = this->on_device(host);
      const auto used = this->product(A);
      const auto checked = this->product(A);
      HostMatrix changed = host;
      changed.values.parts[entry] = -changed.values.parts[entry];
      this->overwrite(A, changed);
      EXPECT_THROW(checked.check(), StateError);
      const auto use = [&] {
        for (int round = 0; round < (is_small ? 1 : 200); ++round) this->use_as_promised(used);
      };
      EXPECT_THROW(use(), StateError) << "entry " << entry;
    }
  }
}

TYPED_TEST(ReliabilityChanges, ASolveWatchesOnlyTheEntriesThatItUses) {
  const HostMatrix host = solvable("rmat:13:8");
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
        const bool is_lower = triangle == Triangle::lower;
        const auto A = this->on_device(host);
        const auto plan = this->solve(A, {triangle, diagonal, SptrsvAlgorithm::automatic, backend});
        HostMatrix changed = doubled(host, is_lower ? above_diagonal : below_diagonal);
        if (diagonal == Diagonal::unit) changed = doubled(changed, on_diagonal);
        this->overwrite(A, changed);
        EXPECT_NO_THROW(this->use_as_promised(plan));
        EXPECT_NO_THROW(plan.check());
        this->overwrite(A, doubled(changed, is_lower ? below_diagonal : above_diagonal));
        EXPECT_THROW(this->use_as_promised(plan), StateError);
      }
    }
  }
}

TYPED_TEST(ReliabilityChanges, ASweepWatchesBothTriangles) {
  const HostMatrix host = solvable("grid2d5:20");
  for (const Place& place : {below_diagonal, above_diagonal}) {
    const auto A = this->on_device(host);
    const auto plan = this->smoother(A, {});
    this->overwrite(A, doubled(host, place));
    EXPECT_THROW(this->use_as_promised(plan), StateError);
  }
}

TYPED_TEST(ReliabilityChanges, AnOptionTurnsTheChecksOff) {
  const HostMatrix host = solvable("grid2d5:5");
  const auto A = this->on_device(host);
  const auto plan = this->product(A, {.check_matrix = false});
  this->overwrite(A, doubled(host, everywhere));
  EXPECT_NO_THROW(this->use_as_promised(plan));
  EXPECT_NO_THROW(plan.check());
}

TYPED_TEST(ReliabilityChanges, AnUpdateRefusesAnotherOrderWithinOneRow) {
  const HostMatrix host = solvable("grid2d5:60");
  const auto A = this->on_device(host);
  for (const auto& plan : this->every_plan(A)) {
    SCOPED_TRACE(plan.name);
    this->overwrite(A, with_reversed_rows(host, 3210));
    EXPECT_TRUE(throws<StructureError>(this->now_or_at_check(plan.update, plan.check),
                                       {"another pattern", "order"}));
    EXPECT_THROW(plan.use(), StateError);
    this->overwrite(A, host);
    plan.update();
    EXPECT_NO_THROW(plan.check());
  }
}

TYPED_TEST(ReliabilityChanges, ASearchRefusesAGraphThatChangedInPlace) {
  const auto& exec = this->instance;
  HostMatrix host = generate_matrix("grid2d5:60");
  const auto A = this->on_device(host);
  const BfsPlan plan(exec, A);
  const auto levels = this->view_of(std::vector<int>(host.rows));
  this->overwrite(A, doubled(host, everywhere));
  EXPECT_NO_THROW(plan.check(exec));
  for (auto& col : host.columns) col = (col + 1) % host.cols;
  this->overwrite(A, host);
  const auto search = [&] {
    this->use_as_promised({"", [&] { plan.run(exec, 0, levels); }, {}, {}});
  };
  EXPECT_TRUE(throws<StructureError>(search, {"another pattern"}));
}

TYPED_TEST(ReliabilityChanges, AProductRefusesOtherPatternsAndWorksAfterwards) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid2d5:60");
  const auto expected = reference::spgemm(host, host);
  for (const Backend backend : backends_of<TypeParam>()) {
    const auto A = this->on_device(host);
    const auto other = this->on_device(with_reversed_rows(host, 3210));
    const SpgemmPlan plan(exec, A, A, {.backend = backend});
    const auto check = [&] { plan.check(exec); };
    const auto refuses = [&](const auto& a, const auto& b, const auto& c, const char* phrase) {
      const auto multiply = [&] { plan.multiply(exec, a, b, c); };
      return throws<StructureError>(this->now_or_at_check(multiply, check), {phrase});
    };
    const auto C = spgemm(exec, A, A);
    const HostMatrix host_C = to_host(exec, C);
    const auto jumbled = this->on_device(with_reversed_rows(host_C, 77));
    const auto blank = this->on_device(host_C);
    Kokkos::deep_copy(exec, blank.columns(), 0);

    // Before and after the plan has filled a result itself.
    for (int round = 0; round < 2; ++round) {
      EXPECT_TRUE(refuses(A, A, blank, "call fill"));
      EXPECT_TRUE(refuses(A, A, jumbled, "call fill"));
      EXPECT_TRUE(refuses(other, A, C, "A has another pattern"));
      EXPECT_TRUE(refuses(A, other, C, "B has another pattern"));
      Kokkos::deep_copy(exec, C.values(), 0.0);
      plan.multiply(exec, A, A, C);
      check();
      EXPECT_EQ(expected.first_difference(to_host(exec, C)), "");
      plan.fill(exec, A, A, C);
    }
    HostMatrix shifted = host_C;
    shifted.columns[host_C.row_offsets[1] - 1] += 1;
    EXPECT_TRUE(refuses(A, A, this->on_device(shifted), "call fill"));
    const auto fill = [&] { plan.fill(exec, other, other, C); };
    EXPECT_THROW(this->now_or_at_check(fill, check)(), StructureError);
  }
}

TYPED_TEST(ReliabilityChanges, ATransposeRefusesOtherPatternsAndWorksAfterwards) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("rmat:10:8");
  const auto A = this->on_device(host);
  const TransposePlan plan(exec, A);
  const auto T = transpose(exec, A);
  const auto check = [&] { plan.check(exec); };
  const auto refuses = [&](const auto& from, const auto& to, const char* phrase) {
    const auto refresh = [&] { plan.transpose(exec, from, to); };
    return throws<StructureError>(this->now_or_at_check(refresh, check), {phrase});
  };
  EXPECT_TRUE(refuses(this->on_device(with_reversed_rows(host)), T, "another pattern"));
  EXPECT_TRUE(refuses(A, this->on_device(host), "call fill"));
  plan.transpose(exec, A, T);
  check();
  EXPECT_TRUE(to_host(exec, T) == reference::transposed(host));
}

}  // namespace
}  // namespace quintet::test
