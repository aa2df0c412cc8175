// The versioned JSON files that users keep: profiles and tunings.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace quintet::detail::model {

using Json = nlohmann::json;

struct FileKind {
  const char* name;  // the file says "format": "quintet <name>"
  int version;       // that this release writes, and the newest that it reads
};

/// The whole of a file, within the limit on its size.
std::string read_text(const std::filesystem::path& path, const FileKind& kind);

/// Checks the format and the version, and passes each of the document's entries to `read`. Whatever
/// that throws is reported as damage to `source`.
void read_entries(std::string_view text, const std::string& source, const FileKind& kind,
                  const std::function<void(const Json&)>& read);

void write_entries(std::ostream& out, const FileKind& kind, const nlohmann::ordered_json& entries);

/// Runs `read`, and says in any ArgumentError from it which `part` of the file is meant.
void within(const std::string& part, const std::function<void()>& read);

// Members of an object, with errors that name them.
const Json& member(const Json& object, const char* name, Json::value_t type);
std::string text_member(const Json& object, const char* name);
double number_member(const Json& object, const char* name);
int integer_member(const Json& object, const char* name);

}  // namespace quintet::detail::model
