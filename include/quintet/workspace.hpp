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
/// of calls that repeat. Copies share their memory, as Views do. Destroy all of them before
/// Kokkos::finalize.
///
/// A workspace holds memory of one device, and serves one call at a time. A call made from within
/// another call's callback may use the same workspace. Coordinates and kernel maps also take their
/// memory from it, and keep that memory alive for as long as they need it.
class Workspace {
 public:
  /// An empty workspace. The first call that needs temporaries allocates them.
  Workspace();
  /// Shares the other's memory. Moving copies too, so a moved-from workspace stays usable.
  Workspace(const Workspace&) = default;
  /// Shares the other's memory, in place of its own.
  Workspace& operator=(const Workspace&) = default;
  /// The last copy frees the memory, except what coordinates and kernel maps still use.
  ~Workspace() = default;

  /// The bytes that it holds, including those that coordinates and kernel maps have taken.
  std::size_t bytes() const;

  /// Frees the memory, except what coordinates and kernel maps still use. The workspace stays
  /// usable, on any device.
  ///
  /// \throws StateError while a call is using the workspace, as in that call's callback
  void release();

  /// Throws any deferred error of the one-shot calls that used this workspace.
  ///
  /// \param exec the instance of those calls, for which it waits
  /// \throws StructureError if a product found a bad row offset or column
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
