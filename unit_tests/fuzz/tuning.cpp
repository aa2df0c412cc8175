// Tuning files, which are read and saved only by their path.
#include <quintet/tuning.hpp>

#include "fuzz/oracles.hpp"
#include "model/tuning_table.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::fuzz {

void check(const std::string& bytes) {
  constexpr const char* file = "tuning.json";
  static const test::ScratchFolder folder;
  const std::filesystem::path path = folder.path(file);
  std::filesystem::remove(path);
  folder.write(file, bytes);
  const auto tuning = unless_refused(file, [&] { return load_tuning(path); });
  if (!tuning) return;

  const auto entries = tuning->table().entries();
  for (const auto& [key, entry] : entries) {
    require(!entry.choice.empty(), "an entry has a choice");
    require(std::isfinite(entry.seconds) && entry.seconds >= 0, "an entry has a finite time");
  }
  std::filesystem::remove(path);
  save(path, *tuning);
  require(load_tuning(path).table().entries() == entries, "a saved tuning reads back");
}

}  // namespace quintet::fuzz
