// Reading a Matrix Market file into sorted rows, on one thread of the host.
#include "read.hpp"

#include <unistd.h>

#include <memory>
#include <quintet/error.hpp>

#include "csr_file.hpp"
#include "harness.hpp"

namespace quintet::perf {
namespace {

namespace fs = std::filesystem;

/// A generated matrix in the temporary folder, for as long as this lives.
class SavedMatrix {
 public:
  explicit SavedMatrix(const HostMatrix& A) { save(path_, A); }
  SavedMatrix(const SavedMatrix&) = delete;
  SavedMatrix& operator=(const SavedMatrix&) = delete;
  ~SavedMatrix() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_ = fs::temp_directory_path() / detail::concat("quintet-perf-", getpid(), ".mtx");
};

}  // namespace

void add_read_benchmark(const Input& input) {
  if (is_csr_file(input.file)) return;
  add_benchmark("read/" + input.name + "/quintet", [input] {
    const HostMatrix& A = matrix_of(input);
    const auto saved = input.file.empty() ? std::make_shared<SavedMatrix>(A) : nullptr;
    const auto read = [saved, file = input.file] {
      return load_matrix(saved ? saved->path() : file);
    };
    if (saved && read() != A) throw Error("the matrix does not read back");
    facts().floor_bytes = fs::file_size(saved ? saved->path() : input.file);
    return time_calls(read);
  });
}

}  // namespace quintet::perf
