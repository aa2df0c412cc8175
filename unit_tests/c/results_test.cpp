// Every plan through the C interface, on seeded random matrices, against dense arithmetic.
#include <quintet/config.hpp>

#include "session.hpp"

namespace quintet::test {
namespace {

template <class Scalar>
struct Dense {
  Dense(int row_count, int col_count) : rows(row_count), cols(col_count), entries(rows * cols) {}

  Scalar& operator()(int i, int j) { return entries[i + j * rows]; }
  Scalar operator()(int i, int j) const { return entries[i + j * rows]; }

  template <class Entry>
  static Dense of(int row_count, int col_count, const Entry& entry) {
    Dense made(row_count, col_count);
    for (int k = 0; k < row_count * col_count; ++k)
      made.entries[k] = entry(k % row_count, k / row_count);
    return made;
  }

  Dense operator*(const Dense& B) const {
    return of(rows, B.cols, [&](int i, int j) {
      Scalar sum = 0;
      for (int k = 0; k < cols; ++k) sum += (*this)(i, k) * B(k, j);
      return sum;
    });
  }
  Dense operator*(Scalar factor) const {
    return of(rows, cols, [&](int i, int j) { return factor * (*this)(i, j); });
  }
  Dense operator+(const Dense& B) const {
    return of(rows, cols, [&](int i, int j) { return (*this)(i, j) + B(i, j); });
  }
  Dense transposed() const {
    return of(cols, rows, [&](int i, int j) { return (*this)(j, i); });
  }
  Dense adjoint() const {
    if constexpr (std::is_floating_point_v<Scalar>) {
      return transposed();
    } else {
      return of(cols, rows, [&](int i, int j) { return std::conj((*this)(j, i)); });
    }
  }
  /// The diagonals from `lowest` to `highest`, where the main one is 0.
  Dense band(int lowest, int highest) const {
    return of(rows, cols, [&](int i, int j) {
      return j - i >= lowest && j - i <= highest ? (*this)(i, j) : Scalar(0);
    });
  }

  int rows, cols;
  std::vector<Scalar> entries;  // by columns
};

/// One seeded case, in one place and base.
template <class Scalar, class Ordinal, class Offset>
struct Case {
  using Matrix = Wrapped<Scalar, Ordinal, Offset>;
  using Values = Dense<Scalar>;

  Case(quintet_place place, int seed)
      : random(seed), in(place), base(seed % 2), n(1 + seed * 7 % 41), m(1 + n / 3) {}

  Values draw(int rows, int cols, double density = 1, double diagonal = 0) {
    std::uniform_real_distribution<double> uniform(0, 1);
    return Values::of(rows, cols, [&](int i, int j) {
      Scalar value = static_cast<Scalar>(uniform(random) - 0.5);
      if constexpr (!std::is_floating_point_v<Scalar>) value.imag(uniform(random) - 0.5);
      return i == j ? value + static_cast<Scalar>(diagonal) : uniform(random) < density ? value : 0;
    });
  }

  Matrix wrap(const Values& from) {
    std::vector<Offset> offsets{base};
    std::vector<Ordinal> columns;
    std::vector<Scalar> values;
    for (int i = 0; i < from.rows; ++i) {
      for (int j = 0; j < from.cols; ++j) {
        if (from(i, j) == Scalar(0)) continue;
        columns.push_back(j + base);
        values.push_back(from(i, j));
      }
      offsets.push_back(std::ssize(columns) + base);
    }
    return {in, from.cols, offsets, columns, values, base};
  }

  Matrix result_of(void* plan) {
    std::int64_t rows = 0, cols = 0, nnz = 0;
    in.keep_plan(plan);
    EXPECT_OK(quintet_plan_shape(plan, &rows, &cols, &nnz));
    return {in,
            cols,
            std::vector<Offset>(rows + 1),
            std::vector<Ordinal>(nnz),
            std::vector<Scalar>(nnz),
            base};
  }

  Values read(const Matrix& from) {
    const auto offsets = in.get(from.offsets, from.rows + 1);
    const auto columns = in.get(from.columns, from.nnz);
    const auto values = in.get(from.values, from.nnz);
    Values to(from.rows, from.cols);
    for (int i = 0; i < to.rows; ++i) {
      for (auto k = offsets[i] - base; k < offsets[i + 1] - base; ++k) {
        to(i, columns.at(k) - base) += values[k];
      }
    }
    return to;
  }

  Values read(const Scalar* from, int rows, int cols = 1) {
    Values to(rows, cols);
    to.entries = in.get(from, rows * cols);
    return to;
  }

  Scalar* put(const Values& from) { return in.put(from.entries); }

  void double_values(const Matrix& of) {
    auto values = in.get(of.values, of.nnz);
    for (Scalar& value : values) value *= 2;
    in.copy(of.values, values.data(), sizeof(Scalar) * values.size());
  }

  static void expect_near(const char* what, const Values& found, const Values& expected) {
    ASSERT_EQ(found.entries.size(), expected.entries.size()) << what;
    const double epsilon = std::numeric_limits<decltype(std::abs(Scalar()))>::epsilon();
    for (std::size_t k = 0; k < found.entries.size(); ++k) {
      ASSERT_LE(std::abs(found.entries[k] - expected.entries[k]),
                1e3 * epsilon * (1 + std::abs(expected.entries[k])))
          << what << ", element " << k;
    }
  }

  void check_products() {
    const Values a = draw(n, m, 0.2), x = draw(m, 3), y = draw(n, 3);
    const Matrix A = wrap(a);
    quintet_spmv_plan plan = nullptr;
    EXPECT_OK(quintet_spmv_plan_create(context, &plan, A.handle, nullptr));
    in.keep_plan(plan);
    Scalar* out = put(y);
    EXPECT_OK(quintet_spmv_apply_block(context, plan, QUINTET_OP_NONE, QUINTET_COLUMN_MAJOR, 3,
                                       &two, put(x), m, &half, out, n));
    expect_near("a block", read(out, n, 3), a * x * two + y * half);
    out = put(x.transposed());
    EXPECT_OK(quintet_spmv_apply_block(context, plan, QUINTET_OP_CONJUGATE_TRANSPOSE,
                                       QUINTET_ROW_MAJOR, 3, &two, put(y.transposed()), 3, &half,
                                       out, 3));
    expect_near("a block by rows", read(out, 3, m).transposed(), a.adjoint() * y * two + x * half);

    const Values u = draw(n, 1), v = draw(m, 1);
    double_values(A);
    EXPECT_OK(quintet_spmv_update_values(context, plan, A.handle));
    out = put(v);
    EXPECT_OK(quintet_spmv_apply(context, plan, QUINTET_OP_TRANSPOSE, &half, put(u), &two, out));
    expect_near("a transposed product", read(out, m), a.transposed() * u + v * two);
    out = put(u);
    EXPECT_OK(quintet_spmv_residual(context, plan, out, put(v), out));
    expect_near("a residual", read(out, n), u + a * v * -two);
    EXPECT_OK(quintet_plan_check(context, plan));
    expect_near("the caller's arrays", read(A), a * two);
  }

  void check_steps() {
    const Values a = draw(n, n, 0.2), x = draw(n, 1), b = draw(n, 1), scale = draw(n, 1);
    quintet_spmv_plan plan = nullptr;
    EXPECT_OK(quintet_spmv_plan_create(context, &plan, wrap(a).handle, nullptr));
    in.keep_plan(plan);
    Scalar* y = put(b);
    Scalar* dot = put(Values(1, 1));
    EXPECT_OK(quintet_spmv_apply_dot(context, plan, put(x), y, dot));
    expect_near("a dot product", read(dot, 1), x.adjoint() * a * x);
    EXPECT_OK(quintet_spmv_relax(context, plan, &two, &half, put(b), put(scale), put(x), y));
    const Values ax = a * x;
    expect_near("a relaxation", read(y, n), Values::of(n, 1, [&](int i, int /*j*/) {
                  return x(i, 0) + two * scale(i, 0) * (b(i, 0) - ax(i, 0)) +
                         half * (x(i, 0) - ax(i, 0));
                }));
  }

  void check_solves() {
    const Values a = draw(n, n, 0.2, 6), b = draw(n, 1), bs = draw(n, 2);
    const Matrix A = wrap(a * half);
    quintet_options options{};
    options.triangle = QUINTET_TRIANGLE_UPPER;
    quintet_sptrsv_plan upper = nullptr;
    quintet_ilu_plan ilu = nullptr;
    quintet_gauss_seidel_plan smoother = nullptr;
    EXPECT_OK(quintet_sptrsv_plan_create(context, &upper, A.handle, &options));
    EXPECT_OK(quintet_ilu_plan_create(context, &ilu, A.handle, &options));
    EXPECT_OK(quintet_gauss_seidel_plan_create(context, &smoother, A.handle, &options));
    in.keep_plan(upper);
    in.keep_plan(smoother);
    double_values(A);
    EXPECT_OK(quintet_sptrsv_update_values(context, upper, A.handle));
    EXPECT_OK(quintet_ilu_update_values(context, ilu, A.handle));
    EXPECT_OK(quintet_gauss_seidel_update_values(context, smoother, A.handle));

    Scalar* x = put(bs);
    EXPECT_OK(quintet_sptrsv_solve_block(context, upper, QUINTET_OP_NONE, QUINTET_COLUMN_MAJOR, 2,
                                         x, n, x, n));
    expect_near("a block solve", a.band(0, n) * read(x, n, 2), bs);
    EXPECT_OK(quintet_sptrsv_solve(context, upper, QUINTET_OP_TRANSPOSE, put(b), x));
    expect_near("a solve", a.band(0, n).transposed() * read(x, n), b);

    const Matrix LU = result_of(ilu);
    EXPECT_OK(quintet_ilu_factors(context, ilu, LU.handle));
    const Values factors = read(LU);
    const Values product = factors.band(-n, -1) * factors.band(0, n) + factors.band(0, n);
    expect_near(
        "L * U on A's pattern",
        Values::of(n, n, [&](int i, int j) { return a(i, j) == Scalar(0) ? 0 : product(i, j); }),
        a);
    EXPECT_OK(quintet_ilu_apply(context, ilu, put(b), x));
    expect_near("ILU", product * read(x, n), b);
    EXPECT_OK(quintet_ilu_apply_block(context, ilu, QUINTET_COLUMN_MAJOR, 2, put(bs), n, x, n));
    expect_near("ILU of a block", product * read(x, n, 2), bs);

    EXPECT_OK(quintet_gauss_seidel_apply(context, smoother, QUINTET_SWEEP_BACKWARD, 1, put(b), x));
    const Values first = read(x, n);
    expect_near("a sweep from zero", a.band(0, n) * first, b);
    EXPECT_OK(quintet_gauss_seidel_sweep(context, smoother, QUINTET_SWEEP_FORWARD, 1, put(b), x));
    expect_near("a sweep", a.band(-n, 0) * read(x, n) + a.band(1, n) * first, b);
  }

  void check_setup() {
    const Values a = draw(n, n, 0.2), b = draw(n, n, 0.1), p = draw(n, m, 0.3), r = draw(m, n, 0.3);
    const Matrix A = wrap(a), B = wrap(b), P = wrap(p), R = wrap(r);
    quintet_spgemm_plan product = nullptr;
    quintet_galerkin_plan adjoint = nullptr, given = nullptr;
    quintet_add_plan sum = nullptr;
    EXPECT_OK(quintet_spgemm_plan_create(context, &product, A.handle, P.handle, nullptr));
    EXPECT_OK(
        quintet_galerkin_plan_create(context, &adjoint, nullptr, A.handle, P.handle, nullptr));
    EXPECT_OK(quintet_galerkin_plan_create(context, &given, R.handle, A.handle, P.handle, nullptr));
    EXPECT_OK(quintet_add_plan_create(context, &sum, A.handle, B.handle, nullptr));
    const Matrix AP = result_of(product), PAP = result_of(adjoint), RAP = result_of(given),
                 C = result_of(sum);
    for (const bool fills : {true, false}) {
      const Values now = fills ? a : a * two;
      EXPECT_OK((fills ? quintet_spgemm_fill : quintet_spgemm_multiply)(context, product, A.handle,
                                                                        P.handle, AP.handle));
      expect_near("A * P", read(AP), now * p);
      const auto triple = fills ? quintet_galerkin_fill : quintet_galerkin_multiply;
      EXPECT_OK(triple(context, adjoint, nullptr, A.handle, P.handle, PAP.handle));
      expect_near("P^H * A * P", read(PAP), p.adjoint() * now * p);
      EXPECT_OK(triple(context, given, R.handle, A.handle, P.handle, RAP.handle));
      expect_near("R * A * P", read(RAP), r * now * p);
      EXPECT_OK((fills ? quintet_add_fill : quintet_add_add)(context, sum, &two, A.handle, &half,
                                                             B.handle, C.handle));
      expect_near("a sum", read(C), now * two + b * half);
      double_values(A);
    }
  }

  void check_assembly() {
    const int count = 5 * n;
    const Values values = draw(count, 1);
    std::vector<Ordinal> i, j;
    Values expected(n, m);
    for (int k = 0; k < count; ++k) {
      i.push_back(static_cast<int>(random() % (n + 1)) - 1 + base);  // some are to be skipped
      j.push_back(static_cast<int>(random() % m) + base);
      if (i[k] >= base) expected(i[k] - base, j[k] - base) += values(k, 0);
    }
    quintet_assembly_plan plan = nullptr;
    EXPECT_OK(quintet_assembly_plan_create(context, &plan, n, m, count, in.put(i), in.put(j),
                                           type_of<Offset>, type_of<Ordinal>, base, nullptr));
    const Matrix A = result_of(plan);
    EXPECT_OK(quintet_assembly_fill(context, plan, put(values), A.handle));
    expect_near("an assembly", read(A), expected);
    EXPECT_OK(quintet_assembly_assemble(context, plan, put(values * two), A.handle));
    expect_near("another assembly", read(A), expected * two);
  }

  void check_graphs() {
    const Values a = draw(n, n).band(0, 1);  // a path
    const Matrix A = wrap(a * half);
    quintet_spmspv_plan product = nullptr;
    quintet_bfs_plan search = nullptr;
    EXPECT_OK(quintet_spmspv_plan_create(context, &product, A.handle, nullptr));
    EXPECT_OK(quintet_bfs_plan_create(context, &search, A.handle, nullptr));
    in.keep_plan(product);
    in.keep_plan(search);
    double_values(A);
    EXPECT_OK(quintet_spmspv_update_values(context, product, A.handle));
    const int source = n / 2;
    Ordinal* const sources = in.put(std::vector<Ordinal>{source + base});
    Ordinal* const indices = in.put(std::vector<Ordinal>(n));
    Scalar* const values = put(Values(n, 1));
    std::int64_t count = 0;
    EXPECT_OK(quintet_spmspv_apply(context, product, QUINTET_OP_NONE, 1, sources,
                                   in.put(std::vector{two}), n, &count, indices, values, nullptr,
                                   0));
    Values found(n, 1);
    for (int k = 0; k < count; ++k)
      found(in.get(indices, count)[k] - base, 0) = read(values, n)(k, 0);
    expect_near("a sparse product", found,
                Values::of(n, 1, [&](int i, int /*j*/) { return two * a(i, source); }));

    std::vector<Ordinal> levels(n, -1), parents(n, -1);
    for (int i = source; i < n; ++i) {
      levels[i] = i - source;
      parents[i] = std::max(source, i - 1) + base;
    }
    Ordinal* const tree = in.put(std::vector<Ordinal>(n));
    EXPECT_OK(quintet_bfs_run(context, search, source + base, indices, tree, &count));
    EXPECT_EQ(in.get(indices, n), levels);
    EXPECT_EQ(in.get(tree, n), parents);
    EXPECT_EQ(count, n - source);
    EXPECT_OK(quintet_bfs_run_from_set(context, search, 1, sources, tree, nullptr, nullptr));
    EXPECT_EQ(in.get(tree, n), levels);
  }

  std::mt19937 random;
  Session in;
  quintet_context context = in.context;
  int base, n, m;
  Scalar two = 2, half = 0.5;
};

template <class Scalar, class Ordinal, class Offset>
void check_cases(quintet_place place) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", place " << place);
    Case<Scalar, Ordinal, Offset> test(place, seed);
    test.check_products();
    test.check_steps();
    test.check_solves();
    test.check_setup();
    test.check_assembly();
    test.check_graphs();
  }
}

void check_types(quintet_place place) {
  using Offset = std::conditional_t<QUINTET_ENABLE_OFFSET_INT64, std::int64_t, std::int32_t>;
  using Ordinal = std::conditional_t<QUINTET_ENABLE_ORDINAL_INT64, std::int64_t, std::int32_t>;
  using Real = std::conditional_t<QUINTET_ENABLE_FLOAT, float, double>;
  using Complex = std::conditional_t<
      QUINTET_ENABLE_COMPLEX_FLOAT, std::complex<float>,
      std::conditional_t<QUINTET_ENABLE_COMPLEX_DOUBLE, std::complex<double>, double>>;
  check_cases<Real, std::int32_t, std::int32_t>(place);
  check_cases<double, Ordinal, Offset>(place);
  check_cases<Complex, std::int32_t, Offset>(place);
}

TEST(CResults, OnTheHost) { check_types(QUINTET_HOST); }
#ifdef QUINTET_HAS_CUDA
TEST(CResults, OnAStreamOfTheCaller) { check_types(QUINTET_DEVICE); }
#endif

}  // namespace
}  // namespace quintet::test
