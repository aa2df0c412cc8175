#include <cmath>

#include "io/cloud_bytes.hpp"

namespace quintet::test {
namespace {

const std::string pcd_xyzi =
    "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS x y z intensity\n"
    "SIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 1\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\n"
    "POINTS 2\n";

/// The body of a binary_compressed file.
std::string with_sizes(const std::string& lzf, std::uint32_t size) {
  return "DATA binary_compressed\n" + bytes_of(static_cast<std::uint32_t>(lzf.size())) +
         bytes_of(size) + lzf;
}

/// Of at most 32 bytes.
std::string lzf_literals(const std::string& bytes) {
  return static_cast<char>(bytes.size() - 1) + bytes;
}

TEST(IoClouds, ReadsPcdInEachEncoding) {
  const std::string by_fields = bytes_of_all<float>({1.5, 4, -2, 5, 3, 600, 0.25, 0.75});
  for (const std::string& saved : {
           pcd_xyzi + "DATA ascii\n1.5 -2 3 0.25\n4 5 600 0.75\n",
           pcd_xyzi + "DATA binary\n" + raw(two_points),
           pcd_xyzi + "DATA binary\n" + raw(two_points) + std::string(4000, '\0'),
           pcd_xyzi + with_sizes(lzf_literals(by_fields), 32),
           std::string("FIELDS i Z y x\r\nPOINTS 2\r\nDATA ascii\r\n.25 3 -2 1.5\r\n.75 600 5 4"),
       }) {
    for (const char* name : {"a.pcd", "<stdin>", "a.bin"}) {
      EXPECT_TRUE(read_cloud_bytes(name, saved) == two_points) << saved;
    }
  }
  EXPECT_EQ(read_cloud_bytes("a.pcd", "FIELDS x y z\nWIDTH 0\nDATA binary\n").size(), 0);
  const HostCloud survey =
      read_cloud_bytes("a.pcd", pcd_xyzi + "DATA ascii\n5400000.05 0 0 0\nnan nan nan 0\n");
  EXPECT_EQ(survey.positions[0], 5400000.05);
  EXPECT_TRUE(std::isnan(survey.positions[3]));
}

TEST(IoClouds, ReadsPcdFieldsOfAnyTypeAndCount) {
  const std::string header =
      "FIELDS x _ y z ring pair\nSIZE 8 1 2 4 1 4\nTYPE F U I U U F\nCOUNT 1 3 1 1 1 2\nPOINTS 1\n";
  const std::string rest = bytes_of<std::int16_t>(-2) + bytes_of<std::uint32_t>(3) + "\xC8" +
                           bytes_of_all<float>({8, 9});
  for (const std::string& body : {std::string("DATA ascii\n0.1 7 7 7 -2 3 200 8 9\n"),
                                  "DATA binary\n" + bytes_of(0.1) + "pad" + rest,
                                  with_sizes(lzf_literals(bytes_of(0.1) + rest), 23)}) {
    EXPECT_TRUE(read_cloud_bytes("a.pcd", header + body) ==
                (HostCloud{3, {0.1, -2, 3}, {200, 8, 9}}));
  }
}

TEST(IoClouds, UnpacksPcdColours) {
  const auto colour = [](const std::string& name, const std::string& body) {
    return read_cloud_bytes("a.pcd", "FIELDS x y z " + name + "\nPOINTS 1\nDATA " + body).features;
  };
  const std::string binary = "binary\n" + std::string(12, '\0') + bytes_of(0xFF90'2030U);
  EXPECT_EQ(colour("rgb", binary), (std::vector<float>{0x90, 0x20, 0x30}));
  EXPECT_EQ(colour("rgba", binary), (std::vector<float>{0x90, 0x20, 0x30, 0xFF}));
  EXPECT_EQ(colour("rgb", "ascii\n0 0 0 4294901761"), (std::vector<float>{255, 0, 1}));
  EXPECT_EQ(colour("rgb", "ascii\n0 0 0 2.3418052e-38"), (std::vector<float>{255, 0, 0}));
}

TEST(IoClouds, ExpandsTheRepeatsOfCompressedPcd) {
  // Two literals, then 4 bytes from 2 back, then 7 + 15 + 2 bytes from 1 back.
  const std::string lzf = {1, 1, 2, 2 << 5, 1, static_cast<char>(7 << 5), 15, 0};
  const std::string header = "FIELDS x y z\nSIZE 1 1 1\nTYPE U U U\nPOINTS 10\n";
  std::vector<double> expected(30, 2);
  expected[0] = expected[6] = expected[12] = 1;
  EXPECT_EQ(read_cloud_bytes("a.pcd", header + with_sizes(lzf, 30)).positions, expected);
  expect_parse_errors("a.pcd", {{header + with_sizes(lzf.substr(0, 7), 30), "damaged"},
                                {header + with_sizes(lzf.substr(3), 30), "damaged"},
                                {header + with_sizes(lzf + lzf, 30), "damaged"}});
}

TEST(IoClouds, RefusesPcdWithFileLineAndCause) {
  const std::string fields = "FIELDS x y z\n";
  expect_parse_errors(
      "a.pcd",
      {{"1 2 3\n", "a.pcd:1: expected a line of a PCD header"},
       {fields, "a.pcd:1: the file ends before 'DATA'"},
       {"POINTS 1\nDATA ascii\n", "a.pcd:2: the header has no FIELDS"},
       {fields + "DATA ascii\n", "a.pcd:2: the header has neither POINTS nor WIDTH"},
       {fields + "SIZE 4 4\n", "a.pcd:2: expected a value for each of the 3 FIELDS"},
       {fields + "TYPE F F D\n", "a.pcd:2: unknown type 'D'"},
       {fields + "SIZE 4 4 3\nPOINTS 0\nDATA ascii\n", "a.pcd:1: the field 'z' has a SIZE"},
       {fields + "WIDTH 2\nPOINTS 3\nDATA ascii\n", "3 POINTS, but a WIDTH of 2"},
       {"FIELDS u v z\nPOINTS 0\nDATA ascii\n", "named x, but has 0 among ('u', 'v', 'z')"},
       {pcd_xyzi + "DATA zip\n", "a.pcd:11: unknown DATA 'zip'"},
       {pcd_xyzi + "DATA ascii\n1 2 3\n", "a.pcd:12: the line has 3 values"},
       {pcd_xyzi + "DATA ascii\n1 2 3 4\n", "ends after 1 of the 2 points"},
       {pcd_xyzi + "DATA ascii\n1 2 3 4\n1 2 3 4\n1 2 3 4\n", "a.pcd:14: there is more data"},
       {pcd_xyzi + "DATA binary\n" + raw(two_points) + 'x', "there is more data"},
       // None of these may allocate on the header's word.
       {fields + "POINTS 536870913\n", "a.pcd:2: 536870913 points are past the limit"},
       {fields + "WIDTH 99999\nHEIGHT 99999\nDATA ascii\n", "points are past the limit"},
       {fields + "COUNT 1 1 9000000000000000000\nPOINTS 1\nDATA binary\n", "limit of 1048576"},
       {fields + "POINTS 536870912\nDATA binary\n", "ends after 0 of the 536870912"},
       {fields + "POINTS 1\nDATA binary_compressed\n" + std::string(8, '\xFF'), "ends after 0"}});
}

}  // namespace
}  // namespace quintet::test
