#include "model/json_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <quintet/error.hpp>

#include "io/line_reader.hpp"

namespace quintet::detail::model {
namespace {

constexpr std::size_t largest_file = std::size_t{16} << 20;

std::string format_of(const FileKind& kind) { return concat("quintet ", kind.name); }

Json parse(std::string_view text, const std::string& source, const FileKind& kind) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw ParseError(source, 1, "the ", kind.name, " file is in UTF-16: save it as UTF-8");
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    throw ParseError(source, 1 + std::count(before.begin(), before.end(), '\n'), "the ", kind.name,
                     " file is damaged: ",
                     error.byte > text.size()
                         ? "it ends too soon"
                         : "it is no JSON at " + io::quote(text.substr(before.size())));
  }
}

void require_readable(const Json& document, const std::string& source, const FileKind& kind) {
  const auto format = document.find("format");
  if (format == document.end() || *format != format_of(kind)) {
    throw FileError("the file ", source, " is no ", kind.name, R"( file: it lacks "format": ")",
                    format_of(kind), '"');
  }
  const int version = integer_member(document, "version");
  if (version < 1) throw ArgumentError("its version is ", version);
  if (version > kind.version) {
    throw FileError("the ", kind.name, " file ", source, " has version ", version,
                    ", but this Quintet reads up to version ", kind.version,
                    ": use a newer Quintet, or make the file again with this one");
  }
}

}  // namespace

std::string read_text(const std::filesystem::path& path, const FileKind& kind) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (in && text.size() <= largest_file) {
    in.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(in.gcount()));
  }
  if (text.size() > largest_file) {
    throw FileError("the ", kind.name, " file ", path.string(), " is past the limit of ",
                    largest_file, " bytes");
  }
  if (!in.eof()) {
    throw FileError("cannot read the ", kind.name, " file ", path.string(), ": ",
                    std::strerror(errno));
  }
  return text;
}

void read_entries(std::string_view text, const std::string& source, const FileKind& kind,
                  const std::function<void(const Json&)>& read) {
  const auto damaged = [&](const std::exception& cause) {
    return FileError("the ", kind.name, " file ", source, " is damaged: ", cause.what());
  };
  try {
    const Json document = parse(text, source, kind);
    require_readable(document, source, kind);
    for (const Json& entry : member(document, "entries", Json::value_t::array)) read(entry);
  } catch (const ArgumentError& cause) {
    throw damaged(cause);
  } catch (const Json::exception& cause) {
    throw damaged(cause);
  }
}

void write_entries(std::ostream& out, const FileKind& kind, const nlohmann::ordered_json& entries) {
  const nlohmann::ordered_json document = {
      {"format", format_of(kind)}, {"version", kind.version}, {"entries", entries}};
  const std::string text = document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
  if (text.size() > largest_file) {
    throw FileError("the ", kind.name, " file would take ", text.size(),
                    " bytes, past the limit of ", largest_file);
  }
  if (!(out << text).flush()) throw FileError("cannot write the ", kind.name, " file");
}

const Json& member(const Json& object, const char* name, Json::value_t type) {
  const auto found = object.find(name);
  if (found == object.end()) throw ArgumentError("", io::quote(name), " is missing");
  const char* wanted = Json(type).type_name();
  if (std::string_view(wanted) != found->type_name()) {
    throw ArgumentError("", io::quote(name), " should be of type ", wanted, ", not ",
                        found->type_name());
  }
  return *found;
}

std::string text_member(const Json& object, const char* name) {
  return member(object, name, Json::value_t::string).get<std::string>();
}

double number_member(const Json& object, const char* name) {
  return member(object, name, Json::value_t::number_float).get<double>();
}

int integer_member(const Json& object, const char* name) {
  const double value = number_member(object, name);
  if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max()) {
    throw ArgumentError("", io::quote(name), " is ", value, ", but should be a 32-bit integer");
  }
  return static_cast<int>(value);
}

}  // namespace quintet::detail::model
