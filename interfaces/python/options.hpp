// From keywords to the plans' options.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <quintet/quintet.hpp>

#include "arrays.hpp"

namespace quintet::python {

/// The enumerator that `to_string` spells so.
template <class Enums>
auto named(const char* option, const std::string& name, const Enums& choices) {
  std::string names;
  for (const auto choice : choices) {
    if (to_string(choice) == name) return choice;
    names += concat(names.empty() ? "" : ", ", to_string(choice));
  }
  throw ArgumentError("the ", option, " '", name, "' is none of ", names);
}

class Keywords {
 public:
  explicit Keywords(const nb::dict& given) : left_(nb::cast<nb::dict>(given.attr("copy")())) {}

  /// Leaves `field` as it is if the keyword was not given.
  template <class T>
  void take(const char* name, T& field) {
    if (!left_.contains(name)) return;
    const nb::object value = left_.attr("pop")(name);
    if (!nb::try_cast(value, field)) {
      throw nb::type_error(concat(name, " cannot be ", nb::repr(value).c_str()).c_str());
    }
  }

  template <class Enum, class Enums>
  void take(const char* name, Enum& field, const Enums& choices) {
    std::string spelling(to_string(field));
    take(name, spelling);
    if (spelling != to_string(field)) field = named(name, spelling, choices);
  }

  void require_all_taken() const {
    if (left_.empty()) return;
    throw nb::type_error(concat("there is no option ", nb::repr(left_.keys()[0]).c_str()).c_str());
  }

 private:
  nb::dict left_;
};

inline auto algorithms_of(SpmvAlgorithm /*kind*/) { return spmv_algorithms; }
inline auto algorithms_of(SptrsvAlgorithm /*kind*/) { return sptrsv_algorithms; }
inline auto algorithms_of(SpgemmAlgorithm /*kind*/) { return spgemm_algorithms; }
inline auto algorithms_of(SpmspvAlgorithm /*kind*/) { return spmspv_algorithms; }
inline auto algorithms_of(BfsAlgorithm /*kind*/) { return bfs_algorithms; }

template <class Options>
Options options_from(const nb::dict& given) {
  Keywords keywords(given);
  Options options;
#define QUINTET_TAKE(field, ...) \
  if constexpr (requires { options.field; }) keywords.take(#field, __VA_ARGS__)
  QUINTET_TAKE(algorithm, options.algorithm, algorithms_of(options.algorithm));
  QUINTET_TAKE(backend, options.backend, std::array{Backend::tuned, Backend::generic});
  QUINTET_TAKE(storage, options.storage, std::array{Storage::exact, Storage::float32});
  QUINTET_TAKE(triangle, options.triangle, std::array{Triangle::lower, Triangle::upper});
  QUINTET_TAKE(diagonal, options.diagonal, std::array{Diagonal::stored, Diagonal::unit});
  QUINTET_TAKE(factorization, options.factorization,
               std::array{Factorization::ilu0, Factorization::ic0});
  QUINTET_TAKE(semiring, options.semiring, semirings);
  QUINTET_TAKE(conjugate, options.conjugate);
  QUINTET_TAKE(recording_limit, options.recording_limit);
  QUINTET_TAKE(shift, options.shift);
  QUINTET_TAKE(deterministic, options.deterministic);
  QUINTET_TAKE(expected_calls, options.expected_calls);
  QUINTET_TAKE(memory_limit, options.memory_limit);
  QUINTET_TAKE(workspace_limit, options.workspace_limit);
  QUINTET_TAKE(check_matrix, options.check_matrix);
  QUINTET_TAKE(autotune, options.autotune);
#undef QUINTET_TAKE
  keywords.require_all_taken();
  return options;
}

}  // namespace quintet::python
