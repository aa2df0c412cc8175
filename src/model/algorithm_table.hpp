// A family's algorithms, in the one place that knows them all.
#pragma once

#include <algorithm>
#include <array>
#include <quintet/error.hpp>
#include <string_view>

namespace quintet::detail::model {

/// Each of `Rows` is a type with the static members
///   id, name: its value in the family's enumeration, and its name in reports, flags and tunings
/// and whichever functions the family needs to say when it applies, what it costs and how to build
/// it. `Listed` is the public array from which users, tests and benchmarks take the algorithms.
template <const auto& Listed, class... Rows>
class AlgorithmTable {
  using Algorithm = typename std::remove_cvref_t<decltype(Listed)>::value_type;
  static_assert(std::array<Algorithm, sizeof...(Rows)>{Rows::id...} == Listed,
                "each listed algorithm needs its row, in order");

 public:
  /// Calls use(Row{}) for each row.
  template <class Use>
  static void for_each(const Use& use) {
    (use(Rows{}), ...);
  }

  /// Returns use(Row{}) for the row of `algorithm`, which is one of those listed.
  template <class Use>
  static auto visit(Algorithm algorithm, const Use& use) {
    return visit_from<Use, Rows...>(algorithm, use);
  }

  /// What to_string returns. `type` names the enumeration, for a value outside it.
  static std::string_view name_of(Algorithm algorithm, const char* type) {
    if (algorithm == Algorithm::automatic) return "automatic";
    if (std::ranges::count(Listed, algorithm) == 0) {
      throw ArgumentError("there is no ", type, " with the value ", static_cast<int>(algorithm));
    }
    return visit(algorithm, [](auto row) { return std::string_view(row.name); });
  }

 private:
  template <class Use, class First, class... Others>
  static auto visit_from([[maybe_unused]] Algorithm algorithm, const Use& use) {
    if constexpr (sizeof...(Others) > 0) {
      if (algorithm != First::id) return visit_from<Use, Others...>(algorithm, use);
    }
    return use(First{});
  }
};

}  // namespace quintet::detail::model
