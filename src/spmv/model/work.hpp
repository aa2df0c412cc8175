// Counts the work and the memory of a choice, for the model to price.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "model/rank.hpp"
#include "spmv/model/choice.hpp"

namespace quintet::detail::spmv {

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  const SpmvOptions& options;
  Backend backend;  // tuned or generic

  bool is_gpu() const { return profile.lanes > 1; }
};

/// A kernel that has no choice of block size takes the largest, which gives a CPU its longest
/// tiles.
inline LaunchShape shape_of(const Setting& setting, CacheHints hints) {
  return {setting.block_threads == 0 ? max_block_threads : setting.block_threads, hints};
}

/// The one launch, or with `shares_launch` the part of one, that does most of the work of a format
/// that a partition can have.
model::Work main_work(const Problem& problem, const RowStats& rows, const Setting& setting,
                      bool shares_launch);

/// Adds the calls, set-up and memory of `rows` in any setting but `partitioned`.
void count_rows(model::Candidate& sum, const Problem& problem, const RowStats& rows,
                const Setting& setting);

model::Candidate count_choice(const Problem& problem, const Choice& choice);

}  // namespace quintet::detail::spmv
