// Which forms of the matrix to keep, and which of them serves an x of each size.
#pragma once

#include <optional>
#include <vector>

#include "spmspv/model/work.hpp"

namespace quintet::detail::spmspv {

struct Decision {
  std::vector<Choice> kept;
  /// Positions in `kept`: the one at b for sizes of b bits, and the last for a full x. A call only
  /// looks its size up, since a prediction takes as long as a small product.
  std::vector<std::size_t> ladder;

  std::size_t position_for(Index x_size, Index length) const;
};

std::vector<Choice> list_choices(const SpmspvOptions& options);

/// For one product with an x of `only_size`, or else for the options' expected calls, among which
/// each power of two of x's size is taken to be as common as any other.
Decision decide(const Problem& problem, const SpmspvOptions& options,
                std::optional<Index> only_size);

void explain(Report& report, const Problem& problem, const SpmspvOptions& options,
             const Decision& decision, Index x_size);

}  // namespace quintet::detail::spmspv
