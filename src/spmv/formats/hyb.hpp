// HYB: ELL up to a cut-off width, and COO for the rest of each longer row.
#pragma once

#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Hyb final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  Hyb(Context<Exec>& context, const Matrix& A, Index width, LaunchShape shape)
      : head_(make_ell(context, A, width, shape)), tail_(make_coo(context, A, width)) {}

  void load_values(const Exec& exec, const Matrix& A) override {
    head_->load_values(exec, A);
    tail_->load_values(exec, A);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    head_->apply(exec, backend, io);
    tail_->apply(exec, backend, {io.alpha, io.x, Scalar(1), io.y});
  }

  int vectors_at_once() const override { return 1; }

  std::string describe() const override {
    return concat("ELL of ", head_->describe(), "; COO of ", tail_->describe());
  }

 private:
  FormatPtr<Exec, Scalar, Ordinal, Offset> head_;
  FormatPtr<Exec, Scalar, Ordinal, Offset> tail_;
};

}  // namespace quintet::detail::spmv
