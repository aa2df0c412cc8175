#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>
#include <quintet/host_vector.hpp>
#include <sstream>

#include "reference/inputs.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using Doubles = std::vector<double>;

HostMatrix sparse(const std::string& text, const ReadOptions& options = {}) {
  std::istringstream in(text);
  return load_matrix(in, "A.mtx", options);
}

/// Column after column.
Doubles dense(const std::string& kind, const std::string& body) {
  std::istringstream in("%%MatrixMarket " + kind + "\n" + body);
  return load_array(in, "A.mtx").values.parts;
}

const std::string general = "%%MatrixMarket matrix coordinate real general\n";

TEST(IoReader, SortsRowsAndKeepsZerosAndRepeats) {
  const HostMatrix expected{3, 4, {0, 3, 3, 4}, {1, 3, 3, 0}, {false, {0, 5, -2, 1.5}}};
  EXPECT_TRUE(sparse(general + "3 4 4\n3 1 1.5\n1 4 5\n1 2 0\n1 4 -2\n") == expected);
}

TEST(IoReader, ExpandsEverySymmetry) {
  EXPECT_EQ(dense("matrix coordinate integer symmetric", "2 2 2\n1 1 1\n2 1 2"),
            (Doubles{1, 2, 2, 0}));
  EXPECT_EQ(dense("matrix coordinate real symmetric", "2 2 1\n1 2 2"), (Doubles{0, 2, 2, 0}));
  EXPECT_EQ(dense("matrix coordinate pattern symmetric", "2 2 1\n2 1"), (Doubles{0, 1, 1, 0}));
  EXPECT_EQ(dense("matrix coordinate real skew-symmetric", "2 2 1\n2 1 3"), (Doubles{0, 3, -3, 0}));
  EXPECT_EQ(dense("matrix coordinate complex hermitian", "2 2 1\n2 1 3 4"),
            (Doubles{0, 0, 3, 4, 3, -4, 0, 0}));
  EXPECT_EQ(dense("matrix coordinate complex symmetric", "2 2 1\n2 1 3 4"),
            (Doubles{0, 0, 3, 4, 3, 4, 0, 0}));
  EXPECT_EQ(dense("matrix array real general", "2 2\n1\n2\n3\n4"), (Doubles{1, 2, 3, 4}));
  EXPECT_EQ(dense("matrix array real symmetric", "2 2\n1\n2\n3"), (Doubles{1, 2, 2, 3}));
  EXPECT_EQ(dense("matrix array real skew-symmetric", "3 3\n1\n2\n3"),
            (Doubles{0, 1, 2, -1, 0, 3, -2, -3, 0}));
  EXPECT_EQ(dense("vector coordinate real general", "3 2\n3 1\n3 2"), (Doubles{0, 0, 3}));
}

TEST(IoReader, ReadsAFileHoweverItWasSaved) {
  const HostMatrix clean = sparse(general + "2 2 2\n1 1 1.5\n2 1 -200\n");
  for (const char* text : {
           "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 1.5\r\n2 1 -200\r\n",
           "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1.5\r2 1 -200",
           "\xEF\xBB\xBF%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 1 -200",
           "%%MATRIXMARKET Matrix Coordinate DOUBLE General\n2 2 2\n1 1 1.5\n2 1 -200\n\n\n",
           "\n %MatrixMarket\tmatrix coordinate real general \n2\t2 2\n 1 1 1.5 \n2 1 -200",
           "%%MatrixMarket matrix coordinate real general\n%\n\n2 2 2\n% note\n1 1 1.5\n2 1 -200",
           "%%MatrixMarket matrix coordinate real general\n2 2 2\n+1 01 +.15E+1\n2 1 -2.D2\n",
           "%%MatrixMarket matrix coordinate float general\n2 2 2\n1 1 1.5+000\n2 1 -.2+003\n",
           "%%MatrixMarket matrix coordinate real general\n2. 2 2e0\n1.0e+00 1 1.5\n2 1. -200",
           "%%MatrixMarket matrix array real general\n2 2\n1.5\n-200\n0\n-0\n",
       }) {
    EXPECT_TRUE(sparse(text) == clean) << text;
  }
}

TEST(IoReader, ReadsOtherWritersNumbers) {
  EXPECT_EQ(dense("matrix array unsigned-integer general", "1 1\n18446744073709551615"),
            Doubles{0x1p64});
  EXPECT_EQ(dense("matrix array complex general", "1 1\n4.0000-120 -0.5+100"),
            (Doubles{4e-120, -0.5e100}));
  EXPECT_EQ(sparse(general + "1e+05 1.234567e+06 1\n1e+05 1.234567e+06 1\n").columns.at(0),
            1234566);
}

TEST(IoReader, ZerosOfAnArrayFileAreNoEntries) {
  const std::string banner = "%%MatrixMarket matrix array ";
  EXPECT_EQ(sparse(banner + "real skew-symmetric\n3 3\n1\n0\n0\n").columns,
            (std::vector<std::int64_t>{1, 0}));
  EXPECT_EQ(sparse(banner + "complex general\n3 1\n0 0\n0 1\nnan 0\n").row_offsets,
            (std::vector<std::int64_t>{0, 0, 1, 2}));
  // They vouch for their rows even so.
  EXPECT_EQ(sparse(banner + "real general\n2 1\n0\n0\n", {.max_empty_rows = 0}).rows, 2);
}

TEST(IoReader, APlainColumnServesAsAVector) {
  const auto column = [](const std::string& text) {
    std::istringstream in(text);
    return load_array(in, "x.txt");
  };
  for (const char* text : {"10\n0\n-2.5\n", "# x\n1.0e+01\r\n\r\n 0\r\n% end\n-2.5"}) {
    EXPECT_TRUE(column(text) == (HostArray{3, 1, {false, {10, 0, -2.5}}})) << text;
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"2 2 1\n1 1 3\n", "x.txt:1: expected a banner such as"},
      {"x\n1\n", "or a plain column of numbers, but found 'x'"},
      {"1\n2 3\n", "x.txt:2: expected one number on each line"},
      {"1\n2,5\n", "write decimals with a point"},
      {"# none\n", "only comments"},
      {"% note\n%%MatrixMarket vector array real general\n1\n5\n", "x.txt:2: the banner must be"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(throws<ParseError>([&] { column(bad.first); }, {bad.second}));
  }
}

TEST(IoReader, ASparseVectorMayHaveAnyLength) {
  const auto vector = [](const std::string& text) {
    std::istringstream in(text);
    return load_sparse_vector(in, "x.mtx");
  };
  const HostSparseVector expected = {9'000'000'000'000, {1, 6}, {false, {0, 5}}};
  for (const std::string& text :
       {general + "9000000000000 1 2\n7 1 5\n2 1 0\n",
        general + "1 9000000000000 2\n1 7 5\n1 2 0\n",
        std::string(
            "%%MatrixMarket vector coordinate real general\n9000000000000 2\n7 5\n2 0\n")}) {
    EXPECT_TRUE(vector(text) == expected) << text;
  }
  EXPECT_TRUE(vector("0\n5\n") == (HostSparseVector{2, {0, 1}, {false, {0, 5}}}));
  EXPECT_TRUE(throws<ShapeError>([&] { vector(general + "2 3 0"); }, {"x.mtx is 2 x 3"}));
}

TEST(IoReader, ReadsEntriesAcrossItsBuffer) {
  constexpr int entries = 6000;
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    // The buffer ends at each place of a line in turn.
    for (std::size_t shift = 0; shift < 14; ++shift) {
      std::string text = detail::concat(general, std::string(shift, ' '), "99 99 6000", end);
      for (int line = 0; line < entries; ++line) text += "12 34 5.625" + end;
      EXPECT_EQ(sparse(text).values.parts, Doubles(entries, 5.625));
      EXPECT_TRUE(throws<ParseError>([&] { sparse(text + "1 1 1"); }, {"A.mtx:6003:"}));
    }
  }
}

TEST(IoReader, CountsLinesAcrossItsBuffer) {
  // Shifts the line ends past every alignment, so that one CRLF is split between two reads.
  for (const char* shift : {"", " ", "  "}) {
    std::string text = general + shift;
    for (int line = 0; line < 30'000; ++line) text += "%\r\n";
    EXPECT_TRUE(throws<ParseError>([&] { sparse(text + "x"); }, {"A.mtx:30002:"}));
  }
}

TEST(IoReader, ReadsExtremeValues) {
  const Doubles values = dense("matrix array real general", "4 1\n-Inf\nNaN\n5e-324\n1e-400");
  EXPECT_EQ(values[0], -HUGE_VAL);
  EXPECT_TRUE(std::isnan(values[1]));
  EXPECT_EQ(values[2], 5e-324);
  EXPECT_EQ(values[3], 0);
}

TEST(IoReader, ReadsAnyValueTooSmallForDoubleAsZero) {
  const std::string zeros(6000, '0');
  const auto read = [](const std::string& number) {
    return dense("matrix array real general", "1 1\n" + number).front();
  };
  for (const std::string& tiny : {std::string("1e-5000"), std::string("1D-99999999999999999999"),
                                  "0." + zeros + "1", "0." + zeros + "1e+9"}) {
    EXPECT_EQ(read(tiny), 0);
    EXPECT_TRUE(std::signbit(read('-' + tiny)));
  }
  for (const std::string& huge : {std::string("1e99999999999999999999"), '1' + zeros + "e-9"}) {
    EXPECT_TRUE(throws<ParseError>([&] { read(huge); }, {"out of the range of double"}));
  }
}

TEST(IoReader, RefusesWithFileLineAndCause) {
  const std::string banner = "%%MatrixMarket matrix ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "A.mtx:1: the file is empty"},
      {"1\n2\n",
       "A.mtx:1: expected a banner such as '%%MatrixMarket matrix coordinate real general', but "
       "found '1'; only Matrix Market is read"},
      {std::string("\xFF\xFE%\0%\0", 6), "A.mtx:1: the file is UTF-16"},
      {banner + "coordinate real\n", "A.mtx:1: the banner has 3 keywords"},
      {banner + "coordinate quaternion general\n", "A.mtx:1: unknown field 'quaternion'"},
      {banner + "array pattern general\n", "A.mtx:1: an array cannot be a pattern"},
      {banner + "coordinate pattern skew-symmetric\n", "A.mtx:1: a pattern cannot be skew"},
      {banner + "coordinate real symmetric\n2 3 0", "A.mtx:2: a symmetric matrix must be square"},
      {banner + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1",
       "A.mtx:4: a symmetric file stores one"},
      {banner + "coordinate integer general\n1 1 1\n1 1 1.5",
       "A.mtx:3: the value '1.5' is not an int"},
      {banner + "array integer general\n1 1\ninf", "A.mtx:3: the value 'inf' is not an integer"},
      {general + "% only this\n", "A.mtx:2: the file ends before its size line"},
      {general + "2 -2 0\n", "A.mtx:2: the number of columns is negative"},
      {general + "2 2 99999999999999999999\n", "does not fit in 64 bits"},
      {general + "2 2 1\n\n0 1 1\n", "A.mtx:4: the row 0 is outside 1 to 2"},
      {general + "2 2 1\n1 3 1\n", "A.mtx:3: the column 3 is outside 1 to 2"},
      {general + "2 2 1\n1.5 1 1\n", "A.mtx:3: the row '1.5' is not an integer"},
      {general + "99999999 1 99999999\n1.234568e+07 1 1\n", "'1.234568e+07' may have been rounded"},
      {general + "2 2 1\n18446744073709551617 1 1\n", "does not fit in 64 bits"},
      {general + "2 2 1\n1 1 1.5-2\n", "A.mtx:3: the value '1.5-2' is not a number"},
      {general + "2 2 1\n1 1 15-200\n", "A.mtx:3: the value '15-200' is not a number"},
      {general + "2 2 1\n1 1-5\n", "A.mtx:3: expected an entry of 2 indices and 1 value"},
      {general + "2 2 1\n1 1 1 0\n", "A.mtx:3: expected an entry of 2 indices and 1 value"},
      {general + "2 2 1\n1 1 1e999\n", "A.mtx:3: the value '1e999' is out of the range"},
      {general + "2 2 1\n1 1 2x\n", "A.mtx:3: the value '2x' is not a number"},
      {general + "2 2 1\n1 1 1,5\n", "write decimals with a point"},
      {general + "2 2 1\n1;1;5\n", "separate fields by spaces or tabs"},
      {general + "2 2 2\n1 1 1\n", "A.mtx:3: the file ends after 1 of the 2 entries"},
      {general + "2 2 1\n1 1 1\n2 2 1\n", "A.mtx:4: there are more entries than the 1"},
      {general + std::string(2 << 20, '1'), "A.mtx:2: the line is longer than the limit"},
  };
  for (const auto& bad : cases) {
    EXPECT_TRUE(throws<ParseError>([&] { sparse(bad.first); }, {bad.second}));
  }
}

TEST(IoReader, AllocatesNothingOnAHeadersWord) {
  const auto refuses = [](const char* kind, const char* body, const char* phrase) {
    return throws<ParseError>([&] { dense(kind, body); }, {phrase});
  };
  const char* coordinate = "matrix coordinate real general";
  const char* array = "matrix array real general";
  EXPECT_TRUE(refuses(coordinate, "9 9 9000000000000000000\n1 1 1", "ends after 1 of"));
  EXPECT_TRUE(refuses(coordinate, "2000000000 1 1\n1 1 1", "--max-empty-rows"));
  EXPECT_TRUE(refuses(coordinate, "1 9000000000000000000 0", "--max-empty-rows"));
  EXPECT_TRUE(refuses(coordinate, "1000000 1000000 0", "--max-empty-rows"));
  EXPECT_TRUE(refuses(array, "1000000000 1000000000\n1", "ends after 1 of"));
  EXPECT_TRUE(refuses(array, "9000000000000 9000000000000\n1", "too large to count"));
  EXPECT_TRUE(refuses(array, "9000000000000 0", "--max-empty-rows"));
  EXPECT_THROW(sparse(general + "100 100 0", {.max_empty_rows = 99}), ParseError);
  EXPECT_EQ(sparse(general + "100 100 0", {.max_empty_rows = 100}).rows, 100);
  const std::string symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n";
  EXPECT_EQ(sparse(symmetric + "2 1", {.max_empty_rows = 0}).nnz(), 2);
  EXPECT_THROW(sparse(symmetric + "1 1", {.max_empty_rows = 0}), ParseError);
}

TEST(IoReader, NamesAFileItCannotRead) {
  EXPECT_TRUE(throws<FileError>([] { load_matrix("no/such.mtx"); }, {"no/such.mtx", "No such"}));
  EXPECT_TRUE(throws<FileError>([] { load_matrix("."); }, {"directory"}));
}

TEST(IoData, ValidFilesAreReadAndEqualTheirGeneralForms) {
  const auto files = reference::data_files("matrix_market/valid");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrix_market/valid is missing";
  for (const auto& file : files) {
    const HostArray values = load_array(file);
    const auto twin = file.parent_path() / (file.stem().string() + "_general.mtx");
    EXPECT_TRUE(!exists(twin) || load_array(twin) == values) << file;
  }
}

TEST(IoData, InvalidFilesAreRefusedWithFileAndLine) {
  const auto files = reference::data_files("matrix_market/invalid");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrix_market/invalid is missing";
  for (const auto& file : files) {
    EXPECT_TRUE(throws<ParseError>([&] { load_matrix(file); }, {file.string() + ":"})) << file;
  }
}

TEST(IoData, DoubtfulFilesAreReadOrRefusedWithALine) {
  const auto files = reference::data_files("matrix_market/either");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrix_market/either is missing";
  for (const auto& file : files) {
    try {
      EXPECT_GT(load_matrix(file).nnz(), 0) << file;
    } catch (const ParseError& error) {
      EXPECT_EQ(error.file(), file.string());
      EXPECT_GE(error.line(), 1);
    }
  }
}

}  // namespace
}  // namespace quintet::test
