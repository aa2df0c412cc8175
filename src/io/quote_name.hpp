#pragma once

#include <string>
#include <string_view>

namespace quintet::detail::io {

/// As quote, with room for the whole name of a device or a problem.
std::string quote_name(std::string_view name);

}  // namespace quintet::detail::io
