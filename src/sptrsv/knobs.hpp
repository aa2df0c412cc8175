// Temporary: settings under trial.
#pragma once

#include <cstdlib>
#include <string>

namespace quintet::detail::sptrsv {

inline int knob(const char* name, int otherwise) {
  const char* value = std::getenv((std::string("QK_") + name).c_str());
  return value != nullptr ? std::stoi(value) : otherwise;
}

}  // namespace quintet::detail::sptrsv
