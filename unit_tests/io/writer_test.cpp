#include <bit>
#include <cmath>
#include <csignal>
#include <quintet/error.hpp>
#include <quintet/host_io.hpp>
#include <random>
#include <sstream>

#include "io/host_data.hpp"
#include "runtime/output_file.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

namespace fs = std::filesystem;

template <class Data>
std::string text_of(const Data& data, const WriteOptions& options = {}) {
  std::ostringstream out;
  save(out, data, options);
  return out.str();
}

HostArray array_from(const std::string& text) {
  std::istringstream in(text);
  return load_array(in, "written");
}

const HostMatrix lower{2, 2, {0, 1, 2}, {0, 0}, {false, {0.1, -3}}};

TEST(IoWriter, WritesTheStandardForms) {
  EXPECT_EQ(text_of(lower),
            "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 0.1\n2 1 -3\n");
  EXPECT_EQ(text_of(HostArray{2, 1, {true, {1, 2, 3, 4}}}),
            "%%MatrixMarket matrix array complex general\n2 1\n1 2\n3 4\n");
  EXPECT_EQ(text_of(HostArray{1, 1, {false, {1e15}}}, {.field = MarketField::integer}),
            "%%MatrixMarket matrix array integer general\n1 1\n1000000000000000\n");
}

TEST(IoWriter, AnArrayWithNoElementsIsOnlyItsSize) {
  const std::string banner = "%%MatrixMarket matrix array real general\n";
  EXPECT_EQ(text_of(HostArray{0, 9'000'000'000'000}), banner + "0 9000000000000\n");
  EXPECT_EQ(text_of(HostArray{9'000'000'000'000, 0}), banner + "9000000000000 0\n");
}

TEST(IoWriter, AnyDoubleReadsBackToTheSameBits) {
  std::mt19937_64 engine(4);
  HostArray x{5000, 1, {false, {-0.0, 5e-324, HUGE_VAL}}};
  while (std::ssize(x.values.parts) < x.rows) {
    const auto value = std::bit_cast<double>(engine());
    if (!std::isnan(value)) x.values.push_back(value);
  }
  const HostArray back = array_from(text_of(x));
  EXPECT_TRUE(back == x);
  EXPECT_TRUE(std::signbit(back.values.parts[0]));
}

TEST(IoWriter, RandomMatricesReadBack) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const HostMatrix A = with_new_values(random_matrix(seed), seed % 2 == 0, seed);
    detail::io::Triplets entries{A.rows, A.cols, {}, A.columns, A.values};
    for (std::int64_t row = 0; row < A.rows; ++row)
      entries.row_of.resize(A.row_offsets[row + 1], row);
    std::istringstream in(text_of(A));
    EXPECT_TRUE(load_matrix(in, "written") == compress(entries)) << "seed " << seed;
  }
}

TEST(IoWriter, EveryFormatAndSymmetryReadsBack) {
  const std::vector<std::pair<MarketSymmetry, HostArray>> cases = {
      {MarketSymmetry::general, {2, 3, {false, {1, 2, 3, 4, 5, 6}}}},
      {MarketSymmetry::symmetric, {2, 2, {false, {1, 2, 2, 3}}}},
      {MarketSymmetry::skew_symmetric, {2, 2, {false, {0, 2, -2, 0}}}},
      {MarketSymmetry::hermitian, {2, 2, {true, {1, 0, 2, 5, 2, -5, 3, 0}}}}};
  for (const auto& [symmetry, x] : cases) {
    for (const MarketFormat format : {MarketFormat::coordinate, MarketFormat::array}) {
      EXPECT_TRUE(array_from(text_of(x, {.format = format, .symmetry = symmetry})) == x);
    }
  }
  EXPECT_EQ(text_of(cases[1].second,
                    {MarketFormat::coordinate, MarketField::pattern, MarketSymmetry::symmetric}),
            "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 2\n");
}

TEST(IoWriter, OnlyComplexValuesAreCalledHermitian) {
  const HostArray x = {1, 1, {false, {2}}};
  const auto banner = [&](MarketField field) {
    const std::string text =
        text_of(x, {MarketFormat::coordinate, field, MarketSymmetry::hermitian});
    return text.substr(0, text.find('\n'));
  };
  const std::string start = "%%MatrixMarket matrix coordinate ";
  EXPECT_EQ(banner(MarketField::real), start + "real symmetric");
  EXPECT_EQ(banner(MarketField::integer), start + "integer symmetric");
  EXPECT_EQ(banner(MarketField::pattern), start + "pattern symmetric");
  EXPECT_EQ(banner(MarketField::complex), start + "complex hermitian");
}

TEST(IoWriter, ASignalLeavesNoDraftBehind) {
  const ScratchFolder folder;
  folder.write("A.mtx", "precious");
  const auto write_until = [&](int signal, void (*inherited)(int)) {
    std::signal(signal, inherited);
    detail::remove_drafts_on_signals();
    detail::replace_file(folder.path("A.mtx"), [&](std::ostream& out) {
      out << "new" << std::flush;
      std::raise(signal);
    });
    std::_Exit(0);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    EXPECT_EXIT(write_until(signal, SIG_DFL), ::testing::KilledBySignal(signal), "");
    EXPECT_EQ(folder.file_count(), 1);
    EXPECT_EQ(folder.read("A.mtx"), "precious");
  }
  EXPECT_EXIT(write_until(SIGHUP, SIG_IGN), ::testing::ExitedWithCode(0), "");
  EXPECT_EQ(folder.read("A.mtx"), "new");
}

TEST(IoWriter, RefusesToLoseAnything) {
  const auto refuses = [](const auto& data, const WriteOptions& options, const char* phrase) {
    return throws<ArgumentError>([&] { text_of(data, options); }, {phrase});
  };
  EXPECT_TRUE(
      refuses(lower, {.symmetry = MarketSymmetry::symmetric}, "not symmetric at entry (2, 1)"));
  EXPECT_TRUE(refuses(lower, {.field = MarketField::integer}, "0.1, which is not an integer"));
  EXPECT_TRUE(refuses(HostArray{1, 1, {true, {1, 2}}}, {.field = MarketField::real}, "not real"));
  EXPECT_TRUE(refuses(HostArray{1, 1, {false, {1}}}, {.symmetry = MarketSymmetry::skew_symmetric},
                      "at entry (1, 1)"));
  EXPECT_TRUE(refuses(HostArray{2, 2, {false, {1, 2, 3, 4}}},
                      {.symmetry = MarketSymmetry::symmetric}, "not symmetric at entry (2, 1)"));
  EXPECT_TRUE(refuses(HostArray{2, 1, {false, {1, 2}}}, {.symmetry = MarketSymmetry::symmetric},
                      "a 2 x 1 matrix is not symmetric"));
  EXPECT_TRUE(refuses(lower, {MarketFormat::array, MarketField::pattern}, "cannot be a pattern"));
}

TEST(IoWriter, ReplacesAFileWholeOrNotAtAll) {
  const ScratchFolder folder;
  folder.write("A.mtx", "precious");
  EXPECT_THROW(save(folder.path("A.mtx"), lower, {.field = MarketField::integer}), ArgumentError);
  EXPECT_EQ(folder.read("A.mtx"), "precious");
  EXPECT_EQ(folder.file_count(), 1);

  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.path("A.mtx"), owner_only);
  fs::create_symlink("A.mtx", folder.path("link"));
  save(folder.path("link"), lower);
  EXPECT_TRUE(load_matrix(folder.path("A.mtx")) == lower);
  EXPECT_EQ(fs::status(folder.path("A.mtx")).permissions(), owner_only);
  fs::create_symlink("new.mtx", folder.path("dangling"));
  save(folder.path("dangling"), lower);
  EXPECT_TRUE(load_matrix(folder.path("new.mtx")) == lower);
  fs::create_symlink("loop", folder.path("loop"));
  EXPECT_THROW(save(folder.path("loop"), lower), FileError);
  EXPECT_TRUE(throws<FileError>([&] { save(folder.path("no/A.mtx"), lower); }, {"no/A.mtx"}));
  EXPECT_TRUE(throws<FileError>([&] { save(folder.path(), lower); }, {"directory"}));
}

}  // namespace
}  // namespace quintet::test
