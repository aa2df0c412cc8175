#pragma once

#include <vector>

#include "spmv/model/work.hpp"

namespace quintet::detail::spmv {

/// The best splits of the rows: with a launch for each partition and, on a GPU, with one for all.
/// None if the matrix is best left whole, unless the options force partitions.
std::vector<Choice> partitioned_choices(const Problem& problem);

/// The formats that a partition can have, ready to share a launch or not.
std::vector<Setting> part_settings(const Problem& problem, bool one_launch, int block_threads);

}  // namespace quintet::detail::spmv
