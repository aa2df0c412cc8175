// CSR arrays as callers get them wrong, and as other libraries leave them.
#include <algorithm>
#include <cmath>
#include <random>

#include "reference/bfs.hpp"
#include "reference/gauss_seidel.hpp"
#include "reference/ilu.hpp"
#include "reference/inputs.hpp"
#include "reference/spgemm.hpp"
#include "reference/spmspv.hpp"
#include "reference/spmv.hpp"
#include "reference/sptrsv.hpp"
#include "support/errors.hpp"
#include "support/guarded.hpp"
#include "support/matrices.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

template <class Exec>
class ReliabilityStructure : public OnSpace<Exec> {
 public:
  /// With no check that the arrays describe a matrix.
  auto as_it_is(const HostMatrix& A) const {
    const auto narrowed = [&](const std::vector<std::int64_t>& numbers) {
      return this->view_of(std::vector<int>(numbers.begin(), numbers.end()));
    };
    return CsrMatrix(A.cols, narrowed(A.row_offsets), narrowed(A.columns),
                     this->vector(A.values.parts));
  }

  /// In arrays that go on with entries which no kernel may read.
  auto with_spare_room(HostMatrix A) const {
    A.columns.resize(2 * A.columns.size() + 3, -7);
    A.values.parts.resize(A.columns.size(), not_a_number);
    return as_it_is(A);
  }

  static std::vector<SpmvOptions> one_shot_options() {
    std::vector<SpmvOptions> all;
    for (const Backend backend : backends_of<Exec>()) {
      all.push_back({.backend = backend});
      all.push_back({.backend = backend, .deterministic = true});
      all.push_back(
          {.algorithm = SpmvAlgorithm::merge_path, .backend = backend, .one_launch = true});
      for (const SpmvAlgorithm algorithm : spmv_algorithms) all.push_back({algorithm, backend});
    }
    return all;
  }

  /// By every one-shot route, with a workspace and without, and within y's bounds.
  void expect_refused(const HostMatrix& host, const char* phrase) const {
    const Exec& exec = this->instance;
    const auto A = as_it_is(host);
    for (SpmvOptions options : one_shot_options()) {
      for (const Op op : {Op::none, Op::transpose}) {
        SCOPED_TRACE(detail::concat(to_string(options.algorithm), ' ', to_string(options.backend),
                                    ' ', to_string(op)));
        const auto x = this->vector(Doubles(op == Op::none ? host.cols : host.rows, 1));
        const auto size = static_cast<std::size_t>(op == Op::none ? host.rows : host.cols);
        const Guarded<Exec, double> y(exec, size, [](std::size_t /*i*/) { return 0; });
        const typename OnSpace<Exec>::template View<double*> y_view(y.data(), size);
        options.workspace.reset();
        const auto multiply = [&] { spmv(exec, op, 1, A, x, 0, y_view, options); };
        EXPECT_TRUE(throws<StructureError>(multiply, {phrase}));

        const Workspace workspace = options.workspace.emplace();
        const auto multiply_and_check = [&] {
          multiply();
          EXPECT_FALSE(detail::is_host<Exec>) << "a host must throw at once";
          EXPECT_TRUE(size == 0 || std::ranges::any_of(this->elements(y_view),
                                                       [](double v) { return std::isnan(v); }));
          workspace.check(exec);
        };
        EXPECT_TRUE(throws<StructureError>(multiply_and_check, {phrase}));
        EXPECT_NO_THROW(workspace.check(exec));
        EXPECT_TRUE(y.has_its_guards(exec));
      }
    }
  }
};
TYPED_TEST_SUITE(ReliabilityStructure, Spaces, SpaceName);

TYPED_TEST(ReliabilityStructure, ArraysCountedFromOneAreRefusedByName) {
  const auto& exec = this->instance;
  HostMatrix A = generate_matrix("grid2d5:45");
  for (auto& col : A.columns) ++col;
  this->expect_refused(A, "count from 1");
  for (auto& offset : A.row_offsets) ++offset;
  this->expect_refused(A, "count from 1");

  const auto on_device = this->as_it_is(A);
  const auto x = this->vector(Doubles(A.rows));
  const auto levels = this->view_of(std::vector<int>(A.rows));
  EXPECT_TRUE(throws<StructureError>([&] { SpmvPlan(exec, on_device); }, {"count from 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { sptrsv(exec, on_device, x, x); }, {"count from 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { IluPlan(exec, on_device); }, {"count from 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { GaussSeidelPlan(exec, on_device); }, {"count from 1"}));
  EXPECT_TRUE(
      throws<StructureError>([&] { spgemm(exec, on_device, on_device); }, {"count from 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { bfs(exec, on_device, 0, levels); }, {"count from 1"}));
}

TYPED_TEST(ReliabilityStructure, ARangeOfRowsIsRefusedByName) {
  HostMatrix A = generate_matrix("grid2d5:70");
  A.row_offsets = {A.row_offsets.begin() + 1000, A.row_offsets.begin() + 3001};
  A.rows = 2000;
  this->expect_refused(A, "range of rows");
}

TYPED_TEST(ReliabilityStructure, AOneShotProductRefusesAnyBadColumnOrOffset) {
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  const HostMatrix sound = generate_matrix("mixed:6");
  std::mt19937_64 random(1);
  const auto one_of = [&](std::vector<std::int64_t> & numbers, std::size_t from) -> auto& {
    return numbers[from + random() % (numbers.size() - from)];
  };
  for (const std::int64_t column : {std::int64_t{-1}, sound.cols + 1, most, -most - 1}) {
    HostMatrix A = sound;
    one_of(A.columns, 0) = column;
    this->expect_refused(A, detail::concat("column ", column).c_str());
  }
  for (const std::int64_t offset : {std::int64_t{-1}, sound.nnz() + 1, most, -most - 1}) {
    HostMatrix A = sound;
    one_of(A.row_offsets, 1) = offset;
    this->expect_refused(A, "row offsets");
    A = sound;
    A.row_offsets.back() = offset;
    this->expect_refused(A, "row offsets");
  }
  HostMatrix A = sound;
  std::shuffle(A.row_offsets.begin() + 1, A.row_offsets.end() - 1, random);
  this->expect_refused(A, "row offsets");
  this->expect_refused({2, 2, {0, 1, 2}, {}, {false, {}}}, "row offsets");
  this->expect_refused({2, 0, {0, 1, 1}, {5}, {false, {1}}}, "column 5");
}

TYPED_TEST(ReliabilityStructure, AWorkspaceThrowsEachErrorOnceAndOnAGpuFromItsNextCall) {
  const auto& exec = this->instance;
  const SpmvOptions options = {.workspace = Workspace()};
  const auto A = this->small_matrix();
  const auto x = this->vector({1, 10, 100});
  const auto y = this->vector({0, 0});
  const auto bad = this->as_it_is({2, 3, {0, 1, 2}, {0, 9}, {false, {1, 1}}});
  constexpr bool defers = !detail::is_host<TypeParam>;
  if (defers) spmv(exec, 1, bad, x, 0, y, options);
  exec.fence();
  EXPECT_TRUE(throws<StructureError>([&] { spmv(exec, 1, defers ? A : bad, x, 0, y, options); },
                                     {"column 9"}));
  spmv(exec, 1, A, x, 0, y, options);
  EXPECT_EQ(this->elements(y), (Doubles{201, 430}));
}

TYPED_TEST(ReliabilityStructure, ArraysMayGoOnPastTheLastOffset) {
  const auto& exec = this->instance;
  for (const HostMatrix& host :
       {reference::with_dominant_diagonal(generate_matrix("rmat:10:6"), true),
        HostMatrix{3, 3, {0, 0, 0, 0}, {}, {false, {}}}}) {
    const auto A = this->with_spare_room(host);
    const auto exact = this->as_it_is(host);
    const HostArray b = reference::random_array(host.rows, 1, false, 1);
    const auto x = to_device<double>(exec, b);
    const auto y = to_device<double>(exec, b);
    EXPECT_NO_THROW(validate(exec, A));
    EXPECT_TRUE(to_host(exec, A) == host);

    for (const SpmvOptions& options : this->one_shot_options()) {
      for (const Op op : {Op::none, Op::transpose}) {
        const auto expected = reference::spmv(op, 1, host, b);
        spmv(exec, op, 1, A, x, 0, y, options);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
        SpmvPlan plan(exec, A, options);
        plan.update_values(exec, exact);
        plan.update_values(exec, A);
        plan.validate(exec, A);
        plan.apply(exec, op, 1, x, 0, y);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
        plan.check(exec);
      }
    }

    const Diagonal diagonal = host.nnz() == 0 ? Diagonal::unit : Diagonal::stored;
    const auto solution = reference::sptrsv({host, b, Triangle::upper, diagonal});
    for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
      sptrsv(exec, A, x, y, {Triangle::upper, diagonal, algorithm});
      EXPECT_EQ(solution.first_difference(to_host(exec, y)), "");
      SptrsvPlan(exec, A, {Triangle::upper, diagonal, algorithm}).solve(exec, x, y);
      EXPECT_EQ(solution.first_difference(to_host(exec, y)), "");
    }

    if (diagonal == Diagonal::stored) {
      IluPlan ilu(exec, exact);
      ilu.update_values(exec, A);
      EXPECT_EQ(reference::ilu(host).first_difference(to_host(exec, ilu.factors())), "");
      ilu = IluPlan(exec, A);
      EXPECT_EQ(reference::ilu(host).first_difference(to_host(exec, ilu.factors())), "");
      Kokkos::deep_copy(exec, y, x);
      GaussSeidelPlan(exec, A).sweep(exec, Sweep::symmetric, 1, x, y);
      EXPECT_EQ(reference::gauss_seidel(host, Sweep::symmetric, 1, b, b)
                    .first_difference(to_host(exec, y)),
                "");
    }

    const auto square = reference::spgemm(host, host);
    for (const Backend backend : backends_of<TypeParam>()) {
      EXPECT_EQ(square.first_difference(to_host(exec, spgemm(exec, A, A, {.backend = backend}))),
                "");
    }
    const SpgemmPlan squaring(exec, exact, A, {.workspace_limit = 1 << 17});
    const auto C = this->with_spare_room(square.C);
    squaring.fill(exec, A, exact, C);
    squaring.multiply(exec, A, A, C);
    squaring.check(exec);
    EXPECT_EQ(square.first_difference(to_host(exec, C)), "");
    EXPECT_TRUE(to_host(exec, transpose(exec, A)) == reference::transposed(host));
    EXPECT_TRUE(to_host(exec, TransposePlan(exec, exact).transpose(exec, A)) ==
                reference::transposed(host));

    const HostSparseVector some = {host.cols, {0, 2}, {false, {1, 2}}};
    const auto product = reference::spmspv(Op::none, Semiring::plus_times, host, some);
    SparseVector<double, typename TypeParam::memory_space> result(exec, host.rows);
    spmspv(exec, A, to_device<double>(exec, some), result);
    EXPECT_EQ(product.first_difference(to_host(exec, result)), "");
    SpmspvPlan(exec, A).apply(exec, to_device<double>(exec, some), result);
    EXPECT_EQ(product.first_difference(to_host(exec, result)), "");

    const auto levels = this->view_of(std::vector<int>(host.rows));
    const auto expect_levels = [&] {
      const std::vector<int> found = detail::download(exec, levels);
      EXPECT_EQ(reference::bfs(host, {0}).first_difference({found.begin(), found.end()}), "");
    };
    bfs(exec, A, 0, levels);
    expect_levels();
    BfsPlan(exec, A, {BfsAlgorithm::hybrid}).run(exec, 0, levels);
    expect_levels();
  }
}

TYPED_TEST(ReliabilityStructure, WithNoTriangleNamedAnUpperOneIsSolvedAsUpper) {
  const auto& exec = this->instance;
  const HostMatrix full = reference::with_dominant_diagonal(generate_matrix("grid2d5:170"), true);
  const HostMatrix upper = reference::transposed(reference::with_dominant_diagonal(full, false));
  // One entry below the diagonal, where no sample looks.
  HostMatrix nearly_upper = upper;
  nearly_upper.columns[upper.row_offsets[300] + 1] = 5;
  const HostArray b = reference::random_array(full.rows, 1, false, 1);
  const auto x = to_device<double>(exec, b);
  const auto expect_solved = [&](const HostMatrix& host, Triangle named, Triangle used) {
    const auto A = this->as_it_is(host);
    for (const Op op : {Op::none, Op::transpose}) {
      const auto expected = reference::sptrsv({host, b, used, Diagonal::stored, op});
      sptrsv(exec, op, A, to_device<double>(exec, b), x, {named});
      EXPECT_EQ(expected.first_difference(to_host(exec, x)), "");
      SptrsvPlan(exec, A, {named}).solve(exec, op, to_device<double>(exec, b), x);
      EXPECT_EQ(expected.first_difference(to_host(exec, x)), "");
    }
  };
  const Triangle unnamed = SptrsvOptions().triangle;
  expect_solved(upper, unnamed, Triangle::upper);
  expect_solved(upper, Triangle::lower, Triangle::lower);
  expect_solved(nearly_upper, unnamed, Triangle::lower);
  expect_solved(full, unnamed, Triangle::lower);
}

TYPED_TEST(ReliabilityStructure, AStarsSquareIsRefusedBeforeItIsCounted) {
  const auto& exec = this->instance;
  constexpr std::int64_t rows = 1'000'000;
  // The hub's row is in order, or in reverse.
  const auto star = [&](std::int64_t first, std::int64_t step) {
    return this->as_it_is(matrix_by_rows(rows, rows, [&](std::int64_t row) {
      Columns columns(row == 0 ? rows - 1 : 1);
      for (std::size_t i = 0; i < columns.size() && row == 0; ++i) columns[i] = first + step * i;
      return columns;
    }));
  };
  for (const auto& A : {star(1, 1), star(rows - 1, -1)}) {
    EXPECT_TRUE(throws<OverflowError>([&] { spgemm(exec, A, A); }, {"at least", "std::int64_t"}));
    EXPECT_TRUE(throws<OutOfMemoryError>([&] { spgemm<std::int64_t>(exec, A, A); }, {"at least"}));
    EXPECT_TRUE(throws<OutOfMemoryError>([&] { SpgemmPlan(exec, A, A); }, {"at least"}));
  }
}

/// Runs before main, and so before Kokkos::initialize. Later versions of Kokkos make no instance
/// until then.
#if KOKKOS_VERSION < 40000
const std::vector<::testing::AssertionResult> calls_before_initialize = [] {
  const Kokkos::DefaultHostExecutionSpace exec;
  int offsets[] = {0, 1};
  int column = 0;
  double values[] = {1, 1, 1};
  const auto A = wrap_csr(exec, 1, 1, 1, offsets, &column, values);
  const Kokkos::View<double*, Kokkos::HostSpace> x(values + 1, 1);
  const Kokkos::View<double*, Kokkos::HostSpace> y(values + 2, 1);
  const auto refuses = [](const auto& call) { return throws<StateError>(call, {"initialize"}); };
  return std::vector{refuses([&] { SpmvPlan(exec, A); }),
                     refuses([&] { spmv(exec, 1, A, x, 0, y); }),
                     refuses([&] { sptrsv(exec, A, x, y); }),
                     refuses([&] { IluPlan(exec, A); }),
                     refuses([&] { GaussSeidelPlan(exec, A); }),
                     refuses([&] { SpgemmPlan(exec, A, A); }),
                     refuses([&] { transpose(exec, A); }),
                     refuses([&] { BfsPlan(exec, A); }),
                     refuses([&] { validate(exec, A); }),
                     refuses([&] { to_host(exec, A); }),
                     refuses([&] { to_device<double>(exec, HostMatrix()); })};
}();

TYPED_TEST(ReliabilityStructure, CallsBeforeKokkosStartsAreRefused) {
  for (const auto& result : calls_before_initialize) EXPECT_TRUE(result);
}
#endif

}  // namespace
}  // namespace quintet::test
