// The ways to multiply that are worth a prediction.
#pragma once

#include <vector>

#include "spmv/model/work.hpp"

namespace quintet::detail::spmv {

struct Candidates {
  std::vector<Choice> choices;
  std::vector<model::Candidate> work;

  void add(const Problem& problem, Choice choice);
};

/// Those that the options allow. Without analysis, only those that run from CSR.
Candidates list_candidates(const Problem& problem);

/// The block sizes to try: a zero alone where the kernel has no choice.
std::vector<int> block_sizes(const Problem& problem, SpmvAlgorithm algorithm);

/// The settings of one algorithm on `rows`, with no block size yet.
std::vector<Setting> settings_of(const Problem& problem, SpmvAlgorithm algorithm,
                                 const RowStats& rows);

}  // namespace quintet::detail::spmv
