// Message formatting, light enough for every header to include.
//
// A type takes part by having a `to_string` that argument-dependent lookup finds.

#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace triode {

template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::is_same_v<T, char>) {
    return std::string(1, value);
  } else {
    using std::to_string;
    return to_string(value);
  }
}

/// Replaces each `{}` in `pattern` with the next value. Surplus `{}` stay as they are.
std::string fill(std::string_view pattern, std::span<const std::string> values);

/// The same for the message of a program's exception, which holds a user's text. If there are
/// values, `{{` and `}}` stand for single braces, as in Python. If not, the message is plain text.
std::string fill_message(std::string_view message, std::span<const std::string> values);
/// `text` as a part of such a message that has values.
std::string escape_braces(std::string_view text);

/// An object, so that argument-dependent lookup never finds std::format instead.
inline constexpr auto format = [](std::string_view pattern, const auto&... args) {
  const std::initializer_list<std::string> values{text_of(args)...};
  return fill(pattern, {values.begin(), values.size()});
};

template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, Show show) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += show(item);
    first = false;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, separator, [](const auto& item) { return text_of(item); });
}

/// `text` as a double-quoted literal that both C++ and the text form read back unchanged.
std::string quote(std::string_view text);

/// "; did you mean 'x'?" if a candidate is a near miss for `name`, otherwise nothing.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

}  // namespace triode
