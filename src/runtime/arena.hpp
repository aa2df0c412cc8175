// The bookkeeping behind quintet::Workspace.
#pragma once

#include <any>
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

/// The least gap after a temporary. AddressSanitizer needs one, to see an overrun into the next.
#ifdef __SANITIZE_ADDRESS__
inline constexpr std::size_t guard_bytes = 1;
#else
inline constexpr std::size_t guard_bytes = 0;
#endif

/// A stack of temporaries, in a list of blocks. A block only ever gives way to a larger one, so a
/// sequence of requests that has been served once is served again without allocating.
class Arena {
  struct Top {
    std::size_t block = 0;
    std::size_t used = 0;  // bytes of that block
  };

 public:
  /// Takes back, when it ends, what was taken while it lasted. Scopes nest, so an operation can
  /// call another and keep its own temporaries.
  class Scope {
   public:
    /// Throws an earlier call's deferred error, or if the blocks lie in another memory than this.
    Scope(Arena& arena, std::string_view memory_space, int device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Arena& arena_;
    Top start_;
  };

  /// A new block has room to spare only up to a size of `roomiest`.
  std::byte* take(std::size_t bytes, std::size_t roomiest,
                  const std::function<Block(std::size_t)>& allocate);

  /// Tells AddressSanitizer whether host code may touch these bytes.
  void set_addressable(const std::byte* start, std::size_t bytes, bool is_addressable) const;

  /// A block for what outlasts the call. It is lent again once its last copy is gone.
  Block lend(std::size_t bytes, const std::function<Block(std::size_t)>& allocate);

  /// Views that callers hold, which are lent again by their own count of copies.
  struct LentView {
    std::any view;
    std::size_t bytes;
  };
  std::vector<LentView>& lent_views() { return lent_views_; }

  std::size_t bytes() const;
  void release();

  /// For the deferred errors of one-shot calls.
  FaultSlot& faults() { return faults_ ? *faults_ : faults_.emplace(); }
  void throw_if_fault() {
    if (faults_) faults_->throw_if_fault();
  }

 private:
  std::vector<Block> blocks_;
  Top top_;
  int open_scopes_ = 0;
  std::string_view memory_space_;
  int device_ = 0;
  std::vector<Block> lent_;  // now or earlier, from the smallest
  std::vector<LentView> lent_views_;
  std::optional<FaultSlot> faults_;
};

}  // namespace quintet::detail
