#include <algorithm>

#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

using Cells = std::vector<std::string_view>;
using Axes = std::array<std::size_t, 3>;

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\f\v";
constexpr const char* comma_hint =
    "; write decimals with a point, and use one kind of separator throughout";
constexpr const char* number_hint = "; every column must hold numbers, with nan for a missing one";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text, std::string_view padding) {
  const std::size_t first = text.find_first_not_of(padding);
  if (first == none) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

/// At any of `separators`. Cells lose their quotes, and empty ones at the end are dropped.
void split(std::string_view text, std::string_view separators, Cells& cells) {
  cells.clear();
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t last = std::min(text.find_first_of(separators, first), text.size());
    if (last > first || separators != blanks) {
      cells.push_back(trimmed(text.substr(first, last - first), " \t\f\v\""));
    }
    first = last + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

/// Neither a number nor a mark for a missing one.
bool is_name(std::string_view cell) {
  constexpr auto non_names =
      std::to_array<std::string_view>({"nan", "inf", "infinity", "na", "n/a", "null", "none"});
  if (cell.empty() || is_digit(cell[0]) || cell.find_first_of("+-.#") == 0) return false;
  return std::ranges::count(non_names, lower_case(cell.substr(0, cell.find('(')))) == 0;
}

/// The first '#', unless that is part of a value which failed: a spreadsheet's error, or the 1.#INF
/// of Microsoft's C library.
std::size_t start_of_comment(std::string_view line) {
  constexpr auto errors = std::to_array<std::string_view>(
      {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"});
  const std::size_t hash = line.find('#');
  if (hash == none) return none;
  const auto is_here = [&](std::string_view error) { return line.substr(hash).starts_with(error); };
  return line.substr(0, hash).ends_with("1.") || std::ranges::any_of(errors, is_here) ? none : hash;
}

std::string_view separators_in(std::string_view row) {
  return row.find(';') != none ? ";" : row.find(',') != none ? "," : blanks;
}

enum class Likeness { unlike, first_word, whole };

/// Allows for a unit, for the slashes with which CloudCompare starts its header, and for ParaView's
/// Points:0 to Points:2.
Likeness likeness(std::string_view name, std::size_t axis) {
  const std::string bare = lower_case(trimmed(name, "/ "));
  const std::string_view words =
      trimmed(std::string_view(bare).substr(0, bare.find_first_of("([")), " ");
  const std::string_view word = words.substr(0, words.find(' '));
  if (word != axis_names[axis] &&
      !(word.starts_with("points") && word.ends_with(':' + std::to_string(axis)))) {
    return Likeness::unlike;
  }
  return word == words ? Likeness::whole : Likeness::first_word;
}

/// The columns named x, y and z, with the number of names for one that is missing. The first of the
/// best names counts: 'x', say, before 'x velocity'.
Axes find_axes(const Cells& names) {
  Axes named{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto fit = [&](std::string_view name) { return likeness(name, axis); };
    const auto best = std::ranges::max_element(names, {}, fit);
    const bool is_missing = best == names.end() || fit(*best) == Likeness::unlike;
    named[axis] = is_missing ? names.size() : best - names.begin();
  }
  return named;
}

/// NumPy writes a header as a comment. One that does not name each column is only prose.
Axes axes_in_comment(std::string_view comment, std::size_t columns) {
  if (const std::size_t colon = comment.find(": "); colon != none) comment.remove_prefix(colon + 1);
  Cells names;
  split(comment, separators_in(comment), names);
  const Axes named = find_axes(names);
  return names.size() == columns && std::ranges::max(named) < columns ? named : Axes{0, 1, 2};
}

/// Like 1,5 between blanks, which could be one number or two.
bool may_have_decimal_comma(std::string_view word) {
  const std::size_t comma = word.find(',');
  return comma != none && comma > 0 && comma + 1 < word.size() && is_digit(word[comma - 1]) &&
         is_digit(word[comma + 1]) && word.find('.') == none;
}

class TextReader {
 public:
  explicit TextReader(LineReader& lines) : lines_(lines) {}

  HostCloud read_all() {
    if (!next_row()) lines_.fail("the file has no points");
    const bool has_header = std::count_if(cells_.begin(), cells_.end(), is_name) >= 3;
    // Names may hold spaces where tabs separate them.
    if (has_header && separators_ == blanks && row_.find('\t') != none) split_at_tabs();
    const std::size_t columns = cells_.size();
    const std::int64_t first_line = lines_.line();
    // As pandas and R write the numbers of their rows.
    const std::size_t first_column = has_header && cells_[0].empty() ? 1 : 0;
    if (columns < 3) {
      const bool is_title = std::any_of(cells_.begin(), cells_.end(), is_name);
      lines_.fail("expected x, y and z, but found ", quote(row_),
                  is_title ? "; if that is a title, start it with #" : row_hint());
    }
    CloudBuilder cloud(columns,
                       has_header ? named_axes(first_column) : axes_in_comment(comment_, columns),
                       first_column);

    std::vector<double> numbers(columns);
    for (bool has_row = !has_header || next_row(); has_row; has_row = next_row()) {
      require_no_decimal_commas();
      if (cells_.size() != columns) {
        lines_.fail("the line has ", cells_.size(), " columns, but line ", first_line, " has ",
                    columns, row_hint());
      }
      for (std::size_t c = first_column; c < columns; ++c) numbers[c] = number(c);
      cloud.add(lines_, numbers);
    }
    return cloud.finish();
  }

 private:
  /// Passes over comments, the lines of separators that are a spreadsheet's empty rows, and the
  /// line that tells one its separator.
  bool next_row() {
    while (lines_.next()) {
      if (lines_.line() == 1 && lines_.text().starts_with("sep=")) continue;
      const std::size_t hash = start_of_comment(lines_.text());
      row_ = lines_.text().substr(0, hash);
      separators_ = separators_in(row_);
      split(row_, separators_, cells_);
      if (!cells_.empty()) return true;
      if (hash != none) comment_ = trimmed(lines_.text().substr(hash), "#");
    }
    return false;
  }

  void split_at_tabs() {
    Cells names;
    split(row_, "\t", names);
    if (!names.empty()) {
      names.erase(std::remove(names.begin() + 1, names.end(), std::string_view()), names.end());
    }
    if (std::count_if(names.begin(), names.end(), is_name) >= 3) cells_ = names;
  }

  /// The columns named x, y and z, or else the first three.
  Axes named_axes(std::size_t first_column) const {
    const Axes leading = {first_column, first_column + 1, first_column + 2};
    const Axes named = find_axes(cells_);
    const auto missing = std::find(named.begin(), named.end(), cells_.size());
    if (missing == named.end()) return named;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (named[axis] != cells_.size() && named[axis] != leading[axis]) {
        lines_.fail("the header has a column ", axis_names[axis], ", but none named ",
                    axis_names[missing - named.begin()]);
      }
    }
    return leading;
  }

  bool has_other_separator(std::string_view cell) const {
    return separators_ != blanks && cell.find_first_of(", \t") != none && !is_name(cell);
  }

  const char* row_hint() const {
    const auto is_mixed = [&](std::string_view cell) { return has_other_separator(cell); };
    const bool blames_commas = std::ranges::any_of(lines_.fields(), may_have_decimal_comma) ||
                               std::ranges::any_of(cells_, is_mixed);
    return blames_commas ? comma_hint : "";
  }

  void require_no_decimal_commas() const {
    const Cells& words = lines_.fields();
    if (separators_ == "," && words.size() >= 3 &&
        std::all_of(words.begin(), words.begin() + 3, may_have_decimal_comma)) {
      lines_.fail("the commas in ", quote(row_), " could be decimal marks or separators",
                  comma_hint);
    }
  }

  double number(std::size_t column) const {
    const std::string_view cell = cells_[column];
    if (cell.empty()) lines_.fail("column ", column + 1, " is empty");
    return lines_.real(cell, has_other_separator(cell) ? comma_hint : number_hint);
  }

  LineReader& lines_;
  std::string_view row_;  // the line without its comment
  std::string comment_;   // the latest on a line of its own
  std::string_view separators_;
  Cells cells_;
};

}  // namespace

HostCloud read_text_cloud(LineReader& lines) { return TextReader(lines).read_all(); }

}  // namespace quintet::detail::io
