#include <algorithm>
#include <quintet/error.hpp>
#include <quintet/workspace.hpp>

#include "runtime/arena.hpp"

namespace quintet {
namespace detail {
namespace {

constexpr std::size_t piece_alignment = 256;
/// Small temporaries share a block, as each allocation is slow on a GPU. A larger one would less
/// often fit in memory that CUDA has already mapped, and mapping more takes 0.1 ms.
constexpr std::size_t smallest_block = std::size_t{1} << 18;

}  // namespace

void Arena::restart(std::string_view memory_space, int device) {
  throw_if_fault();
  if (bytes() > 0 && (memory_space != memory_space_ || device != device_)) {
    throw DeviceError("the workspace holds ", memory_space_, " memory of device ", device_,
                      ", but this call needs ", memory_space, " memory of device ", device,
                      ": keep a workspace for each");
  }
  memory_space_ = memory_space;
  device_ = device;
  current_ = 0;
  used_ = 0;
}

std::byte* Arena::take(std::size_t bytes, std::size_t roomiest,
                       const std::function<Block(std::size_t)>& allocate) {
  bytes = (bytes + piece_alignment - 1) / piece_alignment * piece_alignment;
  if (used_ > 0 && used_ + bytes > blocks_[current_].bytes) {
    ++current_;
    used_ = 0;
  }
  if (current_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[current_];
  if (block.bytes < bytes) {
    block = {};  // first, so that the two never take memory together
    block = allocate(std::max(bytes, std::min(smallest_block, roomiest)));
  }
  std::byte* piece = block.memory.get() + used_;
  used_ += bytes;
  return piece;
}

Block Arena::lend(std::size_t bytes, const std::function<Block(std::size_t)>& allocate) {
  const auto is_back = [](const Block& block) { return block.memory.use_count() == 1; };
  const auto first_with = [&](std::size_t least) {
    return std::ranges::lower_bound(lent_, least, {}, &Block::bytes);
  };
  // Only blocks of about this size count, so that something small never pins a large one.
  const auto large_enough = first_with(bytes);
  const auto too_large = first_with(2 * bytes + 1);
  if (const auto found = std::find_if(large_enough, too_large, is_back); found != too_large) {
    return *found;
  }
  // One that has been outgrown goes, so that growing inputs leave no trail of blocks.
  const auto outgrown = std::find_if(first_with(bytes / 2), large_enough, is_back);
  if (outgrown != large_enough) lent_.erase(outgrown);
  const Block block = allocate(bytes + bytes / 8);  // with room for a somewhat larger input
  return *lent_.insert(first_with(block.bytes), block);
}

std::size_t Arena::bytes() const {
  std::size_t total = 0;
  for (const Block& block : lent_) total += block.bytes;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

void Arena::release() {
  blocks_.clear();
  lent_.clear();
  current_ = used_ = 0;
}

}  // namespace detail

Workspace::Workspace() : arena_(std::make_shared<detail::Arena>()) {}

std::size_t Workspace::bytes() const { return arena_->bytes(); }

void Workspace::release() { arena_->release(); }

void Workspace::throw_if_fault() const { arena_->throw_if_fault(); }

}  // namespace quintet
