#include <algorithm>
#include <quintet/error.hpp>
#include <quintet/workspace.hpp>

#include "runtime/arena.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace quintet {
namespace detail {
namespace {

constexpr std::size_t alignment = 256;
/// Small temporaries share a block, as each allocation is slow on a GPU. A larger one would less
/// often fit in memory that CUDA has already mapped, and mapping more takes 0.1 ms.
constexpr std::size_t smallest_block = std::size_t{1} << 18;
/// A block up to this size has room for a somewhat larger input, such as the next frame of a
/// stream.
constexpr std::size_t largest_roomy_block = std::size_t{1} << 25;

}  // namespace

Arena::Scope::Scope(Arena& arena, std::string_view memory_space, int device)
    : arena_(arena), start_(arena.top_) {
  if (arena.open_scopes_ == 0) arena.throw_if_fault();
  const bool is_in_use = arena.open_scopes_ > 0 || arena.bytes() > 0;
  if (is_in_use && (memory_space != arena.memory_space_ || device != arena.device_)) {
    throw DeviceError("the workspace holds ", arena.memory_space_, " memory of device ",
                      arena.device_, ", but this call needs ", memory_space, " memory of device ",
                      device, ": keep a workspace for each");
  }
  arena.memory_space_ = memory_space;
  arena.device_ = device;
  ++arena.open_scopes_;
}

Arena::Scope::~Scope() {
  for (std::size_t i = start_.block; i < arena_.blocks_.size() && guard_bytes > 0; ++i) {
    const Block& block = arena_.blocks_[i];
    const std::size_t kept = i == start_.block ? start_.used : 0;
    arena_.set_addressable(block.memory.get() + kept, block.bytes - kept, false);
  }
  arena_.top_ = start_;
  --arena_.open_scopes_;
}

std::byte* Arena::take(std::size_t bytes, std::size_t roomiest,
                       const std::function<Block(std::size_t)>& allocate) {
  const auto aligned = [](std::size_t n) { return (n + alignment - 1) / alignment * alignment; };
  const std::size_t padded = aligned(bytes);
  if (top_.used > 0 && top_.used + padded > blocks_[top_.block].bytes) top_ = {top_.block + 1, 0};
  if (top_.block == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[top_.block];
  if (block.bytes < padded) {
    block = {};  // first, so that the two never take memory together
    const std::size_t roomy = padded <= largest_roomy_block ? aligned(padded + padded / 8) : padded;
    block = allocate(std::max(padded, std::min(std::max(roomy, smallest_block), roomiest)));
    set_addressable(block.memory.get(), block.bytes, false);
  }
  std::byte* start = block.memory.get() + top_.used;
  // The last temporary of a block needs no guard, so that a block is as large as in any other
  // build.
  top_.used = std::min(top_.used + aligned(bytes + guard_bytes), block.bytes);
  set_addressable(start, bytes, true);
  return start;
}

#ifdef __SANITIZE_ADDRESS__
void Arena::set_addressable(const std::byte* start, std::size_t bytes, bool is_addressable) const {
  if (memory_space_ != "Host") return;
  (is_addressable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(start, bytes);
}
#else
void Arena::set_addressable(const std::byte* /*start*/, std::size_t /*bytes*/,
                            bool /*is_addressable*/) const {}
#endif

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
  for (const LentView& lent : lent_views_) total += lent.bytes;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

void Arena::release() {
  if (open_scopes_ > 0) throw StateError("a workspace cannot be released while a call uses it");
  blocks_.clear();
  lent_.clear();
  lent_views_.clear();
}

}  // namespace detail

Workspace::Workspace() : arena_(std::make_shared<detail::Arena>()) {}

std::size_t Workspace::bytes() const { return arena_->bytes(); }

void Workspace::release() { arena_->release(); }

void Workspace::throw_if_fault() const { arena_->throw_if_fault(); }

}  // namespace quintet
