// The one C structure of options, as each plan's own.
#pragma once

#include <algorithm>
#include <functional>
#include <quintet/ilu_options.hpp>
#include <quintet/semiring.hpp>

#include "types.hpp"

namespace quintet::c {

template <class Algorithm, std::size_t Count>
Algorithm algorithm_named(const char* name, const std::array<Algorithm, Count>& all) {
  if (name == nullptr || name == to_string(Algorithm::automatic)) return Algorithm::automatic;
  std::string known;
  for (const Algorithm algorithm : all) {
    if (name == to_string(algorithm)) return algorithm;
    known += detail::concat(", ", to_string(algorithm));
  }
  throw ArgumentError("the plan has no algorithm \"", name, "\": it has automatic", known);
}

/// `algorithms` is the family's list, if it has one.
template <class Options, class... Algorithms>
Options options_of(const quintet_options* given, const Algorithms&... algorithms) {
  Options to;
  if (given == nullptr) return to;
  const quintet_options& from = *given;
  if (std::any_of(std::begin(from.reserved), std::end(from.reserved), std::identity())) {
    throw ArgumentError("the options' reserved members are not 0: start from a structure of zeros");
  }
  if (from.memory_limit < 0) throw ArgumentError("memory_limit is ", from.memory_limit);
  const auto limit =
      from.memory_limit == 0 ? std::nullopt : std::optional<std::size_t>(from.memory_limit);
  to.backend = enumerator<Backend>(from.backend, 3, "backend");
  to.check_matrix = from.skip_checks == 0;
  if constexpr (sizeof...(algorithms) > 0) {
    to.algorithm = algorithm_named(from.algorithm, algorithms...);
    to.autotune = from.autotune != 0;
  }
  if constexpr (requires { to.expected_calls; }) {
    if (from.expected_calls != 0) to.expected_calls = from.expected_calls;
  }
  if constexpr (requires { to.memory_limit; }) to.memory_limit = limit;
  if constexpr (requires { to.recording_limit; }) to.recording_limit = limit;
  if constexpr (requires { to.deterministic; }) to.deterministic = from.deterministic != 0;
  if constexpr (requires { to.storage; })
    to.storage = enumerator<Storage>(from.storage, 2, "storage");
  if constexpr (requires { to.triangle; }) {
    constexpr Triangle triangles[] = {Triangle::automatic, Triangle::lower, Triangle::upper};
    to.triangle = triangles[enumerator<int>(from.triangle, 3, "triangle")];
    to.diagonal = enumerator<Diagonal>(from.diagonal, 2, "diagonal");
  }
  if constexpr (requires { to.factorization; }) {
    to.factorization = enumerator<Factorization>(from.factorization, 2, "factorization");
    to.shift = from.shift;
  }
  if constexpr (requires { to.semiring; })
    to.semiring = enumerator<Semiring>(from.semiring, 3, "semiring");
  return to;
}

}  // namespace quintet::c
