// Clouds in text and raw files, and how a file's format is told.
#include <set>

#include "io/cloud_bytes.hpp"
#include "reference/inputs.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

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
  const std::string one_point =
      "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float "
      "z\nend_header\n1 2 3";
  const std::string floats = raw(two_points);
  EXPECT_TRUE(read_cloud_bytes("a.bin", floats) == two_points);
  EXPECT_TRUE(read_cloud_bytes("A.BIN", floats) == two_points);
  EXPECT_TRUE(read_cloud_bytes("<stdin>", floats, {.columns = 4}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("a.f32", floats, {.format = CloudFormat::raw}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("<stdin>", saved_text(two_points), {.columns = 4}) == two_points);
  EXPECT_TRUE(read_cloud_bytes("a.bin", saved_text(two_points), {.format = CloudFormat::text}) ==
              two_points);
  EXPECT_EQ(read_cloud_bytes("<stdin>", one_point).size(), 1);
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
