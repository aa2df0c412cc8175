// From a backend to a family's kernels. `Tuned` is specialised for each execution space that has
// tuned kernels, so the space decides at compile time which exist.
#pragma once

#include <variant>

#include "core/context.hpp"

namespace quintet::detail {

/// Returns use(kernels), with the backend's kernels made from `arguments`.
template <class Exec, template <class> class Tuned, template <class> class Generic, class Use,
          class... Arguments>
auto with_backend([[maybe_unused]] Backend backend, const Use& use, Arguments&... arguments) {
  if constexpr (Device<Exec>::has_tuned_kernels) {
    if (backend == Backend::tuned) return use(Tuned<Exec>{arguments...});
  }
  return use(Generic<Exec>{arguments...});
}

/// Keeps the kernels of the context's backend, where those hold memory of their own.
template <class Exec, template <class> class Tuned, template <class> class Generic>
class BackendChoice {
  using Either =
      std::conditional_t<Device<Exec>::has_tuned_kernels, std::variant<Generic<Exec>, Tuned<Exec>>,
                         std::variant<Generic<Exec>>>;

 public:
  template <class... Arguments>
  explicit BackendChoice(Context<Exec>& context, const Arguments&... arguments)
      : kernels_(with_backend<Exec, Tuned, Generic>(
            context.backend, [](const auto& kernels) { return Either(kernels); }, context,
            arguments...)) {}

  template <class Use>
  auto visit(const Use& use) const {
    return std::visit(use, kernels_);
  }

 private:
  Either kernels_;
};

}  // namespace quintet::detail
