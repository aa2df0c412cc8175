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

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json report_json(const Report& report) {
  Json features = Json::object();
  for (const Feature& feature : report.features) features[feature.name] = feature.value;
  Json ranking = Json::array();
  for (const Prediction& prediction : report.ranking) {
    ranking.push_back({{"candidate", prediction.candidate},
                       {"seconds", prediction.seconds},
                       {"setup_seconds", prediction.setup_seconds},
                       {"bytes", prediction.bytes},
                       {"fits_memory", prediction.fits_memory},
                       {"measured_seconds", or_null(prediction.measured_seconds)}});
  }
  Json partitions = Json::array();
  for (const Partition& part : report.partitions) {
    partitions.push_back({{"first_row", part.first_row},
                          {"end_row", part.end_row},
                          {"first_col", part.first_col},
                          {"end_col", part.end_col},
                          {"algorithm", part.algorithm},
                          {"parameters", part.parameters}});
  }
  Json bins = Json::array();
  for (const RowBin& bin : report.bins) {
    bins.push_back({{"rows", bin.rows},
                    {"products", bin.products},
                    {"most_products", bin.most_products},
                    {"algorithm", bin.algorithm},
                    {"parameters", bin.parameters}});
  }
  return {{"operation", report.operation},
          {"execution_space", report.execution_space},
          {"backend", to_string(report.backend)},
          {"algorithm", report.algorithm},
          {"layout", report.layout},
          {"reason", report.reason},
          {"profile", report.profile},
          {"predicted_seconds", report.predicted_seconds},
          {"unplanned_seconds", report.unplanned_seconds},
          {"plan_seconds", report.plan_seconds},
          {"calls_to_repay", or_null(report.calls_to_repay)},
          {"bytes_held", report.bytes_held},
          {"features", features},
          {"partitions", partitions},
          {"bins", bins},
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

std::string valid_utf8(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

void require_place_for(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path))
    throw FileError("cannot write ", path.string(), ": it is a folder");
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path())) {
    throw FileError("cannot write ", path.string(), ": its folder does not exist");
  }
}

void print_error(const std::string& cause) {
  std::string line = cause;
  const auto is_control = [](unsigned char c) { return c < ' '; };
  std::replace_if(line.begin(), line.end(), is_control, ' ');
  std::cerr << "quintet: " << line << '\n';
}

Progress::Progress(const char* step) : step_(step), shown_(isatty(STDERR_FILENO) != 0) {
  if (shown_) std::cerr << step << "..." << std::flush;
}

void Progress::show(double share) const {
  if (shown_)
    std::cerr << '\r' << step_ << "... " << static_cast<int>(100 * share) << '%' << std::flush;
}

Progress::~Progress() {
  constexpr const char* erase_line = "\r\x1b[K";
  if (shown_) std::cerr << erase_line << std::flush;
}

}  // namespace quintet::cli
