// op(A) in the format that was chosen: the part of a plan that serves one Op.
#pragma once

#include <quintet/spmv_options.hpp>

#include "matrix/transpose.hpp"
#include "spmv/formats/convert.hpp"
#include "spmv/generic/scale.hpp"
#include "spmv/model/decision.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Product {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  /// `decide` takes a Problem and Inquiries, and returns a Decision.
  template <class Decide>
  Product(Context<Exec>& context, Op op, const Matrix& A, const SpmvOptions& options,
          const DeviceProfile& profile, bool analyses, const Decide& decide)
      : backend_(context.backend), conjugate_(op == Op::conjugate_transpose) {
    if (op != Op::none) {
      transposed_ = transpose_pattern(context, A.pattern);
      transposed_values_ = context.template persistent<Scalar>("quintet::spmv::transposed_values",
                                                               A.pattern.entries);
    }
    const Matrix effective = load_transposed(context.exec, A);
    features_ = assumed_features(effective);
    if (A.pattern.entries == 0) {
      if (options.algorithm != SpmvAlgorithm::automatic) decision_.choice = {{options.algorithm}};
      decision_.reason = "there is nothing to multiply";
      return;
    }
    if (analyses) analyse(context, effective.pattern, options.sort_window, features_);

    Slicings<Ordinal> slicings;
    std::optional<Trials<Exec, Scalar, Ordinal, Offset>> trials;
    const Inquiries device = {.survey =
                                  [&](bool sorted) {
                                    slicings[sorted] = analyse_slicing(context, effective.pattern,
                                                                       sorted, features_);
                                  },
                              .time =
                                  [&](const Choice& choice) {
                                    if (!trials) trials.emplace(context, effective);
                                    return trials->time(backend_, features_, choice).seconds;
                                  }};
    decision_ = decide(Problem{features_, profile, options, backend_}, device);
    format_ = convert(context, effective, features_, decision_.choice, slicings);
  }

  void update_values(const Exec& exec, const Matrix& A) {
    if (format_) format_->load_values(exec, load_transposed(exec, A));
  }

  void apply(const Exec& exec, const Operands<Scalar>& io) const {
    if (!format_ || io.alpha == Scalar(0)) return generic::scale(exec, io.beta, io.y);
    format_->apply(exec, backend_, io);
  }

  const Features& features() const { return features_; }
  const Decision& decision() const { return decision_; }
  std::string describe() const { return format_ ? format_->describe() : "no entries"; }

 private:
  /// op(A), with its values brought up to date.
  Matrix load_transposed(const Exec& exec, const Matrix& A) {
    if (!transposed_) return A;
    gather_values(exec, A.pattern.entries, transposed_->sources, A.values, transposed_values_,
                  conjugate_);
    return {transposed_->pattern, transposed_values_};
  }

  Backend backend_;
  bool conjugate_;
  std::optional<TransposedPattern<Ordinal, Offset>> transposed_;
  Scalar* transposed_values_ = nullptr;
  Features features_;
  Decision decision_;
  FormatPtr<Exec, Scalar, Ordinal, Offset> format_;  // null for a matrix with no entries
};

}  // namespace quintet::detail::spmv
