// Which columns of a table are the position, by the names in its header.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace quintet::detail::io {

/// The columns of x, y and z.
using Axes = std::array<std::size_t, 3>;

/// Nothing, unless each axis is plainly named. Of several names for one, the first of the plainest
/// counts: x before pos_x, and z before height.
std::optional<Axes> find_axes(const std::vector<std::string_view>& names);

/// Whether `name` is one such as id or time, which no coordinate has.
bool names_a_label(std::string_view name);

}  // namespace quintet::detail::io
