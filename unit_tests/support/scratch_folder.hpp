#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>
#include <string>

namespace quintet::test {

/// A fresh folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(root_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  std::filesystem::path path(const std::string& name = "") const { return root_ / name; }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
  }

  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name), std::ios::binary).rdbuf();
    return text.str();
  }

  std::ptrdiff_t file_count() const {
    return std::distance(std::filesystem::directory_iterator(root_), {});
  }

 private:
  std::filesystem::path root_ = std::filesystem::temp_directory_path() /
                                ("quintet-test-" + std::to_string(std::random_device()()));
};

}  // namespace quintet::test
