#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <ostream>
#include <quintet/host_io.hpp>

#include "io/host_data.hpp"
#include "io/input.hpp"
#include "io/market_header.hpp"
#include "runtime/output_file.hpp"

namespace quintet {
namespace detail::io {
namespace {

template <class Visit>
void for_each_entry(const HostMatrix& A, const Visit& visit) {
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      visit(row, A.columns[k], A.values[k]);
    }
  }
}

template <class Visit>
void for_each_entry(const HostArray& x, const Visit& visit) {
  for (std::int64_t col = 0; x.rows > 0 && col < x.cols; ++col) {
    for (std::int64_t row = 0; row < x.rows; ++row) visit(row, col, x.values[col * x.rows + row]);
  }
}

/// Refuses a field that would drop part of a value. A pattern drops them all, by request.
template <class Data>
void require_field(const Data& A, MarketField field) {
  if (field == MarketField::complex || field == MarketField::pattern) return;
  const bool is_integer = field == MarketField::integer;
  for_each_entry(A, [&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    const bool is_whole = std::isfinite(value.real()) && std::trunc(value.real()) == value.real();
    if (value.imag() != 0 || (is_integer && !is_whole)) {
      throw ArgumentError("entry (", row + 1, ", ", col + 1, ") is ",
                          A.values.is_complex ? concat(value) : concat(value.real()),
                          ", which is not ", is_integer ? "an integer" : "real");
    }
  });
}

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// `opposite` is the entry at (col, row).
void require_mirrored(const MarketKind& kind, std::int64_t row, std::int64_t col,
                      std::complex<double> value, std::complex<double> opposite) {
  const std::complex<double> expected = kind.mirrored(opposite);
  if (!same(value.real(), expected.real()) || !same(value.imag(), expected.imag())) {
    throw ArgumentError("the matrix is not ", name_of(kind.symmetry), " at entry (", row + 1, ", ",
                        col + 1, ")");
  }
}

void require_symmetry(const HostMatrix& A, const MarketKind& kind) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::complex<double>> sums;
  for_each_entry(A, [&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    sums[{row, col}] += kind.field == MarketField::pattern ? 1 : value;
  });
  for (const auto& [place, value] : sums) {
    const auto found = sums.find({place.second, place.first});
    require_mirrored(kind, place.first, place.second, value,
                     found == sums.end() ? 0 : found->second);
  }
}

void require_symmetry(const HostArray& x, const MarketKind& kind) {
  if (kind.field == MarketField::pattern) return;
  for_each_entry(x, [&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    require_mirrored(kind, row, col, value, x.values[row * x.rows + col]);
  });
}

/// The kind of file that `options` ask for, if `A` can be written as one.
template <class Data>
MarketKind checked_kind(const Data& A, const WriteOptions& options, MarketFormat usual_format) {
  require_consistent(A);
  MarketKind kind{
      options.format.value_or(usual_format),
      options.field.value_or(A.values.is_complex ? MarketField::complex : MarketField::real),
      options.symmetry};
  if (const char* conflict = kind.conflict()) throw ArgumentError(conflict);
  require_field(A, kind.field);
  if (kind.symmetry == MarketSymmetry::general) return kind;
  if (A.rows != A.cols) {
    throw ArgumentError("a ", A.rows, " x ", A.cols, " matrix is not ", name_of(kind.symmetry));
  }
  require_symmetry(A, kind);
  // The format has hermitian only for complex values. For the others it means symmetric.
  if (kind.symmetry == MarketSymmetry::hermitian && kind.field != MarketField::complex) {
    kind.symmetry = MarketSymmetry::symmetric;
  }
  return kind;
}

/// Builds a line with std::to_chars, which knows no locale and writes the shortest exact form.
class LineWriter {
 public:
  LineWriter(std::ostream& out, MarketField field) : out_(out), field_(field) {}

  template <class... Arguments>
  LineWriter& number(const Arguments&... arguments) {
    if (size_ > 0) line_[size_++] = ' ';
    char* start = line_.data();
    size_ = std::to_chars(start + size_, start + line_.size() - 1, arguments...).ptr - start;
    return *this;
  }

  LineWriter& value(std::complex<double> entry) {
    if (field_ == MarketField::pattern) return *this;
    if (field_ == MarketField::integer) return number(entry.real(), std::chars_format::fixed);
    number(entry.real());
    return field_ == MarketField::complex ? number(entry.imag()) : *this;
  }

  void end() {
    line_[size_++] = '\n';
    out_.write(line_.data(), static_cast<std::streamsize>(size_));
    size_ = 0;
  }

 private:
  std::ostream& out_;
  MarketField field_;
  std::array<char, 400> line_{};  // two indices and the 309 digits of the largest whole double
  std::size_t size_ = 0;
};

void write_coordinates(std::ostream& out, const HostMatrix& A, const MarketKind& kind) {
  out << kind.banner() << '\n';
  LineWriter line(out, kind.field);
  std::int64_t stored = 0;
  for_each_entry(A, [&](std::int64_t row, std::int64_t col, std::complex<double> /*value*/) {
    stored += row >= kind.first_stored_row(col) ? 1 : 0;
  });
  line.number(A.rows).number(A.cols).number(stored).end();
  for_each_entry(A, [&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    if (row >= kind.first_stored_row(col)) line.number(row + 1).number(col + 1).value(value).end();
  });
}

void write_array(std::ostream& out, const HostArray& x, const MarketKind& kind) {
  out << kind.banner() << '\n';
  LineWriter line(out, kind.field);
  line.number(x.rows).number(x.cols).end();
  for_each_entry(x, [&](std::int64_t row, std::int64_t col, std::complex<double> value) {
    if (row >= kind.first_stored_row(col)) line.value(value).end();
  });
}

void write_market(std::ostream& out, const HostMatrix& A, const WriteOptions& options) {
  const MarketKind kind = checked_kind(A, options, MarketFormat::coordinate);
  if (kind.format == MarketFormat::array) return write_array(out, densify(A), kind);
  write_coordinates(out, A, kind);
}

void write_market(std::ostream& out, const HostArray& x, const WriteOptions& options) {
  const MarketKind kind = checked_kind(x, options, MarketFormat::array);
  if (kind.format == MarketFormat::array) return write_array(out, x, kind);
  write_coordinates(out, sparsify(x), kind);
}

template <class Data>
void write_stream(std::ostream& out, const Data& data, const WriteOptions& options) {
  naming_memory_errors("the output", [&] { write_market(out, data, options); });
  if (!out.flush()) throw FileError("cannot write to the output stream");
}

template <class Data>
void write_file(const std::filesystem::path& path, const Data& data, const WriteOptions& options) {
  require_uncompressed_name(path);
  naming_memory_errors(path.string(), [&] {
    replace_file(path, [&](std::ostream& out) { write_market(out, data, options); });
  });
}

}  // namespace
}  // namespace detail::io

void save(std::ostream& out, const HostMatrix& A, const WriteOptions& options) {
  detail::io::write_stream(out, A, options);
}

void save(std::ostream& out, const HostArray& x, const WriteOptions& options) {
  detail::io::write_stream(out, x, options);
}

void save(const std::filesystem::path& path, const HostMatrix& A, const WriteOptions& options) {
  detail::io::write_file(path, A, options);
}

void save(const std::filesystem::path& path, const HostArray& x, const WriteOptions& options) {
  detail::io::write_file(path, x, options);
}

}  // namespace quintet
