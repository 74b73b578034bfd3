// Splits Python source into tokens, with indentation and line ends made explicit.
//
// An f-string is split as PEP 701 describes, so that its fields are parsed like any other code:
//
//   f"a{x!r:>{w}}"   =>   fstring_start  text  {  x  !  r  :  text  {  w  }  }  fstring_end

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "source_map.hpp"

namespace triode::python::syntax {

enum class TokenKind : std::uint8_t {
  name,    ///< Includes the soft keywords, such as `match`.
  symbol,  ///< An operator, a delimiter or a reserved word.
  number,
  string,  ///< With its prefix and quotes.
  fstring_start,
  fstring_text,
  fstring_end,

  // These have empty text, which still gives their position.
  newline,
  indent,
  dedent,
  end,
  fault,  ///< Takes the place of `end` when the rest of the text could not be read.
};

struct Token {
  TokenKind kind;
  std::string_view text;

  bool is(std::string_view symbol) const { return kind == TokenKind::symbol && text == symbol; }
};

struct Tokens {
  std::vector<Token> list;
  /// Kept rather than thrown, because the parser may find an error earlier in the text.
  std::optional<Diagnostic> fault;
};

/// Brackets and blocks nest no deeper than CPython lets them, which bounds recursion over either.
Tokens tokenize(const SourceMap& map);

}  // namespace triode::python::syntax
