// Times choices on one triangle, for tuning and for calibration. Defined in solver.cpp.
#pragma once

#include "runtime/context.hpp"
#include "sptrsv/analysis.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Trials {
 public:
  /// Takes b and x from the context's temporaries. b is zero, so that no solve overflows.
  Trials(Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A);

  /// `analysis` is of A, and has its levels if the choice needs them.
  model::Timing time(const Analysis<Ordinal, Offset>& analysis, const Choice& choice) const;

 private:
  const Context<Exec>& context_;
  CsrArrays<Scalar, Ordinal, Offset> A_;
  System<Scalar> io_;
};

}  // namespace quintet::detail::sptrsv
