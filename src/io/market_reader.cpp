// Memory grows with the entries actually read, never with what the header claims.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <quintet/host_io.hpp>

#include "io/host_data.hpp"
#include "io/market_header.hpp"

namespace quintet {
namespace detail::io {
namespace {

class EntryReader {
 public:
  EntryReader(LineReader& lines, const MarketHeader& header)
      : lines_(lines), header_(header), kind_(header.kind), triplets_{header.rows, header.cols} {
    triplets_.values.is_complex = kind_.field == MarketField::complex;
  }

  Triplets read_all() {
    kind_.format == MarketFormat::array ? read_array() : read_coordinates();
    if (next_data_line(lines_)) {
      lines_.fail("there are more entries than the ", header_.entries, " that line ",
                  header_.size_line, " announces");
    }
    return std::move(triplets_);
  }

 private:
  void read_coordinates() {
    const std::size_t indices = header_.is_vector ? 1 : 2;
    while (done_ < header_.entries) {
      next_entry(indices);
      const std::int64_t row = index(0, "row", header_.rows);
      const std::int64_t col = header_.is_vector ? 0 : index(1, "column", header_.cols);
      require_one_triangle(row, col);
      add(row, col, value(indices));
    }
  }

  void read_array() {
    for (std::int64_t col = 0; done_ < header_.entries; ++col) {
      for (std::int64_t row = kind_.first_stored_row(col); row < header_.rows; ++row) {
        next_entry(0);
        add(row, col, value(0));
      }
    }
    if (kind_.symmetry == MarketSymmetry::skew_symmetric) {
      for (std::int64_t i = 0; i < header_.rows; ++i) triplets_.add(i, i, 0);
    }
  }

  void next_entry(std::size_t indices) {
    if (!next_data_line(lines_)) {
      lines_.fail("the file ends after ", done_, " of the ", header_.entries, " entries that line ",
                  header_.size_line, " announces");
    }
    const std::size_t numbers = kind_.field == MarketField::pattern   ? 0
                                : kind_.field == MarketField::complex ? 2
                                                                      : 1;
    if (lines_.fields().size() != indices + numbers) {
      lines_.fail("expected an entry of ", indices, " indices and ", numbers,
                  numbers == 1 ? " value" : " values", ", but found ", quote(lines_.text()),
                  lines_.punctuation_hint());
    }
    ++done_;
  }

  std::int64_t index(std::size_t field, const char* what, std::int64_t count) const {
    const std::int64_t i = lines_.integer(field, what);
    if (i < 1 || i > count) lines_.fail("the ", what, ' ', i, " is outside 1 to ", count);
    return i - 1;
  }

  std::complex<double> value(std::size_t field) const {
    if (kind_.field == MarketField::pattern) return 1;
    const double real = lines_.real(field);
    if (kind_.field == MarketField::integer && (std::trunc(real) != real || std::isinf(real))) {
      lines_.fail("the value ", quote(lines_.fields()[field]),
                  " is not an integer, as the banner says it is");
    }
    return {real, kind_.field == MarketField::complex ? lines_.real(field + 1) : 0};
  }

  /// With both triangles stored, there is no telling whether mirrored entries should double.
  void require_one_triangle(std::int64_t row, std::int64_t col) {
    if (kind_.symmetry == MarketSymmetry::general || row == col) return;
    (row > col ? seen_lower_ : seen_upper_) = true;
    if (seen_lower_ && seen_upper_) {
      lines_.fail("a ", name_of(kind_.symmetry), " file stores one triangle, but entry (", row + 1,
                  ", ", col + 1, ") is in the other; if it stores both, mark it 'general'");
    }
  }

  void add(std::int64_t row, std::int64_t col, std::complex<double> number) {
    triplets_.add(row, col, number);
    if (kind_.symmetry != MarketSymmetry::general && row != col) {
      triplets_.add(col, row, kind_.mirrored(number));
    }
  }

  LineReader& lines_;
  const MarketHeader& header_;
  MarketKind kind_;
  Triplets triplets_;
  std::int64_t done_ = 0;
  bool seen_lower_ = false;
  bool seen_upper_ = false;
};

enum class Target { sparse, dense };

/// `entries` counts those that symmetry adds.
void require_few_empty_rows(const LineReader& lines, const MarketHeader& header, double entries,
                            const ReadOptions& options, Target target) {
  const auto rows = static_cast<double>(header.rows);
  const auto cols = static_cast<double>(header.cols);
  const double places = std::max({rows, cols, target == Target::dense ? rows * cols : 0});
  if (places - entries > static_cast<double>(options.max_empty_rows)) {
    lines.fail_at(header.size_line, "a size of ", header.rows, " x ", header.cols, " with only ",
                  header.entries, " entries is past the limit of ", options.max_empty_rows,
                  target == Target::dense ? " absent elements" : " empty rows or columns",
                  "; if it is right, raise max_empty_rows");
  }
}

HostMatrix read_market(std::istream& in, const std::string& name, const ReadOptions& options,
                       Target target) {
  LineReader lines(in, name);
  const MarketHeader header = read_header(lines);
  // Before the entries are read, if even all that the header announces would be too few.
  if (header.kind.format == MarketFormat::coordinate) {
    const double copies = header.kind.symmetry == MarketSymmetry::general ? 1 : 2;
    require_few_empty_rows(lines, header, copies * static_cast<double>(header.entries), options,
                           target);
  }
  const Triplets triplets = EntryReader(lines, header).read_all();
  require_few_empty_rows(lines, header, static_cast<double>(triplets.row_of.size()), options,
                         target);
  return compress(triplets);
}

}  // namespace
}  // namespace detail::io

namespace io = detail::io;

HostMatrix load_matrix(std::istream& in, const std::string& name, const ReadOptions& options) {
  return io::naming_memory_errors(
      name, [&] { return io::read_market(in, name, options, io::Target::sparse); });
}

HostArray load_array(std::istream& in, const std::string& name, const ReadOptions& options) {
  return io::naming_memory_errors(
      name, [&] { return io::densify(io::read_market(in, name, options, io::Target::dense)); });
}

HostMatrix load_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  std::ifstream in = io::open_input(path);
  return load_matrix(in, path.string(), options);
}

HostArray load_array(const std::filesystem::path& path, const ReadOptions& options) {
  std::ifstream in = io::open_input(path);
  return load_array(in, path.string(), options);
}

}  // namespace quintet
