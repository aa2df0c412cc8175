#include "spgemm/model/work.hpp"
namespace quintet::detail::spgemm {
model::Work count_work(const Problem&, Pass, const Launch& launch) {
  return {.kernel = "x",
          .lines = double(launch.group.rows * launch.shape.table_bytes) / 100,
          .threads = double(launch.group.rows * launch.shape.threads),
          .longest_chain = double(launch.group.products.most) / launch.shape.threads};
}
model::Work count_analysis(const Problem&) { return {.kernel = "x"}; }
}  // namespace quintet::detail::spgemm
