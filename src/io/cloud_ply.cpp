#include <algorithm>
#include <bit>

#include "io/binary_number.hpp"
#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

enum class Encoding { ascii, little_endian, big_endian };

struct Type {
  std::string_view name;
  std::string_view alias;
  int bytes;
  NumberKind kind;
};

constexpr std::array<Type, 10> types = {{{"char", "int8", 1, NumberKind::signed_integer},
                                         {"uchar", "uint8", 1, NumberKind::unsigned_integer},
                                         {"short", "int16", 2, NumberKind::signed_integer},
                                         {"ushort", "uint16", 2, NumberKind::unsigned_integer},
                                         {"int", "int32", 4, NumberKind::signed_integer},
                                         {"uint", "uint32", 4, NumberKind::unsigned_integer},
                                         {"float", "float32", 4, NumberKind::real},
                                         {"double", "float64", 8, NumberKind::real},
                                         // Not in the standard, but written by several libraries.
                                         {"int64", "int64", 8, NumberKind::signed_integer},
                                         {"uint64", "uint64", 8, NumberKind::unsigned_integer}}};

struct Property {
  std::string name;
  Type type;
  std::optional<Type> length_type = std::nullopt;  // of a list
};

struct Element {
  std::string name;
  std::int64_t count;
  std::int64_t line;
  std::vector<Property> properties = {};
};

struct Header {
  Encoding encoding = Encoding::ascii;
  std::vector<Element> elements;
};

std::string keyword(const LineReader& lines, std::size_t field) {
  return field < lines.fields().size() ? lower_case(lines.fields()[field]) : "";
}

void require_fields(const LineReader& lines, std::size_t count, const char* form) {
  if (lines.fields().size() != count) {
    lines.fail("expected '", form, "', but found ", quote(lines.text()));
  }
}

Encoding read_encoding(const LineReader& lines) {
  require_fields(lines, 3, "format ENCODING 1.0");
  if (lines.real(2) != 1)
    lines.fail("unknown version ", quote(lines.fields()[2]), ": expected 1.0");
  const std::string name = keyword(lines, 1);
  if (name == "ascii") return Encoding::ascii;
  if (name == "binary_little_endian") return Encoding::little_endian;
  if (name == "binary_big_endian") return Encoding::big_endian;
  lines.fail("unknown format ", quote(lines.fields()[1]),
             ": expected ascii, binary_little_endian or binary_big_endian");
}

Element read_element(const LineReader& lines) {
  require_fields(lines, 3, "element NAME COUNT");
  Element element = {keyword(lines, 1), lines.count(2, "count"), lines.line()};
  if (element.name == "vertex") require_cloud_size(lines, element.count);
  return element;
}

Type type_at(const LineReader& lines, std::size_t field) {
  const std::string name = keyword(lines, field);
  for (const Type& type : types) {
    if (name == type.name || name == type.alias) return type;
  }
  lines.fail("unknown property type ", quote(lines.fields()[field]));
}

Property read_property(const LineReader& lines) {
  if (keyword(lines, 1) != "list") {
    require_fields(lines, 3, "property TYPE NAME");
    return {keyword(lines, 2), type_at(lines, 1)};
  }
  require_fields(lines, 5, "property list TYPE TYPE NAME");
  const Type length_type = type_at(lines, 2);
  if (length_type.kind == NumberKind::real) lines.fail("a list's length must have an integer type");
  return {keyword(lines, 4), type_at(lines, 3), length_type};
}

Header read_ply_header(LineReader& lines) {
  if (!lines.next() || keyword(lines, 0) != "ply") {
    lines.fail("expected 'ply', but found ", quote(lines.text()), cloud_formats_hint);
  }
  Header header;
  bool has_format = false;
  while (lines.next()) {
    const std::string word = keyword(lines, 0);
    if (word == "end_header") {
      if (!has_format) lines.fail("the header has no 'format' line");
      return header;
    }
    if (word == "format") {
      if (has_format) lines.fail("there is a second 'format' line");
      header.encoding = read_encoding(lines);
      has_format = true;
    } else if (word == "element") {
      header.elements.push_back(read_element(lines));
    } else if (word == "property") {
      if (header.elements.empty()) lines.fail("a property comes before any element");
      header.elements.back().properties.push_back(read_property(lines));
    } else if (word != "comment" && word != "obj_info") {
      lines.fail("expected format, element, property, comment, obj_info or end_header, but found ",
                 quote(lines.text()));
    }
  }
  lines.fail("the file ends before 'end_header'");
}

const Element& find_vertices(const LineReader& lines, const Header& header) {
  const Element* vertices = nullptr;
  for (const Element& element : header.elements) {
    if (element.name != "vertex") continue;
    if (vertices != nullptr) lines.fail_at(element.line, "there is a second element 'vertex'");
    vertices = &element;
  }
  if (vertices == nullptr) lines.fail("the header has no element 'vertex'");
  return *vertices;
}

/// With a column for each scalar property.
CloudBuilder builder_for(const LineReader& lines, const Element& vertices) {
  std::vector<std::string_view> names;
  for (const Property& property : vertices.properties) {
    if (!property.length_type) names.push_back(property.name);
  }
  return builder_for_names(lines, vertices.line, names);
}

/// Reads the records of the elements, one at a time.
class BodyReader {
 public:
  BodyReader(LineReader& lines, Encoding encoding) : lines_(lines), encoding_(encoding) {}

  /// Returns false if the file ends before the record does.
  bool next(const Element& element) {
    scalars_.clear();
    return encoding_ == Encoding::ascii ? next_line(element) : next_bytes(element);
  }

  /// The record without its lists.
  const std::vector<double>& scalars() const { return scalars_; }

  /// Whether anything follows but white space.
  bool has_more() {
    if (encoding_ == Encoding::ascii) return lines_.next();
    for (char c = 0; lines_.read_bytes(&c, 1);) {
      if (c != '\n' && c != '\r' && c != ' ') return true;
    }
    return false;
  }

 private:
  bool next_line(const Element& element) {
    if (!lines_.next()) return false;
    const std::size_t fields = lines_.fields().size();
    const auto refuse = [&](const char* amount) {
      lines_.fail("the line has too ", amount, " values for the element ", quote(element.name),
                  " of line ", element.line, ": ", quote(lines_.text()), lines_.punctuation_hint());
    };
    std::size_t field = 0;
    for (const Property& property : element.properties) {
      if (field >= fields) refuse("few");
      if (property.length_type) {
        const std::int64_t length = lines_.integer(field++, "length");
        if (length < 0) lines_.fail("a list has a negative length: ", length);
        if (static_cast<std::size_t>(length) > fields - field) refuse("few");
        field += length;
      } else {
        // Not rounded to its type: writers declare float for survey coordinates that need double.
        scalars_.push_back(lines_.real(field++));
      }
    }
    if (field < fields) refuse("many");
    return true;
  }

  bool next_bytes(const Element& element) {
    for (const Property& property : element.properties) {
      double value = 0;
      if (!read_binary(property.length_type.value_or(property.type), value)) return false;
      if (!property.length_type) {
        scalars_.push_back(value);
      } else if (!skip_list(element, property, value)) {
        return false;
      }
    }
    return true;
  }

  bool skip_list(const Element& element, const Property& list, double length) {
    if (length < 0) {
      lines_.fail_at(element.line, "a list ", quote(list.name), " has a negative length: ", length);
    }
    constexpr double longer_than_any_file = 0x1p62;
    double ignored = 0;
    for (auto left = static_cast<std::int64_t>(std::min(length, longer_than_any_file)); left > 0;
         --left) {
      if (!read_binary(list.type, ignored)) return false;
    }
    return true;
  }

  bool read_binary(const Type& type, double& value) {
    std::array<char, 8> bytes{};
    if (!lines_.read_bytes(bytes.data(), type.bytes)) return false;
    const auto order = encoding_ == Encoding::big_endian ? std::endian::big : std::endian::little;
    value = NumberType{type.kind, type.bytes, order}.decode(bytes.data());
    return true;
  }

  LineReader& lines_;
  Encoding encoding_;
  std::vector<double> scalars_;
};

}  // namespace

HostCloud read_ply(LineReader& lines) {
  const Header header = read_ply_header(lines);
  const Element& vertices = find_vertices(lines, header);
  CloudBuilder cloud = builder_for(lines, vertices);

  BodyReader body(lines, header.encoding);
  for (const Element& element : header.elements) {
    if (element.properties.empty()) continue;
    for (std::int64_t done = 0; done < element.count; ++done) {
      if (!body.next(element)) {
        lines.fail("the file ends after ", done, " of the ", element.count, " elements ",
                   quote(element.name), " that line ", element.line, " announces");
      }
      if (&element == &vertices) cloud.add(lines, body.scalars());
    }
  }
  if (body.has_more()) lines.fail("there is more data than the header announces");
  return cloud.finish();
}

}  // namespace quintet::detail::io
