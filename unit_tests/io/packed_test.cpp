// Compressed files and archives, which libarchive also makes here.
#include <archive.h>
#include <archive_entry.h>

#include <quintet/host_vector.hpp>

#include "io/cloud_bytes.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::test {
namespace {

/// Paths, and what is in each. A path that ends in / is a folder.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string packed(int format, int filter, const Members& members) {
  std::string bytes(std::size_t{1} << 20, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  EXPECT_EQ(archive_write_open_memory(writer, bytes.data(), bytes.size(), &size), ARCHIVE_OK);
  for (const auto& [path, contents] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, path.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(contents));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    if (!contents.empty()) archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  return bytes.substr(0, size);
}

std::string compressed(int filter, const std::string& bytes) {
  return packed(ARCHIVE_FORMAT_RAW, filter, {{"data", bytes}});
}

std::string tar_gz(const Members& members) {
  return packed(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, members);
}

HostMatrix unpacked_matrix(const std::string& bytes) {
  std::istringstream in(bytes);
  return load_matrix(in, "A");
}

const std::array<std::pair<int, std::string>, 4> compressions = {{{ARCHIVE_FILTER_GZIP, ".gz"},
                                                                  {ARCHIVE_FILTER_XZ, ".xz"},
                                                                  {ARCHIVE_FILTER_BZIP2, ".bz2"},
                                                                  {ARCHIVE_FILTER_ZSTD, ".ZST"}}};

std::string scalar_file(const std::string& value) {
  return "%%MatrixMarket matrix array real general\n1 1\n" + value + '\n';
}

TEST(IoPacked, ReadsEveryCompressionAndRefusesItCutShort) {
  const ScratchFolder folder;
  const HostMatrix A = generate_matrix("grid2d5:40");  // longer than the readers' buffers
  std::ostringstream text;
  save(text, A);
  for (const auto& [filter, extension] : compressions) {
    SCOPED_TRACE(extension);
    const std::string bytes = compressed(filter, text.str());
    folder.write("A.mtx" + extension, bytes);
    EXPECT_TRUE(load_matrix(folder.path("A.mtx" + extension)) == A);
    EXPECT_TRUE(unpacked_matrix(bytes) == A);
    // As parallel compressors write it.
    EXPECT_TRUE(unpacked_matrix(compressed(filter, text.str().substr(0, 999)) +
                                compressed(filter, text.str().substr(999))) == A);
    for (const std::size_t kept : {bytes.size() / 2, bytes.size() - 2}) {
      EXPECT_TRUE(throws<FileError>([&] { unpacked_matrix(bytes.substr(0, kept)); },
                                    {"cannot unpack A", "cut short"}));
    }

    folder.write("a.bin" + extension, compressed(filter, raw(two_points)));
    EXPECT_TRUE(load_cloud(folder.path("a.bin" + extension)) == two_points);
    EXPECT_EQ(read_cloud_bytes("<stdin>", compressed(filter, "x,y,z\n1,2,3\n")).size(), 1);
    std::istringstream column(compressed(filter, "1\n2\n"));
    EXPECT_EQ(load_sparse_vector(column, "x").length, 2);
  }
}

TEST(IoPacked, LimitsAndLinesAreThoseOfTheUnpackedStream) {
  const auto refuses = [](const std::string& text, const char* phrase) {
    return throws<ParseError>([&] { unpacked_matrix(compressed(ARCHIVE_FILTER_GZIP, text)); },
                              {phrase});
  };
  EXPECT_TRUE(refuses(std::string(4 << 20, '1'), "A:1: the line is longer than the limit"));
  EXPECT_TRUE(refuses(scalar_file("x"), "A:3: the value 'x'"));
  EXPECT_TRUE(refuses("", "A:1: the file is empty"));
}

TEST(IoPacked, TakesTheMatrixThatIsNamedLikeItsFolder) {
  const std::string right = scalar_file("7");
  const std::string other = scalar_file("1");
  for (const std::string& bytes : {
           tar_gz({{"m/", ""}, {"m/m_b.mtx", other}, {"m/m.mtx", right}, {"m/m_x.mtx", other}}),
           tar_gz({{"./m/m_a.mtx", "bad"}, {"./m/m_b.mtx", other}, {"./m/m.mtx", right}}),
           tar_gz({{"README", "text"}, {"._A.mtx", "fork"}, {"A.mtx", right}}),
           packed(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, {{"A.MTX", right}}),
       }) {
    EXPECT_EQ(unpacked_matrix(bytes).values.parts, std::vector{7.0});
  }
}

TEST(IoPacked, RefusesAnArchiveWithNoPlainChoice) {
  const std::string file = scalar_file("1");
  const auto reading = [](const Members& members) {
    return [=] { unpacked_matrix(tar_gz(members)); };
  };
  EXPECT_TRUE(throws<FileError>(reading({{"m/m.rb", file}}), {"A holds no .mtx file"}));
  EXPECT_TRUE(throws<FileError>(reading({{"a.mtx", file}, {"b.mtx", file}}),
                                {"2 .mtx files ('a.mtx', 'b.mtx'): extract"}));
  EXPECT_TRUE(throws<FileError>(reading({{"a/a.mtx", file}, {"b/b.mtx", file}}), {"2 .mtx files"}));
  EXPECT_TRUE(throws<ParseError>(reading({{"a.mtx", scalar_file("x")}}), {"A('a.mtx'):3: "}));
}

TEST(IoPacked, ACloudIsTheOnlyFileOfItsArchive) {
  const std::string scan = raw(two_points);
  EXPECT_TRUE(read_cloud_bytes("a.tgz", tar_gz({{"scans/0.bin", scan}})) == two_points);
  EXPECT_TRUE(throws<FileError>(
      [&] {
        read_cloud_bytes("a.tgz", tar_gz({{"0.bin", scan}, {"1.bin", scan}}));
      },
      {"2 files"}));
  // These zeros are also the end of a tar.
  EXPECT_EQ(read_cloud_bytes("a.bin", std::string(2048, '\0') + scan).size(), 130);
}

TEST(IoPacked, PlainTextIsNotSavedUnderACompressedName) {
  const ScratchFolder folder;
  EXPECT_TRUE(throws<ArgumentError>([&] { save(folder.path("A.mtx.gz"), HostMatrix()); }, {".gz"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { save(folder.path("a.ply.xz"), two_points); }, {".xz"}));
  EXPECT_EQ(folder.file_count(), 0);
}

}  // namespace
}  // namespace quintet::test
