// Tokens of the text form, and the spellings that its printer and parser share.

#pragma once

#include <array>
#include <string>
#include <vector>

#include <triode/ir/prim.hpp>
#include <triode/support/diagnostic.hpp>
#include <triode/symbolic/sym.hpp>

namespace triode::detail {

struct Infix {
  std::string_view sign;
  Prim prim;
  Precedence precedence;
};

inline constexpr std::array infix_operators{
    Infix{"or", Prim::bit_or, Precedence::any},
    Infix{"and", Prim::bit_and, Precedence::all},
    Infix{"==", Prim::eq, Precedence::comparison},
    Infix{"!=", Prim::ne, Precedence::comparison},
    Infix{"<", Prim::lt, Precedence::comparison},
    Infix{"<=", Prim::le, Precedence::comparison},
    Infix{"+", Prim::add, Precedence::sum},
    Infix{"-", Prim::sub, Precedence::sum},
    Infix{"*", Prim::mul, Precedence::product},
    Infix{"/", Prim::div, Precedence::product},
    Infix{"//", Prim::floor_div, Precedence::product},
    Infix{"%", Prim::mod, Precedence::product},
};

constexpr Precedence tighter(Precedence p) {
  return static_cast<Precedence>(static_cast<int>(p) + 1);
}

bool is_name_character(char c);
/// Such a name is written between backquotes.
bool is_keyword(std::string_view word);

struct Token {
  enum class Kind : std::uint8_t { word, quoted_name, integer, real, string, sign, end };

  Kind kind;
  std::string text;
  Span span;
};

class Lexer {
 public:
  explicit Lexer(const std::shared_ptr<const SourceFile>& source);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& next();
  std::size_t position() const { return position_; }
  void seek(std::size_t position) { position_ = std::min(position, tokens_.size() - 1); }

  /// For a word or a sign.
  bool at(std::string_view text, std::size_t ahead = 0) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);

  std::string name();
  std::string string();
  int small_integer();

  /// Whether the next token is on the line of the one before.
  bool same_line() const;

  [[noreturn]] void unexpected(std::string_view wanted) const;

 private:
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
};

}  // namespace triode::detail
