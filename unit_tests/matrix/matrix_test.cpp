#include "support/errors.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

QUINTET_SPACE_SUITE(CoreMatrix);

TYPED_TEST(CoreMatrix, ValidateNamesTheFirstBadRow) {
  const auto refuses = [&](const std::vector<int>& offsets, const std::vector<int>& columns,
                           const char* phrase) {
    const CsrMatrix A(3, this->view_of(offsets), this->view_of(columns),
                      this->vector(Doubles(columns.size())));
    return throws<StructureError>([&] { validate(this->instance, A); }, {phrase});
  };
  EXPECT_TRUE(refuses({1, 2, 3}, {0, 1, 2}, "row 0 runs from offset 1 to 2"));
  EXPECT_TRUE(refuses({0, 2, 1, 3}, {0, 1, 2}, "row 1 runs from offset 2 to 1"));
  EXPECT_TRUE(refuses({0, 9, 3}, {0, 1, 2}, "row 0 runs from offset 0 to 9"));
  EXPECT_TRUE(refuses({0, 1, 4}, {0, 1, 2}, "row 1 runs from offset 1 to 4"));
  EXPECT_TRUE(refuses({0, 1, 1, 3}, {0, -1, 3}, "row 2 has an entry in column -1"));
  EXPECT_TRUE(refuses({0, 1, 3}, {3, 1, 2}, "row 0 has an entry in column 3"));
  EXPECT_NO_THROW(validate(this->instance, this->small_matrix()));
  EXPECT_NO_THROW(validate(this->instance, CsrMatrix<double, typename TypeParam::memory_space>()));
}

TYPED_TEST(CoreMatrix, RefusesArraysThatDoNotFitTogether) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const auto with = [&](std::int64_t cols, const auto& values) {
    return [&, cols, values] {
      validate(exec, CsrMatrix(cols, A.row_offsets(), A.columns(), values));
    };
  };
  const Kokkos::View<double**, Kokkos::LayoutRight, typename TypeParam::memory_space> two("two", 4,
                                                                                          2);
  EXPECT_TRUE(throws<ShapeError>(with(-1, A.values()), {"-1 columns"}));
  EXPECT_TRUE(throws<ShapeError>(with(3, this->vector({1})), {"4 column indices but 1 values"}));
  EXPECT_TRUE(throws<ShapeError>(with(3, Kokkos::subview(two, Kokkos::ALL, 0)), {"contiguous"}));
  EXPECT_TRUE(throws<OverflowError>(with(std::int64_t{1} << 31, A.values()), {"std::int64_t col"}));
  const auto wrap = [&](std::int64_t nnz, const double* values) {
    return [&, nnz, values] {
      validate(exec, wrap_csr(exec, 2, 3, nnz, A.row_offsets().data(), A.columns().data(), values));
    };
  };
  EXPECT_TRUE(throws<ArgumentError>(wrap(4, nullptr), {"null"}));
  EXPECT_TRUE(throws<OverflowError>(wrap(std::int64_t{1} << 31, A.values().data()),
                                    {"std::int64_t row offsets"}));
}

TYPED_TEST(CoreMatrix, GoesToTheDeviceAndBackUnchanged) {
  const auto& exec = this->instance;
  const HostMatrix A = generate_matrix("rmat:6:4");
  EXPECT_TRUE(to_host(exec, to_device<double>(exec, A)) == A);
  const HostArray x{2, 2, {true, {1, 2, 3, 4, 5, 6, 7, 8}}};
  EXPECT_TRUE(to_host(exec, to_device<Kokkos::complex<double>>(exec, x)) == x);
}

TYPED_TEST(CoreMatrix, ReadsNothingPastTheEndOfAStridedView) {
  const auto memory = this->vector({1, 2, 3, 4, 5, 6});
  const Kokkos::View<double**, Kokkos::LayoutRight, typename TypeParam::memory_space> pairs(
      memory.data(), 3, 2);
  const auto second = Kokkos::subview(pairs, Kokkos::ALL, 1);
  EXPECT_EQ(detail::download(this->instance, second), (Doubles{2, 3, 4, 5, 6}));
  EXPECT_EQ(this->elements(second), (Doubles{2, 4, 6}));
}

TYPED_TEST(CoreMatrix, RefusesTransfersThatWouldLoseSomething) {
  const auto& exec = this->instance;
  const HostArray complex{1, 1, {true, {1, 2}}};
  const HostArray huge{1, 1, {false, {1e300}}};
  const HostMatrix broken{1, 1, {0, 1}, {4}, {false, {1}}};
  EXPECT_TRUE(throws<ArgumentError>([&] { to_device<double>(exec, complex); }, {"complex"}));
  EXPECT_TRUE(throws<OverflowError>([&] { to_device<float>(exec, huge); }, {"use double"}));
  EXPECT_TRUE(throws<StructureError>([&] { to_device<double>(exec, broken); }, {"column 4"}));
}

}  // namespace
}  // namespace quintet::test
