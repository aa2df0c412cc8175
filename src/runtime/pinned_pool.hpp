// Host memory that kernels can write. It is slow to allocate, so it is kept and used again.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device.hpp"

namespace quintet::detail {

/// Lends one T at a time, from pages of `PageItems` that last as long as the process.
template <class T, std::size_t PageItems>
class PinnedPool {
 public:
  static PinnedPool& instance() {
    static auto* const pool = new PinnedPool;  // never destroyed, as a static plan may outlive it
    return *pool;
  }

  T* take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      free_.reserve(items_ + PageItems);  // so that give_back cannot fail
      auto* page = static_cast<T*>(
          Device<Kokkos::DefaultExecutionSpace>::allocate_pinned(PageItems * sizeof(T)));
      for (std::size_t i = 0; i < PageItems; ++i) free_.push_back(page + i);
      items_ += PageItems;
    }
    T* item = free_.back();
    free_.pop_back();
    return item;
  }

  /// One that goes back by itself.
  static auto borrow() {
    const auto give_back = [](T* item) { instance().give_back(item); };
    return std::unique_ptr<T, decltype(give_back)>(instance().take(), give_back);
  }

  void give_back(T* item) {
    const std::lock_guard lock(mutex_);
    free_.push_back(item);
  }

 private:
  std::mutex mutex_;
  std::vector<T*> free_;
  std::size_t items_ = 0;
};

}  // namespace quintet::detail
