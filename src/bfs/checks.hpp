#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "runtime/operands.hpp"

namespace quintet::detail::bfs {

template <class Exec, class Ordinal, class Offset>
void require_operands(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                      const SearchOperands<Ordinal>& io) {
  const Named<Ordinal> outputs[] = {{io.levels, "levels"}, {io.parents, "parents"}};
  for (const auto& [array, name] : outputs) {
    if (array.cols > 0 && array.rows != A.rows) {
      throw ShapeError("the graph has ", A.rows, " vertices, but ", name, " has ", array.rows,
                       " elements");
    }
  }
  require_apart(exec, A, {operand("the levels", io.levels), operand("the parents", io.parents)},
                {operand("the sources", io.sources.listed)});
}

}  // namespace quintet::detail::bfs
