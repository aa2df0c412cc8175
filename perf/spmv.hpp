// What the SpMV benchmark and its peers share.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>
#include <vector>

#include "harness.hpp"
#include "inputs.hpp"

namespace quintet::perf {

/// y = A * x.
template <class Scalar>
struct SpmvProblem {
  const HostMatrix* host_A;
  CsrMatrix<Scalar, Exec::memory_space> A;
  Kokkos::View<Scalar*> x;
  Kokkos::View<Scalar*> y;
};

/// Each function does all of its library's preprocessing, and returns the product.
struct SpmvImplementation {
  std::string name;
  std::function<Call(const SpmvProblem<double>&)> real;
  std::function<Call(const SpmvProblem<Kokkos::complex<double>>&)> complex;

  /// From one function that takes either problem.
  template <class Prepare>
  SpmvImplementation(std::string spelling, const Prepare& prepare)
      : name(std::move(spelling)), real(prepare) {
#if QUINTET_ENABLE_COMPLEX_DOUBLE
    complex = prepare;
#endif
  }
};

void add_cusparse(std::vector<SpmvImplementation>& all);
void add_kokkos_kernels(std::vector<SpmvImplementation>& all);

void add_spmv_benchmarks(const std::vector<Input>& inputs);

/// Frees the input that is on the device.
void release_spmv_input();

/// The entries of each input that has been loaded, by name.
const std::map<std::string, std::int64_t>& spmv_entries();

/// The report of each of Quintet's plans that has run, by input and then by implementation.
const std::map<std::string, std::map<std::string, Report>>& spmv_reports();

/// Each input's speed-up over the peers, and how well the model predicted and chose.
void print_spmv_summary(std::ostream& out, const std::vector<Input>& inputs);

}  // namespace quintet::perf
