#include "model/json_file.hpp"

#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <quintet/error.hpp>

#include "model/json_syntax.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/text.hpp"

namespace quintet::detail::model {
namespace {

constexpr std::size_t largest_file = std::size_t{16} << 20;

std::string format_of(const FileKind& kind) { return concat("quintet ", kind.name); }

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

std::string text_of(const FileKind& kind, const nlohmann::ordered_json& entries) {
  const nlohmann::ordered_json document = {
      {"format", format_of(kind)}, {"version", kind.version}, {"entries", entries}};
  try {
    return document.dump(1) + '\n';
  } catch (const Json::type_error&) {
    throw ArgumentError("cannot save the ", kind.name, ": one of its names is not UTF-8");
  }
}

}  // namespace

std::string read_text(const std::filesystem::path& path, const FileKind& kind) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (in) {
    const auto count = static_cast<std::size_t>(in.read(chunk.data(), chunk.size()).gcount());
    if (text.size() + count > largest_file) {
      throw FileError("the ", kind.name, " file ", path.string(), " is past the limit of ",
                      largest_file, " bytes");
    }
    naming_memory_errors(path.string(), [&] { text.append(chunk.data(), count); });
  }
  if (!in.eof()) {
    throw FileError("cannot read the ", kind.name, " file ", path.string(), ": ",
                    std::strerror(errno));
  }
  return text;
}

void read_entries(std::string_view text, const std::string& source, const FileKind& kind,
                  const std::function<void(const Json&)>& read) {
  try {
    naming_memory_errors(source, [&] {
      require_sound_json(text, source, kind.name);
      const Json document = Json::parse(text);
      require_readable(document, source, kind);
      std::size_t number = 0;
      for (const Json& entry : member(document, "entries", Json::value_t::array)) {
        within(concat("entry ", ++number), [&] { read(entry); });
      }
    });
  } catch (const ArgumentError& cause) {
    throw FileError("the ", kind.name, " file ", source, " is damaged: ", cause.what());
  }
}

void write_entries(std::ostream& out, const FileKind& kind, const nlohmann::ordered_json& entries) {
  const std::string text = text_of(kind, entries);
  if (text.size() > largest_file) {
    throw FileError("the ", kind.name, " file would take ", text.size(),
                    " bytes, past the limit of ", largest_file);
  }
  require_sound_json(text, "the output", kind.name);
  if (!(out << text).flush()) throw FileError("cannot write the ", kind.name, " file");
}

void within(const std::string& part, const std::function<void()>& read) {
  try {
    read();
  } catch (const ArgumentError& cause) {
    throw ArgumentError("in ", part, ", ", cause.what());
  }
}

const Json& member(const Json& object, const char* name, Json::value_t type) {
  if (!object.is_object()) {
    throw ArgumentError("there should be an object, not a value of type ", object.type_name());
  }
  const auto found = object.find(name);
  if (found == object.end()) throw ArgumentError("", quote(name), " is missing");
  const char* wanted = Json(type).type_name();
  if (std::string_view(wanted) != found->type_name()) {
    throw ArgumentError("", quote(name), " should be of type ", wanted, ", not ",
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
    throw ArgumentError("", quote(name), " is ", value, ", but should be a 32-bit integer");
  }
  return static_cast<int>(value);
}

}  // namespace quintet::detail::model
