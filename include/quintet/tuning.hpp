#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

namespace quintet {

namespace detail::model {
class TuningTable;
}

/// The winners of timed tuning, each under its operation, device and problem.
///
/// A plan that is given a Tuning takes its choice from it if it has one, and with `autotune` adds
/// one if not. Copies share their entries, and plans on any threads may use one at once.
class Tuning {
 public:
  Tuning();
  // No moves, so that a Tuning is never left without a table.
  Tuning(const Tuning&) = default;
  Tuning& operator=(const Tuning&) = default;
  ~Tuning() = default;

  std::size_t size() const;

  /// For the library's use.
  detail::model::TuningTable& table() const { return *table_; }

 private:
  std::shared_ptr<detail::model::TuningTable> table_;
};

Tuning load_tuning(const std::filesystem::path& path);

/// Keeps the file's entries for other problems. The file is replaced whole or not at all.
void save(const std::filesystem::path& path, const Tuning& tuning);

}  // namespace quintet
