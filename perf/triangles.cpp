#include "triangles.hpp"

#include <numeric>
#include <quintet/io.hpp>
#include <quintet/masked_spgemm.hpp>
#include <quintet/spgemm.hpp>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

HostMatrix strictly_lower(const HostMatrix& given) {
  if (given.rows != given.cols) throw NotApplicable("the matrix is not square");
  const HostMatrix A = reference::symmetrised(given);
  HostMatrix L = {A.rows, A.cols, {0}, {}, {}};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (A.columns[k] < row) L.columns.push_back(A.columns[k]);
    }
    L.row_offsets.push_back(std::ssize(L.columns));
  }
  L.values.parts.assign(L.columns.size(), 1);
  return L;
}

/// Those that the mask L keeps of a product's sorted rows.
double triangles_in(const HostMatrix& product, const HostMatrix& L) {
  double count = 0;
  for (std::int64_t row = 0; row < L.rows; ++row) {
    for (std::int64_t k = product.row_offsets[row]; k < product.row_offsets[row + 1]; ++k) {
      const bool is_kept =
          std::binary_search(L.columns.begin() + L.row_offsets[row],
                             L.columns.begin() + L.row_offsets[row + 1], product.columns[k]);
      count += is_kept ? product.values.parts[k] : 0;
    }
  }
  return count;
}

double count_on_host(const HostMatrix& L) {
  std::vector<std::int64_t> last_row(L.rows, -1);  // that has each column
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < L.rows; ++row) {
    for (std::int64_t k = L.row_offsets[row]; k < L.row_offsets[row + 1]; ++k) {
      const std::int64_t middle = L.columns[k];
      for (std::int64_t j = L.row_offsets[middle]; j < L.row_offsets[middle + 1]; ++j) {
        count += last_row[L.columns[j]] == row ? 1 : 0;
      }
      last_row[middle] = row;
    }
  }
  return static_cast<double>(count);
}

/// Each call allocates its result, and has a warm workspace.
Implementation counting(const std::string& name, bool is_masked) {
  return {name, [=](const Problem<double>& problem) -> Call {
            auto multiply = [=, L = problem.A, workspace = Workspace()] {
              return is_masked
                         ? masked_spgemm(Exec(), L, L, L,
                                         {.semiring = Semiring::plus_pair, .workspace = workspace})
                         : spgemm(Exec(), L, L, {.workspace = workspace});
            };
            keep_check([=] {
              const HostMatrix& L = *problem.host_A;
              const double expected = problem.once("count", [&] { return count_on_host(L); });
              const double found = triangles_in(to_host(Exec(), multiply()), L);
              return found == expected ? "" : detail::concat(found, " triangles, not ", expected);
            });
            return multiply;
          }};
}

}  // namespace

Operation triangles_operation() {
  return {"triangles",
          strictly_lower,
          nullptr,
          {counting("quintet", true), counting("quintet_unmasked", false)}};
}

}  // namespace quintet::perf
