// Statements without a block, of which several may share a line.

#include "parser.hpp"

namespace triode::python::syntax {
namespace {

constexpr std::string_view update_operators[] = {
    "+=", "-=", "*=", "/=", "//=", "%=", "@=", "**=", "&=", "|=", "^=", "<<=", ">>="};

bool is_update(const Token& token) {
  return token.kind == TokenKind::symbol && std::ranges::count(update_operators, token.text) != 0;
}

}  // namespace

void Parser::simple_statements(Tree& block) {
  do {
    const Mark start = here();
    block.add(finish(start, simple_statement()));
  } while (accept(";") && !at(TokenKind::newline));
  if (!accept(TokenKind::newline)) expected("the end of the statement");
}

/// Like the rules below it, leaves the span to simple_statements().
Tree Parser::simple_statement() {
  if (accept("pass")) return {Kind::pass};
  if (accept("break")) return {Kind::break_};
  if (accept("continue")) return {Kind::continue_};
  if (accept("return")) return {Kind::return_, at_expression() ? expressions() : Tree{}};
  if (accept("assert")) return {Kind::assert_, expression(), after(",", &Parser::expression)};
  if (accept("raise")) return raise_statement();
  if (accept("del")) return del_statement();
  if (accept("global")) return declaration(Kind::global);
  if (accept("nonlocal")) return declaration(Kind::nonlocal);
  if (accept("import")) return import_statement();
  if (accept("from")) return import_from();
  if (at_soft_keyword("type") && peek(1).kind == TokenKind::name) return type_alias();
  if (!at_expression() && !at("yield")) expected("a statement");
  return expression_statement();
}

Tree Parser::expression_statement() {
  Tree first = yield_or_expressions();
  if (at("=")) return assignment(std::move(first));
  if (accept(":")) {
    check_single_target(first, "annotate");
    return {Kind::annotated, std::move(first), expression(),
            after("=", &Parser::yield_or_expressions)};
  }
  if (is_update(peek())) {
    check_single_target(first, "update");
    std::string_view symbol = take();
    symbol.remove_suffix(1);
    return {Kind::update, symbol, std::move(first), yield_or_expressions()};
  }
  // Nothing reads a docstring.
  if (first.kind == Kind::string) first.undecoded = false;
  return {Kind::expression, std::move(first)};
}

Tree Parser::assignment(Tree first) {
  Tree node{Kind::assign, std::move(first)};
  while (accept("=")) {
    check_target(node.children.back());
    node.add(yield_or_expressions());
  }
  return node;
}

Tree Parser::raise_statement() {
  if (!at_expression()) return {Kind::raise, Tree{}, Tree{}};
  return {Kind::raise, expression(), after("from", &Parser::expression)};
}

Tree Parser::del_statement() {
  Tree node{Kind::del};
  do {
    node.add(star_expression());
    check_deletable(node.children.back());
  } while (accept(",") && at_expression());
  return node;
}

Tree Parser::declaration(Kind kind) {
  Tree node{kind, name()};
  while (accept(",")) node.add(name());
  return node;
}

Tree Parser::import_statement() {
  Tree node{Kind::import, alias(/*dotted=*/true)};
  while (accept(",")) node.add(alias(/*dotted=*/true));
  return node;
}

Tree Parser::import_from() {
  Tree node{Kind::import_from};
  while (at(".") || at("...")) node.text += take();
  if (node.text.empty() || !at("import")) node.text += dotted_name();
  expect("import");
  if (const Mark start = here(); at("*")) {
    node.add(finish(start, {Kind::alias, take(), Tree{}}));
    return node;
  }
  const bool enclosed = accept("(");
  do {
    node.add(alias(/*dotted=*/false));
  } while (enclosed ? next_item(")") : accept(","));
  if (enclosed) expect(")");
  return node;
}

Tree Parser::alias(bool dotted) {
  const Mark start = here();
  const std::string imported = dotted ? dotted_name() : std::string(identifier());
  return finish(start, {Kind::alias, imported, after("as", &Parser::name)});
}

std::string Parser::dotted_name() {
  std::string text(identifier());
  while (accept(".")) text.append(".").append(identifier());
  return text;
}

Tree Parser::type_alias() {
  take();
  Tree defined = name();
  skip_type_parameters();
  expect("=");
  return {Kind::type_alias, std::move(defined), expression()};
}

}  // namespace triode::python::syntax
