// op(A) in the format that the model chose: the part of a plan that serves one Op.
#pragma once

#include <quintet/spmv_options.hpp>

#include "core/transpose.hpp"
#include "spmv/analysis.hpp"
#include "spmv/candidates.hpp"
#include "spmv/formats/hyb.hpp"
#include "spmv/generic/scale.hpp"

namespace quintet::detail::spmv {

/// How much a Product may learn about its matrix before it chooses.
enum class Effort { no_analysis, full_analysis };

template <class Exec, class Scalar, class Ordinal, class Offset>
class Product {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  Product(Context<Exec>& context, Op op, const Matrix& A, const SpmvOptions& options,
          const DeviceProfile& profile, Effort effort)
      : backend_(context.backend), conjugate_(op == Op::conjugate_transpose) {
    if (op != Op::none) {
      transposed_ = transpose_pattern(context, A.pattern);
      transposed_values_ =
          context.template lasting<Scalar>("quintet::spmv::transposed_values", A.pattern.entries);
    }
    const Matrix effective = load_transposed(context.exec, A);
    features_ = assumed_features(effective);
    const bool csr_only = effort == Effort::no_analysis;
    const bool is_empty = A.pattern.entries == 0;
    if (!csr_only && !is_empty) analyse_rows(context, effective.pattern, features_);
    decision_ = decide(features_, profile, options, csr_only);
    if (is_empty) return;

    // Slicing is the costly analysis, so it waits until sliced ELL at its best has won.
    std::vector<Slicing<Ordinal>> slicings;
    if (decision_.choice.algorithm == SpmvAlgorithm::sliced_ell) {
      slicings = analyse_slices(context, effective.pattern, options.sort_window, features_);
      decision_ = decide(features_, profile, options, csr_only);
    }
    format_ = convert(context, effective, slicings);
    format_->load_values(context.exec, effective);
  }

  void update_values(const Exec& exec, const Matrix& A) {
    if (format_) format_->load_values(exec, load_transposed(exec, A));
  }

  void apply(const Exec& exec, const Operands<Scalar>& io) const {
    if (!format_ || io.alpha == Scalar(0)) return generic::scale(exec, io.beta, io.y);
    const Index at_once = format_->vectors_at_once();
    for (Index first = 0; first < io.y.cols; first += at_once) {
      Operands<Scalar> batch = io;
      batch.x.data += first * io.x.col_stride;
      batch.y.data += first * io.y.col_stride;
      batch.x.cols = batch.y.cols = smaller(at_once, io.y.cols - first);
      format_->multiply(exec, backend_, batch);
    }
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

  FormatPtr<Exec, Scalar, Ordinal, Offset> convert(
      Context<Exec>& context, const Matrix& A,
      const std::vector<Slicing<Ordinal>>& slicings) const {
    const Choice& choice = decision_.choice;
    switch (choice.algorithm) {
      case SpmvAlgorithm::merge_path:
        return make_merge_path(context, A, features_.longest_row);
      case SpmvAlgorithm::sliced_ell:
        return make_sliced_ell(context, A, slicings.at(choice.slicing));
      case SpmvAlgorithm::ell:
        return make_ell(context, A, features_.longest_row);
      case SpmvAlgorithm::coo:
        return make_coo(context, A, 0);
      case SpmvAlgorithm::hyb:
        return std::make_unique<Hyb<Exec, Scalar, Ordinal, Offset>>(context, A, choice.ell_width);
      default:
        return make_csr_vector(context, A, choice.lanes);
    }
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
