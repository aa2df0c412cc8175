// A graph in the form that the model chose, and the memory in which searches mark it.
#pragma once

#include <memory>
#include <quintet/detail/sparse_arrays.hpp>

#include "bfs/model/decision.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::bfs {

template <class Exec, class Ordinal, class Offset>
class Searcher {
 public:
  /// A plan's searches the graph once, for the model. Any other follows the frontier, unless the
  /// options force an algorithm.
  Searcher(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, const BfsOptions& options,
           const DeviceProfile& profile);

  void run(const Exec& exec, const SearchOperands<Ordinal>& io) const;
  void explain(Report& report, const DeviceProfile& profile) const;
  const Features& features() const;

  /// The vertex from which a plan searches, in a graph with edges.
  Index probed_source() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace quintet::detail::bfs
