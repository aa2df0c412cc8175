// The performance model. A family describes the work of its candidates, and the model alone turns
// that into time and a choice.
#pragma once

#include <cstdint>
#include <quintet/model.hpp>
#include <string>
#include <vector>

namespace quintet::detail::model {

struct Work {
  double bytes = 0;          // read and written
  double steps = 0;          // of all threads, those that idle beside a busy one included
  double longest_chain = 0;  // the steps of the busiest thread
  int launches = 0;
  int allocations = 0;
};

struct Candidate {
  std::string name;
  Work call;
  Work setup;
};

struct Ranking {
  std::size_t best = 0;                 // among the candidates as they were given
  std::vector<Prediction> predictions;  // best first
};

/// In seconds.
double predict(const DeviceProfile& profile, const Work& work);

/// Orders at least one candidate by the time of set-up plus `calls` calls. Ties keep their order.
Ranking rank(const DeviceProfile& profile, const std::vector<Candidate>& candidates,
             std::int64_t calls);

}  // namespace quintet::detail::model
