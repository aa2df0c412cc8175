// The features of new tensors.
#include <algorithm>
#include <quintet/sparse_tensor.hpp>

#include "conv/types.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

template <class Exec, class Scalar>
FeatureView<Exec, Scalar> new_features(const Exec& exec, Index rows, Index channels,
                                       const std::optional<Workspace>& workspace) {
  using View = FeatureView<Exec, Scalar>;
  constexpr const char* label = "quintet::conv::features";
  if (!workspace || rows * channels == 0) return allocate_view<View>(exec, label, rows, channels);
  require_kokkos_running();
  Arena& arena = workspace->arena();
  const Arena::Scope on_this_device(arena, Exec::memory_space::name(), Device<Exec>::id(exec));
  std::vector<Arena::LentView>& all = arena.lent_views();
  const auto find_free = [&](Index fewest_rows, Index most_rows) {
    return std::ranges::find_if(all, [&](const Arena::LentView& lent) {
      const View* view = std::any_cast<View>(&lent.view);
      if (view == nullptr || view->use_count() > 1) return false;
      const auto its_rows = static_cast<Index>(view->extent(0));
      return static_cast<Index>(view->extent(1)) == channels && its_rows >= fewest_rows &&
             its_rows <= most_rows;
    });
  };
  // As with the workspace's blocks, only those of about this size count, and an outgrown one goes.
  auto found = find_free(rows, 2 * rows);
  if (found == all.end()) {
    if (const auto outgrown = find_free(rows / 2, rows); outgrown != all.end()) all.erase(outgrown);
    const View roomy = allocate_view<View>(exec, label, rows + rows / 8, channels);
    found = all.insert(all.end(), {roomy, roomy.size() * sizeof(Scalar)});
  }
  return Kokkos::subview(std::any_cast<const View&>(found->view), std::pair(Index{0}, rows),
                         Kokkos::ALL);
}

#define QUINTET_INSTANTIATE(Exec, Scalar)                                                  \
  template FeatureView<Exec, Scalar> new_features<Exec, Scalar>(const Exec&, Index, Index, \
                                                                const std::optional<Workspace>&);
QUINTET_FOR_SPACE_FEATURE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
