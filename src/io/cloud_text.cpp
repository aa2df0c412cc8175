#include <algorithm>

#include "io/cloud_formats.hpp"
#include "io/column_names.hpp"

namespace quintet::detail::io {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\f\v";
constexpr const char* comma_hint =
    "; write decimals with a point, and use one kind of separator throughout";
constexpr const char* title_hint = "; if that is a title, start it with #";
constexpr const char* number_hint = "; write plain numbers, with nan for a missing one";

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

/// Whether `cells` are 0, 1, 2 and so on, which is how pandas heads columns that have no names. A
/// column of row numbers may come first.
bool numbers_the_columns(const Cells& cells) {
  const std::size_t first = cells[0].empty() || is_name(cells[0]) ? 1 : 0;
  for (std::size_t column = first; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column - first)) return false;
  }
  return true;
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
    if (!next_point()) return {};
    const Layout layout = read_layout();
    bool has_row = !layout.has_header || (next_row() && next_point());
    const std::vector<std::size_t> labels = label_columns(layout, has_row);
    CloudBuilder builder(layout.columns, layout.axes, labels);

    std::vector<double> numbers(layout.columns);
    for (; has_row; has_row = next_row() && next_point()) {
      require_no_decimal_commas();
      if (cells_.size() != layout.columns) {
        lines_.fail("the line has ", cells_.size(), " columns, but line ", first_line_, " has ",
                    layout.columns, row_hint());
      }
      for (std::size_t c = layout.has_row_names ? 1 : 0; c < layout.columns; ++c) {
        if (std::ranges::binary_search(labels, c)) {
          require_label(c);
        } else {
          numbers[c] = number(c);
        }
      }
      builder.add(lines_, numbers);
      ++scan_.points;
    }
    require_whole_scan();
    HostCloud cloud = builder.finish();
    if (layout.is_numbered && !has_whole_positions(cloud)) refuse_numbered();
    return cloud;
  }

 private:
  /// What the first row says of the columns.
  struct Layout {
    std::size_t columns;
    Axes axes;
    bool has_header;
    bool has_row_names;  // in a first column with no name, as pandas and R write them
    bool is_numbered;    // 0 1 2 and so on
  };

  /// A PTS file has a line with a count before the points of each scan.
  struct Scan {
    std::int64_t line = 0;  // 0 in a file with no counts
    std::int64_t announced = 0;
    std::int64_t points = 0;
  };

  Layout read_layout() {
    const bool has_header = std::count_if(cells_.begin(), cells_.end(), is_name) >= 3;
    // Names may hold spaces where tabs separate them.
    if (has_header && separators_ == blanks && row_.find('\t') != none) split_at_tabs();
    first_line_ = lines_.line();
    if (cells_.size() < 3) {
      const bool is_title = std::any_of(cells_.begin(), cells_.end(), is_name);
      lines_.fail("expected x, y and z, but found ", quote(row_),
                  is_title ? title_hint : row_hint(), is_title ? cloud_formats_hint : "");
    }
    const bool is_numbered = numbers_the_columns(cells_);
    if (is_numbered && (cells_[0] != "0" || row_.find_first_of(",;\t") != none)) refuse_numbered();
    return {cells_.size(), has_header ? axes_in_header() : axes_in_comment(), has_header,
            has_header && cells_[0].empty(), is_numbered};
  }

  /// The columns that are no features: the rows' names, and under a header those in which the first
  /// point, if there is one, has a word or a time of day.
  std::vector<std::size_t> label_columns(const Layout& layout, bool has_point) const {
    std::vector<std::size_t> labels;
    if (layout.has_row_names) labels.push_back(0);
    if (!layout.has_header || !has_point) return labels;
    for (std::size_t c = labels.size(); c < cells_.size(); ++c) {
      const bool is_label = is_name(cells_[c]) || cells_[c].find(':') != none;
      if (is_label && std::ranges::count(layout.axes, c) == 0) labels.push_back(c);
    }
    return labels;
  }

  /// A number would mean that the column is a feature, whose first value failed.
  void require_label(std::size_t column) const {
    double value = 0;
    if (parse_real(cells_[column], value) == std::errc{} && !std::isnan(value)) {
      lines_.fail("column ", column + 1, " has the number ", quote(cells_[column]),
                  ", but a word for the first point: write nan for a missing number");
    }
  }

  /// From the current row, passes over the counts of a PTS file. Returns false at its end.
  bool next_point() {
    const bool may_count = first_line_ == 0 || scan_.line != 0;
    for (std::int64_t count = 0; may_count && cells_.size() == 1 && is_digit(cells_[0][0]) &&
                                 parse_integer(cells_[0], count) == std::errc{};) {
      require_whole_scan();
      require_cloud_size(lines_, count);
      scan_ = {lines_.line(), count};
      if (!next_row()) {
        require_whole_scan();
        return false;
      }
    }
    return true;
  }

  void require_whole_scan() const {
    if (scan_.line == 0 || scan_.points == scan_.announced) return;
    lines_.fail_at(scan_.line,
                   "a number on its own counts the points of a scan, as in PTS, but this ",
                   scan_.announced, " is followed by ", scan_.points);
  }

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

  Axes axes_in_header() const {
    if (const std::optional<Axes> axes = find_axes(cells_)) return *axes;
    lines_.fail("the columns ", quote_list(cells_), " do not plainly name the position: rename ",
                "three of them x, y and z", title_hint);
  }

  /// NumPy writes a header as a comment. One that does not name each column is only prose.
  Axes axes_in_comment() const {
    std::string_view comment = comment_;
    if (const std::size_t colon = comment.find(": "); colon != none) {
      comment.remove_prefix(colon + 1);
    }
    Cells names;
    split(comment, separators_in(comment), names);
    if (names.size() != cells_.size()) return {0, 1, 2};
    if (const std::optional<Axes> axes = find_axes(names)) return *axes;
    if (names_a_label(names[0])) {
      lines_.fail("the comment above names the columns ", quote_list(names),
                  ", but not plainly the position: rename three of them x, y and z");
    }
    return {0, 1, 2};
  }

  [[noreturn]] void refuse_numbered() const {
    lines_.fail_at(first_line_, "the line 0, 1, 2 and so on could be a point, or a header that ",
                   "numbers the columns, as pandas' does: put a header that names x, y and z ",
                   "above it, or in its place");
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
    const char* word_hint =
        lines_.line() == first_line_ && is_name(cells_[0]) ? cloud_formats_hint : number_hint;
    return lines_.real(cell, has_other_separator(cell) ? comma_hint : word_hint);
  }

  LineReader& lines_;
  std::string_view row_;  // the line without its comment
  std::string comment_;   // the latest on a line of its own
  std::string_view separators_;
  Cells cells_;
  std::int64_t first_line_ = 0;  // of the header, or else of the first point
  Scan scan_;
};

}  // namespace

HostCloud read_text_cloud(LineReader& lines) { return TextReader(lines).read_all(); }

}  // namespace quintet::detail::io
