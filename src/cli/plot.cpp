#include "plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <quintet/error.hpp>
#include <quintet/spmv_options.hpp>

#include "output.hpp"
#include "runtime/output_file.hpp"

namespace quintet::cli {
namespace {

using detail::concat;
using Index = std::int64_t;

// In pixels.
constexpr double margin = 24;
constexpr double top = 84;
constexpr double longest_side = 512;
constexpr double shortest_side = 128;
constexpr double legend_gap = 40;
constexpr double legend_width = 340;
constexpr double legend_pitch = 42;

constexpr Index most_cells = 256;  // along a side
constexpr int shades = 6;

/// Okabe and Ito's colours, which the colour-blind tell apart, in the order of spmv_algorithms.
constexpr std::array colours = {"#009e73", "#d55e00", "#0072b2", "#56b4e9", "#cc79a7", "#e69f00"};

const char* colour_of(const Partition& part) {
  const auto* found =
      std::find_if(spmv_algorithms.begin(), spmv_algorithms.end(),
                   [&](SpmvAlgorithm one) { return to_string(one) == part.algorithm; });
  return colours[static_cast<std::size_t>(found - spmv_algorithms.begin()) % colours.size()];
}

/// As XML text, without the characters that XML forbids.
std::string escaped(const std::string& text) {
  std::string valid = valid_utf8(text);
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(forbidden, at)) != std::string::npos;) {
      valid.replace(at, forbidden.size(), "\uFFFD");
    }
  }
  std::string safe;
  for (const char c : valid) {
    const bool is_control = static_cast<unsigned char>(c) < ' ';
    safe += c == '&'   ? "&amp;"
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
                       : std::string(1, is_control ? ' ' : c);
  }
  return safe;
}

void draw_text(std::ostream& out, double x, double y, const char* style, const std::string& text) {
  out << "<text x='" << x << "' y='" << y << "' " << style << '>' << escaped(text) << "</text>\n";
}

/// Where the matrix lies on the page. It keeps its proportions unless it is very thin.
struct Frame {
  double rows;
  double cols;
  double width = std::clamp(longest_side * cols / rows, shortest_side, longest_side);
  double height = std::clamp(longest_side * rows / cols, shortest_side, longest_side);

  double x(Index col) const { return margin + width * static_cast<double>(col) / cols; }
  double y(Index row) const { return top + height * static_cast<double>(row) / rows; }
  bool is_panel(const Partition& part) const {
    return static_cast<double>(part.end_col - part.first_col) < cols;
  }
};

/// Cells darken with the logarithm of their entries. Each shade is one path of horizontal runs.
void draw_pattern(std::ostream& out, const HostMatrix& A, const Frame& frame) {
  const Index down = std::min(A.rows, most_cells);
  const Index across = std::min(A.cols, most_cells);
  std::vector<Index> counts(down * across);
  for (Index row = 0; row < A.rows; ++row) {
    for (Index k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      ++counts[row * down / A.rows * across + A.columns[k] * across / A.cols];
    }
  }
  const double darkest = std::log1p(*std::max_element(counts.begin(), counts.end()));
  const auto shade_at = [&](Index y, Index x) {
    return static_cast<int>(std::ceil(shades * (std::log1p(counts[y * across + x]) / darkest)));
  };

  std::array<std::string, shades + 1> paths;
  for (Index y = 0; y < down; ++y) {
    for (Index x = 0, end = 0; x < across; x = end) {
      while (end < across && shade_at(y, end) == shade_at(y, x)) ++end;
      paths[shade_at(y, x)] += concat('M', x, ' ', y, 'h', end - x, "v1H", x, 'z');
    }
  }
  out << "<g shape-rendering='crispEdges' transform='translate(" << margin << ' ' << top
      << ") scale(" << frame.width / static_cast<double>(across) << ' '
      << frame.height / static_cast<double>(down) << ")'>\n";
  for (int shade = 1; shade <= shades; ++shade) {
    out << "<path opacity='" << std::pow(static_cast<double>(shade) / shades, 1.5) << "' d='"
        << paths[shade] << "'/>\n";
  }
  out << "</g>\n";
}

/// With its entry in the legend.
void draw_partition(std::ostream& out, const Partition& part, const Frame& frame, double label_y) {
  const char* colour = colour_of(part);
  const double left = frame.x(part.first_col);
  const double upper = frame.y(part.first_row);
  const double height = frame.y(part.end_row) - upper;
  out << "<rect x='" << left << "' y='" << upper << "' width='" << frame.x(part.end_col) - left
      << "' height='" << height << "' fill='" << colour << "' fill-opacity='0.14' stroke='"
      << colour << "' stroke-width='1.5'/>\n";

  const double edge = margin + frame.width;
  const double x = edge + legend_gap;
  const bool is_panel = frame.is_panel(part);
  if (!is_panel) {
    out << "<path fill='none' stroke='" << colour << "' d='M" << edge << ' ' << upper + height / 2
        << 'L' << x - 6 << ' ' << label_y << "'/>\n";
  }
  draw_text(out, x, label_y - 2, concat("font-weight='bold' fill='", colour, '\'').c_str(),
            part.algorithm + ' ' + part.parameters);
  draw_text(out, x, label_y + 14, "fill='#555'",
            is_panel ? concat("columns [", part.first_col, ", ", part.end_col, ')')
                     : concat("rows [", part.first_row, ", ", part.end_row, ')'));
}

/// Beside its partition where there is room, and otherwise below the label before.
std::vector<double> label_heights(const std::vector<Partition>& partitions, const Frame& frame) {
  std::vector<double> heights;
  for (const Partition& part : partitions) {
    const double middle = (frame.y(part.first_row) + frame.y(part.end_row)) / 2;
    const bool is_panel = frame.is_panel(part);
    heights.push_back(std::max(is_panel ? top : middle, heights.empty()
                                                            ? top + legend_pitch / 3
                                                            : heights.back() + legend_pitch));
  }
  return heights;
}

void draw(std::ostream& out, const std::string& title, const HostMatrix& A, const Report& report) {
  const Frame frame = {std::max(static_cast<double>(A.rows), 1.0),
                       std::max(static_cast<double>(A.cols), 1.0)};
  const std::vector<double> labels = label_heights(report.partitions, frame);
  const double width = 2 * margin + longest_side + legend_gap + legend_width;
  const double height =
      std::max(top + frame.height, labels.empty() ? 0 : labels.back() + legend_pitch / 2) + margin;
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
      << "' viewBox='0 0 " << width << ' ' << height
      << "' font-family='sans-serif' font-size='13'>\n"
      << "<title>" << escaped(title)
      << "</title>\n<rect width='100%' height='100%' fill='white'/>\n";
  draw_text(out, margin, 30, "font-size='17' font-weight='bold'", title);
  draw_text(out, margin, 50, "fill='#555'",
            concat(A.rows, " x ", A.cols, ", ", A.nnz(), " entries"));
  draw_text(out, margin, 68, "fill='#555'",
            concat(report.algorithm, ", predicted ", std::fixed, std::setprecision(1),
                   report.predicted_seconds * 1e6, " us a product on ", report.profile));
  out << "<rect x='" << margin << "' y='" << top << "' width='" << frame.width << "' height='"
      << frame.height << "' fill='none' stroke='#999'/>\n";
  for (std::size_t i = 0; i < labels.size(); ++i)
    draw_partition(out, report.partitions[i], frame, labels[i]);
  if (A.nnz() > 0) draw_pattern(out, A, frame);
  if (!(out << "</svg>\n").flush()) throw FileError("cannot write the plot");
}

}  // namespace

void save_plot(const std::string& path, const std::string& title, const HostMatrix& A,
               const Report& report) {
  const auto write = [&](std::ostream& out) { draw(out, title, A, report); };
  path == "-" ? write(std::cout) : detail::replace_file(path, write);
}

}  // namespace quintet::cli
