/* Solves Poisson's equation on a square from C: conjugate gradients with IC(0), on the host. */
#include <math.h>
#include <quintet/quintet.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 100, n = side * side };

static void check(quintet_status status) {
  if (status == QUINTET_SUCCESS) return;
  fprintf(stderr, "%s\n", quintet_last_error());
  exit(EXIT_FAILURE);
}

static double dot(const double* x, const double* y) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

int main(void) {
  static int offsets[n + 1], columns[5 * n];
  static double values[5 * n], x[n], r[n], z[n], p[n], q[n];
  int nnz = 0;
  for (int i = 0; i < n; ++i) {
    const int neighbours[] = {i - side, i % side > 0 ? i - 1 : -1, i,
                              (i + 1) % side > 0 ? i + 1 : -1, i + side};
    for (int k = 0; k < 5; ++k) {
      if (neighbours[k] < 0 || neighbours[k] >= n) continue;
      columns[nnz] = neighbours[k];
      values[nnz++] = neighbours[k] == i ? 4 : -1;
    }
    offsets[i + 1] = nnz;
    r[i] = 1;
  }

  quintet_context context;
  quintet_matrix A;
  quintet_spmv_plan product;
  quintet_ilu_plan factors;
  const quintet_options cholesky = {.factorization = QUINTET_IC0};
  check(quintet_context_create(&context, QUINTET_HOST, NULL));
  check(quintet_matrix_wrap_csr(context, &A, n, n, nnz, offsets, columns, values, QUINTET_INT32,
                                QUINTET_INT32, QUINTET_FLOAT64, 0));
  check(quintet_spmv_plan_create(context, &product, A, NULL));
  check(quintet_ilu_plan_create(context, &factors, A, &cholesky));

  int iterations = 0;
  for (double rz = 1; sqrt(dot(r, r) / n) > 1e-10 && iterations < n; ++iterations) {
    const double last = rz;
    double pq = 0;
    check(quintet_ilu_apply(context, factors, r, z));
    rz = dot(r, z);
    for (int i = 0; i < n; ++i) p[i] = z[i] + rz / last * p[i];
    check(quintet_spmv_apply_dot(context, product, p, q, &pq));
    for (int i = 0; i < n; ++i) {
      x[i] += rz / pq * p[i];
      r[i] -= rz / pq * q[i];
    }
  }

  for (int i = 0; i < n; ++i) r[i] = 1;
  check(quintet_spmv_residual(context, product, r, x, r));
  const double residual = sqrt(dot(r, r) / n);
  printf("%d iterations, residual %.1e\n", iterations, residual);

  check(quintet_ilu_plan_destroy(factors));
  check(quintet_spmv_plan_destroy(product));
  check(quintet_matrix_destroy(A));
  check(quintet_context_destroy(context));
  return residual < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
