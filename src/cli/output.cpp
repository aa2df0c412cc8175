#include "output.hpp"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <quintet/error.hpp>

namespace quintet::cli {
namespace {

using Json = nlohmann::ordered_json;

Json report_json(const Report& report) {
  Json features = Json::object();
  for (const Feature& feature : report.features) features[feature.name] = feature.value;
  Json ranking = Json::array();
  for (const Prediction& prediction : report.ranking) {
    ranking.push_back({{"candidate", prediction.candidate},
                       {"seconds", prediction.seconds},
                       {"setup_seconds", prediction.setup_seconds}});
  }
  return {{"operation", report.operation},
          {"execution_space", report.execution_space},
          {"backend", to_string(report.backend)},
          {"algorithm", report.algorithm},
          {"layout", report.layout},
          {"reason", report.reason},
          {"profile", report.profile},
          {"predicted_seconds", report.predicted_seconds},
          {"bytes_held", report.bytes_held},
          {"features", features},
          {"ranking", ranking}};
}

void print_json(std::ostream& out, const Result& result) {
  Json object = Json::object();
  for (const Fact& fact : result.facts) {
    std::visit([&](const auto& value) { object[fact.name] = value; }, fact.value);
  }
  if (result.report) object["report"] = report_json(*result.report);
  // A file's name need not be UTF-8.
  out << object.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_text(std::ostream& out, const Result& result) {
  std::size_t width = 0;
  for (const Fact& fact : result.facts) width = std::max(width, fact.name.size());
  if (result.report) out << *result.report << '\n';
  for (const Fact& fact : result.facts) {
    out << std::left << std::setw(static_cast<int>(width) + 2) << fact.name << std::setprecision(4);
    std::visit([&](const auto& value) { out << value << '\n'; }, fact.value);
  }
}

}  // namespace

void describe(Result& result, const std::string& name, const HostMatrix& A) {
  result.facts.push_back({"matrix", name});
  result.facts.push_back({"rows", A.rows});
  result.facts.push_back({"cols", A.cols});
  result.facts.push_back({"entries", A.nnz()});
  result.facts.push_back({"field", A.values.is_complex ? "complex" : "real"});
}

void print(std::ostream& out, const Result& result, bool as_json) {
  as_json ? print_json(out, result) : print_text(out, result);
  if (!out.flush()) throw FileError("cannot write the result to standard output");
}

void print_error(const std::string& cause) {
  std::string line = cause;
  const auto is_control = [](unsigned char c) { return c < ' '; };
  std::replace_if(line.begin(), line.end(), is_control, ' ');
  std::cerr << "quintet: " << line << '\n';
}

Progress::Progress(const char* step) : shown_(isatty(STDERR_FILENO) != 0) {
  if (shown_) std::cerr << step << "..." << std::flush;
}

Progress::~Progress() {
  constexpr const char* erase_line = "\r\x1b[K";
  if (shown_) std::cerr << erase_line << std::flush;
}

}  // namespace quintet::cli
