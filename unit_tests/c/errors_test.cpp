// Bad calls get a status and a message.
#include <quintet/config.hpp>
#include <thread>

#include "session.hpp"

namespace quintet::test {
namespace {

#define EXPECT_FAILS(call, kind, text)   \
  EXPECT_EQ(call, QUINTET_ERROR_##kind); \
  EXPECT_NE(std::strstr(quintet_last_error(), text), nullptr) << quintet_last_error()

struct CErrors : testing::Test {
  CErrors() {
    EXPECT_OK(quintet_spmv_plan_create(context, &plan, A.handle, nullptr));
    in.keep_plan(plan);
  }

  quintet_status apply(void* with, const void* from, void* to, quintet_op op = QUINTET_OP_NONE) {
    return quintet_spmv_apply(context, static_cast<quintet_spmv_plan>(with), op, &one, from, &one,
                              to);
  }

  Session in{QUINTET_HOST};
  quintet_context context = in.context;
  Wrapped<double> A{in, 2, {1, 2, 4}, {1, 1, 2}, {1, 2, 3}, 1};
  quintet_spmv_plan plan = nullptr;
  double one = 1;
  double x[3] = {1, 1, 1};
  double y[2] = {};
};

TEST_F(CErrors, HandlesThatAreNullOrOfAnotherKind) {
  quintet_ilu_plan ilu = nullptr;
  EXPECT_OK(quintet_ilu_plan_create(context, &ilu, A.handle, nullptr));
  in.keep_plan(ilu);
  EXPECT_FAILS(apply(nullptr, x, y), ARGUMENT, "quintet_spmv_apply: the plan is null");
  EXPECT_FAILS(apply(A.handle, x, y), ARGUMENT, "is not a plan");
  EXPECT_FAILS(apply(ilu, x, y), ARGUMENT, "another operation");
  EXPECT_FAILS(quintet_context_wait(nullptr), ARGUMENT, "the context is null");
  EXPECT_FAILS(quintet_ilu_plan_create(context, nullptr, A.handle, nullptr), ARGUMENT, "null");
  EXPECT_FAILS(quintet_ilu_plan_create(context, &ilu, nullptr, nullptr), ARGUMENT, "A is null");
  EXPECT_EQ(ilu, nullptr);
  EXPECT_OK(quintet_plan_destroy(nullptr));
}

TEST_F(CErrors, BadOperands) {
  EXPECT_FAILS(apply(plan, nullptr, y), ARGUMENT, "x is null");
  EXPECT_FAILS(apply(plan, reinterpret_cast<char*>(x) + 1, y), ARGUMENT, "aligned");
  EXPECT_FAILS(apply(plan, x, x + 1), ALIAS, "y");
  EXPECT_FAILS(apply(plan, x, y, 3), ARGUMENT, "op is 3");
  EXPECT_FAILS(quintet_spmv_apply_block(context, plan, QUINTET_OP_NONE, QUINTET_COLUMN_MAJOR, 1,
                                        &one, x, 1, &one, y, 2),
               SHAPE, "ldx is 1");
  EXPECT_EQ(y[0], 0);
}

TEST_F(CErrors, BadMatrices) {
  quintet_matrix B = nullptr;
  const auto wrap = [&](std::int64_t rows, quintet_type index, quintet_type value, int base) {
    return quintet_matrix_wrap_csr(context, &B, rows, 2, 3, A.offsets, A.columns, A.values,
                                   QUINTET_INT32, index, value, base);
  };
  EXPECT_FAILS(wrap(-1, QUINTET_INT32, QUINTET_FLOAT64, 1), SHAPE, "-1 x 2");
  EXPECT_FAILS(wrap(std::int64_t{1} << 40, QUINTET_INT32, QUINTET_FLOAT64, 1), OVERFLOW, "");
  EXPECT_FAILS(wrap(2, QUINTET_FLOAT64, QUINTET_FLOAT64, 1), ARGUMENT, "index type");
  EXPECT_FAILS(wrap(2, QUINTET_INT32, QUINTET_INT32, 1), ARGUMENT, "value type");
  EXPECT_FAILS(wrap(2, QUINTET_INT32, QUINTET_FLOAT64, 2), ARGUMENT, "index_base is 2");
  if (!QUINTET_ENABLE_COMPLEX_FLOAT) {
    EXPECT_FAILS(wrap(2, QUINTET_INT32, QUINTET_COMPLEX64, 1), UNSUPPORTED,
                 "QUINTET_ENABLE_COMPLEX_FLOAT");
  }

  quintet_spmv_plan other = nullptr;
  const Wrapped<double> from_zero{in, 2, {0, 1, 3}, {0, 0, 1}, {1, 2, 3}, 1};
  const Wrapped<double> from_one{in, 2, {1, 2, 4}, {1, 1, 2}, {1, 2, 3}, 0};
  EXPECT_FAILS(quintet_spmv_plan_create(context, &other, from_zero.handle, nullptr), STRUCTURE,
               "index_base is 1");
  EXPECT_FAILS(quintet_spmv_plan_create(context, &other, from_one.handle, nullptr), STRUCTURE,
               "offset");
}

TEST_F(CErrors, AZeroPivotIsNamedInTheCallersBase) {
  quintet_ilu_plan ilu = nullptr;
  A.values[2] = 0;
  EXPECT_FAILS(quintet_ilu_plan_create(context, &ilu, A.handle, nullptr), SINGULAR,
               "row 2, counted from 1");
}

TEST_F(CErrors, ChangesNeedAnUpdate) {
  A.values[0] = 5;
  EXPECT_FAILS(apply(plan, x, y), STATE, "update_values");
  EXPECT_EQ(y[0], 0);
  EXPECT_OK(quintet_spmv_update_values(context, plan, A.handle));
  EXPECT_OK(apply(plan, x, y));
  EXPECT_EQ(y[0], 5);
  A.columns[0] = 2;
  EXPECT_FAILS(quintet_spmv_update_values(context, plan, A.handle), STRUCTURE, "pattern");
}

TEST_F(CErrors, BadOptions) {
  quintet_spmv_plan other = nullptr;
  quintet_options options{};
  options.algorithm = "fastest";
  EXPECT_FAILS(quintet_spmv_plan_create(context, &other, A.handle, &options), ARGUMENT,
               "sliced_ell");
  options.algorithm = nullptr;
  options.reserved[3] = 1;
  EXPECT_FAILS(quintet_spmv_plan_create(context, &other, A.handle, &options), ARGUMENT, "zeros");
}

TEST_F(CErrors, EachThreadHasItsOwnMessage) {
  EXPECT_FAILS(quintet_fail(QUINTET_ERROR_OTHER, "100%s mine"), OTHER, "100%s mine");
  std::thread([] { EXPECT_STREQ(quintet_last_error(), ""); }).join();
}

TEST_F(CErrors, APlanOutlivesItsMatrixHandleAndItsContext) {
  quintet_context first = nullptr;
  quintet_matrix B = nullptr;
  quintet_spmv_plan kept = nullptr;
  EXPECT_OK(quintet_context_create(&first, QUINTET_HOST, nullptr));
  EXPECT_OK(quintet_matrix_wrap_csr(first, &B, 2, 2, 3, A.offsets, A.columns, A.values,
                                    QUINTET_INT32, QUINTET_INT32, QUINTET_FLOAT64, 1));
  EXPECT_OK(quintet_spmv_plan_create(first, &kept, B, nullptr));
  in.keep_plan(kept);
  EXPECT_OK(quintet_matrix_destroy(B));
  EXPECT_OK(quintet_context_destroy(first));
  EXPECT_OK(apply(kept, x, y));
  EXPECT_EQ(y[1], 5);
}

}  // namespace
}  // namespace quintet::test
