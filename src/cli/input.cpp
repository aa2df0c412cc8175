#include "input.hpp"

#include <algorithm>
#include <iostream>

#include "output.hpp"

namespace quintet::cli {
namespace {

constexpr std::string_view generator_prefix = "gen:";
constexpr const char* standard_input = "<stdin>";

}  // namespace

HostMatrix matrix_from(const std::string& source, const ReadOptions& options) {
  if (source.starts_with(generator_prefix)) {
    const Progress progress("generating the matrix");
    return generate_matrix(source.substr(generator_prefix.size()));
  }
  const Progress progress("reading the matrix");
  return source == "-" ? load_matrix(std::cin, standard_input, options)
                       : load_matrix(source, options);
}

void require_square(const HostMatrix& A, const char* demand) {
  if (A.rows != A.cols) throw ShapeError(demand, ", but this one is ", A.rows, " x ", A.cols);
}

HostArray vectors_from(const std::string& source, std::int64_t rows, const ReadOptions& options) {
  if (source.empty()) return {rows, 1, {false, std::vector<double>(rows, 1.0)}};
  const Progress progress("reading the vectors");
  // The matrix vouches for a vector of its own size, however few entries that has.
  const ReadOptions raised = {std::max(options.max_empty_rows, rows)};
  return source == "-" ? load_array(std::cin, standard_input, raised) : load_array(source, raised);
}

HostSparseVector sparse_vector_from(const std::string& source) {
  const Progress progress("reading the vector");
  return source == "-" ? load_sparse_vector(std::cin, standard_input) : load_sparse_vector(source);
}

HostCloud cloud_from(const std::string& source, const CloudOptions& options) {
  const bool is_generated = source.starts_with(generator_prefix);
  const Progress progress(is_generated ? "generating the cloud" : "reading the cloud");
  HostCloud cloud = is_generated    ? generate_cloud(source.substr(generator_prefix.size()))
                    : source == "-" ? load_cloud(std::cin, standard_input, options)
                                    : load_cloud(source, options);
  if (cloud.channels == 0) {
    cloud.channels = 1;
    cloud.features.assign(cloud.size(), 1);
  }
  return cloud;
}

}  // namespace quintet::cli
