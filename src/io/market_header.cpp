#include "io/market_header.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace quintet::detail::io {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 2> object_names = {"matrix", "vector"};
constexpr std::array<std::string_view, 2> format_names = {"coordinate", "array"};
constexpr std::array<std::string_view, 4> field_names = {"real", "integer", "complex", "pattern"};
constexpr std::array<std::string_view, 4> symmetry_names = {"general", "symmetric",
                                                            "skew-symmetric", "hermitian"};

template <std::size_t Count>
int keyword(const LineReader& lines, std::size_t field, const char* what,
            const std::array<std::string_view, Count>& names) {
  std::string word = lower_case(lines.fields()[field]);
  // Not in the standard, but written by SciPy and other libraries.
  if (word == "double" || word == "float") word = "real";
  if (word == "unsigned-integer") word = "integer";
  const auto found = std::find(names.begin(), names.end(), word);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string known;
  for (const std::string_view name : names) known += concat(known.empty() ? "" : ", ", name);
  lines.fail("unknown ", what, ' ', quote(lines.fields()[field]), ": expected one of ", known);
}

void read_banner(LineReader& lines, MarketHeader& header) {
  if (lines.fields().size() != 5) {
    lines.fail("the banner has ", lines.fields().size() - 1,
               " keywords, but needs 4: object, format, field and symmetry",
               lines.punctuation_hint());
  }
  header.is_vector = keyword(lines, 1, "object", object_names) == 1;
  header.kind = {static_cast<MarketFormat>(keyword(lines, 2, "format", format_names)),
                 static_cast<MarketField>(keyword(lines, 3, "field", field_names)),
                 static_cast<MarketSymmetry>(keyword(lines, 4, "symmetry", symmetry_names))};
  if (const char* conflict = header.kind.conflict()) lines.fail(conflict);
  if (header.is_vector && header.kind.symmetry != MarketSymmetry::general) {
    lines.fail("a vector cannot be ", name_of(header.kind.symmetry));
  }
}

std::int64_t array_entries(const LineReader& lines, const MarketHeader& header) {
  const std::int64_t n = header.rows;
  if (header.cols > 0 && n > std::numeric_limits<std::int64_t>::max() / header.cols) {
    lines.fail("an array of ", n, " x ", header.cols, " values is too large to count");
  }
  if (header.kind.symmetry == MarketSymmetry::general) return n * header.cols;
  const std::int64_t below_diagonal = (n * n - n) / 2;
  return below_diagonal + (header.kind.symmetry == MarketSymmetry::skew_symmetric ? 0 : n);
}

void read_sizes(LineReader& lines, MarketHeader& header) {
  if (!next_data_line(lines)) lines.fail("the file ends before its size line");
  header.size_line = lines.line();
  const bool is_array = header.kind.format == MarketFormat::array;
  const std::size_t dimensions = header.is_vector ? 1 : 2;
  if (lines.fields().size() != dimensions + (is_array ? 0 : 1)) {
    lines.fail("expected a size line of '", header.is_vector ? "length" : "rows columns",
               is_array ? "" : " entries", "', but found ", quote(lines.text()),
               lines.punctuation_hint());
  }
  header.rows = lines.count(0, "number of rows");
  header.cols = header.is_vector ? 1 : lines.count(1, "number of columns");
  if (header.kind.symmetry != MarketSymmetry::general && header.rows != header.cols) {
    lines.fail("a ", name_of(header.kind.symmetry), " matrix must be square, but this one is ",
               header.rows, " x ", header.cols);
  }
  header.entries =
      is_array ? array_entries(lines, header) : lines.count(dimensions, "number of entries");
}

}  // namespace

std::string_view name_of(MarketSymmetry symmetry) {
  return symmetry_names.at(static_cast<std::size_t>(symmetry));
}

std::string MarketKind::banner() const {
  return concat("%%MatrixMarket matrix ", format_names.at(static_cast<std::size_t>(format)), ' ',
                field_names.at(static_cast<std::size_t>(field)), ' ', name_of(symmetry));
}

const char* MarketKind::conflict() const {
  if (field != MarketField::pattern) return nullptr;
  if (format == MarketFormat::array) return "an array cannot be a pattern: it stores only values";
  if (symmetry == MarketSymmetry::skew_symmetric) {
    return "a pattern cannot be skew-symmetric: it has no values to negate";
  }
  return nullptr;
}

std::complex<double> MarketKind::mirrored(std::complex<double> value) const {
  if (symmetry == MarketSymmetry::skew_symmetric) return -value;
  return symmetry == MarketSymmetry::hermitian ? std::conj(value) : value;
}

std::int64_t MarketKind::first_stored_row(std::int64_t col) const {
  if (symmetry == MarketSymmetry::general) return 0;
  return symmetry == MarketSymmetry::skew_symmetric ? col + 1 : col;
}

bool next_data_line(LineReader& lines) {
  while (lines.next()) {
    if (lines.fields()[0][0] != '%') return true;
  }
  return false;
}

bool is_banner(const LineReader& lines) {
  const std::string start = lower_case(lines.fields()[0]);
  return start == "%%matrixmarket" || start == "%matrixmarket";
}

MarketHeader read_header(LineReader& lines) {
  MarketHeader header;
  read_banner(lines, header);
  read_sizes(lines, header);
  return header;
}

}  // namespace quintet::detail::io
