#include <cmath>

#include "io/cloud_bytes.hpp"

namespace quintet::test {
namespace {

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran_order = "False", char version = 1) {
  const std::string header = "{'descr': " + type + ", 'fortran_order': " + fortran_order +
                             ", 'shape': " + shape + ", }   \n";
  const std::string length = bytes_of(static_cast<std::uint32_t>(header.size()));
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) +
         header + data;
}

TEST(IoClouds, ReadsNpyOfAnyTypeAndOrder) {
  const std::vector<double> by_columns = {1.5, 4, -2, 5, 3, 600, 0.25, 0.75};
  const std::vector<double> halves = {0x3E00, 0xC000, 0x4200, 0x3400,
                                      0x4400, 0x4500, 0x60B0, 0x3A00};
  for (const std::string& saved : {
           npy("'<f4'", "(2, 4)", raw(two_points)),
           npy("'<f8'", "(2L, 4L)", raw<double>(two_points)),
           npy("'<f2'", "(2, 4)", bytes_of_all<std::uint16_t>(halves), "False", 2),
           npy("'>f8'", "(2, 4)", bytes_of_all<double>(by_columns, std::endian::big), "True", 3),
       }) {
    for (const char* name : {"a.npy", "<stdin>", "a.bin"}) {
      EXPECT_TRUE(read_cloud_bytes(name, saved) == two_points) << saved;
    }
  }
  const auto positions = [](const char* type, const std::string& data) {
    return read_cloud_bytes("a.npy", npy(type, "(1, 3)", data)).positions;
  };
  EXPECT_EQ(positions("'<i8'", bytes_of_all<std::int64_t>({-1, 0, 7})),
            (std::vector{-1.0, 0.0, 7.0}));
  EXPECT_EQ(positions("'|u1'", "\xFF\x01\x02"), (std::vector{255.0, 1.0, 2.0}));
  EXPECT_EQ(positions("'<f2'", bytes_of_all<std::uint16_t>({1, 0xFC00, 0})),
            (std::vector{0x1p-24, -HUGE_VAL, 0.0}));
  EXPECT_TRUE(read_cloud_bytes("a.npy", npy("'<f4'", "(0, 5)", "")) == HostCloud{2});
}

TEST(IoClouds, ReadsAStructuredNpyByItsNames) {
  const std::string type =
      "[('ring', '|u1'), ('', '|V3'), ('Z', '<f4'), ('y', '<i2'), ('x', '<f8')]";
  const std::string point = "\x07pad" + bytes_of(3.0F) + bytes_of<std::int16_t>(2) + bytes_of(0.1);
  EXPECT_TRUE(read_cloud_bytes("a.npy", npy(type, "(2,)", point + point)) ==
              (HostCloud{1, {0.1, 2, 3, 0.1, 2, 3}, {7, 7}}));
}

TEST(IoClouds, RefusesNpyThatIsNoTableOfPoints) {
  const std::string wide = npy("'|u1'", "(3, 100)", std::string(300, 'a'));
  EXPECT_EQ(read_cloud_bytes("a.npy", wide, {.columns = 100}).size(), 3);
  expect_parse_errors(
      "a.npy",
      {{wide, "a.npy:1: the array is 3 x 100, but needs a row for each point"},
       {"1 2 3\n4 5 6\n", "lacks the signature"},
       {npy("'<f4'", "(1, 3)", "", "False", 4), "unknown version 4"},
       {npy("'<f4'", "(1, 3)", "").substr(0, 30), "ends within its header"},
       {npy("'<f4'", "(6,)", ""), "has rank 1"},
       {npy("'<f4'", "(4, 4, 3)", ""), "reshape"},
       {npy("'<f4'", "(5, 2)", ""), "the array is 5 x 2"},
       {npy("'<f4'", "(-1, 3)", ""), "the extent '-1' is not a count"},
       {npy("'|O'", "(1, 3)", ""), "the type '|O' is not read"},
       {npy("'<c8'", "(1, 3)", ""), "the type '<c8' is not read"},
       {npy("[('xyz', '<f4', (3,))]", "(1,)", ""), "'xyz' is not a single number"},
       {npy("[('a', '<f4')]", "(1,)", ""), "named x, but has 0 among ('a')"},
       {npy("'|u1'", "(1, 3)", "abcd"), "there is more data"},
       // None of these may allocate on the header's word.
       {npy("'<f4'", "(536870913, 3)", ""), "points are past the limit"},
       {npy("'<f4'", "(1, 9000000000)", ""), "3 to 1048576 columns"},
       {npy("'<f8'", "(536870912, 999)", "abc", "True"), "ends before the 536870912 points"}});
}

}  // namespace
}  // namespace quintet::test
