// The bookkeeping behind quintet::Workspace.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/faults.hpp"

namespace quintet::detail {

struct Block {
  std::shared_ptr<std::byte> memory;
  std::size_t bytes = 0;
};

/// Hands out pieces of its blocks in order. A block only ever gives way to a larger one, so a
/// sequence of requests that has been served once is served again without allocating.
class Arena {
 public:
  /// Takes back everything handed out. Throws an earlier call's deferred error, or if the blocks
  /// lie in another memory than this.
  void restart(std::string_view memory_space, int device);

  /// A new block has room to spare only up to a size of `roomiest`.
  std::byte* take(std::size_t bytes, std::size_t roomiest,
                  const std::function<Block(std::size_t)>& allocate);

  /// A block for what outlasts the call. It is lent again once its last copy is gone.
  Block lend(std::size_t bytes, const std::function<Block(std::size_t)>& allocate);

  std::size_t bytes() const;
  void release();

  /// For the deferred errors of one-shot calls.
  FaultSlot& faults() { return faults_ ? *faults_ : faults_.emplace(); }
  void throw_if_fault() {
    if (faults_) faults_->throw_if_fault();
  }

 private:
  std::vector<Block> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  // of the current block
  std::string_view memory_space_;
  int device_ = 0;
  std::vector<Block> lent_;  // now or earlier, from the smallest
  std::optional<FaultSlot> faults_;
};

}  // namespace quintet::detail
