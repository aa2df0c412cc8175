#include <algorithm>
#include <iomanip>
#include <ostream>
#include <quintet/report.hpp>
#include <sstream>

namespace quintet {
namespace {

constexpr double microseconds = 1e6;

void print_partitions(std::ostream& text, const std::vector<Partition>& partitions) {
  if (partitions.empty()) return;
  text << "  partitions " << partitions.size() << '\n';
  for (const Partition& part : partitions) {
    text << "    rows [" << part.first_row << ", " << part.end_row << "), columns ["
         << part.first_col << ", " << part.end_col << "): " << part.algorithm
         << (part.parameters.empty() ? "" : " ") << part.parameters << '\n';
  }
}

void print_bins(std::ostream& text, const std::vector<RowBin>& bins) {
  if (bins.empty()) return;
  text << "  bins       " << bins.size() << '\n';
  for (const RowBin& bin : bins) {
    text << "    " << bin.rows << (bin.rows == 1 ? " row" : " rows") << " of up to "
         << bin.most_products << " products: " << bin.algorithm << ", " << bin.parameters << '\n';
  }
}

void print_ranking(std::ostream& text, const std::vector<Prediction>& ranking) {
  if (ranking.empty()) return;
  constexpr int column = 13;
  std::size_t longest_name = 0;
  for (const Prediction& one : ranking) longest_name = std::max(longest_name, one.candidate.size());
  const auto name_width = static_cast<int>(longest_name) + 2;
  text << "  " << std::left << std::setw(name_width) << "ranking" << std::right;
  for (const char* title : {"us a call", "us of set-up", "bytes"})
    text << std::setw(column + 1) << title;
  text << '\n';
  for (const Prediction& one : ranking) {
    text << "    " << std::left << std::setw(name_width - 2) << one.candidate << std::right << ' '
         << std::setw(column) << one.seconds * microseconds << ' ' << std::setw(column)
         << one.setup_seconds * microseconds << ' ' << std::setw(column) << one.bytes;
    if (one.measured_seconds)
      text << "  measured " << *one.measured_seconds * microseconds << " us";
    text << (one.fits_memory ? "\n" : "  over the memory limit\n");
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Report& report) {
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
  text << "\n  predicted  " << report.predicted_seconds * microseconds << " us a call";
  const bool has_alternative = report.unplanned_seconds > 0;
  if (has_alternative) {
    text << ", against " << report.unplanned_seconds * microseconds << " us with no plan";
  }
  text << "\n  plan       took " << report.plan_seconds * microseconds << " us";
  if (report.calls_to_repay) {
    text << ", repaid after " << *report.calls_to_repay
         << (*report.calls_to_repay == 1 ? " call" : " calls");
  } else if (has_alternative) {
    text << ", never repaid";
  }
  text << '\n';
  print_partitions(text, report.partitions);
  print_bins(text, report.bins);
  print_ranking(text, report.ranking);
  return out << text.str();
}

}  // namespace quintet
