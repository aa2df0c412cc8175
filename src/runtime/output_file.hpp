#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace quintet::detail {

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

/// For a program's main: a signal that ends the process, such as an interrupt, then first removes
/// what replace_file is writing. It serves one file at a time.
void remove_drafts_on_signals();

/// Whether replace_file would replace anything.
bool holds_data(const std::filesystem::path& path);

}  // namespace quintet::detail
