// Floats with no header, as KITTI and nuScenes store their scans.
#include <algorithm>

#include "io/binary_number.hpp"
#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

constexpr std::int64_t kitti_columns = 4;
constexpr std::int64_t float_bytes = 4;
constexpr const char* columns_hint =
    "; raw means float32 with no header: give the floats of a point with --columns, or save "
    "float64 as .npy";

bool is_fraction(double value) { return value >= 0 && value <= 1; }

/// The low half of a double is zero or noise, so as a float it seldom has an everyday size.
bool seems_float64(std::string_view bytes) {
  constexpr int fewest = 4;
  const auto is_everyday = [](double value) {
    return std::abs(value) > 1e-6 && std::abs(value) < 1e8;
  };
  int numbers = 0;
  int doubles = 0;
  for (std::size_t at = 0; at + sizeof(double) <= bytes.size(); at += sizeof(double)) {
    const double whole = little_float64.decode(&bytes[at]);
    if (whole == 0 || std::isnan(whole)) continue;
    ++numbers;
    if (is_everyday(whole) && !is_everyday(little_float32.decode(&bytes[at]))) ++doubles;
  }
  return doubles >= fewest && 3 * doubles > 2 * numbers;
}

class RawReader {
 public:
  RawReader(const Input& input, std::optional<int> columns)
      : input_(input), assumes_kitti_(!columns), width_(columns.value_or(kitti_columns)) {}

  /// `bytes` is what has been taken from the input already.
  HostCloud read_all(std::string bytes) {
    if (input_.size) {
      require_within_limit(*input_.size);
      require_whole_points(*input_.size);
    }
    constexpr std::size_t step = std::size_t{1} << 16;
    std::uintmax_t total = bytes.size();
    for (std::size_t got = total; got > 0; total += got) {
      require_within_limit(total);
      bytes.erase(0, take_points(bytes));
      const std::size_t left = bytes.size();
      bytes.resize(left + step);
      got = input_.read(bytes.data() + left, step);
      bytes.resize(left + got);
    }
    require_whole_points(total);
    // With every number within 0 to 1, any column would pass for a reflectance.
    const bool has_other_width = cloud_.size() % 3 == 0 || cloud_.size() % 5 == 0;
    if (assumes_kitti_ && has_other_width && std::ranges::all_of(cloud_.positions, is_fraction)) {
      fail("all its numbers are within 0 to 1, so it is not plainly a KITTI scan", columns_hint);
    }
    return std::move(cloud_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    throw FileError("cannot read ", input_.name, ": ", cause...);
  }

  void require_within_limit(std::uintmax_t bytes) const {
    if (bytes / (width_ * float_bytes) > max_cloud_size) {
      fail("it has more points than the limit of ", max_cloud_size);
    }
  }

  void require_whole_points(std::uintmax_t bytes) const {
    if (bytes % (width_ * float_bytes) != 0) {
      fail("its ", bytes, " bytes are not a whole number of points of ", width_, " floats (",
           width_ * float_bytes, " bytes)", columns_hint);
    }
  }

  /// Returns the bytes of the whole points that it took.
  std::size_t take_points(std::string_view bytes) {
    const std::int64_t points = std::ssize(bytes) / (width_ * float_bytes);
    for (std::int64_t point = 0; point < points; ++point) {
      const auto number = [&](std::int64_t column) {
        return little_float32.decode(bytes.data() + (point * width_ + column) * float_bytes);
      };
      // A gap may be NaN throughout.
      if (assumes_kitti_ && !is_fraction(number(3)) &&
          !(std::isnan(number(3)) && std::isnan(number(0)))) {
        fail("it is not a KITTI scan, whose fourth column is within 0 to 1: point ",
             cloud_.size() + 1, " has ", number(3), columns_hint);
      }
      for (std::int64_t c = 0; c < 3; ++c) cloud_.positions.push_back(number(c));
      for (std::int64_t c = 3; c < width_; ++c) {
        cloud_.features.push_back(static_cast<float>(number(c)));
      }
    }
    return points * width_ * float_bytes;
  }

  const Input& input_;
  bool assumes_kitti_;
  std::int64_t width_;
  HostCloud cloud_ = {width_ - 3};
};

}  // namespace

HostCloud read_raw_cloud(LineReader& lines, const CloudOptions& options) {
  const bool is_vouched_for = options.format == CloudFormat::raw && options.columns;
  if (!is_vouched_for && seems_float64(lines.first_bytes())) {
    throw FileError("cannot read ", lines.input().name,
                    ": it seems to hold float64, but raw means ",
                    "float32: save it as that or as .npy; if it is float32 already, give both ",
                    "--format raw and --columns");
  }
  return RawReader(lines.input(), options.columns).read_all(std::string(lines.first_bytes()));
}

}  // namespace quintet::detail::io
