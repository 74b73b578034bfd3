// Runs of adjacent string literals, and the replacement fields of f-strings.

#include "parser.hpp"

namespace triode::python::syntax {

/// Builds an f-string in which neighbouring text is one string, and no string is empty.
class Parser::Pieces {
 public:
  explicit Pieces(const SourceMap& map) : map_(map) {}

  void add_text(std::string_view value, std::string_view written) {
    written_ = {text_.empty() ? written.data() : written_.data(), written.data() + written.size()};
    text_ += value;
  }

  void add_literal(std::string_view body, const Quoting& quoting, std::string_view written) {
    add_text(unescape(map_, body, quoting), written);
    fstring_.undecoded = fstring_.undecoded || has_named_escape(body, quoting);
  }

  void add_field(Tree field) {
    flush();
    fstring_.undecoded = fstring_.undecoded || field[1].undecoded;
    fstring_.add(std::move(field));
  }

  /// The whole value, provided that there are no fields.
  Tree plain(Kind kind) const {
    Tree whole{kind, text_};
    whole.undecoded = fstring_.undecoded;
    return whole;
  }

  Tree fstring() && {
    flush();
    return std::move(fstring_);
  }

 private:
  void flush() {
    if (text_.empty()) return;
    Tree piece{Kind::string, std::exchange(text_, {})};
    piece.span = map_.span(written_);
    fstring_.add(std::move(piece));
  }

  const SourceMap& map_;
  Tree fstring_{Kind::fstring};
  std::string text_;
  std::string_view written_;
};

bool Parser::at_string() const { return at(TokenKind::string) || at(TokenKind::fstring_start); }

Tree Parser::strings() {
  const Mark start = here();
  const bool bytes = quoting_of(peek().text)->bytes;
  bool formatted = false;
  Pieces pieces(map_);
  while (at_string()) {
    const Quoting quoting = *quoting_of(peek().text);
    if (quoting.bytes != bytes) error("bytes and string literals cannot be joined");
    const std::string_view written = take();
    if (quoting.formatted) {
      formatted = true;
      fstring_parts(pieces, quoting);
      if (!accept(TokenKind::fstring_end)) expected("the end of the f-string");
    } else {
      std::string_view body = written.substr(quoting.opener.size());
      body.remove_suffix(quoting.quote.size());
      pieces.add_literal(body, quoting, written);
    }
  }
  if (formatted) return finish(start, std::move(pieces).fstring());
  return finish(start, pieces.plain(bytes ? Kind::bytes : Kind::string));
}

void Parser::fstring_parts(Pieces& pieces, const Quoting& quoting) {
  while (at("{") || at(TokenKind::fstring_text)) {
    if (at("{")) {
      replacement(pieces, quoting);
    } else {
      const std::string_view written = take();
      pieces.add_literal(written, quoting, written);
    }
  }
}

void Parser::replacement(Pieces& pieces, const Quoting& quoting) {
  const Mark start = here();
  const std::size_t opener = next_;
  expect("{");
  if (at("lambda")) error("a lambda in an f-string needs parentheses");
  Tree value = yield_or_expressions();
  const bool echoes = accept("=");
  if (echoes) pieces.add_text(echo(opener), {start + 1, here()});
  Tree field{Kind::replacement, conversion(), std::move(value), format_spec(quoting)};
  if (echoes && field.text.empty() && !field[1]) field.text = 'r';
  expect("}");
  pieces.add_field(finish(start, std::move(field)));
}

/// What `{x = }` prints ahead of the value: the source since the brace, less its comments.
std::string Parser::echo(std::size_t opener) const {
  std::string text;
  for (std::size_t k = opener; k < next_; ++k) {
    const std::string_view token = tokens_.list[k].text;
    if (k != opener) text += token;
    bool comment = false;
    for (const char c :
         std::string_view(token.data() + token.size(), tokens_.list[k + 1].text.data())) {
      comment = c == '#' || (comment && c != '\n' && c != '\r');
      if (!comment) text += c;
    }
  }
  return unescape(map_, text, {.raw = true});  // Makes every line break an LF, and cannot fail.
}

std::string_view Parser::conversion() {
  if (!accept("!")) return {};
  if (!at_soft_keyword("r") && !at_soft_keyword("s") && !at_soft_keyword("a")) {
    expected("'r', 's' or 'a' after '!'");
  }
  if (here() != consumed_) error("the conversion must come right after '!'");
  return take();
}

Tree Parser::format_spec(const Quoting& quoting) {
  const Mark start = here();
  if (!accept(":")) return {};
  Pieces pieces(map_);
  fstring_parts(pieces, quoting);
  return finish(start, std::move(pieces).fstring());
}

}  // namespace triode::python::syntax
