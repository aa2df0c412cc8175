#pragma once

#include <quintet/host_io.hpp>
#include <quintet/report.hpp>
#include <string>

namespace quintet::cli {

/// Draws A's pattern, with the report's partitions and their formats, as SVG. `path` may be - for
/// standard output.
void save_plot(const std::string& path, const std::string& title, const HostMatrix& A,
               const Report& report);

}  // namespace quintet::cli
