#include <cmath>
#include <random>

#include "io/cloud_bytes.hpp"

namespace quintet::test {
namespace {

const std::string ascii = "ply\nformat ascii 1.0\n";
const std::string little = "ply\nformat binary_little_endian 1.0\n";
const std::string xyz = "property float x\nproperty float y\nproperty float z\n";

TEST(IoClouds, ReadsPlyHoweverItWasSaved) {
  const std::vector<std::string> files = {
      ascii + "element vertex 2\n" + xyz + "property float i\nend_header\n" +
          saved_text(two_points),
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
    EXPECT_TRUE(read_cloud_bytes("a.txt", saved_text(cloud)) == cloud);
    EXPECT_THROW(read_cloud_bytes("a.ply", in_binary.erase(seed * 7919 % in_binary.size())),
                 ParseError);
    const CloudOptions columns = {.columns = static_cast<int>(3 + cloud.channels)};
    EXPECT_TRUE(raw(read_cloud_bytes("a.bin", raw(cloud), columns)) == raw(cloud));
  }
}

}  // namespace
}  // namespace quintet::test
