// The banner and the size line of a Matrix Market file, and the rules they imply.
#pragma once

#include <complex>
#include <cstdint>
#include <quintet/host_io.hpp>
#include <string>

#include "io/line_reader.hpp"

namespace quintet::detail::io {

struct MarketKind {
  MarketFormat format = MarketFormat::coordinate;
  MarketField field = MarketField::real;
  MarketSymmetry symmetry = MarketSymmetry::general;

  std::string banner() const;

  /// Why the format forbids this combination, or null.
  const char* conflict() const;

  /// The entry at (j, i), given the one at (i, j).
  std::complex<double> mirrored(std::complex<double> value) const;

  /// The first row of `col` that an array file stores.
  std::int64_t first_stored_row(std::int64_t col) const;
};

std::string_view name_of(MarketSymmetry symmetry);

struct MarketHeader {
  MarketKind kind;
  bool is_vector = false;  // a common extension: one size and one index, read as a single column
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;  // as stored, before any symmetry is expanded
  std::int64_t size_line = 0;
};

/// Moves to the next line that is neither blank nor a comment.
bool next_data_line(LineReader& lines);

/// Of the current line.
bool is_banner(const LineReader& lines);

/// From the current line, which is the banner, to the size line.
MarketHeader read_header(LineReader& lines);

}  // namespace quintet::detail::io
