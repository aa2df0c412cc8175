#include "input.hpp"

#include <iostream>
#include <quintet/error.hpp>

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

HostArray vectors_from(const std::string& source, std::int64_t rows, const ReadOptions& options) {
  if (source.empty()) return {rows, 1, {false, std::vector<double>(rows, 1.0)}};
  const Progress progress("reading the vectors");
  return source == "-" ? load_array(std::cin, standard_input, options)
                       : load_array(source, options);
}

HostSparseVector sparse_vector_from(const std::string& source, const ReadOptions& options) {
  HostMatrix x = matrix_from(source, options);
  if (x.cols != 1 && x.rows != 1) {
    throw ShapeError("the matrix in ", source, " is ", x.rows, " x ", x.cols,
                     ", but a sparse vector has one column or one row");
  }
  if (x.cols != 1) return {x.cols, std::move(x.columns), std::move(x.values)};
  HostSparseVector vector = {x.rows, {}, std::move(x.values)};
  for (std::int64_t row = 0; row < x.rows; ++row)
    vector.indices.resize(x.row_offsets[row + 1], row);
  return vector;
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
