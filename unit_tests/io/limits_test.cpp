// Input past a limit is refused before it takes memory. Each case runs in a child process with a
// cap on its address space.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <iostream>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>
#include <quintet/host_io.hpp>
#include <quintet/model.hpp>
#include <quintet/tuning.hpp>

#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool has_address_sanitizer = true;
#elif defined(__has_feature)
constexpr bool has_address_sanitizer = __has_feature(address_sanitizer);
#else
constexpr bool has_address_sanitizer = false;
#endif

constexpr const char* memory_status = "/proc/self/statm";

/// Counts from what is mapped already, as CUDA and AddressSanitizer reserve far more than they use.
bool cap_address_space() {
  constexpr rlim_t allowance = rlim_t{160} << 20;
  rlim_t pages = 0;
  std::ifstream status(memory_status);
  status >> pages;
  const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + allowance;
  const rlimit cap = {bytes, bytes};
  return pages > 0 && setrlimit(RLIMIT_AS, &cap) == 0;
}

template <class Expected>
[[noreturn]] void exit_with_verdict(const std::function<void()>& action, const char* phrase) {
  const auto verdict = cap_address_space() ? throws<Expected>(action, {phrase})
                                           : ::testing::AssertionFailure() << "no cap was set";
  std::cerr << verdict.message();
  std::_Exit(verdict ? EXIT_SUCCESS : EXIT_FAILURE);
}

template <class Expected>
void expect_under_cap(const char* phrase, const std::function<void()>& action) {
  if (!std::filesystem::exists(memory_status)) GTEST_SKIP() << "there is no " << memory_status;
  EXPECT_EXIT(exit_with_verdict<Expected>(action, phrase), ::testing::ExitedWithCode(EXIT_SUCCESS),
              "")
      << phrase;
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// `start`, and then `pattern` for ever. Only a reader that stops early gets to refuse it.
class EndlessText : public std::streambuf {
 public:
  EndlessText(std::string start, const std::string& pattern)
      : start_(std::move(start)), rest_(repeated(pattern, 4096)) {
    serve(start_);
  }

 private:
  int_type underflow() override {
    serve(rest_);
    return traits_type::to_int_type(rest_.front());
  }

  void serve(std::string& text) { setg(text.data(), text.data(), text.data() + text.size()); }

  std::string start_;
  std::string rest_;
};

template <class Load>
std::function<void()> endless(const Load& load, const std::string& start, const char* pattern) {
  return [=] {
    EndlessText text(start, pattern);
    std::istream in(&text);
    load(in);
  };
}

template <class Load>
std::function<void()> ending(const Load& load, const std::string& text) {
  return [=] {
    std::istringstream in(text);
    load(in);
  };
}

const auto as_matrix = [](std::istream& in) { load_matrix(in, "A.mtx"); };
const auto as_array = [](std::istream& in) { load_array(in, "x.mtx"); };
const auto as_cloud = [](std::istream& in) { load_cloud(in, "scan"); };

const std::string real_banner = "%%MatrixMarket matrix coordinate real general\n";
const std::string ply = "ply\nformat binary_little_endian 1.0\n";
const std::string char_xyz = "property char x\nproperty char y\nproperty char z\n";

TEST(IoLimits, RefusesALongLine) {
  const char* phrase = "longer than the limit of 1048576 bytes";
  expect_under_cap<ParseError>(phrase, endless(as_matrix, real_banner, "1 "));
  expect_under_cap<ParseError>(phrase, endless(as_cloud, "1", ",2"));
  expect_under_cap<ParseError>(phrase, endless(as_cloud, ply + "comment", " a"));
}

TEST(IoLimits, RefusesASizeAtTheHeader) {
  expect_under_cap<ParseError>(
      "limit of 16777216 empty rows",
      endless(as_matrix, real_banner + "9000000000 1 1000000000\n", "1 1 1\n"));
  expect_under_cap<ParseError>(
      "limit of 16777216 absent elements",
      endless(as_array, real_banner + "99999 99999 1000000000\n", "1 1 1\n"));
  expect_under_cap<ParseError>(
      "limit of 536870912",
      endless(as_cloud, ply + "element vertex 536870913\n", "property int a\n"));
}

TEST(IoLimits, TakesNoMemoryForACountThatTheFileDoesNotMeet) {
  const char* phrase = "the file ends after";
  expect_under_cap<ParseError>(phrase, ending(as_matrix, real_banner + "9 9 1000000000\n1 1 1\n"));
  expect_under_cap<ParseError>(
      phrase, ending(as_array, "%%MatrixMarket matrix array real general\n99999 99999\n1\n"));
  expect_under_cap<ParseError>(
      phrase, ending(as_cloud, ply + "element vertex 536870912\n" + char_xyz + "end_header\nABC"));
  const std::string faces = "element face 9000000000000000000\nproperty list uint64 double v\n";
  expect_under_cap<ParseError>(phrase, ending(as_cloud, ply + "element vertex 0\n" + char_xyz +
                                                            faces + "end_header\nAAAAAAAA"));
}

TEST(IoLimits, RefusesARawFileByItsSize) {
  const ScratchFolder folder;
  const auto load = [&] { load_cloud(folder.path("scan.bin")); };
  folder.write("scan.bin", "");
  // These make holes, which take no room.
  std::filesystem::resize_file(folder.path("scan.bin"), 16 * ((std::uintmax_t{1} << 29) + 1));
  expect_under_cap<FileError>("limit of 536870912", load);
  std::filesystem::resize_file(folder.path("scan.bin"), (std::uintmax_t{1} << 30) + 4);
  expect_under_cap<FileError>("not a whole number of points", load);
}

TEST(IoLimits, RefusesALargeRecipe) {
  for (const char* recipe : {"grid2d5:14655", "fem3dof:200", "mixed:300", "rmat:30:1"}) {
    expect_under_cap<ArgumentError>("limit of 1073741824", [&] { generate_matrix(recipe); });
  }
  expect_under_cap<ArgumentError>("to 536870912", [] { generate_cloud("cube:536870913"); });
}

TEST(IoLimits, RefusesLargeDeepAndCrowdedJson) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path("file.json");
  for (const std::function<void()>& load : std::initializer_list<std::function<void()>>{
           [&] { load_profiles(path); }, [&] { load_tuning(path); }}) {
    folder.write("file.json", std::string(16 << 20, '['));
    expect_under_cap<ParseError>("limit of 32 levels", load);
    std::filesystem::resize_file(path, 1 << 30);
    expect_under_cap<FileError>("limit of 16777216 bytes", load);
  }
  folder.write("file.json", '[' + repeated("{},", 4 << 20));
  expect_under_cap<ParseError>("limit of 1048576 values", [&] { load_tuning(path); });
}

TEST(IoLimits, SavesAnArrayWithoutACopy) {
  const HostArray x = {1 << 24, 1, {false, std::vector<double>(1 << 24, 0.5)}};
  const WriteOptions as_integers = {.field = MarketField::integer};
  expect_under_cap<ArgumentError>("not an integer", [&] { save(std::cout, x, as_integers); });
}

TEST(IoLimits, NamesWhatDoesNotFitInMemory) {
  if (has_address_sanitizer) GTEST_SKIP() << "AddressSanitizer aborts where 'new' would throw";
  expect_under_cap<OutOfMemoryError>(
      "A.mtx", endless(as_matrix, real_banner + "9 9 1000000000\n", "1 1 1\n"));
  expect_under_cap<OutOfMemoryError>("scan", endless(as_cloud, "", "1 2 3\n"));
  expect_under_cap<OutOfMemoryError>("grid2d5:14654", [] { generate_matrix("grid2d5:14654"); });
  expect_under_cap<OutOfMemoryError>("cube:536870912", [] { generate_cloud("cube:536870912"); });
}

}  // namespace
}  // namespace quintet::test
