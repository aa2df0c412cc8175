#pragma once

#include <variant>

#include "core/context.hpp"

namespace quintet::detail {

/// A family's kernels for the context's backend, where those hold memory of their own.
template <class Exec, template <class> class Tuned, template <class> class Generic>
class BackendChoice {
  using Either =
      std::conditional_t<Device<Exec>::has_tuned_kernels, std::variant<Generic<Exec>, Tuned<Exec>>,
                         std::variant<Generic<Exec>>>;

 public:
  template <class... Arguments>
  explicit BackendChoice(Context<Exec>& context, const Arguments&... arguments)
      : kernels_(make(context, arguments...)) {}

  template <class Use>
  auto visit(const Use& use) const {
    return std::visit(use, kernels_);
  }

 private:
  template <class... Arguments>
  static Either make(Context<Exec>& context, const Arguments&... arguments) {
    if constexpr (Device<Exec>::has_tuned_kernels) {
      if (context.backend == Backend::tuned) return Tuned<Exec>(context, arguments...);
    }
    return Generic<Exec>(context, arguments...);
  }

  Either kernels_;
};

}  // namespace quintet::detail
