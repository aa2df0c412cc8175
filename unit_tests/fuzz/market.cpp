// Matrix Market files, packed or not, as a sparse matrix, an array and a sparse vector.
#include <quintet/host_vector.hpp>
#include <sstream>

#include "fuzz/oracles.hpp"
#include "io/host_data.hpp"
#include "io/market_header.hpp"

namespace quintet::fuzz {
namespace {

constexpr const char* file = "A.mtx";
constexpr ReadOptions few_empty_rows = {.max_empty_rows = 500};

std::optional<HostMatrix> matrix_in(const std::string& text,
                                    const ReadOptions& options = few_empty_rows) {
  std::istringstream in(text);
  return unless_refused(file, [&] { return load_matrix(in, file, options); });
}

std::optional<HostArray> array_in(const std::string& text,
                                  const ReadOptions& options = few_empty_rows) {
  std::istringstream in(text);
  return unless_refused(file, [&] { return load_array(in, file, options); });
}

template <class Data>
std::string text_of(const Data& data, const WriteOptions& options = {}) {
  std::ostringstream out;
  save(out, data, options);
  return out.str();
}

bool same(const HostMatrix& A, const std::optional<HostMatrix>& B) {
  return B && A.cols == B->cols && A.row_offsets == B->row_offsets && A.columns == B->columns &&
         same_numbers(A.values.parts, B->values.parts);
}

bool same(const HostArray& x, const std::optional<HostArray>& y) {
  return y && x.rows == y->rows && x.cols == y->cols &&
         same_numbers(x.values.parts, y->values.parts);
}

/// The options that write a file of the same kind as `text`.
WriteOptions kind_of(const std::string& text) {
  std::istringstream in(text);
  detail::io::MarketKind kind;
  detail::io::unpack({in, file}, detail::io::Member::none, [&](const detail::io::Input& input) {
    detail::io::LineReader lines(input);
    lines.next();
    kind = read_header(lines).kind;
  });
  // The reader takes the diagonal of the other symmetries as it stands, which the writer does not.
  const bool is_symmetric = kind.symmetry == MarketSymmetry::symmetric;
  return {kind.format, kind.field, is_symmetric ? kind.symmetry : MarketSymmetry::general};
}

void check_matrix(const HostMatrix& A, const std::string& text) {
  detail::require_consistent(A);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    require(std::is_sorted(A.columns.begin() + A.row_offsets[row],
                           A.columns.begin() + A.row_offsets[row + 1]),
            "rows are sorted");
  }
  require(same(A, matrix_in(text_of(A), {})), "a saved matrix reads back");
  if (!is_unpacked(text)) return;
  require(same(A, matrix_in(with_crlf(text))), "line ends make no difference");
  require(same(A, matrix_in(text_of(A, kind_of(text)), {})), "it reads back in its own kind");
}

void check_array(const HostArray& x, const std::optional<HostMatrix>& A) {
  detail::require_consistent(x);
  // A plain column is no matrix.
  require(A ? same(x, detail::io::densify(*A)) : x.cols == 1,
          "an array holds the matrix's entries");
  require(same(x, array_in(text_of(x), {})), "a saved array reads back");
}

void check_vector(const HostSparseVector& x, const std::optional<HostArray>& dense) {
  require(std::is_sorted(x.indices.begin(), x.indices.end()), "a vector's entries are sorted");
  const HostMatrix row = {1, x.length, {0, x.size()}, x.indices, x.values};
  detail::require_consistent(row);
  require(!dense || same_numbers(dense->values.parts, detail::io::densify(row).values.parts),
          "a vector holds the array's entries");
}

}  // namespace

void check(const std::string& bytes) {
  const std::optional<HostMatrix> A = matrix_in(bytes);
  if (A) check_matrix(*A, bytes);
  const std::optional<HostArray> dense = array_in(bytes);
  if (dense) check_array(*dense, A);
  std::istringstream in(bytes);
  if (const auto x = unless_refused(file, [&] { return load_sparse_vector(in, file); })) {
    check_vector(*x, dense);
  }
}

}  // namespace quintet::fuzz
