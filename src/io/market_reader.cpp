// Memory grows with the entries actually read, never with what the header claims.
#include <algorithm>
#include <array>
#include <cmath>
#include <quintet/host_vector.hpp>

#include "io/host_data.hpp"
#include "io/market_header.hpp"

namespace quintet {
namespace detail::io {
namespace {

enum class Target { matrix, array, sparse_vector };

class EntryReader {
 public:
  EntryReader(LineReader& lines, const MarketHeader& header, Target target)
      : lines_(lines),
        header_(header),
        kind_(header.kind),
        drops_zeros_(target == Target::matrix),
        indices_(kind_.format == MarketFormat::array ? 0
                 : header.is_vector                  ? 1
                                                     : 2),
        parts_(kind_.field == MarketField::pattern   ? 0
               : kind_.field == MarketField::complex ? 2
                                                     : 1),
        triplets_{header.rows, header.cols} {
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
    reserve_what_the_file_can_hold();
    while (done_ < header_.entries) {
      next_entry();
      const std::int64_t row = from_zero(index_[0], "row", header_.rows);
      const std::int64_t col = from_zero(index_[1], "column", header_.cols);
      require_one_triangle(row, col);
      add(row, col, {value_[0], value_[1]});
    }
  }

  void read_array() {
    for (std::int64_t col = 0; done_ < header_.entries; ++col) {
      for (std::int64_t row = kind_.first_stored_row(col); row < header_.rows; ++row) {
        next_entry();
        if (!drops_zeros_ || value_[0] != 0 || value_[1] != 0)
          add(row, col, {value_[0], value_[1]});
      }
    }
  }

  void reserve_what_the_file_can_hold() {
    const std::uintmax_t shortest_line = 2 * (indices_ + parts_);
    const std::uintmax_t entries =
        std::min<std::uintmax_t>(header_.entries, lines_.input().size.value_or(0) / shortest_line);
    triplets_.reserve(kind_.symmetry == MarketSymmetry::general ? entries : 2 * entries);
  }

  /// Into index_ and value_.
  void next_entry() {
    if (!lines_.next_numbers({index_.data(), indices_}, {value_.data(), parts_})) {
      next_entry_by_fields();
    }
    ++done_;
    if (kind_.field == MarketField::integer &&
        (std::trunc(value_[0]) != value_[0] || std::isinf(value_[0]))) {
      std::string_view line = lines_.text();
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      lines_.fail("the value ", quote(line.substr(line.find_last_of(" \t") + 1)),
                  " is not an integer, as the banner says it is");
    }
  }

  void next_entry_by_fields() {
    if (!next_data_line(lines_)) {
      lines_.fail("the file ends after ", done_, " of the ", header_.entries, " entries that line ",
                  header_.size_line, " announces");
    }
    if (lines_.fields().size() != indices_ + parts_) {
      lines_.fail("expected an entry of ", indices_, " indices and ", parts_,
                  parts_ == 1 ? " value" : " values", ", but found ", quote(lines_.text()),
                  lines_.punctuation_hint());
    }
    for (std::size_t i = 0; i < indices_; ++i) {
      index_[i] = lines_.integer(i, i == 0 ? "row" : "column");
    }
    for (std::size_t i = 0; i < parts_; ++i) value_[i] = lines_.real(indices_ + i);
  }

  std::int64_t from_zero(std::int64_t i, const char* what, std::int64_t count) const {
    if (i < 1 || i > count) lines_.fail("the ", what, ' ', i, " is outside 1 to ", count);
    return i - 1;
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
  bool drops_zeros_;     // of an array file
  std::size_t indices_;  // on an entry's line
  std::size_t parts_;    // of its value
  // Of the latest entry. What the file does not store stays as it is here.
  std::array<std::int64_t, 2> index_ = {1, 1};
  std::array<double, 2> value_ = {1, 0};
  Triplets triplets_;
  std::int64_t done_ = 0;
  bool seen_lower_ = false;
  bool seen_upper_ = false;
};

/// `entries` counts those that symmetry adds. A sparse vector's length takes no memory.
void require_few_empty_rows(const LineReader& lines, const MarketHeader& header, double entries,
                            const ReadOptions& options, Target target) {
  if (target == Target::sparse_vector) return;
  const auto rows = static_cast<double>(header.rows);
  const auto cols = static_cast<double>(header.cols);
  const double places = std::max({rows, cols, target == Target::array ? rows * cols : 0});
  if (places - entries > static_cast<double>(options.max_empty_rows)) {
    lines.fail_at(header.size_line, "a size of ", header.rows, " x ", header.cols, " with only ",
                  header.entries, " entries is past the limit of ", options.max_empty_rows,
                  target == Target::array ? " absent elements" : " empty rows or columns",
                  "; if it is right, raise --max-empty-rows");
  }
}

/// From the current line, which is the banner.
Triplets read_market(LineReader& lines, const ReadOptions& options, Target target) {
  const MarketHeader header = read_header(lines);
  if (target == Target::sparse_vector && header.rows != 1 && header.cols != 1) {
    throw ShapeError("the matrix in ", lines.input().name, " is ", header.rows, " x ", header.cols,
                     ", but a sparse vector has one column or one row");
  }
  // Before the entries are read, if even all that the header announces would be too few.
  const bool is_array = header.kind.format == MarketFormat::array;
  const double copies = header.kind.symmetry == MarketSymmetry::general ? 1 : 2;
  const double most = is_array ? static_cast<double>(header.rows) * static_cast<double>(header.cols)
                               : copies * static_cast<double>(header.entries);
  require_few_empty_rows(lines, header, most, options, target);
  Triplets triplets = EntryReader(lines, header, target).read_all();
  if (!is_array) {
    require_few_empty_rows(lines, header, static_cast<double>(triplets.row_of.size()), options,
                           target);
  }
  return triplets;
}

[[noreturn]] void refuse_without_banner(const LineReader& lines, Target target) {
  lines.fail("expected a banner such as '", MarketKind().banner(), "'",
             target == Target::matrix ? "" : " or a plain column of numbers", ", but found ",
             quote(lines.text()), "; only Matrix Market is read");
}

/// From the current line on. Several numbers on a line are refused, since they could as well be
/// the entries of a file that has lost its banner.
Triplets read_plain_column(LineReader& lines, Target target) {
  Triplets column = {0, 1};
  do {
    const std::string_view first = lines.fields()[0];
    if (is_banner(lines)) lines.fail("the banner must be the file's first line");
    if (first[0] == '#' || first[0] == '%') continue;
    double value = 0;
    const bool is_number = parse_real(first, value) != std::errc::invalid_argument;
    if (column.rows == 0 && (lines.fields().size() > 1 || !is_number)) {
      refuse_without_banner(lines, target);
    }
    if (lines.fields().size() > 1) {
      lines.fail("expected one number on each line, but found ", quote(lines.text()));
    }
    column.add(column.rows++, 0, lines.real(0));
  } while (lines.next());
  if (column.rows == 0) lines.fail("the file has only comments");
  return column;
}

Triplets read_triplets(const Input& input, const ReadOptions& options, Target target) {
  LineReader lines(input);
  lines.refuse_utf16();
  if (!lines.next()) lines.fail("the file is empty: expected a '%%MatrixMarket' banner");
  if (is_banner(lines)) return read_market(lines, options, target);
  if (target == Target::matrix) refuse_without_banner(lines, target);
  return read_plain_column(lines, target);
}

/// Returns finish(the entries of `source`).
template <class Finish>
auto load_entries(const Source& source, const ReadOptions& options, Target target,
                  const Finish& finish) {
  return naming_memory_errors(source.name, [&] {
    Triplets triplets;
    unpack(source, Member::matrix,
           [&](const Input& input) { triplets = read_triplets(input, options, target); });
    return finish(std::move(triplets));
  });
}

HostMatrix matrix_in(const Source& source, const ReadOptions& options) {
  return load_entries(source, options, Target::matrix, compress);
}

HostArray array_in(const Source& source, const ReadOptions& options) {
  return load_entries(source, options, Target::array,
                      [](Triplets triplets) { return densify(compress(std::move(triplets))); });
}

HostSparseVector sparse_vector_in(const Source& source) {
  return load_entries(source, {}, Target::sparse_vector, [](Triplets triplets) {
    // As one row, it needs two offsets however long it is.
    if (triplets.rows != 1) {
      std::swap(triplets.rows, triplets.cols);
      std::swap(triplets.row_of, triplets.col_of);
    }
    HostMatrix row = compress(std::move(triplets));
    return HostSparseVector{row.cols, std::move(row.columns), std::move(row.values)};
  });
}

}  // namespace
}  // namespace detail::io

namespace io = detail::io;

HostMatrix load_matrix(std::istream& in, const std::string& name, const ReadOptions& options) {
  return io::matrix_in({in, name}, options);
}

HostArray load_array(std::istream& in, const std::string& name, const ReadOptions& options) {
  return io::array_in({in, name}, options);
}

HostSparseVector load_sparse_vector(std::istream& in, const std::string& name) {
  return io::sparse_vector_in({in, name});
}

HostMatrix load_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  return io::with_file(path, [&](const io::Source& file) { return io::matrix_in(file, options); });
}

HostArray load_array(const std::filesystem::path& path, const ReadOptions& options) {
  return io::with_file(path, [&](const io::Source& file) { return io::array_in(file, options); });
}

HostSparseVector load_sparse_vector(const std::filesystem::path& path) {
  return io::with_file(path, io::sparse_vector_in);
}

}  // namespace quintet
