// cuSPARSE's three SpGEMM algorithms and its reuse interface, with every buffer and C kept warm.
#include "spgemm_cusparse.hpp"

#include "spgemm.hpp"

namespace quintet::perf {

void add_cusparse_spgemm(std::vector<Implementation>& all) {
  const auto add = [&](const char* name, cusparseSpGEMMAlg_t algorithm) {
    all.emplace_back(name, [=]<class Scalar>(const Problem<Scalar>& problem) -> Call {
      const auto product =
          std::make_shared<CusparseSpgemm<Scalar>>(problem.A, problem.B, algorithm);
      product->multiply();
      *problem.C = product->result();
      keep_workspace_bytes(product->workspace_bytes());
      return [product] { product->multiply(); };
    });
  };
  add("cusparse_alg1", CUSPARSE_SPGEMM_ALG1);
  add("cusparse_alg2", CUSPARSE_SPGEMM_ALG2);
  add("cusparse_alg3", CUSPARSE_SPGEMM_ALG3);
  const auto add_reuse = [&](const char* name, cusparseSpGEMMAlg_t algorithm) {
    all.emplace_back(name, [=]<class Scalar>(const Problem<Scalar>& problem) -> Call {
      const auto product =
          std::make_shared<CusparseSpgemm<Scalar>>(problem.A, problem.B, algorithm);
      product->analyse_for_reuse();
      *problem.C = product->result();
      facts().bytes_held = product->reused_bytes();
      return [product] { product->compute_values(); };
    });
    all.back().variant = reuse;
  };
  add_reuse("cusparse_reuse", CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC);
  add_reuse("cusparse_reuse_deterministic", CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC);
}

}  // namespace quintet::perf
