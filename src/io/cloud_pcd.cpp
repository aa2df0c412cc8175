// The Point Cloud Library's PCD: a header of keywords, and then text, records or compressed fields.
#include <algorithm>

#include "io/binary_number.hpp"
#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

struct PcdField {
  std::string name;
  NumberType type = little_float32;
  std::int64_t count = 1;

  bool is_padding() const { return name == "_"; }
  std::size_t bytes() const { return count * type.bytes; }

  /// The channels of a colour that is packed into 32 bits, or else 0.
  int colour_channels() const {
    if (type.bytes != 4 || count != 1) return 0;
    return name == "rgb" ? 3 : name == "rgba" ? 4 : 0;
  }
};

struct PcdHeader {
  std::vector<PcdField> fields;
  std::int64_t fields_line = 0;
  std::int64_t points = 0;
  std::string encoding;
};

/// A line of SIZE, TYPE or COUNT.
void describe_fields(const LineReader& lines, const std::string& key,
                     std::vector<PcdField>& fields) {
  if (lines.fields().size() != fields.size() + 1) {
    lines.fail("expected a value for each of the ", fields.size(), " FIELDS above, but found ",
               quote(lines.text()));
  }
  for (std::size_t i = 1; i <= fields.size(); ++i) {
    PcdField& field = fields[i - 1];
    const std::string word = lower_case(lines.fields()[i]);
    if (key == "count") {
      field.count = std::min(lines.count(i, "count"), most_point_columns + 1);
    } else if (key == "size") {
      field.type.bytes = word.size() == 1 ? word[0] - '0' : 0;
    } else if (word == "f" || word == "i" || word == "u") {
      field.type.kind = word == "f"   ? NumberKind::real
                        : word == "i" ? NumberKind::signed_integer
                                      : NumberKind::unsigned_integer;
    } else {
      lines.fail("unknown type ", quote(lines.fields()[i]), ": expected F, I or U");
    }
  }
}

void require_readable_fields(const LineReader& lines, const PcdHeader& header) {
  if (header.fields.empty()) lines.fail("the header has no FIELDS");
  std::int64_t columns = 0;
  for (const PcdField& field : header.fields) {
    if (!field.type.is_known()) {
      lines.fail_at(header.fields_line, "the field ", quote(field.name),
                    " has a SIZE that no number of its TYPE has");
    }
    columns += field.count;
  }
  if (columns > most_point_columns) {
    lines.fail("a point has more numbers than the limit of ", most_point_columns);
  }
}

std::string_view only_value(const LineReader& lines) {
  if (lines.fields().size() != 2) {
    lines.fail("expected a keyword and one value, but found ", quote(lines.text()));
  }
  return lines.fields()[1];
}

std::int64_t count_of_points(const LineReader& lines) {
  only_value(lines);
  const std::int64_t count = lines.count(1, "count");
  require_cloud_size(lines, count);
  return count;
}

PcdHeader read_pcd_header(LineReader& lines) {
  PcdHeader header;
  std::optional<std::int64_t> width;
  std::int64_t height = 1;
  std::optional<std::int64_t> points;
  while (header.encoding.empty()) {
    if (!lines.next()) lines.fail("the file ends before 'DATA'");
    const std::string key = lower_case(lines.fields()[0]);
    if (key == "fields" || key == "columns") {
      header.fields.clear();
      header.fields_line = lines.line();
      for (const std::string_view name : std::span(lines.fields()).subspan(1)) {
        header.fields.push_back({lower_case(name)});
      }
    } else if (key == "size" || key == "type" || key == "count") {
      describe_fields(lines, key, header.fields);
    } else if (key == "width") {
      width = count_of_points(lines);
    } else if (key == "height") {
      height = count_of_points(lines);
    } else if (key == "points") {
      points = count_of_points(lines);
    } else if (key == "data") {
      header.encoding = lower_case(only_value(lines));
    } else if (key[0] != '#' && key != "version" && key != "viewpoint") {
      lines.fail("expected a line of a PCD header, such as 'FIELDS x y z', but found ",
                 quote(lines.text()));
    }
  }
  require_readable_fields(lines, header);
  if (!points && !width) lines.fail("the header has neither POINTS nor WIDTH");
  header.points = points ? *points : *width * height;
  if (width && *width * height != header.points) {
    lines.fail("the header has ", header.points, " POINTS, but a WIDTH of ", *width,
               " and a HEIGHT of ", height);
  }
  require_cloud_size(lines, header.points);
  return header;
}

CloudBuilder builder_for_fields(const LineReader& lines, const PcdHeader& header) {
  std::vector<std::string_view> names;
  for (const PcdField& field : header.fields) {
    if (field.is_padding()) continue;
    names.insert(names.end(), std::max<std::int64_t>(field.count, field.colour_channels()),
                 field.name);
  }
  return builder_for_names(lines, header.fields_line, names);
}

/// Undoes LZF, in which a control byte starts either a run of literals or a copy of earlier output.
/// Returns nothing unless the result has `size` bytes.
std::optional<std::string> expand_lzf(std::string_view packed, std::size_t size) {
  std::string bytes;
  std::size_t at = 0;
  const auto next = [&]() -> std::size_t {
    return at++ < packed.size() ? static_cast<unsigned char>(packed[at - 1]) : 0;
  };
  while (at < packed.size() && bytes.size() < size) {
    const std::size_t control = next();
    std::size_t length = control >> 5;
    if (length == 0) {
      bytes += packed.substr(at, control + 1);
      at += control + 1;
      continue;
    }
    if (length == 7) length += next();
    const std::size_t distance = ((control & 31) << 8) + next() + 1;
    if (distance > bytes.size()) return std::nullopt;
    for (length += 2; length > 0; --length) bytes += bytes[bytes.size() - distance];
  }
  if (at != packed.size() || bytes.size() != size) return std::nullopt;
  return bytes;
}

class PcdBody {
 public:
  PcdBody(LineReader& lines, PcdHeader header)
      : lines_(lines), header_(std::move(header)), cloud_(builder_for_fields(lines, header_)) {}

  HostCloud read_all() {
    if (header_.encoding == "ascii") {
      read_text();
    } else if (header_.encoding == "binary") {
      read_records();
    } else if (header_.encoding == "binary_compressed") {
      read_compressed();
    } else {
      lines_.fail("unknown DATA ", quote(header_.encoding),
                  ": expected ascii, binary or binary_compressed");
    }
    if (has_more()) lines_.fail("there is more data than the header announces");
    return cloud_.finish();
  }

 private:
  void read_text() {
    std::size_t columns = 0;
    for (const PcdField& field : header_.fields) columns += field.count;
    while (cloud_.size() < header_.points) {
      if (!lines_.next()) refuse_short_file();
      if (lines_.fields().size() != columns) {
        lines_.fail("the line has ", lines_.fields().size(),
                    " values, but the header gives a point ", columns, lines_.punctuation_hint());
      }
      row_.clear();
      std::size_t column = 0;
      for (const PcdField& field : header_.fields) {
        for (std::int64_t i = 0; i < field.count; ++i, ++column) {
          if (field.is_padding()) continue;
          const double value = lines_.real(column);
          field.colour_channels() > 0 ? add_colour(field, colour_bits(value))
                                      : row_.push_back(value);
        }
      }
      cloud_.add(lines_, row_);
    }
  }

  /// Text has a colour as an integer or, from old writers, as the float with the same bits.
  static std::uint32_t colour_bits(double value) {
    if (std::trunc(value) == value && std::abs(value) < 0x1p32) {
      return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
    }
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }

  void read_records() {
    const std::size_t size = point_bytes();
    for (std::string record; cloud_.size() < header_.points;) {
      if (!lines_.read_bytes(record, size)) refuse_short_file();
      add_points(record, 1);
    }
  }

  /// The two sizes, and then all points, field after field and with no padding.
  void read_compressed() {
    if (header_.points == 0) return;
    std::erase_if(header_.fields, std::mem_fn(&PcdField::is_padding));
    std::string bytes;
    if (!lines_.read_bytes(bytes, 8)) refuse_short_file();
    const auto packed_size = static_cast<std::size_t>(little_uint32.decode(bytes.data()));
    if (!lines_.read_bytes(bytes, packed_size)) refuse_short_file();
    const std::optional<std::string> block = expand_lzf(bytes, header_.points * point_bytes());
    if (!block) {
      lines_.fail("the compressed data is damaged, or is not of ", header_.points, " points");
    }
    add_points(*block, header_.points);
  }

  std::size_t point_bytes() const {
    std::size_t bytes = 0;
    for (const PcdField& field : header_.fields) bytes += field.bytes();
    return bytes;
  }

  /// `block` has the first field of all its points, then the second, and so on.
  void add_points(std::string_view block, std::int64_t points) {
    for (std::int64_t point = 0; point < points; ++point) {
      row_.clear();
      const char* start = block.data();
      for (const PcdField& field : header_.fields) {
        const char* data = start + point * field.bytes();
        start += points * field.bytes();
        if (field.colour_channels() > 0) {
          add_colour(field, static_cast<std::uint32_t>(little_uint32.decode(data)));
        } else if (!field.is_padding()) {
          for (std::int64_t i = 0; i < field.count; ++i) {
            row_.push_back(field.type.decode(data + i * field.type.bytes));
          }
        }
      }
      cloud_.add(lines_, row_);
    }
  }

  void add_colour(const PcdField& field, std::uint32_t bits) {
    constexpr std::array shifts = {16, 8, 0, 24};  // of red, green, blue and alpha
    for (int c = 0; c < field.colour_channels(); ++c) row_.push_back(bits >> shifts[c] & 255);
  }

  /// PCL may pad a binary file with zeros.
  bool has_more() {
    if (header_.encoding == "ascii") return lines_.next();
    for (char c = 0; lines_.read_bytes(&c, 1);) {
      if (c != '\0' && c != '\n' && c != '\r') return true;
    }
    return false;
  }

  [[noreturn]] void refuse_short_file() const {
    lines_.fail("the file ends after ", cloud_.size(), " of the ", header_.points,
                " points that its header announces");
  }

  LineReader& lines_;
  PcdHeader header_;
  CloudBuilder cloud_;
  std::vector<double> row_;
};

}  // namespace

HostCloud read_pcd(LineReader& lines) { return PcdBody(lines, read_pcd_header(lines)).read_all(); }

}  // namespace quintet::detail::io
