// Operands as the command line names them.
#pragma once

#include <quintet/host_cloud.hpp>
#include <quintet/host_vector.hpp>
#include <string>

namespace quintet::cli {

/// `source` is a file, - for standard input, or gen: and a recipe.
HostMatrix matrix_from(const std::string& source, const ReadOptions& options);

/// Throws ShapeError, whose message starts with `demand`, before any vector is read for A.
void require_square(const HostMatrix& A, const char* demand);

/// `source` is a file or -. Without one, the result is a vector of `rows` ones.
HostArray vectors_from(const std::string& source, std::int64_t rows, const ReadOptions& options);

/// `source` is a file or -, with one column or one row. Every stored element is an entry.
HostSparseVector sparse_vector_from(const std::string& source);

/// `source` is as for a matrix. A cloud with no features gets one, of 1.
HostCloud cloud_from(const std::string& source, const CloudOptions& options);

}  // namespace quintet::cli
