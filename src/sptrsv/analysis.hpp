// All that a solve does with a pattern alone. It runs where the matrix lives, on at least one row.
#pragma once

#include "runtime/context.hpp"
#include "sptrsv/levelled.hpp"
#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {

/// The triangle of op(A). Any array that is not the caller's is a temporary.
template <class Ordinal, class Offset>
struct Analysis {
  Features features;
  bool conjugate = false;
  Triangular<Ordinal, Offset> triangle = {};
  const Offset* sources = nullptr;  // for a transpose, where each entry is in the caller's matrix
  Levelled<Ordinal, Offset> levelled = {};  // once the levels have been found
};

/// Transposes A if `op` asks, and in one pass over the rows adds the features that need no levels.
template <class Exec, class Ordinal, class Offset>
Analysis<Ordinal, Offset> analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                  Op op, Triangle triangle, const Features& features);

/// Adds the level sets, and the features that need them. `other` may be the analysis of the same
/// matrix's other triangle: if the pattern is symmetric, its levels serve in reverse.
template <class Exec, class Ordinal, class Offset>
void add_levels(Context<Exec>& context, Analysis<Ordinal, Offset>& analysis,
                const DeviceProfile& profile, const Analysis<Ordinal, Offset>* other = nullptr);

template <class Exec, class Ordinal, class Offset>
BandLoads sample_band_loads(Context<Exec>& context, const Levelled<Ordinal, Offset>& A, int batch,
                            int processors);

/// Cuts the rows into the hybrid's tasks: a run of 32 rows, or one row of a run of long ones.
/// Writes their first indices and an end, and returns their number.
template <class Exec, class Ordinal, class Offset>
Index cut_tasks(const Exec& exec, const Triangular<Ordinal, Offset>& triangle, Ordinal* starts);

}  // namespace quintet::detail::sptrsv
