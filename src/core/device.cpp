#include "core/device.hpp"

#include <quintet/model.hpp>

#include "instances.hpp"

namespace quintet {

template <class Exec>
DeviceProfile device_profile(const Exec& exec) {
  return detail::model::derive_profile(detail::Device<Exec>::properties(exec));
}

#define QUINTET_INSTANTIATE(Exec) template DeviceProfile device_profile(const Exec&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet
