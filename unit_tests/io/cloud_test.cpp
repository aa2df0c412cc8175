#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>
#include <random>
#include <set>
#include <sstream>

#include "io/cloud_bytes.hpp"
#include "reference/inputs.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

std::string text(const HostCloud& cloud) {
  std::ostringstream out;
  save(out, cloud);
  return out.str();
}

const std::string ascii = "ply\nformat ascii 1.0\n";
const std::string little = "ply\nformat binary_little_endian 1.0\n";
const std::string xyz = "property float x\nproperty float y\nproperty float z\n";

TEST(IoClouds, ReadsTextHoweverItWasSaved) {
  for (const char* saved : {
           "1.5 -2 3 0.25\n4 5 600 .75\n",
           "\uFEFF1.5\t-2\t3\t.25\r\n\r\n+4\t5\t6E2\t.75\r\n\r\n",
           "  1.5  -2 3 0.25 \r4 5 600 .75",
           "# a scan, in m; by me\n1.5 -2 3 0.25 # first, of two\n#\n4 5 600 .75\n",
           "1.5,-2,3,0.25\n4,5,600,.75\n",
           "1.5, -2, 3, 0.25,\n4, 5, 600, .75,\n,,,\n",
           "X;Y;Z;Intensity\r\n1.5;-2;3;0.25\r\n4;5;600;.75\r\n",
           "\"x\",\"y\",\"z\",\"i\"\n\"1.5\",\"-2\",\"3\",\"0.25\"\n4,5,600,.75\n",
           "//X Y Z Scalar_field\n1.5 -2 3 0.25\n4 5 600 .75\n",
           "x [m]\ty [m]\tz [m]\treturn strength\n1.5\t-2\t3\t0.25\n4\t5\t600\t.75\n",
           "east north up i\n1.5 -2 3 0.25\n4 5 600 .75\n",
           "i,z,x,y\n0.25,3,1.5,-2\n.75,600,4,5\n",
           "x velocity,x (m),y coordinate,z\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "time,pos_x,pos_y,pos_z\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "normal_x,PosX,Position.Y,z_m\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "id,Northing,Easting,Elevation (m)\n0.25,-2,1.5,3\n.75,5,4,600\n",
           "id,x,y,z,at,i,kind\nP1,1.5,-2,3,9:30,0.25,old oak\nP2,4,5,600,9:31,.75,NA\n",
           "height,x,y,z\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "# id xcoord ycoord zcoord\n0.25 1.5 -2 3\n.75 4 5 600\n",
           "2\r\n1.5 -2 3 0.25\r\n4 5 600 .75\r\n",
           "1\n1.5 -2 3 0.25\n0\n1\n4 5 600 .75\n",
           "sep=;\r\n1.5;-2;3;0.25\r\n4;5;600;.75\r\n",
           "#INFO: no #N/A here\n1.5 -2 3 0.25#first\n4 5 600 .75\n",
           "# i x y z\n0.25 1.5 -2 3\n.75 4 5 600\n",
           "# a scan\n## Columns: i, X, Y, Z\n\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "# columns: x y z\n1.5 -2 3 0.25\n4 5 600 .75\n",
           "# it has x y z and more\n1.5 -2 3 0.25\n4 5 600 .75\n",
           "\"Normals:0\",\"Points:0\",\"Points:1\",\"Points:2\"\n0.25,1.5,-2,3\n.75,4,5,600\n",
           "i,Points_m_XYZ:0,Points_m_XYZ:1,Points_m_XYZ:2\n0.25,1.5,-2,3\n.75,4,5,600\n",
           ",x,y,z,i\n0,1.5,-2,3,0.25\n1,4,5,600,.75\n",
           "\tx\ty\tz\ti\n0\t1.5\t-2\t3\t0.25\n1\t4\t5\t600\t.75\n",
       }) {
    EXPECT_TRUE(read_cloud_bytes("a.txt", saved) == two_points) << saved;
  }
  EXPECT_TRUE(read_cloud_bytes("a.pts", "0\n") == HostCloud());
  EXPECT_EQ(read_cloud_bytes("voxels.txt", "0 1 2 3\n4 5 6 0.5\n").size(), 2);
  EXPECT_EQ(read_cloud_bytes("a.csv", "x,y,z\n0,1,2\n0.5,0,0\n").size(), 2);
  EXPECT_TRUE(read_cloud_bytes("a.csv", "x,y,z,i\n") == HostCloud{1});
  EXPECT_EQ(read_cloud_bytes("a.xyz", "nan(ind) nan(ind) nan(ind)\n1 2 3\n").size(), 2);
  EXPECT_TRUE(std::isnan(read_cloud_bytes("a.xyz", "NaN nan -inf\n").positions[0]));
}

TEST(IoClouds, RefusesTextWithFileLineAndCause) {
  const Refusals cases = {
      {"", "a.txt:1: the file is empty"},
      {"# nothing\n", "a.txt:1: the file has no points"},
      {"1 2\n", "a.txt:1: expected x, y and z, but found '1 2'"},
      {"1 2 3\n\n1 2 3 4\n", "a.txt:3: the line has 4 columns, but line 1 has 3"},
      {"x,y,z\n1,5,2,5,3,5\n", "a.txt:2: the line has 6 columns, but line 1 has 3; write decimals"},
      {"1,5;2,5;3,5\n", "a.txt:1: the value '1,5' is not a number; write decimals with a point"},
      {"1,5 2,5 3,5\n", "a.txt:1: the commas in '1,5 2,5 3,5' could be decimal marks"},
      {"1,5, 2,5, 3,5\n", "could be decimal marks"},
      {"1,5\t2\t3,5\n", "write decimals with a point"},
      {"1,5 2 3\n", "write decimals with a point"},
      {"1,,3,4\n", "a.txt:1: column 2 is empty"},
      {"1 2 3x\n4 5 6\n", "a.txt:1: the value '3x' is not a number"},
      {"1 2 3\nx y z\n", "a.txt:2: the value 'x' is not a number"},
      {"My scan,,\n1,2,3\n", "but found 'My scan,,'; if that is a title, start it with #"},
      {"1,2,3,tree\n", "a.txt:1: the value 'tree' is not a number; write plain numbers"},
      {"x,y,z\n1,2,tree\n", "a.txt:2: the value 'tree' is not a number"},
      {"x,y,z,i\n1,2,3,lost\n1,2,3,4\n", "a.txt:3: column 4 has the number '4', but a word"},
      // Values that failed are neither comments nor names.
      {"1,2,3\n#N/A,5,6\n", "a.txt:2: the value '#N/A' is not a number"},
      {"1,2,3,#DIV/0!\n", "a.txt:1: the value '#DIV/0!' is not a number"},
      {"#REF!,#REF!,#REF!\n1,2,3\n", "a.txt:1: the value '#REF!' is not a number"},
      {"1 2 -1.#IND\n", "a.txt:1: the value '-1.#IND' is not a number"},
      {"NA NA NA\n1 2 3\n", "a.txt:1: the value 'NA' is not a number"},
      // No position is guessed.
      {"id,a,b,c\n1,2,3,4\n",
       "a.txt:1: the columns 'id', 'a', 'b', 'c' do not plainly name the position: rename three of "
       "them x, y and z"},
      {"x,y,intensity\n", "do not plainly name"},
      {"id,x velocity,y velocity,z velocity\n", "do not plainly name"},
      {"# id a b c\n1 2 3 4\n", "a.txt:2: the comment above names the columns 'id', 'a'"},
      {"0,1,2,3\n4,5,6,7\n", "a.txt:1: the line 0, 1, 2 and so on could be a point, or a header"},
      {",0,1,2\n0,4,5,6\n", "a.txt:1: the line 0, 1, 2"},
      {"0\t1\t2\n4\t5\t6\n", "a.txt:1: the line 0, 1, 2"},
      {"0 1 2\n4.5 5 6\n", "a.txt:1: the line 0, 1, 2"},
      {"2\n1 2 3\n",
       "a.txt:1: a number on its own counts the points of a scan, as in PTS, but this 2 is "
       "followed by 1"},
      {"1\n1 2 3\n1 2 3\n1\n1 2 3\n", "a.txt:1: a number on its own"},
      {"1\n1 2 3\n1\n", "a.txt:3: a number on its own"},
      {"536870913\n", "a.txt:1: 536870913 points are past the limit"},
      {"1 2 3\n1\n1 2 3\n", "a.txt:2: the line has 1 columns"},
      {"1 2 3\n4 5 6\x10\n", "a.txt:2: the value '6\\x10' is not a number"},
      {"v 1 2 3\n", "a.txt:1: the value 'v' is not a number; the formats that are read are PLY"},
      {"1 2 3 1e39\n", "a.txt:1: the feature 1e+39 of point 1 is out of the range of float"},
      {std::string("\xFF\xFE\x31\0 \0", 6), "a.txt:1: the file is UTF-16"},
      {raw(two_points),
       "a.txt:1: the file is binary, in an unknown format; the formats that are read"},
  };
  expect_parse_errors("a.txt", cases);
}

TEST(IoClouds, TellsTheFormatFromTheStartAndTheName) {
  const std::string floats = raw(two_points);
  EXPECT_TRUE(read_cloud_bytes("a.bin", floats) == two_points);
  EXPECT_TRUE(read_cloud_bytes("A.BIN", floats) == two_points);
  EXPECT_TRUE(read_cloud_bytes("<stdin>", floats, {.columns = 4}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("a.f32", floats, {.format = CloudFormat::raw}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("<stdin>", text(two_points), {.columns = 4}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("a.bin", text(two_points), {.format = CloudFormat::text}) ==
              two_points);
  EXPECT_EQ(
      read_cloud_bytes("<stdin>", ascii + "element vertex 1\n" + xyz + "end_header\n1 2 3").size(),
      1);
  EXPECT_TRUE(
      throws<ParseError>([&] { read_cloud_bytes("a.PLY", "1 2 3"); }, {"a.PLY:1: expected 'ply'"}));
  EXPECT_THROW(read_cloud_bytes("a.las", floats, {.columns = 4}), ParseError);
  EXPECT_TRUE(throws<ParseError>([&] { read_cloud_bytes("<stdin>", floats); }, {"--format raw"}));
  EXPECT_FALSE(throws<ParseError>([&] { read_cloud_bytes("a.las", floats); }, {"--format raw"}));
  EXPECT_TRUE(throws<ShapeError>([] { read_cloud_bytes("a.txt", "1 2 3", {.columns = 4}); },
                                 {"a.txt have 3 columns, not the 4"}));
  EXPECT_TRUE(throws<FileError>([] { load_cloud("no/such.ply"); }, {"no/such.ply", "No such"}));
}

TEST(IoClouds, RefusesRawFloatsWithTheWrongColumns) {
  const std::string floats = raw(two_points);
  EXPECT_TRUE(throws<FileError>([&] { read_cloud_bytes("a.bin", floats, {.columns = 5}); },
                                {"a.bin", "32 bytes", "5 floats (20 bytes)", "--columns"}));
  EXPECT_THROW(read_cloud_bytes("a.bin", floats + '\0'), FileError);
  EXPECT_THROW(read_cloud_bytes("a.bin", floats, {.columns = 2}), ArgumentError);
  EXPECT_THROW(read_cloud_bytes("a.bin", floats, {.columns = 2'000'000'000}), FileError);
}

TEST(IoClouds, WithoutColumnsRawFloatsMustPlainlyBeAKittiScan) {
  const auto asks = [](const HostCloud& cloud) {
    return throws<FileError>([&] { read_cloud_bytes("a.bin", raw(cloud)); },
                             {"a.bin", "--columns"});
  };
  HostCloud scan = generate_cloud("lidar:6300");
  EXPECT_EQ(read_cloud_bytes("a.bin", raw(scan)).size(), 6300);
  EXPECT_TRUE(asks({0, scan.positions}));
  EXPECT_TRUE(asks({2, scan.positions, std::vector(2 * std::size_t{6300}, 0.5F)}));
  EXPECT_TRUE(asks({0, std::vector(12, 0.5)}));
  scan.positions[0] = scan.features[0] = NAN;
  EXPECT_EQ(read_cloud_bytes("a.bin", raw(scan)).size(), 6300);
  scan.features.back() = 255;
  EXPECT_TRUE(asks(scan));
  EXPECT_EQ(read_cloud_bytes("a.bin", raw(scan), {.columns = 4}).features.back(), 255);
}

TEST(IoClouds, RefusesRawFloat64EvenWithItsColumns) {
  const HostCloud scan = generate_cloud("lidar:100");
  const HostCloud widened = read_cloud_bytes("a.bin", raw(scan));
  for (const HostCloud& cloud : {two_points, scan, widened}) {
    for (const CloudOptions& options : {CloudOptions(), CloudOptions{.columns = 4}}) {
      EXPECT_TRUE(throws<FileError>([&] { read_cloud_bytes("a.bin", raw<double>(cloud), options); },
                                    {"a.bin", "float64", "raw means float32"}));
    }
  }
  EXPECT_EQ(read_cloud_bytes("a.bin", raw<double>(two_points), {CloudFormat::raw, 4}).size(), 4);
}

TEST(IoClouds, ReadsPlyHoweverItWasSaved) {
  const std::vector<std::string> files = {
      ascii + "element vertex 2\n" + xyz + "property float i\nend_header\n" + text(two_points),
      "\xEF\xBB\xBFPLY\r\nformat ASCII 1.0\r\ncomment element vertex 9\r\nobj_info a\r\n\r\n"
      "element face 1\r\nproperty list uchar int v\r\nelement nothing 9000000000000000000\r\n"
      "element vertex 2\r\nproperty double i\r\nproperty int Z\r\nproperty list int float "
      "l\r\n"
      "property float32 X\r\nproperty short Y\r\nelement edge 1\r\nproperty int a\r\n"
      "end_header\r\n3 0 1 1\r\n.25 3 2 9 9 1.5 -2 \r\n\r\n.75\t600 0 4 5\r\n1\r\n\r\n",
      little + "element vertex 2\n" + xyz + "property float i\nend_header\n" + raw(two_points) +
          '\n',
  };
  for (const std::string& saved : files)
    EXPECT_TRUE(read_cloud_bytes("a.ply", saved) == two_points) << saved;
  EXPECT_TRUE(read_cloud_bytes("a.ply", ascii + "element vertex 0\n" + xyz + "end_header") ==
              HostCloud());
}

TEST(IoClouds, AsciiPlyKeepsItsDigitsWhateverItDeclares) {
  const std::string survey =
      ascii + "element vertex 1\n" + xyz + "end_header\n500000.05 5400000.15 .1";
  EXPECT_EQ(read_cloud_bytes("a.ply", survey).positions, (std::vector{500000.05, 5400000.15, 0.1}));
}

TEST(IoClouds, BinaryDataMayStartWithALineFeed) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string file;
    for (const char* line : {"ply", "format binary_big_endian 1.0", "element vertex 1",
                             "property char x", "property char y", "property char z", "end_header"})
      file += line + end;
    EXPECT_EQ(read_cloud_bytes("a.ply", file + "\n\r\n").positions,
              (std::vector<double>{10, 13, 10}));
  }
}

TEST(IoClouds, RefusesPlyWithFileLineAndCause) {
  const std::string vertex = "element vertex 1\n" + xyz;
  const std::string face = "element face 1\nproperty list int int v\nend_header\n";
  const std::string origin(12, '\0');
  const Refusals cases = {
      {"ply\nformat binary 1.0\n", "a.ply:2: unknown format 'binary'"},
      {"ply\nformat ascii 2.0\n", "a.ply:2: unknown version '2.0'"},
      {"ply\n" + vertex + "end_header\n", "a.ply:6: the header has no 'format' line"},
      {ascii + "format binary_big_endian 1.0\n", "a.ply:3: there is a second 'format' line"},
      {ascii + vertex, "a.ply:6: the file ends before 'end_header'"},
      {ascii + vertex + "1 2 3\n", "a.ply:7: expected format, element, property"},
      {ascii + xyz, "a.ply:3: a property comes before any element"},
      {ascii + "element vertex\n", "a.ply:3: expected 'element NAME COUNT'"},
      {ascii + "element vertex -1\n", "a.ply:3: the count is negative"},
      {ascii + vertex + "property half i\n", "a.ply:7: unknown property type 'half'"},
      {ascii + vertex + "property list float int v\n", "a.ply:7: a list's length"},
      {ascii + face, "a.ply:5: the header has no element 'vertex'"},
      {ascii + vertex + vertex + "end_header\n", "a.ply:7: there is a second element"},
      {ascii + "element vertex 1\nproperty int x\nend_header\n",
       "a.ply:3: a point needs one number named y"},
      {ascii + vertex + "end_header\n1 2\n", "a.ply:8: the line has too few values"},
      {ascii + vertex + "end_header\n1 2 3 4\n", "a.ply:8: the line has too many values"},
      {ascii + vertex + "end_header\n1,5 2 3\n", "write decimals with a point"},
      {ascii + vertex + "end_header\n1 2 3\n4 5 6\n", "a.ply:9: there is more data"},
      {ascii + vertex + face + "1 2 3\n3 0 0\n", "a.ply:11: the line has too few values"},
      {little + vertex + "end_header\n" + origin + origin, "a.ply:7: there is more data"},
      {little + vertex + face + origin + bytes_of(-1), "a.ply:7: a list 'v' has a negative length"},
      // None of these may allocate on the header's word.
      {ascii + "element vertex 536870913\n", "a.ply:3: 536870913 points are past the limit"},
      {ascii + "element vertex 536870912\n" + xyz + "end_header\n1 2 3", "ends after 1 of the"},
      {little + "element vertex 536870912\n" + xyz + "end_header\n" + origin + "abc",
       "ends after 1 of the 536870912 elements 'vertex' that line 3 announces"},
      {little + vertex + face + origin + bytes_of(2'000'000'000), "0 of the 1 elements 'face'"},
  };
  expect_parse_errors("a.ply", cases);
}

/// A random value of a PLY type, as a number and in binary.
template <class Number>
std::pair<double, std::string> draw(std::mt19937_64& engine, std::endian order) {
  auto value = static_cast<Number>(engine());
  if constexpr (std::is_floating_point_v<Number>) {
    value = std::ldexp(engine() % 2 == 0 ? value : -value, -static_cast<int>(engine() % 100));
  }
  return {static_cast<double>(value), bytes_of(value, order)};
}

struct PlyType {
  std::array<const char*, 2> names;
  decltype(&draw<float>) value;
};

const std::array<PlyType, 8> ply_types = {{{{"char", "int8"}, draw<std::int8_t>},
                                           {{"uchar", "uint8"}, draw<std::uint8_t>},
                                           {{"short", "int16"}, draw<std::int16_t>},
                                           {{"ushort", "uint16"}, draw<std::uint16_t>},
                                           {{"int", "int32"}, draw<std::int32_t>},
                                           {{"uint", "uint32"}, draw<std::uint32_t>},
                                           {{"float", "float32"}, draw<float>},
                                           {{"double", "float64"}, draw<double>}}};

struct RandomPly {
  HostCloud cloud;
  std::string in_ascii;
  std::string in_binary;
};

/// With properties of any types in any order, a list among them.
RandomPly random_ply(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const std::endian order = seed % 2 == 0 ? std::endian::little : std::endian::big;
  // A few are longer than the reader's buffer.
  const std::size_t points = 1 + engine() % (seed % 16 < 2 ? 6000 : 20);
  HostCloud cloud = {static_cast<std::int64_t>(engine() % 4), std::vector<double>(3 * points)};
  std::string roles = "xyzl" + std::string(cloud.channels, 'f');
  std::shuffle(roles.begin(), roles.end(), engine);

  std::string header = detail::concat(" 1.0\nelement vertex ", points, '\n');
  std::vector<PlyType> types;
  for (const char role : roles) {
    types.push_back(ply_types[engine() % ply_types.size()]);
    header += detail::concat("property ", role == 'l' ? "list ushort " : "",
                             types.back().names[engine() % 2], ' ', role, '\n');
  }
  header += "end_header\n";

  std::ostringstream lines;
  lines.precision(17);
  std::string bytes;
  for (std::size_t point = 0; point < points; ++point) {
    for (std::size_t p = 0; p < roles.size(); ++p) {
      const auto length = static_cast<std::uint16_t>(roles[p] == 'l' ? engine() % 3 : 1);
      if (roles[p] == 'l') {
        lines << length << ' ';
        bytes += bytes_of(length, order);
      }
      for (int i = 0; i < length; ++i) {
        const auto [value, binary] = types[p].value(engine, order);
        lines << value << ' ';
        bytes += binary;
        if (roles[p] == 'f') cloud.features.push_back(static_cast<float>(value));
        if (roles[p] >= 'x') cloud.positions[3 * point + (roles[p] - 'x')] = value;
      }
    }
    lines << '\n';
  }
  const std::string endian = order == std::endian::little ? "little" : "big";
  return {cloud, "ply\nformat ascii" + header + lines.str(),
          "ply\nformat binary_" + endian + "_endian" + header + bytes};
}

TEST(IoClouds, RandomCloudsReadBackFromEveryFormat) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    auto [cloud, in_ascii, in_binary] = random_ply(seed);
    EXPECT_TRUE(read_cloud_bytes("a.ply", in_ascii) == cloud);
    EXPECT_TRUE(read_cloud_bytes("a.ply", in_binary) == cloud);
    EXPECT_TRUE(read_cloud_bytes("a.txt", text(cloud)) == cloud);
    EXPECT_THROW(read_cloud_bytes("a.ply", in_binary.erase(seed * 7919 % in_binary.size())),
                 ParseError);
    const CloudOptions columns = {.columns = static_cast<int>(3 + cloud.channels)};
    EXPECT_TRUE(raw(read_cloud_bytes("a.bin", raw(cloud), columns)) == raw(cloud));
  }
}

TEST(IoClouds, WritesVoxelsAsWholeNumbers) {
  const ScratchFolder folder;
  save(folder.path("a.txt"), HostCloud{1, {100000, -3, 1e300}, {0.1F}});
  EXPECT_EQ(folder.read("a.txt"), "100000 -3 1e+300 0.1\n");
  EXPECT_THROW(save(folder.path("a.txt"), HostCloud{2, {1, 2, 3}, {4}}), ShapeError);
  EXPECT_THROW(save(folder.path("a.txt"), HostCloud{0, {1, 2}}), ShapeError);
  EXPECT_EQ(load_cloud(folder.path("a.txt")).size(), 1);
}

TEST(IoClouds, SavesOnlyTextThatReadsBack) {
  const HostCloud rounds_twice = {2, {1, 2, 3}, {7.038531e-26F, -7.038531e-26F}};
  EXPECT_TRUE(read_cloud_bytes("a.txt", text(rounds_twice)) == rounds_twice);
  const HostCloud like_a_header = {0, {0, 1, 2, 0.5, 0, 0}};
  EXPECT_TRUE(read_cloud_bytes("a.txt", text(like_a_header)) == like_a_header);
  const HostCloud wide = {300'000, {1, 2, 3}, std::vector(300'000, 0.25F)};
  EXPECT_TRUE(throws<ArgumentError>([&] { text(wide); }, {"300000 features", "past the limit"}));
}

TEST(IoClouds, WhatIsSavedReadsBackUnderItsName) {
  const ScratchFolder folder;
  for (const char* name : {"a.txt", "a.ply", "A.PLY"}) {
    for (const HostCloud& cloud : {two_points, HostCloud{2, {0.1, 1e300, -3}, {0.1F, 3e38F}}}) {
      save(folder.path(name), cloud);
      EXPECT_TRUE(load_cloud(folder.path(name)) == cloud) << name;
    }
  }
  for (const char* name : {"a.bin", "a.pcd", "a.npy"}) {
    folder.write(name, "precious");
    EXPECT_TRUE(throws<ArgumentError>([&] { save(folder.path(name), two_points); }, {".ply"}));
    EXPECT_EQ(folder.read(name), "precious");
  }
}

TEST(IoClouds, ACubeHasDistinctVoxelsInRandomOrder) {
  for (const auto& [points, side] : {std::pair(200, 10), std::pair(201, 11)}) {
    const HostCloud cloud = generate_cloud("cube:" + std::to_string(points));
    const std::vector<double>& at = cloud.positions;
    std::vector<std::array<double, 3>> voxels;
    for (std::size_t i = 0; i < at.size(); i += 3) voxels.push_back({at[i], at[i + 1], at[i + 2]});
    EXPECT_EQ(cloud.channels, 0);
    EXPECT_EQ(std::ssize(std::set(voxels.begin(), voxels.end())), points);
    EXPECT_FALSE(std::is_sorted(voxels.begin(), voxels.end()));
    const std::set<double> coordinates(at.begin(), at.end());
    EXPECT_EQ(std::ssize(coordinates), side);
    EXPECT_EQ(*coordinates.begin(), 0);
    EXPECT_EQ(*coordinates.rbegin(), side - 1);
  }
}

TEST(IoClouds, GeneratorsFollowTheirRecipeAndSeed) {
  const HostCloud scan = generate_cloud("lidar:140000");
  EXPECT_EQ(scan.size(), 140000);
  EXPECT_EQ(scan.features.size(), 140000U);
  EXPECT_TRUE(std::all_of(scan.positions.begin(), scan.positions.end(),
                          [](double metres) { return std::abs(metres) < 50; }));
  for (const char* recipe : {"cube:50", "LiDAR:50"}) {
    EXPECT_TRUE(generate_cloud(recipe) == generate_cloud(recipe, 0));
    EXPECT_FALSE(generate_cloud(recipe) == generate_cloud(recipe, 1));
  }
  for (const char* recipe : {"", "cube", "cube:", "cube:0", "cube:1e6", "cube:2:2", "ball:9",
                             "lidar:536870913", "lidar:99999999999999999999"}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { generate_cloud(recipe); }, {"cube:N or lidar:N"}));
  }
}

TEST(IoData, RealCloudsAreReadWithTheirOwnColumns) {
  const auto files = reference::data_files("clouds");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/clouds is missing";
  const auto expect = [](const HostCloud& cloud, int points, int channels, double length) {
    EXPECT_EQ(cloud.size(), points);
    EXPECT_EQ(cloud.channels, channels);
    std::set<double> xs;
    for (std::int64_t i = 0; i < cloud.size(); ++i) xs.insert(cloud.positions[3 * i]);
    EXPECT_NEAR(*xs.rbegin() - *xs.begin(), length, 0.1);
  };
  for (const auto& file : files) {
    SCOPED_TRACE(file);
    if (file.filename() == "kitti_full_000000.bin") {
      expect(load_cloud(file), 124668, 1, 156.1);
    } else if (file.filename() == "nuscenes_lidar_top.bin") {
      expect(load_cloud(file, {.columns = 5}), 34688, 2, 154.8);
      EXPECT_TRUE(throws<FileError>([&] { load_cloud(file); }, {"--columns"}));
    } else if (file.filename() == "scannet_scene0000_00.bin") {
      expect(load_cloud(file, {.columns = 6}), 40684, 3, 8.4);
      EXPECT_TRUE(throws<FileError>([&] { load_cloud(file); }, {"--columns"}));
    } else if (file.filename() == "open3d_frag_115.ply.xz") {
      expect(load_cloud(file), 64365, 6, 1.7);
    }
  }
}

}  // namespace
}  // namespace quintet::test
