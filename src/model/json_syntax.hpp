#pragma once

#include <string>
#include <string_view>

namespace quintet::detail::model {

/// Throws ParseError unless `text` is JSON within the limits on nesting and values, with no key
/// twice in an object. It builds no document, so a refusal takes little memory. `kind` is the word
/// for the file in messages.
void require_sound_json(std::string_view text, const std::string& source, const char* kind);

}  // namespace quintet::detail::model
