// NumPy's .npy: a signature, a Python dictionary that describes one array, and its bytes.
#include <algorithm>

#include "io/binary_number.hpp"
#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

struct NpyColumn {
  NumberType type;
  std::size_t offset;  // in a point's bytes
};

/// How the points lie in an array.
struct NpyLayout {
  std::int64_t points = 0;
  std::vector<NpyColumn> columns = {};
  std::vector<std::string> names = {};  // of a structured array's columns
  std::size_t point_bytes = 0;
  bool is_by_columns = false;
};

std::string read_dictionary(LineReader& lines) {
  std::string bytes;
  if (!lines.read_bytes(bytes, npy_signature.size() + 2) || !bytes.starts_with(npy_signature)) {
    lines.fail("the file lacks the signature of NumPy's .npy", cloud_formats_hint);
  }
  const int version = static_cast<unsigned char>(bytes[npy_signature.size()]);
  if (version < 1 || version > 3) lines.fail("unknown version ", version, ": expected 1, 2 or 3");
  const NumberType length_type = {NumberKind::unsigned_integer, version == 1 ? 2 : 4};
  if (lines.read_bytes(bytes, length_type.bytes)) {
    const auto length = static_cast<std::size_t>(length_type.decode(bytes.data()));
    if (length > LineReader::longest_line) {
      lines.fail("the header is longer than the limit of ", LineReader::longest_line, " bytes");
    }
    if (lines.read_bytes(bytes, length)) return bytes;
  }
  lines.fail("the file ends within its header");
}

/// The words, numbers and closing brackets of a Python literal, which say all that is needed.
using Tokens = std::vector<std::string_view>;

Tokens tokens_of(std::string_view text) {
  constexpr std::string_view between = " \t\r\n{}(,:";
  Tokens tokens;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text[0] == '\'' || text[0] == '"') {
      length = std::min(text.find(text[0], 1), text.size() - 1) + 1;
      tokens.push_back(text.substr(1, std::max<std::size_t>(length, 2) - 2));
    } else if (between.find(text[0]) == std::string_view::npos) {
      length = std::clamp<std::size_t>(text.find_first_of(" \t\r\n{}(),:[]"), 1, text.size());
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

/// Reads the dictionary's keys, in any order.
class NpyHeader {
 public:
  NpyHeader(const LineReader& lines, std::string_view dictionary)
      : lines_(lines), tokens_(tokens_of(dictionary)) {
    while (next_ < tokens_.size()) {
      const std::string_view key = take();
      if (key == "descr") {
        read_description();
      } else if (key == "fortran_order") {
        is_fortran_order_ = take() == "True";
      } else if (key == "shape") {
        read_shape();
      } else {
        lines_.fail("the header has the unknown key ", quote(key));
      }
    }
    if (layout_.columns.empty()) lines_.fail("the header gives no type of number");
  }

  /// `columns` vouches for an array that would otherwise seem transposed.
  NpyLayout layout(std::optional<int> columns) && {
    const bool is_structured = !layout_.names.empty();
    if (shape_.size() != (is_structured ? 1U : 2U)) {
      lines_.fail("the array has rank ", shape_.size(), ", but needs a row for each point: ",
                  is_structured ? "ravel() it" : "reshape it, as by reshape(-1, 3)");
    }
    layout_.points = shape_[0];
    require_cloud_size(lines_, layout_.points);
    if (is_structured) return std::move(layout_);

    constexpr std::int64_t most_usual_columns = 9;
    const std::int64_t width = shape_[1];
    const bool seems_transposed = !columns && layout_.points >= 3 &&
                                  layout_.points <= most_usual_columns &&
                                  width > most_usual_columns;
    if (width < 3 || width > most_point_columns || seems_transposed) {
      lines_.fail("the array is ", layout_.points, " x ", width,
                  ", but needs a row for each point, ", "of 3 to ", most_point_columns,
                  " columns that start with x, y and z",
                  seems_transposed ? ": transpose it, or confirm it with --columns" : "");
    }
    while (std::ssize(layout_.columns) < width) add_column(layout_.columns[0].type);
    layout_.is_by_columns = is_fortran_order_;
    return std::move(layout_);
  }

 private:
  std::string_view take() {
    if (next_ == tokens_.size()) lines_.fail("the header ends too soon");
    return tokens_[next_++];
  }

  /// Takes the next token if it is `token`.
  bool skip(std::string_view token) {
    if (take() == token) return true;
    --next_;
    return false;
  }

  void read_shape() {
    for (shape_.clear(); !skip(")");) {
      std::string_view extent = take();
      if (extent.ends_with('L')) extent.remove_suffix(1);  // as Python 2 wrote it
      if (parse_integer(extent, shape_.emplace_back()) != std::errc{} || shape_.back() < 0) {
        lines_.fail("the extent ", quote(extent), " is not a count");
      }
    }
  }

  /// A type such as '<f4', or a list such as [('x', '<f4'), ('', '|V4')], whose second is padding.
  void read_description() {
    layout_ = {};
    if (!skip("[")) return add_column(type_of(take()));
    while (!skip("]")) {
      const std::string_view name = take();
      const std::string_view type = take();
      if (!skip(")")) lines_.fail("the field ", quote(name), " is not a single number");
      if (name.empty() && type.starts_with("|V")) {
        layout_.point_bytes += size_of(type);
      } else {
        add_column(type_of(type));
        layout_.names.push_back(lower_case(name));
      }
    }
  }

  /// 0 if `type` gives none.
  static int size_of(std::string_view type) {
    constexpr std::int64_t most_bytes = 1024;
    std::int64_t bytes = 0;
    const bool has_size = type.size() > 2 && parse_integer(type.substr(2), bytes) == std::errc{};
    return has_size && bytes > 0 && bytes <= most_bytes ? static_cast<int>(bytes) : 0;
  }

  NumberType type_of(std::string_view text) const {
    const int bytes = size_of(text);
    const char letter = bytes > 0 ? text[1] : '?';
    const NumberKind kind = letter == 'f'   ? NumberKind::real
                            : letter == 'i' ? NumberKind::signed_integer
                                            : NumberKind::unsigned_integer;
    const NumberType type = {kind, bytes,
                             text.starts_with('>') ? std::endian::big : std::endian::little};
    if (std::string_view("fiub").find(letter) == std::string_view::npos || !type.is_known()) {
      lines_.fail("the type ", quote(text),
                  " is not read: save floats or integers of at most 64 bits");
    }
    return type;
  }

  void add_column(NumberType type) {
    layout_.columns.push_back({type, layout_.point_bytes});
    layout_.point_bytes += type.bytes;
  }

  const LineReader& lines_;
  Tokens tokens_;
  std::size_t next_ = 0;
  std::vector<std::int64_t> shape_;
  bool is_fortran_order_ = false;
  NpyLayout layout_;
};

}  // namespace

HostCloud read_npy(LineReader& lines, const CloudOptions& options) {
  const std::string dictionary = read_dictionary(lines);
  const NpyLayout layout = NpyHeader(lines, dictionary).layout(options.columns);
  CloudBuilder cloud =
      layout.names.empty()
          ? CloudBuilder(layout.columns.size(), {0, 1, 2})
          : builder_for_names(lines, 1, {layout.names.begin(), layout.names.end()});

  // A block of points is stored column after column. In C's order each point is one.
  const std::int64_t block_points = layout.is_by_columns ? layout.points : 1;
  std::string block;
  std::vector<double> row(layout.columns.size());
  while (cloud.size() < layout.points) {
    if (!lines.read_bytes(block, block_points * layout.point_bytes)) {
      lines.fail("the file ends before the ", layout.points, " points that its header announces");
    }
    for (std::int64_t point = 0; point < block_points; ++point) {
      for (std::size_t c = 0; c < row.size(); ++c) {
        const auto& [type, offset] = layout.columns[c];
        row[c] = type.decode(block.data() + offset * block_points + point * type.bytes);
      }
      cloud.add(lines, row);
    }
  }
  if (lines.read_bytes(block, 1)) lines.fail("there is more data than the header announces");
  return cloud.finish();
}

}  // namespace quintet::detail::io
