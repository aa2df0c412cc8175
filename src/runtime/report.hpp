#pragma once

#include <quintet/report.hpp>

namespace quintet::detail {

/// The fields that do not depend on a family's choice.
Report start_report(const std::string& operation, const char* execution_space,
                    const DeviceProfile& profile, Backend backend, double plan_seconds,
                    std::size_t bytes_held);

}  // namespace quintet::detail
