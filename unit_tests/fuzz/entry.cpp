// What libFuzzer calls. Changes to single bytes seldom leave a file valid, so half of the changes
// are to a whole number or line.
#include <array>
#include <random>

#include "fuzz/oracles.hpp"

namespace {

constexpr auto edge_numbers = std::to_array<std::string_view>({"0",
                                                               "-0",
                                                               "1",
                                                               "-1",
                                                               "2",
                                                               "0.5",
                                                               "inf",
                                                               "nan",
                                                               "1e4",
                                                               "1e-4",
                                                               "1e16",
                                                               "1e-16",
                                                               "3.4028235e38",
                                                               "1e308",
                                                               "5e-324",
                                                               "1e-5000",
                                                               "1e5000",
                                                               "65536",
                                                               "2147483647",
                                                               "9223372036854775807",
                                                               "9223372036854775808"});

/// The first number from `at` on.
void replace_number(std::string& text, std::size_t at, std::string_view number) {
  const std::size_t first = text.find_first_of("-0123456789", at);
  if (first == std::string::npos) return;
  text.replace(first, text.find_first_not_of("+-.0123456789eE", first) - first, number);
}

/// The first whole line after `at`.
void repeat_line(std::string& text, std::size_t at) {
  const std::size_t first = text.find('\n', at);
  if (first == std::string::npos) return;
  text.insert(first, text.substr(first, text.find('\n', first + 1) - first));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chooses these names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, capacity);
  std::string text(data, data + size);
  const std::size_t at = random() % size;
  if (random() % 4 == 0) {
    repeat_line(text, at);
  } else {
    replace_number(text, at, edge_numbers[random() % edge_numbers.size()]);
  }
  return text.copy(reinterpret_cast<char*>(data), capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  quintet::fuzz::check({data, data + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
