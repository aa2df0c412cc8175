// Point clouds: PLY, PCD, .npy, text and raw floats, packed or not.
#include <quintet/host_cloud.hpp>
#include <sstream>

#include "fuzz/oracles.hpp"

namespace quintet::fuzz {
namespace {

std::optional<HostCloud> cloud_in(const std::string& bytes, const char* file,
                                  const CloudOptions& options = {}) {
  std::istringstream in(bytes);
  return unless_refused(file, [&] { return load_cloud(in, file, options); });
}

bool same(const HostCloud& cloud, const std::optional<HostCloud>& other) {
  return other && cloud.channels == other->channels &&
         same_numbers(cloud.positions, other->positions) &&
         same_numbers(cloud.features, other->features);
}

void check_cloud(const HostCloud& cloud) {
  detail::require_consistent(cloud);
  if (cloud.size() == 0) return;
  std::ostringstream out;
  save(out, cloud);
  require(same(cloud, cloud_in(out.str(), "saved.txt")), "a saved cloud reads back");
}

}  // namespace

void check(const std::string& bytes) {
  // The first bytes tell PLY, PCD and .npy from text.
  if (const auto cloud = cloud_in(bytes, "scan.txt")) check_cloud(*cloud);

  constexpr CloudOptions as_text = {.format = CloudFormat::text};
  if (const auto cloud = cloud_in(bytes, "scan.txt", as_text); cloud && is_unpacked(bytes)) {
    require(same(*cloud, cloud_in(with_crlf(bytes) + "\r\n\r\n", "scan.txt", as_text)),
            "line ends and blank lines make no difference");
  }

  for (const CloudOptions& options : {CloudOptions{}, CloudOptions{CloudFormat::raw, 5}}) {
    if (const auto cloud = cloud_in(bytes, "scan.bin", options)) check_cloud(*cloud);
  }
}

}  // namespace quintet::fuzz
