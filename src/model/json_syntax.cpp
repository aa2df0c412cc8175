#include "model/json_syntax.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <quintet/error.hpp>
#include <set>
#include <sstream>
#include <vector>

#include "runtime/text.hpp"

namespace quintet::detail::model {
namespace {

constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t most_values = std::size_t{1} << 20;

/// Lines end in LF, CRLF or CR.
std::int64_t line_at(std::string_view text, std::size_t position) {
  std::int64_t line = 1;
  for (std::size_t i = 0; i < std::min(position, text.size()); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) ++line;
  }
  return line;
}

class SyntaxCheck final : public nlohmann::json::json_sax_t {
 public:
  SyntaxCheck(std::string_view text, const std::string& source, const char* kind)
      : text_(text), source_(source), kind_(kind), in_(std::string(text)) {}

  void run() {
    if (text_.starts_with("\xff\xfe") || text_.starts_with("\xfe\xff")) {
      fail_at(0, "is in UTF-16: save it as UTF-8");
    }
    nlohmann::json::sax_parse(in_, this);
    // The parser takes a zero byte for the end of the text.
    if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos) no_json_at(zero);
  }

  bool null() override { return count_value(); }
  bool boolean(bool /*value*/) override { return count_value(); }
  bool number_integer(number_integer_t /*value*/) override { return count_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return count_value();
  }
  bool string(string_t& /*value*/) override { return count_value(); }
  bool binary(binary_t& /*value*/) override { return count_value(); }
  bool start_object(std::size_t /*size*/) override { return descend(); }
  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool key(string_t& name) override {
    if (!keys_by_depth_.back().insert(name).second) {
      fail("is damaged: it has ", quote(name), " twice in one object");
    }
    return true;
  }

  /// `position` counts from 1.
  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& error) override {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) {
      fail_at(position - 1, "is damaged: the number ", quote(token), " overflows double");
    }
    if (position > text_.size()) fail_at(position, "is damaged: it ends too soon");
    no_json_at(position - 1);
  }

 private:
  bool count_value() {
    if (++values_ > most_values) fail("is past the limit of ", most_values, " values");
    return true;
  }

  bool descend() {
    if (keys_by_depth_.size() == deepest_nesting) {
      fail("is nested past the limit of ", deepest_nesting, " levels");
    }
    keys_by_depth_.emplace_back();
    return count_value();
  }

  bool ascend() {
    keys_by_depth_.pop_back();
    return true;
  }

  template <class... Parts>
  [[noreturn]] void fail_at(std::size_t position, const Parts&... cause) const {
    throw ParseError(source_, line_at(text_, position), "the ", kind_, " file ", cause...);
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) {
    fail_at(static_cast<std::size_t>(in_.tellg()), cause...);
  }

  [[noreturn]] void no_json_at(std::size_t position) const {
    fail_at(position, "is damaged: it is no JSON at ", quote(text_.substr(position)));
  }

  std::string_view text_;
  const std::string& source_;
  const char* kind_;
  std::istringstream in_;  // which tells how far the parser has come
  std::vector<std::set<std::string>> keys_by_depth_;
  std::size_t values_ = 0;
};

}  // namespace

void require_sound_json(std::string_view text, const std::string& source, const char* kind) {
  SyntaxCheck(text, source, kind).run();
}

}  // namespace quintet::detail::model
