#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace quintet::detail::io {

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

/// Whether replace_file would replace anything.
bool holds_data(const std::filesystem::path& path);

}  // namespace quintet::detail::io
