// A block matrix in a format that can read only CSR, of which it holds a copy.
#pragma once

#include "matrix/blocks.hpp"
#include "spmv/format.hpp"

namespace quintet::detail::spmv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class ExpandedFormat final : public FormatOf<ExpandedFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  /// make(pattern) converts the copy.
  template <class Make>
  ExpandedFormat(Context<Exec>& context, const Matrix& A, const Features& features,
                 const Make& make) {
    const auto [offsets, columns, values] =
        context.template persistent_together<Offset, Ordinal, std::byte>(
            "quintet::spmv::expanded_blocks", features.rows + 1, features.entries,
            features.entries * features.bytes.stored);
    copy_.pattern = expand_pattern(context.exec, A.pattern, A.block.size, offsets, columns);
    copy_.values = StoredValues{values, A.values.is_single};
    format_ = make(copy_.pattern);
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    const auto& to = copy_.pattern;
    with_both<Scalar>(A.values, copy_.values, [&]<class Stored>(const Stored* from, Stored* own) {
      expand(exec, BlockArrays<Stored, Ordinal, Offset>{{A.pattern, from}, A.block.size},
             ResultArrays<Stored, Ordinal>{to.rows, to.cols, to.entries, {}, nullptr, own});
    });
    format_->load_values(exec, copy_);
  }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    format_->apply(exec, backend, io);
  }

  int vectors_at_once() const override { return format_->vectors_at_once(); }

  DotTerms dot_terms(Backend backend) const override { return format_->dot_terms(backend); }

  std::string describe(const Exec& exec) const override {
    return format_->describe(exec) + "; from a copy of the blocks in CSR";
  }

 private:
  Matrix copy_;
  FormatPtr<Exec, Scalar, Ordinal, Offset> format_;
};

}  // namespace quintet::detail::spmv
