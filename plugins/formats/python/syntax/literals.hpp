// How numbers and strings are spelt, and the values that the spellings stand for.
//
// A view that may be malformed must be of the map's text, so that an error can point into it.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ast.hpp"
#include "source_map.hpp"

namespace triode::python::syntax {

/// The length of the number that starts `text`. Throws if it is malformed.
std::size_t number_length(const SourceMap& map, std::string_view text);

struct Number {
  Kind kind;
  std::string text;  ///< As the node of that kind holds it.
};

/// The value of a spelling that number_length() accepted.
Number number_value(std::string_view spelling);

/// The prefix and opening quote of a string.
struct Quoting {
  bool raw = false;
  bool bytes = false;
  bool formatted = false;
  std::string_view opener{};  ///< The prefix and the quote.
  std::string_view quote{};   ///< One character or three.
};

/// Nothing unless `text` starts with a string.
std::optional<Quoting> quoting_of(std::string_view text);

/// The value of the text between a string's quotes, or between two fields of an f-string.
std::string unescape(const SourceMap& map, std::string_view body, const Quoting& quoting);

/// Whether such text has a `\N{...}` escape, which unescape() leaves as it is written.
bool has_named_escape(std::string_view body, const Quoting& quoting);

}  // namespace triode::python::syntax
