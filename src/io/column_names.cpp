#include "io/column_names.hpp"

#include <algorithm>

#include "io/cloud_formats.hpp"

namespace quintet::detail::io {
namespace {

enum class Likeness { unlike, synonym, qualified, exact };

/// The runs of letters and digits, in lower case, before any unit in brackets.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char c : lower_case(name.substr(0, name.find_first_of("([")))) {
    if (is_digit(c) || (c >= 'a' && c <= 'z')) {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether `word` can go with an axis and leave it a position, as 'normal' or 'velocity' cannot.
bool qualifies_position(std::string_view word) {
  return is_among(word, {"pos", "position", "point", "points", "coord", "coords", "coordinate",
                         "coordinates", "loc", "location", "axis", "utm", "mm", "cm", "km", "ft"});
}

bool is_surveyors_name(std::string_view word, std::size_t axis) {
  if (axis == 0) return is_among(word, {"east", "easting"});
  if (axis == 1) return is_among(word, {"north", "northing"});
  return is_among(word, {"up", "elev", "elevation", "height", "altitude"});
}

Likeness likeness(std::string_view name, std::size_t axis) {
  const std::string_view letter = axis_names[axis];
  std::vector<std::string> words = words_of(name);
  if (words.empty()) return Likeness::unlike;
  if (words.size() == 1 && words[0] == letter) return Likeness::exact;
  // ParaView's Points:0 to Points:2.
  if (words[0] == "points" && name.ends_with(concat(':', axis))) return Likeness::exact;

  if (words.size() > 1 && words.back() == "m") words.pop_back();
  std::erase_if(words, qualifies_position);
  if (words.size() != 1) return Likeness::unlike;
  const std::string_view word = words[0];
  if (word == letter || (word.starts_with(letter) && qualifies_position(word.substr(1))) ||
      (word.ends_with(letter) && qualifies_position(word.substr(0, word.size() - 1)))) {
    return Likeness::qualified;
  }
  return is_surveyors_name(word, axis) ? Likeness::synonym : Likeness::unlike;
}

}  // namespace

std::optional<Axes> find_axes(const std::vector<std::string_view>& names) {
  Axes axes{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto fit = [&](std::string_view name) { return likeness(name, axis); };
    const auto best = std::ranges::max_element(names, {}, fit);
    if (best == names.end() || fit(*best) == Likeness::unlike) return std::nullopt;
    axes[axis] = best - names.begin();
  }
  return axes;
}

bool names_a_label(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return !words.empty() &&
         is_among(words.back(), {"id", "idx", "index", "label", "time", "timestamp"});
}

}  // namespace quintet::detail::io
