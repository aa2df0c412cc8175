// Matrices over the caller's arrays.
#include "operands.hpp"

using namespace quintet::c;

quintet_status quintet_matrix_wrap_csr(quintet_context context, quintet_matrix* A, int64_t rows,
                                       int64_t cols, int64_t nnz, const void* offsets,
                                       const void* columns, const void* values,
                                       quintet_type offset_type, quintet_type column_type,
                                       quintet_type value_type, int index_base) {
  return guarded(__func__, [&](Call& call) {
    clear_handle(A);
    auto made = std::make_unique<MatrixHandle>();
    made->types = TypeCodes{call.enter(context).place, offset_type, column_type, value_type};
    call.note_base(index_base);
    if (rows < 0 || cols < 0 || nnz < 0) {
      throw quintet::ShapeError("a matrix cannot be ", rows, " x ", cols, " with ", nnz,
                                " entries");
    }
    made->base = index_base;
    made->rows = rows;
    made->cols = cols;
    made->nnz = nnz;
    made->offsets = const_cast<void*>(offsets);
    made->columns = const_cast<void*>(columns);
    made->values = const_cast<void*>(values);
    with_operands(call, *made, value_type, [&]<class In>(const In& in) {
      using Ordinal = typename In::Ordinal;
      using Offset = typename In::Offset;
      quintet::detail::require_indexable<Ordinal, Offset>(rows, cols, nnz);
      if (values != nullptr) in.vector(values, nnz, "values");
      const auto given = in.given_pattern(*made);
      if (index_base == 0) return;
      made->from_zero =
          typename In::Pattern(in.template zeros<Offset>(static_cast<Index>(given.first.size())),
                               in.template zeros<Ordinal>(nnz));
      in.exec.fence();  // since another context may be the first to use them
    });
    hand_over(std::move(made), A);
  });
}

quintet_status quintet_matrix_destroy(quintet_matrix A) {
  return destroy<MatrixHandle>(__func__, A);
}
