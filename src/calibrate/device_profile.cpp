#include "runtime/device.hpp"

#include <quintet/model.hpp>

#include "instances.hpp"
#include "model/profile.hpp"

namespace quintet {

template <class Exec>
const DeviceProfile& device_profile(const Exec& exec) {
  detail::require_kokkos_running();
  return detail::model::find_profile(detail::Device<Exec>::properties(exec));
}

template <class Exec>
DeviceProfile load_profile(const Exec& exec, const std::filesystem::path& path) {
  detail::require_kokkos_running();
  return detail::model::profile_in(path, detail::Device<Exec>::properties(exec));
}

#define QUINTET_INSTANTIATE(Exec)                            \
  template const DeviceProfile& device_profile(const Exec&); \
  template DeviceProfile load_profile(const Exec&, const std::filesystem::path&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet
