// Blocks, and the statements that have them.

#include "parser.hpp"

namespace triode::python::syntax {

void Parser::statement(Tree& block) {
  if (at(TokenKind::indent)) error("unexpected indent");
  if (Tree node = compound_statement()) return block.add(std::move(node));
  simple_statements(block);
}

/// Absent if the line starts with none.
Tree Parser::compound_statement() {
  const Mark start = here();
  if (at("@") || at("def") || at("class") || (at("async") && peek(1).is("def")))
    return definition();
  if (at("if")) return if_statement();
  if (at_match()) return finish(start, match_statement());
  if (accept("try")) return finish(start, try_statement());
  if (accept("while")) {
    return finish(start, {Kind::while_, named_expression(), block(), optional_block("else")});
  }
  const std::string_view flavour = accept("async") ? "async" : "";
  if (accept("for")) return finish(start, for_statement(flavour));
  if (accept("with")) return finish(start, with_statement(flavour));
  if (!flavour.empty()) expected("'def', 'for' or 'with'");
  return {};
}

void Parser::open_block() {
  if (!accept(TokenKind::newline)) expected("the end of the line");
  if (!accept(TokenKind::indent)) expected("an indented block");
}

/// With the colon that introduces it.
Tree Parser::block() {
  expect(":");
  const bool indented = at(TokenKind::newline);
  if (indented) open_block();
  const Mark start = here();
  Tree body{Kind::block};
  if (indented) {
    while (!accept(TokenKind::dedent)) statement(body);
  } else {
    simple_statements(body);
  }
  return finish(start, std::move(body));
}

/// Empty if the keyword is not there.
Tree Parser::optional_block(std::string_view keyword) {
  return accept(keyword) ? block() : finish(consumed_, {Kind::block});
}

/// Starts at `if` or `elif`. The latter becomes an `if` alone in the `else` block.
Tree Parser::if_statement() {
  const Nesting nesting(*this);
  const Mark start = here();
  take();
  Tree node{Kind::if_, named_expression(), block()};
  const Mark rest = here();
  node.add(at("elif") ? finish(rest, {Kind::block, if_statement()}) : optional_block("else"));
  return finish(start, std::move(node));
}

Tree Parser::for_statement(std::string_view flavour) {
  Tree targets = comma_list(&Parser::target);
  expect("in");
  return {Kind::for_, flavour, std::move(targets), expressions(), block(), optional_block("else")};
}

Tree Parser::with_statement(std::string_view flavour) {
  const Mark start = here();
  const bool enclosed = at_parenthesised_items() && accept("(");
  Tree items{Kind::group};
  do {
    items.add(with_item());
  } while (enclosed ? next_item(")") : accept(","));
  if (enclosed) expect(")");
  return {Kind::with, flavour, finish(start, std::move(items)), block()};
}

/// Tells `with (a, b):`, whose parentheses hold two items, from `with (a, b) as c:` and
/// `with (yield):`, where they are part of the first.
bool Parser::at_parenthesised_items() const {
  if (!at("(") || peek(1).is(")") || peek(1).is("yield")) return false;
  std::size_t k = 1;
  bool only_items = true;
  for (int depth = 1; depth > 0 && peek(k).kind != TokenKind::fault; ++k) {
    const Token& token = peek(k);
    depth += token.is("(") || token.is("[") || token.is("{");
    depth -= token.is(")") || token.is("]") || token.is("}");
    if (depth != 1) continue;
    if (token.is("as")) return true;
    const bool unpacks = token.is("*") && (k == 1 || peek(k - 1).is(","));
    if (unpacks || token.is("for") || token.is(":=")) only_items = false;
  }
  return only_items && peek(k).is(":");
}

Tree Parser::with_item() {
  const Mark start = here();
  return finish(start, {Kind::pair, expression(), after("as", &Parser::target)});
}

Tree Parser::try_statement() {
  Tree body = block();
  if (!at("except") && !at("finally")) expected("'except' or 'finally'");
  const Mark start = here();
  const bool star = at("except") && peek(1).is("*");
  Tree handlers{Kind::group};
  while (at("except")) handlers.add(handler(star));
  return {Kind::try_,
          star ? "*" : "",
          std::move(body),
          finish(start, std::move(handlers)),
          optional_block("else"),
          optional_block("finally")};
}

Tree Parser::handler(bool star) {
  const Mark start = here();
  if (peek(1).is("*") != star) error("one 'try' cannot have both 'except' and 'except*'");
  expect("except");
  Tree type = accept("*") || at_expression() ? expression() : Tree{};
  if (type && at(",")) error(type.span, "several exception types need parentheses");
  const std::string_view bound = type && accept("as") ? identifier() : "";
  return finish(start, {Kind::handler, bound, std::move(type), block()});
}

Tree Parser::definition() {
  const Mark first = here();
  Tree decorators{Kind::group};
  while (accept("@")) {
    decorators.add(named_expression());
    if (!accept(TokenKind::newline)) expected("the end of the line");
  }
  decorators = finish(first, std::move(decorators));

  const Mark start = here();
  if (accept("class")) return finish(start, class_definition(std::move(decorators)));
  const Kind kind = accept("async") ? Kind::async_function : Kind::function;
  if (!accept("def")) expected("a function or class after the decorator");
  return finish(start, function(kind, std::move(decorators)));
}

Tree Parser::function(Kind kind, Tree decorators) {
  const std::string_view defined = identifier();
  skip_type_parameters();
  expect("(");
  Tree signature = parameters(")");
  Tree returns = after("->", &Parser::expression);
  return {kind, defined, std::move(signature), block(), std::move(decorators), std::move(returns)};
}

Tree Parser::class_definition(Tree decorators) {
  const std::string_view defined = identifier();
  skip_type_parameters();
  const Mark start = here();
  Tree bases{Kind::group};
  if (at("(")) arguments(bases);
  return {Kind::class_, defined, finish(start, std::move(bases)), block(), std::move(decorators)};
}

}  // namespace triode::python::syntax
