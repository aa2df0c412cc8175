#pragma once

#include <cstddef>
#include <memory>

namespace quintet {

namespace detail {
class Arena;
}

/// Memory for temporaries, which grows to what its calls need and is then reused.
///
/// Freeing device memory waits for the whole device, so keep a workspace and pass it in the options
/// of calls that repeat. Copies share their memory, as Views do. A workspace serves one call at a
/// time, and is destroyed before Kokkos::finalize. It also lends coordinates and kernel maps their
/// memory, which they keep alive for as long as they need it.
class Workspace {
 public:
  Workspace();
  // No moves, so that a workspace is never left without an arena.
  Workspace(const Workspace&) = default;
  Workspace& operator=(const Workspace&) = default;
  ~Workspace() = default;

  std::size_t bytes() const;

  /// Frees the memory. The workspace stays usable, on any device.
  void release();

  /// Waits for `exec`, and throws what an earlier one-shot product found wrong with its matrix.
  template <class Exec>
  void check(const Exec& exec) const {
    exec.fence();
    throw_if_fault();
  }

  /// For the library's use.
  detail::Arena& arena() const { return *arena_; }

 private:
  void throw_if_fault() const;

  std::shared_ptr<detail::Arena> arena_;
};

}  // namespace quintet
