#include "lexer.hpp"

#include <cctype>

namespace triode::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Scanner {
 public:
  explicit Scanner(const std::shared_ptr<const SourceFile>& source)
      : source_(source), text_(source->text), line_(source->first_line) {}

  Token next() {
    skip_blanks();
    Token token{Token::Kind::end, "", {source_, line_, static_cast<int>(at_ - line_start_) + 1, 1}};
    const std::size_t start = at_;
    if (at_ == text_.size()) return token;
    if (peek() == '"' || peek() == '`') {
      token.kind = peek() == '"' ? Token::Kind::string : Token::Kind::quoted_name;
      token.text = quoted(token.span);
    } else {
      token.kind = bare();
      token.text = text_.substr(start, at_ - start);
    }
    token.span.length = static_cast<int>(at_ - start);
    return token;
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  template <class Test>
  void skip(Test test) {
    while (at_ < text_.size() && test(peek())) ++at_;
  }

  void skip_blanks() {
    while (true) {
      skip([](char c) { return c == ' ' || c == '\t' || c == '\r'; });
      if (peek() == '#') skip([](char c) { return c != '\n'; });
      if (peek() != '\n') return;
      line_start_ = ++at_;
      ++line_;
    }
  }

  Token::Kind bare() {
    if (is_digit(peek())) return number();
    if (is_name_character(peek())) {
      skip(is_name_character);
      return Token::Kind::word;
    }
    constexpr std::array pairs{"==", "!=", "<=", ">=", "//", "->", "+=", "*="};
    at_ += std::ranges::count(pairs, text_.substr(at_, 2)) > 0 ? 2 : 1;
    return Token::Kind::sign;
  }

  Token::Kind number() {
    skip(is_digit);
    const std::size_t whole = at_;
    if (peek() == '.') {
      ++at_;
      skip(is_digit);
    }
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (peek() == 'e' && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      skip(is_digit);
    }
    return at_ == whole ? Token::Kind::integer : Token::Kind::real;
  }

  std::string quoted(const Span& where) {
    const char mark = text_[at_++];
    std::string value;
    for (; peek() != mark; ++at_) {
      if (at_ >= text_.size() || peek() == '\n') fail(where, "this {} is never closed", mark);
      if (peek() != '\\') {
        value += peek();
      } else if (is_digit(peek(1)) && is_digit(peek(2)) && is_digit(peek(3))) {
        value += static_cast<char>((peek(1) - '0') * 64 + (peek(2) - '0') * 8 + (peek(3) - '0'));
        at_ += 3;
      } else {
        ++at_;
        value += peek() == 'n' ? '\n' : peek();
      }
    }
    ++at_;
    return value;
  }

  const std::shared_ptr<const SourceFile>& source_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  int line_;
};

}  // namespace

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '.';
}

bool is_keyword(std::string_view word) {
  constexpr std::array keywords{"and",      "break",  "call",  "carried", "carry", "check",
                                "continue", "else",   "false", "for",     "if",    "inf",
                                "let",      "loop",   "map",   "nan",     "none",  "or",
                                "reduce",   "return", "temp",  "true",    "view",  "while"};
  return std::ranges::count(keywords, word) > 0;
}

Lexer::Lexer(const std::shared_ptr<const SourceFile>& source) {
  Scanner scanner(source);
  do {
    tokens_.push_back(scanner.next());
  } while (tokens_.back().kind != Token::Kind::end);
}

const Token& Lexer::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Lexer::next() {
  const Token& token = peek();
  if (token.kind != Token::Kind::end) ++position_;
  return token;
}

bool Lexer::at(std::string_view text, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Token::Kind::word || token.kind == Token::Kind::sign) && token.text == text;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) unexpected(format("'{}'", text));
}

std::string Lexer::name() {
  const bool plain = peek().kind == Token::Kind::word && !is_keyword(peek().text);
  if (!plain && peek().kind != Token::Kind::quoted_name) unexpected("a name");
  return next().text;
}

std::string Lexer::string() {
  if (peek().kind != Token::Kind::string) unexpected("a string");
  return next().text;
}

int Lexer::small_integer() {
  if (peek().kind != Token::Kind::integer || peek().text.size() > 9) unexpected("a small integer");
  return std::stoi(next().text);
}

bool Lexer::same_line() const {
  return position_ > 0 && tokens_[position_ - 1].span.line == peek().span.line;
}

void Lexer::unexpected(std::string_view wanted) const {
  const bool ended = peek().kind == Token::Kind::end;
  fail(peek().span, "expected {}, not {}", wanted,
       ended ? "the end of the text" : format("'{}'", peek().text));
}

}  // namespace triode::detail
