// op(A) in the forms that the model keeps, and the memory in which products gather.
#pragma once

#include <memory>
#include <quintet/detail/sparse_arrays.hpp>

#include "runtime/context.hpp"
#include "spmspv/model/decision.hpp"

namespace quintet::detail::spmspv {

template <class Exec, class Scalar, class Ordinal, class Offset>
class Product {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  /// With `only_size`, for one x of that many entries.
  Product(Context<Exec>& context, Op op, const Matrix& A, const SpmspvOptions& options,
          const DeviceProfile& profile, std::optional<Index> only_size = std::nullopt);

  /// An x that has to be sorted takes temporaries from `context`, or without one from the plan.
  /// The tuned kernels enqueue `sample` while the host would otherwise only wait for y's size.
  void apply(const Exec& exec, const SparseOperands<Scalar, Ordinal>& io,
             Context<Exec>* context = nullptr, PendingSample* sample = nullptr) const;

  void update_values(const Exec& exec, const Matrix& A);
  void explain(Report& report, const DeviceProfile& profile) const;
  const Features& features() const;
  /// What it keeps for an x that is out of order.
  std::size_t sorting_bytes() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace quintet::detail::spmspv
