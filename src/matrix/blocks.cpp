// The compiled side of to_csr.
#include "matrix/blocks.hpp"

#include <quintet/block_matrix.hpp>

#include "instances.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/summed_pattern.hpp"

namespace quintet::detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
bool expand_blocks(const Exec& exec, const BlockArrays<Scalar, Ordinal, Offset>& A,
                   const ResultFor<Scalar, Ordinal>& result_for) {
  return public_call(expand_label, [&] {
    const auto sound = KnownPattern().learn(exec, A, blocks_name);
    const bool is_sorted = has_sorted_rows(exec, sound.pattern);
    expand(exec, sound, result_for(expanded_size(sound.pattern, A.size).entries));
    return is_sorted;
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template bool expand_blocks(const Exec&, const BlockArrays<Scalar, Ordinal, Offset>&, \
                              const ResultFor<Scalar, Ordinal>&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
