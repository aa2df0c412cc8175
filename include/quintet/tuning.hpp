#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

namespace quintet {

namespace detail::model {
class TuningTable;
}

/// The choices that autotuning has made, keyed by operation, device and problem.
///
/// A plan that has a Tuning in its options uses the choice saved there for its problem. If there is
/// none and `autotune` is set, it times candidates and adds the winner. Copies share their entries,
/// and plans on several threads may use one at once.
class Tuning {
 public:
  /// A tuning with no entries.
  Tuning();
  /// Shares the other's entries. Moving copies too, so a moved-from tuning stays usable.
  Tuning(const Tuning&) = default;
  /// Shares the other's entries, in place of its own.
  Tuning& operator=(const Tuning&) = default;
  /// Saves nothing: call `save` to keep the entries.
  ~Tuning() = default;

  /// The number of entries.
  std::size_t size() const;

  /// For the library's use.
  detail::model::TuningTable& table() const { return *table_; }

 private:
  std::shared_ptr<detail::model::TuningTable> table_;
};

/// Reads a tuning that `save` wrote.
///
/// \param path the JSON file
/// \return all its entries, for every device
/// \throws FileError, ParseError if the file cannot be used
Tuning load_tuning(const std::filesystem::path& path);

/// Adds a tuning's entries to a file, replacing those with the same keys and keeping the others.
/// The file is replaced atomically.
///
/// \param path the JSON file, which need not exist
/// \param tuning the entries
/// \throws FileError, ParseError if the file cannot be written, or exists and cannot be used
void save(const std::filesystem::path& path, const Tuning& tuning);

}  // namespace quintet
