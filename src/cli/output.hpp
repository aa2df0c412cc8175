// What the program prints: results as text or JSON, errors, and progress.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <quintet/host_io.hpp>
#include <quintet/report.hpp>
#include <string>
#include <variant>
#include <vector>

namespace quintet::cli {

/// One line of text, or one member of the JSON object.
struct Fact {
  std::string name;
  std::variant<std::string, std::int64_t, double> value;
};

struct Result {
  std::vector<Fact> facts;
  std::optional<Report> report = std::nullopt;
};

/// Adds the matrix's name and size.
void describe(Result& result, const std::string& name, const HostMatrix& A);

void print(std::ostream& out, const Result& result, bool as_json);

/// With each byte that is not UTF-8 replaced, as a file's name may have such.
std::string valid_utf8(const std::string& text);

/// Throws if `path` is a folder or lies in none, for use before long work.
void require_place_for(const std::filesystem::path& path);

/// One line on standard error.
void print_error(const std::string& cause);

/// Names the step under way for as long as it lives, if standard error is a terminal.
class Progress {
 public:
  explicit Progress(const char* step);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Adds the share that is done.
  void show(double share) const;

 private:
  const char* step_;
  bool shown_;
};

}  // namespace quintet::cli
