// The little of Unicode that reading Python needs.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace triode::python::syntax {

struct Character {
  char32_t code;
  std::size_t size;  ///< In bytes.
};

/// The character that starts `text`; nothing at its end or if it is not UTF-8.
std::optional<Character> first_character(std::string_view text);

/// Encodes surrogates like any other code, since a Python string may hold them.
void append_utf8(std::string& text, char32_t code);

/// True of every character that Python allows in a name, and of some rare ones that it does not:
/// only the blocks of spaces, punctuation and symbols that get pasted into code are ruled out.
bool is_name_character(char32_t code);

/// As in "U+00A0".
std::string code_name(char32_t code);

}  // namespace triode::python::syntax
