#include "reference/sptrsv.hpp"

#include <cmath>

namespace quintet::reference {
namespace {

using Size = std::int64_t;

template <class Number>
class Substitution {
 public:
  Substitution(const TriangularSystem& system, const HostArray* given)
      : system_(system),
        A_(system.A),
        given_(given),
        rests_(A_.rows),
        inherited_(A_.rows),
        finite_sizes_(A_.rows) {
    const std::size_t size = system.b.values.size();
    expected_ = {{A_.rows, system.b.cols, {std::is_same_v<Number, Complex>, {}}},
                 std::vector<double>(size)};
    x_.resize(size);
    for (Size vector = 0; vector < system.b.cols; ++vector) solve(vector * A_.rows);
    for (const Number x : x_) expected_.y.values.push_back(x);
  }

  Expected& expected() { return expected_; }

 private:
  /// A transpose goes by the same stored rows, as its columns.
  void solve(Size first) {
    const bool is_transposed = system_.op != Op::none;
    const bool goes_down = (system_.triangle == Triangle::lower) != is_transposed;
    for (Size row = 0; row < A_.rows; ++row) {
      rests_[row] = {};
      inherited_[row] = finite_sizes_[row] = 0;
      add(row, 1, as<Number>(system_.b.values[first + row]));
    }
    for (Size step = 0; step < A_.rows; ++step) {
      const Size row = goes_down ? step : A_.rows - 1 - step;
      if (is_transposed) divide(first, row);
      for (Size k = A_.row_offsets[row]; k < A_.row_offsets[row + 1]; ++k) {
        const Size col = A_.columns[k];
        if (system_.triangle == Triangle::lower ? col >= row : col <= row) continue;
        subtract(is_transposed ? col : row, entry(k), first + (is_transposed ? row : col));
      }
      if (!is_transposed) divide(first, row);
    }
  }

  Number entry(Size k) const {
    const Complex value = A_.values[k];
    return as<Number>(system_.op == Op::conjugate_transpose ? std::conj(value) : value);
  }

  void add(Size row, Number factor, Number other) {
    rests_[row].add(factor * other);
    const double a = std::abs(factor);
    const double b = std::abs(other);
    if (std::isfinite(a) && std::isfinite(b)) finite_sizes_[row] += a * b;
  }

  void subtract(Size row, Number value, Size known) {
    add(row, -value, given_ != nullptr ? as<Number>(given_->values[known]) : x_[known]);
    if (given_ == nullptr) inherited_[row] += std::abs(value) * expected_.slack[known];
  }

  void divide(Size first, Size row) {
    Sum<Number> diagonal;
    if (system_.diagonal == Diagonal::unit) diagonal.add(1);
    for (Size k = A_.row_offsets[row]; k < A_.row_offsets[row + 1]; ++k) {
      if (A_.columns[k] == row && system_.diagonal == Diagonal::stored) diagonal.add(entry(k));
    }
    const Sum<Number>& rest = rests_[row];
    const Number x = x_[first + row] = rest.value / diagonal.value;
    // Below the normal numbers, errors no longer shrink with the values.
    constexpr double underflow = std::numeric_limits<double>::min();
    const double size = std::abs(diagonal.value);
    const double of_rest = (rest.magnitude + underflow) / size + underflow;
    const double of_diagonal = std::isinf(size) ? 0 : diagonal.magnitude / size * std::abs(x);
    expected_.slack[first + row] = (rest.terms + other_roundings) * of_rest +
                                   diagonal.terms * of_diagonal + inherited_[row] / size;
    if (given_ != nullptr && std::isinf(finite_sizes_[row]))
      expected_.slack[first + row] = any_value;
  }

  const TriangularSystem& system_;
  const HostMatrix& A_;
  const HostArray* given_;
  std::vector<Sum<Number>> rests_;
  std::vector<double> inherited_;     // the slack of each row's dependencies
  std::vector<double> finite_sizes_;  // of each row's terms that have no Inf or NaN as a factor
  std::vector<Number> x_;
  Expected expected_;
};

Expected substitute(const TriangularSystem& system, const HostArray* given) {
  if (system.A.values.is_complex || system.b.values.is_complex) {
    return std::move(Substitution<Complex>(system, given).expected());
  }
  return std::move(Substitution<double>(system, given).expected());
}

}  // namespace

Expected sptrsv(const TriangularSystem& system) { return substitute(system, nullptr); }

Expected sptrsv_given(const TriangularSystem& system, const HostArray& x) {
  return substitute(system, &x);
}

}  // namespace quintet::reference
