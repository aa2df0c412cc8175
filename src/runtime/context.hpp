// What the steps of one call share: the instance, the backend, and where memory comes from.
#pragma once

#include <limits>
#include <optional>
#include <quintet/detail/transfer.hpp>
#include <quintet/workspace.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/common/host_device.hpp"
#include "runtime/arena.hpp"
#include "runtime/device.hpp"
#include "runtime/first_touch.hpp"

namespace quintet::detail {

/// The memory that a plan owns.
struct PlanMemory {
  std::optional<std::size_t> limit = std::nullopt;
  std::vector<Block> blocks = {};
  PagePlacement placement = PagePlacement::in_shares;

  std::size_t bytes() const {
    std::size_t total = 0;
    for (const Block& block : blocks) total += block.bytes;
    return total;
  }
};

/// A scope of its workspace: a Context that is made within another's life gets temporaries beyond
/// that one's.
template <class Exec>
class Context {
 public:
  /// With no `plan_memory`, as in a one-shot call, everything is a temporary.
  Context(const Exec& instance, Backend resolved, const std::optional<Workspace>& workspace,
          PlanMemory* plan_memory)
      : exec(instance),
        backend(resolved),
        workspace_(workspace ? *workspace : Workspace()),
        scope_(workspace_.arena(), Exec::memory_space::name(), Device<Exec>::id(exec)),
        plan_memory_(plan_memory),
        is_generous_(!is_host<Exec> && plan_memory != nullptr && !workspace) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() = default;

  /// Uninitialised, and valid for the work that is enqueued while this Context lasts.
  template <class T>
  T* temporary(Index count) {
    if (count == 0) return nullptr;
    const auto grow = [this](std::size_t bytes) {
      constexpr std::size_t least = std::size_t{1} << 20;
      constexpr std::size_t most = std::size_t{64} << 20;
      if (is_generous_ && bytes >= least) bytes = max(bytes, min(8 * bytes, most));
      return allocate("quintet::core::workspace", bytes);
    };
    return reinterpret_cast<T*>(workspace_.arena().take(bytes_of<T>(count), roomiest_block, grow));
  }

  /// Several of those in one block.
  template <class... T, class... Count>
  std::tuple<T*...> temporary_together(Count... counts) {
    const auto guarded = [](Index count) { return count > 0 ? count + Index{guard_bytes} : 0; };
    const Index bytes = (padded_bytes<T>(guarded(counts)) + ...);
    std::byte* memory = temporary<std::byte>(bytes);
    const std::tuple<T*...> arrays = carve<T...>(memory, guarded(counts)...);
    if constexpr (guard_bytes > 0) {
      const Arena& arena = workspace_.arena();
      arena.set_addressable(memory, bytes, false);
      const auto expose = [&](T*... starts) {
        (arena.set_addressable(reinterpret_cast<std::byte*>(starts), bytes_of<T>(counts), true),
         ...);
      };
      std::apply(expose, arrays);
    }
    return arrays;
  }

  /// Uninitialised, and valid as long as the plan.
  template <class T>
  T* persistent(const char* label, Index count) {
    if (plan_memory_ == nullptr || count == 0) return temporary<T>(count);
    const std::size_t needed = bytes_held() + bytes_of<T>(count);
    if (plan_memory_->limit && needed > *plan_memory_->limit) {
      throw OutOfMemoryError("memory_limit is ", *plan_memory_->limit, " bytes, but with ", label,
                             " the plan needs at least ", needed);
    }
    plan_memory_->blocks.push_back(allocate(label, bytes_of<T>(count)));
    auto* array = reinterpret_cast<T*>(plan_memory_->blocks.back().memory.get());
    place(array, count);
    return array;
  }

  /// The same for several arrays in one allocation, each of which takes up to 0.1 ms on a GPU.
  template <class... T, class... Count>
  std::tuple<T*...> persistent_together(const char* label, Count... counts) {
    void* memory = persistent<UnplacedByte>(label, (padded_bytes<T>(counts) + ...));
    const std::tuple<T*...> arrays = carve<T...>(static_cast<std::byte*>(memory), counts...);
    std::apply([&](T*... starts) { (place(starts, counts), ...); }, arrays);
    return arrays;
  }

  /// Arrays that are valid as long as `holder`, and then go back to the workspace.
  template <class... T, class... Count>
  std::tuple<T*...> borrowed(const char* label, Block& holder, Count... counts) {
    if (const Index bytes = (padded_bytes<T>(counts) + ...); bytes > 0) {
      holder = workspace_.arena().lend(static_cast<std::size_t>(bytes),
                                       [&](std::size_t size) { return allocate(label, size); });
    }
    return carve<T...>(holder.memory.get(), counts...);
  }

  /// Returns make(), in which even what would last is temporary.
  template <class Make>
  auto temporarily(const Make& make) {
    PlanMemory* const kept = std::exchange(plan_memory_, nullptr);
    auto result = make();
    plan_memory_ = kept;
    return result;
  }

  /// The workspace's, for a one-shot call that does not wait.
  FaultSlot& faults() { return workspace_.arena().faults(); }

  bool is_for_plan() const { return plan_memory_ != nullptr; }

  /// By the plan, so far.
  std::size_t bytes_held() const { return plan_memory_ == nullptr ? 0 : plan_memory_->bytes(); }

  const Exec& exec;
  const Backend backend;
  /// For a call that must keep within a limit: the workspace rounds no block up beyond this.
  std::size_t roomiest_block = std::numeric_limits<std::size_t>::max();

 private:
  template <class T>
  static std::size_t bytes_of(Index count) {
    if (count > std::numeric_limits<Index>::max() / Index{sizeof(T)}) {
      throw OutOfMemoryError("cannot allocate ", count, " elements of ", sizeof(T), " bytes");
    }
    // Rounded as Kokkos does, so that reports match what a profiler shows.
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    return bytes + -bytes % 8;
  }

  template <class T>
  static Index padded_bytes(Index count) {
    constexpr Index cache_line = 128;
    return round_up(static_cast<Index>(bytes_of<T>(count)), cache_line);
  }

  template <class... T, class... Count>
  static std::tuple<T*...> carve(std::byte* memory, Count... counts) {
    const auto take = [&](Index bytes) {
      return bytes == 0 ? nullptr : std::exchange(memory, memory + bytes);
    };
    return {reinterpret_cast<T*>(take(padded_bytes<T>(counts)))...};
  }

  template <class T>
  void place([[maybe_unused]] T* array, [[maybe_unused]] Index count) const {
    if constexpr (is_host<Exec> && !std::is_same_v<T, UnplacedByte>) {
      if (plan_memory_ == nullptr) return;
      touch_pages(exec, plan_memory_->placement, array, count * Index{sizeof(T)});
    }
  }

  Block allocate(const char* label, std::size_t bytes) const {
    using View = Kokkos::View<char*, typename Exec::memory_space>;
    const auto view = std::make_shared<View>(allocate_view<View>(exec, label, bytes));
    return {{view, reinterpret_cast<std::byte*>(view->data())}, bytes};
  }

  Workspace workspace_;
  Arena::Scope scope_;
  PlanMemory* plan_memory_;
  /// A GPU takes 0.1 ms for each large allocation, so the many temporaries of a plan share a few.
  bool is_generous_;
};

}  // namespace quintet::detail
