// Times choices on one matrix, for tuning and for calibration.
#pragma once

#include <quintet/detail/timing.hpp>

#include "spmv/checks.hpp"
#include "spmv/formats/convert.hpp"
#include "spmv/generic/scale.hpp"
#include "spmv/model/experiments.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Trials {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  /// Takes x and y from the context's temporaries.
  Trials(Context<Exec>& context, const Matrix& A) : exec_(context.exec), A_(A) {
    const auto zeros = [&](Index rows) {
      const DenseArray<Scalar> vector = {context.template temporary<Scalar>(rows), rows, 1, 1,
                                         rows};
      generic::scale(exec_, Scalar(0), vector);
      return vector;
    };
    const DenseArray<Scalar> x = zeros(A.pattern.cols);
    io_ = {Scalar(1), {x.data, x.rows, 1, 1, x.rows}, Scalar(0), zeros(A.pattern.rows)};
  }

  /// Holds the choice's memory only while it runs.
  model::Timing time(Backend backend, const Features& features, const Choice& choice) const {
    Storage storage;
    Context<Exec> context(exec_, backend, std::nullopt, &storage);
    wait_for(exec_, "quintet::spmv::trial");
    const Kokkos::Timer timer;
    const auto format = convert(context, A_, features, choice);
    wait_for(exec_, "quintet::spmv::trial");
    const double setup_seconds = timer.seconds();
    const double seconds = seconds_per_call(exec_, model::trial_batch_seconds, [&] {
      require_operands(exec_, Op::none, A_, io_);  // as every product does
      format->apply(exec_, backend, io_);
    });
    return {seconds, setup_seconds};
  }

 private:
  const Exec& exec_;
  Matrix A_;
  Operands<Scalar> io_;
};

}  // namespace quintet::detail::spmv
