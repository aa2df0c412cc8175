/* Quintet's C interface, for C99 and later.
 *
 * Each function returns QUINTET_SUCCESS, which is 0, or the kind of its error, for which
 * quintet_last_error() has the message. Every array lies in the memory of the context's place, and
 * scalars such as alpha on the host. Values, vectors and scalars have the matrix's value type, and
 * indices its column type. Work is enqueued on the context's stream. A plan serves one call at a
 * time.
 */
#ifndef QUINTET_QUINTET_H
#define QUINTET_QUINTET_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C */

/* ---- Errors ---- */

typedef int quintet_status;
enum {
  QUINTET_SUCCESS = 0,
  QUINTET_ERROR_ARGUMENT,    /**< a null pointer, a wrong handle, or an option out of range */
  QUINTET_ERROR_SHAPE,       /**< sizes that do not fit together */
  QUINTET_ERROR_STRUCTURE,   /**< bad offsets or indices, or another pattern than the plan's */
  QUINTET_ERROR_SINGULAR,    /**< a diagonal entry or a pivot that is missing or zero */
  QUINTET_ERROR_ALIAS,       /**< an output that shares memory with an input */
  QUINTET_ERROR_DEVICE,      /**< memory on the wrong device, or a failure of the device */
  QUINTET_ERROR_OVERFLOW,    /**< a size past its index type */
  QUINTET_ERROR_MEMORY,      /**< an allocation that failed */
  QUINTET_ERROR_STATE,       /**< values that changed with no update, or Kokkos has ended */
  QUINTET_ERROR_UNSUPPORTED, /**< a type or a place that this build does not have */
  QUINTET_ERROR_OTHER        /**< such as a profile file that cannot be read */
};

/** The message of this thread's latest error, or "". It is valid until the thread's next error. */
const char* quintet_last_error(void);

/** For bindings to other languages: makes `message` this thread's error, and returns `status`. */
quintet_status quintet_fail(quintet_status status, const char* message);

/* ---- Contexts ---- */

typedef int quintet_place;
enum {
  QUINTET_HOST,  /**< Kokkos's default host execution space */
  QUINTET_DEVICE /**< the current GPU */
};

typedef struct quintet_context_s* quintet_context;

/** Starts Kokkos, on the current GPU, if the program has not. It then ends when the program does.
 * \param stream for QUINTET_DEVICE a cudaStream_t or hipStream_t, which must outlive the context,
 * or NULL for the default stream; for QUINTET_HOST, NULL */
quintet_status quintet_context_create(quintet_context* context, quintet_place place, void* stream);

/** Waits for the work that has been enqueued. */
quintet_status quintet_context_wait(quintet_context context);

/** Matrices and plans may outlive their context. Like every `destroy`, it accepts NULL. */
quintet_status quintet_context_destroy(quintet_context context);

/* ---- Matrices ---- */

typedef int quintet_type;
enum {
  QUINTET_INT32 = 1,
  QUINTET_INT64,
  QUINTET_FLOAT32,
  QUINTET_FLOAT64,
  QUINTET_COMPLEX64, /**< two floats; arrays are aligned to 8 bytes */
  QUINTET_COMPLEX128 /**< two doubles; arrays are aligned to 16 bytes */
};

typedef struct quintet_matrix_s* quintet_matrix;

/** Describes the caller's CSR arrays, which must outlive the matrix and the plans that read it.
 * Nothing is read here, and only a call that takes the matrix as its result writes to it.
 * \param nnz the length of `columns` and `values`, which may go on past the last offset
 * \param offsets `rows + 1` of them, starting at `index_base`
 * \param values may be NULL for a search, which reads the pattern alone
 * \param index_base 0 or 1. With 1, Quintet holds a copy of the indices that counts from 0. */
quintet_status quintet_matrix_wrap_csr(quintet_context context, quintet_matrix* A, int64_t rows,
                                       int64_t cols, int64_t nnz, const void* offsets,
                                       const void* columns, const void* values,
                                       quintet_type offset_type, quintet_type column_type,
                                       quintet_type value_type, int index_base);

/** Leaves the arrays as they are. Plans of the matrix stay valid. */
quintet_status quintet_matrix_destroy(quintet_matrix A);

/* ---- Options, and what every plan has ---- */

typedef int quintet_op;
enum { QUINTET_OP_NONE, QUINTET_OP_TRANSPOSE, QUINTET_OP_CONJUGATE_TRANSPOSE };

/** Of a block of vectors. Its `ld` is the distance between its columns, or between its rows. */
typedef int quintet_layout;
enum { QUINTET_COLUMN_MAJOR, QUINTET_ROW_MAJOR };

typedef int quintet_sweep;
enum { QUINTET_SWEEP_FORWARD, QUINTET_SWEEP_BACKWARD, QUINTET_SWEEP_SYMMETRIC };

enum { QUINTET_BACKEND_AUTOMATIC, QUINTET_BACKEND_TUNED, QUINTET_BACKEND_GENERIC };
enum { QUINTET_STORAGE_EXACT, QUINTET_STORAGE_FLOAT32 };
enum { QUINTET_TRIANGLE_AUTOMATIC, QUINTET_TRIANGLE_LOWER, QUINTET_TRIANGLE_UPPER };
enum { QUINTET_DIAGONAL_STORED, QUINTET_DIAGONAL_UNIT };
enum { QUINTET_ILU0, QUINTET_IC0 };
enum { QUINTET_PLUS_TIMES, QUINTET_MIN_PLUS, QUINTET_OR_AND };

/** Zero is each member's default, so start from `quintet_options options = {0}`. A NULL pointer
 * stands for that too. A plan ignores the members that are not for it. */
typedef struct quintet_options {
  const char* algorithm;  /**< forces the algorithm of that name, such as "sliced_ell" */
  int64_t expected_calls; /**< over which a plan's analysis must pay for itself; 0 means 1000 */
  int64_t memory_limit;   /**< the most bytes of an SpMV plan, or of a product's recording */
  double shift;           /**< an ILU plan factors A + shift * I */
  int backend;            /**< QUINTET_BACKEND_... */
  int storage;            /**< QUINTET_STORAGE_..., for SpMV, the solve and ILU */
  int triangle;           /**< QUINTET_TRIANGLE_...; automatic is lower unless A is upper */
  int diagonal;           /**< QUINTET_DIAGONAL_..., for the solve */
  int factorization;      /**< QUINTET_ILU0 or QUINTET_IC0 */
  int semiring;           /**< QUINTET_PLUS_TIMES and so on, for SpMSpV */
  int deterministic;      /**< if not 0, SpGEMM, SpMSpV and parents repeat their bits */
  int autotune;           /**< if not 0, the best few candidates are timed */
  int skip_checks;        /**< if not 0, a plan does not look for changes to its matrices */
  int reserved[15];       /**< zeros */
} quintet_options;

/** The shape and the entries of the plan's result, if that is a matrix, and otherwise of its
 * matrix. For ILU they are the factors'. Any of the three may be NULL. */
quintet_status quintet_plan_shape(const void* plan, int64_t* rows, int64_t* cols, int64_t* nnz);

/** Waits, and returns any error that the plan's earlier calls found on the device. */
quintet_status quintet_plan_check(quintet_context context, const void* plan);

/** What the plan chose, and why. The text is valid until the plan's next report, or its end. */
quintet_status quintet_plan_report(void* plan, const char** text);

/** Destroys a plan of any kind. */
quintet_status quintet_plan_destroy(void* plan);

/* ---- SpMV ---- */

typedef struct quintet_spmv_plan_s* quintet_spmv_plan;

/** Checks A, and converts it to the fastest format. Waits, as the creation of every plan does. */
quintet_status quintet_spmv_plan_create(quintet_context context, quintet_spmv_plan* plan,
                                        quintet_matrix A, const quintet_options* options);
quintet_status quintet_spmv_plan_destroy(quintet_spmv_plan plan);

/** Must follow any change to the values. A has the plan's pattern, in the same arrays or others. */
quintet_status quintet_spmv_update_values(quintet_context context, quintet_spmv_plan plan,
                                          quintet_matrix A);

/** y = alpha * op(A) * x + beta * y. With a beta of 0, y is not read. */
quintet_status quintet_spmv_apply(quintet_context context, quintet_spmv_plan plan, quintet_op op,
                                  const void* alpha, const void* x, const void* beta, void* y);

/** The same for that many vectors. */
quintet_status quintet_spmv_apply_block(quintet_context context, quintet_spmv_plan plan,
                                        quintet_op op, quintet_layout layout, int64_t vectors,
                                        const void* alpha, const void* x, int64_t ldx,
                                        const void* beta, void* y, int64_t ldy);

/** r = b - A * x. */
quintet_status quintet_spmv_residual(quintet_context context, quintet_spmv_plan plan, const void* b,
                                     const void* x, void* r);

/** y = A * x, and *dot = x^H * y, which lies in the context's memory. */
quintet_status quintet_spmv_apply_dot(quintet_context context, quintet_spmv_plan plan,
                                      const void* x, void* y, void* dot);

/** next = x + weight * scale .* (b - A * x) + momentum * (x - next): Jacobi, or Chebyshev. */
quintet_status quintet_spmv_relax(quintet_context context, quintet_spmv_plan plan,
                                  const void* weight, const void* momentum, const void* b,
                                  const void* scale, const void* x, void* next);

/* ---- The triangular solve ---- */

typedef struct quintet_sptrsv_plan_s* quintet_sptrsv_plan;

/** Analyses the triangle T of a square matrix that the options name. */
quintet_status quintet_sptrsv_plan_create(quintet_context context, quintet_sptrsv_plan* plan,
                                          quintet_matrix A, const quintet_options* options);
quintet_status quintet_sptrsv_plan_destroy(quintet_sptrsv_plan plan);

/** Must follow any change to the values. Waits. */
quintet_status quintet_sptrsv_update_values(quintet_context context, quintet_sptrsv_plan plan,
                                            quintet_matrix A);

/** Solves op(T) * x = b. x may be b. */
quintet_status quintet_sptrsv_solve(quintet_context context, quintet_sptrsv_plan plan,
                                    quintet_op op, const void* b, void* x);

/** The same for that many vectors. */
quintet_status quintet_sptrsv_solve_block(quintet_context context, quintet_sptrsv_plan plan,
                                          quintet_op op, quintet_layout layout, int64_t vectors,
                                          const void* b, int64_t ldb, void* x, int64_t ldx);

/* ---- ILU(0) and IC(0) ---- */

typedef struct quintet_ilu_plan_s* quintet_ilu_plan;

/** Factors A. The plan owns its factors, and does not read A afterwards. */
quintet_status quintet_ilu_plan_create(quintet_context context, quintet_ilu_plan* plan,
                                       quintet_matrix A, const quintet_options* options);
quintet_status quintet_ilu_plan_destroy(quintet_ilu_plan plan);

/** Factors new values in the same pattern. Waits. */
quintet_status quintet_ilu_update_values(quintet_context context, quintet_ilu_plan plan,
                                         quintet_matrix A);

/** z = (L U)^-1 r. z may be r. */
quintet_status quintet_ilu_apply(quintet_context context, quintet_ilu_plan plan, const void* r,
                                 void* z);

/** The same for that many vectors. */
quintet_status quintet_ilu_apply_block(quintet_context context, quintet_ilu_plan plan,
                                       quintet_layout layout, int64_t vectors, const void* r,
                                       int64_t ldr, void* z, int64_t ldz);

/** Copies both factors into LU, of the plan's shape. L's diagonal of ones is left out. */
quintet_status quintet_ilu_factors(quintet_context context, quintet_ilu_plan plan,
                                   quintet_matrix LU);

/* ---- Gauss-Seidel and SOR ---- */

typedef struct quintet_gauss_seidel_plan_s* quintet_gauss_seidel_plan;

/** A is square, or has ghost columns past its last row. */
quintet_status quintet_gauss_seidel_plan_create(quintet_context context,
                                                quintet_gauss_seidel_plan* plan, quintet_matrix A,
                                                const quintet_options* options);
quintet_status quintet_gauss_seidel_plan_destroy(quintet_gauss_seidel_plan plan);

/** Must follow any change to the values. Waits. */
quintet_status quintet_gauss_seidel_update_values(quintet_context context,
                                                  quintet_gauss_seidel_plan plan, quintet_matrix A);

/** For each row i in turn, x[i] += omega * (b - A x)[i] / A(i, i). x's ghosts are only read. */
quintet_status quintet_gauss_seidel_sweep(quintet_context context, quintet_gauss_seidel_plan plan,
                                          quintet_sweep sweep, double omega, const void* b,
                                          void* x);

/** A sweep from zero, for half the work. r and z have an element for each row, and z may be r. */
quintet_status quintet_gauss_seidel_apply(quintet_context context, quintet_gauss_seidel_plan plan,
                                          quintet_sweep sweep, double omega, const void* r,
                                          void* z);

/* ---- Matrices from matrices ----
 *
 * Create the plan, ask quintet_plan_shape for the result's size, allocate and wrap it, and `fill`
 * it with its pattern and values. After that, the plan's other call writes new values alone.
 * Results have sorted rows. The plan holds none of the matrices, which all have the same types. */

typedef struct quintet_spgemm_plan_s* quintet_spgemm_plan;

/** C = A * B. */
quintet_status quintet_spgemm_plan_create(quintet_context context, quintet_spgemm_plan* plan,
                                          quintet_matrix A, quintet_matrix B,
                                          const quintet_options* options);
quintet_status quintet_spgemm_plan_destroy(quintet_spgemm_plan plan);
quintet_status quintet_spgemm_fill(quintet_context context, quintet_spgemm_plan plan,
                                   quintet_matrix A, quintet_matrix B, quintet_matrix C);
quintet_status quintet_spgemm_multiply(quintet_context context, quintet_spgemm_plan plan,
                                       quintet_matrix A, quintet_matrix B, quintet_matrix C);

typedef struct quintet_galerkin_plan_s* quintet_galerkin_plan;

/** coarse = R * A * P. An R of NULL, in all the plan's calls, stands for P^H. */
quintet_status quintet_galerkin_plan_create(quintet_context context, quintet_galerkin_plan* plan,
                                            quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                            const quintet_options* options);
quintet_status quintet_galerkin_plan_destroy(quintet_galerkin_plan plan);
quintet_status quintet_galerkin_fill(quintet_context context, quintet_galerkin_plan plan,
                                     quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                     quintet_matrix coarse);
quintet_status quintet_galerkin_multiply(quintet_context context, quintet_galerkin_plan plan,
                                         quintet_matrix R, quintet_matrix A, quintet_matrix P,
                                         quintet_matrix coarse);

typedef struct quintet_add_plan_s* quintet_add_plan;

/** C = alpha * A + beta * B. */
quintet_status quintet_add_plan_create(quintet_context context, quintet_add_plan* plan,
                                       quintet_matrix A, quintet_matrix B,
                                       const quintet_options* options);
quintet_status quintet_add_plan_destroy(quintet_add_plan plan);
quintet_status quintet_add_fill(quintet_context context, quintet_add_plan plan, const void* alpha,
                                quintet_matrix A, const void* beta, quintet_matrix B,
                                quintet_matrix C);
quintet_status quintet_add_add(quintet_context context, quintet_add_plan plan, const void* alpha,
                               quintet_matrix A, const void* beta, quintet_matrix B,
                               quintet_matrix C);

typedef struct quintet_assembly_plan_s* quintet_assembly_plan;

/** A from `count` triplets in any order. Repeats add up, and one with an index below `index_base`
 * is skipped.
 * \param i, j each triplet's row and column, of `column_type`; the plan keeps neither array */
quintet_status quintet_assembly_plan_create(quintet_context context, quintet_assembly_plan* plan,
                                            int64_t rows, int64_t cols, int64_t count,
                                            const void* i, const void* j, quintet_type offset_type,
                                            quintet_type column_type, int index_base,
                                            const quintet_options* options);
quintet_status quintet_assembly_plan_destroy(quintet_assembly_plan plan);
/** \param values each triplet's, of A's value type */
quintet_status quintet_assembly_fill(quintet_context context, quintet_assembly_plan plan,
                                     const void* values, quintet_matrix A);
quintet_status quintet_assembly_assemble(quintet_context context, quintet_assembly_plan plan,
                                         const void* values, quintet_matrix A);

/* ---- Graphs. Indices and vertices count from the matrix's base. ---- */

typedef struct quintet_spmspv_plan_s* quintet_spmspv_plan;

/** For products of A and sparse vectors, over the options' semiring. */
quintet_status quintet_spmspv_plan_create(quintet_context context, quintet_spmspv_plan* plan,
                                          quintet_matrix A, const quintet_options* options);
quintet_status quintet_spmspv_plan_destroy(quintet_spmspv_plan plan);

/** Must follow any change to the values. */
quintet_status quintet_spmspv_update_values(quintet_context context, quintet_spmspv_plan plan,
                                            quintet_matrix A);

/** y = op(A) * x, sorted by index. Waits for y's size.
 * \param y_capacity the entries that y's arrays have room for
 * \param[out] y_size the entries that were written, on the host
 * \param mask NULL, or an element for each of y, which may then have entries only where that is not
 *   0; or, if `complement` is not 0, only where it is */
quintet_status quintet_spmspv_apply(quintet_context context, quintet_spmspv_plan plan,
                                    quintet_op op, int64_t x_size, const void* x_indices,
                                    const void* x_values, int64_t y_capacity, int64_t* y_size,
                                    void* y_indices, void* y_values, const int32_t* mask,
                                    int complement);

typedef struct quintet_bfs_plan_s* quintet_bfs_plan;

/** For breadth-first searches of the graph with an edge from i to j where A(i, j) is stored. */
quintet_status quintet_bfs_plan_create(quintet_context context, quintet_bfs_plan* plan,
                                       quintet_matrix A, const quintet_options* options);
quintet_status quintet_bfs_plan_destroy(quintet_bfs_plan plan);

/** Searches from one vertex. Waits.
 * \param[out] levels each vertex's distance, or -1 where the search does not reach
 * \param[out] parents NULL, or each vertex's predecessor, or -1; a source is its own
 * \param[out] reached NULL, or the number of vertices that were reached, on the host */
quintet_status quintet_bfs_run(quintet_context context, quintet_bfs_plan plan, int64_t source,
                               void* levels, void* parents, int64_t* reached);

/** The same from `count` sources, which all have level 0. */
quintet_status quintet_bfs_run_from_set(quintet_context context, quintet_bfs_plan plan,
                                        int64_t count, const void* sources, void* levels,
                                        void* parents, int64_t* reached);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
