#include "reference/spmspv.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <quintet/error.hpp>

namespace quintet::reference {
namespace {

template <class Number>
Number truth(Number value) {
  return value == 0.0 ? 0 : 1;
}

template <class Number>
void add(Semiring semiring, Sum<Number>& sum, Number term) {
  if (semiring == Semiring::plus_times || semiring == Semiring::plus_pair) return sum.add(term);
  const double sign = semiring == Semiring::max_times ? -1 : 1;
  if (semiring == Semiring::or_and) {
    sum.value = truth(sum.value + truth(term));
  } else if (sum.terms == 0 || std::isnan(std::real(term)) ||
             sign * std::real(term) < sign * std::real(sum.value)) {
    sum.value = term;
  }
  ++sum.terms;
}

template <class Number>
void add_product(Semiring semiring, Sum<Number>& sum, Number entry, const Sum<Number>& x) {
  if (semiring == Semiring::or_and) return add(semiring, sum, truth(entry) * x.value);
  if (semiring == Semiring::plus_pair) return add(semiring, sum, Number(1));
  if (semiring == Semiring::min_second || semiring == Semiring::max_times) {
    const Number term = semiring == Semiring::min_second ? x.value : entry * x.value;
    sum.magnitude = std::fmax(sum.magnitude, std::abs(term));
    return add(semiring, sum, term);
  }
  if (semiring == Semiring::min_plus) {
    sum.magnitude = std::fmax(sum.magnitude, std::abs(entry) + std::abs(x.value));
    return add(semiring, sum, entry + x.value);
  }
  sum.value += entry * x.value;
  sum.magnitude += std::abs(entry) * x.magnitude;
  sum.terms += x.terms;
}

template <class Number>
ExpectedVector spmspv_in(Op op, Semiring semiring, const HostMatrix& A, const HostSparseVector& x,
                         const std::vector<bool>& allowed) {
  std::vector<Sum<Number>> factors(x.length);
  for (std::int64_t i = 0; i < x.size(); ++i) {
    add(semiring, factors.at(x.indices[i]), as<Number>(x.values[i]));
  }
  const std::int64_t length = op == Op::none ? A.rows : A.cols;
  std::vector<Sum<Number>> sums(length);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const Sum<Number>& factor = factors[op == Op::none ? A.columns[k] : row];
      if (factor.terms == 0) continue;
      const Complex entry = op == Op::conjugate_transpose ? std::conj(A.values[k]) : A.values[k];
      add_product(semiring, sums[op == Op::none ? row : A.columns[k]], as<Number>(entry), factor);
    }
  }
  ExpectedVector expected = {{length, {}, {std::is_same_v<Number, Complex>, {}}}, {}};
  for (std::int64_t i = 0; i < length; ++i) {
    if (sums[i].terms == 0 || (!allowed.empty() && !allowed[i])) continue;
    expected.y.indices.push_back(i);
    expected.y.values.push_back(sums[i].value);
    const double roundings = semiring == Semiring::plus_times ? sums[i].terms : 0;
    expected.slack.push_back((roundings + other_roundings) * sums[i].magnitude);
  }
  return expected;
}

}  // namespace

std::string ExpectedVector::first_difference(const HostSparseVector& actual, double epsilon) const {
  using detail::concat;
  if (actual.length != y.length) return concat("the length is ", actual.length, ", not ", y.length);
  const auto [own, other] = std::ranges::mismatch(y.indices, actual.indices);
  if (own != y.indices.end() && (other == actual.indices.end() || *own < *other)) {
    return concat("row ", *own + 1, " lacks its entry");
  }
  if (other != actual.indices.end()) return concat("row ", *other + 1, " has an entry too many");
  for (std::size_t i = 0; i < y.indices.size(); ++i) {
    if (!agrees(actual.values[i], y.values[i], slack[i] * epsilon, y.values.is_complex)) {
      return concat(std::setprecision(17), "row ", y.indices[i] + 1, " is ", actual.values[i],
                    ", not ", y.values[i]);
    }
  }
  return {};
}

ExpectedVector spmspv(Op op, Semiring semiring, const HostMatrix& A, const HostSparseVector& x,
                      const std::vector<bool>& allowed) {
  return A.values.is_complex || x.values.is_complex
             ? spmspv_in<Complex>(op, semiring, A, x, allowed)
             : spmspv_in<double>(op, semiring, A, x, allowed);
}

}  // namespace quintet::reference
