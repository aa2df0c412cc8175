#include <quintet/error.hpp>
#include <quintet/spmv_options.hpp>

#include "model/option_checks.hpp"
#include "spmv/model/choice.hpp"
#include "spmv/options.hpp"

namespace quintet {

std::string_view to_string(SpmvAlgorithm algorithm) {
  switch (algorithm) {
    case SpmvAlgorithm::automatic:
      return "automatic";
    case SpmvAlgorithm::csr_vector:
      return "csr_vector";
    case SpmvAlgorithm::merge_path:
      return "merge_path";
    case SpmvAlgorithm::sliced_ell:
      return "sliced_ell";
    case SpmvAlgorithm::ell:
      return "ell";
    case SpmvAlgorithm::coo:
      return "coo";
    case SpmvAlgorithm::hyb:
      return "hyb";
    case SpmvAlgorithm::column_panels:
      return "column_panels";
    case SpmvAlgorithm::partitioned:
      return "partitioned";
  }
  throw ArgumentError("there is no SpmvAlgorithm with the value ", static_cast<int>(algorithm));
}

namespace detail::spmv {

void require_valid(const SpmvOptions& options) {
  constexpr int widest_window = 1 << 20;
  require_common(options);
  require_parameters(options.lanes_per_row, options.block_threads, options.panels);
  require_within("sort_window", options.sort_window, widest_window);
}

}  // namespace detail::spmv
}  // namespace quintet
