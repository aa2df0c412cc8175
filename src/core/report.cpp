#include <iomanip>
#include <ostream>
#include <quintet/report.hpp>
#include <sstream>

namespace quintet {

std::ostream& operator<<(std::ostream& out, const Report& report) {
  constexpr double microseconds = 1e6;
  constexpr int name_width = 28;
  std::ostringstream text;  // so that the caller's stream keeps its flags
  text << std::setprecision(10);
  text << report.operation << " on " << report.execution_space << ", " << to_string(report.backend)
       << " kernels\n";
  text << "  algorithm  " << report.algorithm << ": " << report.layout << '\n';
  text << "  reason     " << report.reason << '\n';
  text << "  profile    " << report.profile << '\n';
  text << "  holds      " << report.bytes_held << " bytes\n";
  text << "  features   ";
  for (const Feature& feature : report.features) {
    text << (&feature == report.features.data() ? "" : ", ") << feature.name << ' '
         << feature.value;
  }
  text << std::fixed << std::setprecision(1);
  text << "\n  predicted  " << report.predicted_seconds * microseconds << " us a call\n";
  for (const Prediction& prediction : report.ranking) {
    text << "    " << std::left << std::setw(name_width) << prediction.candidate << std::right
         << std::setw(12) << prediction.seconds * microseconds << " us, after "
         << prediction.setup_seconds * microseconds << " us of set-up\n";
  }
  return out << text.str();
}

}  // namespace quintet
