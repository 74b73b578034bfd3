// The parser's entry point, and its handling of tokens, spans and errors.

#include "parser.hpp"

#include <tuple>

namespace triode::python {
namespace syntax {
namespace {

std::string describe(const Token& token) {
  switch (token.kind) {
    case TokenKind::name:
    case TokenKind::symbol: return format("'{}'", token.text);
    case TokenKind::number: return "a number";
    case TokenKind::string:
    case TokenKind::fstring_start: return "a string";
    case TokenKind::newline: return "the end of the line";
    case TokenKind::indent: return "an indented line";
    case TokenKind::dedent: return "the end of the block";
    case TokenKind::end: return "the end of the file";
    default: return "other text";
  }
}

bool precedes(const Span& a, const Span& b) {
  return std::tie(a.line, a.column) < std::tie(b.line, b.column);
}

}  // namespace

Parser::Parser(std::shared_ptr<const SourceFile> source)
    : map_(std::move(source)), tokens_(tokenize(map_)), consumed_(map_.text().data()) {}

Tree Parser::module() {
  const Mark start = here();
  Tree body{Kind::block};
  while (!at(TokenKind::end)) statement(body);
  return finish(start, std::move(body));
}

Parser::Nesting::Nesting(Parser& parser) : depth_(parser.depth_) {
  if (++depth_ > max_depth) parser.too_deep(parser.map_.span(parser.peek().text));
}

bool Parser::at_soft_keyword(std::string_view word) const {
  return at(TokenKind::name) && peek().text == word;
}

std::string_view Parser::take() {
  const std::string_view text = peek().text;
  if (!text.empty()) consumed_ = text.data() + text.size();
  ++next_;
  return text;
}

bool Parser::accept(std::string_view symbol) {
  if (!at(symbol)) return false;
  take();
  return true;
}

bool Parser::accept(TokenKind kind) {
  if (!at(kind)) return false;
  take();
  return true;
}

void Parser::expect(std::string_view symbol) {
  if (!accept(symbol)) expected(format("'{}'", symbol));
}

/// After an item of a list that allows a trailing comma: whether another follows. Leaves `closer`.
bool Parser::next_item(std::string_view closer) {
  if (!accept(",") && !at(closer)) expected(format("',' or '{}'", closer));
  return !at(closer);
}

std::string_view Parser::identifier() {
  if (!at(TokenKind::name)) expected("a name");
  return take();
}

Span Parser::span_from(Mark start) const { return map_.span({start, std::max(start, consumed_)}); }

/// Gives `tree` the span from `start` to the last token taken.
Tree Parser::finish(Mark start, Tree tree) const {
  tree.span = span_from(start);
  if (tree.height > max_depth) too_deep(tree.span);
  return tree;
}

/// The optional `symbol rule`.
Tree Parser::after(std::string_view symbol, Rule rule) {
  return accept(symbol) ? (this->*rule)() : Tree{};
}

void Parser::too_deep(const Span& where) const {
  error(where, format("the code is nested more than {} deep", max_depth));
}

void Parser::expected(std::string_view what) const {
  error(format("expected {}, found {}", what, describe(peek())));
}

void Parser::error(const Span& where, std::string_view message) const {
  // What follows an unclosed bracket rarely parses, and the bracket is the cause.
  if (tokens_.fault && !precedes(where, tokens_.fault->where)) throw Error(*tokens_.fault);
  fail(where, "syntax error: {}", message);
}

void Parser::error(std::string_view message) const { error(map_.span(peek().text), message); }

}  // namespace syntax

Node parse(const std::shared_ptr<const SourceFile>& source) {
  return syntax::Parser(source).module();
}

}  // namespace triode::python
