// Times choices on one matrix, for tuning and for calibration.
#pragma once

#include "model/rank.hpp"
#include "runtime/context.hpp"
#include "spmv/choice.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Trials {
 public:
  /// Takes x and y from the context's temporaries. `analysed` is the pattern of A's single entries.
  Trials(Context<Exec>& context, const StoredCsr<Ordinal, Offset>& A,
         const CsrPattern<Ordinal, Offset>& analysed);

  model::Timing time(Backend backend, const Features& features, const Choice& choice) const;

 private:
  const Exec& exec_;
  StoredCsr<Ordinal, Offset> A_;
  CsrPattern<Ordinal, Offset> analysed_;
  Operands<Scalar> io_;
};

}  // namespace quintet::detail::spmv
