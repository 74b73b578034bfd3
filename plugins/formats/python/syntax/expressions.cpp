// Expressions, from comma lists down to atoms. Operators are parsed by precedence climbing.

#include "parser.hpp"

namespace triode::python::syntax {
namespace {

constexpr std::pair<std::string_view, Level> infix_operators[] = {
    {"or", Level::logical_or}, {"and", Level::logical_and}, {"<", Level::comparison},
    {"<=", Level::comparison}, {">", Level::comparison},    {">=", Level::comparison},
    {"==", Level::comparison}, {"!=", Level::comparison},   {"in", Level::comparison},
    {"is", Level::comparison}, {"|", Level::bit_or},        {"^", Level::bit_xor},
    {"&", Level::bit_and},     {"<<", Level::shift},        {">>", Level::shift},
    {"+", Level::sum},         {"-", Level::sum},           {"*", Level::product},
    {"/", Level::product},     {"//", Level::product},      {"%", Level::product},
    {"@", Level::product},     {"**", Level::power}};

constexpr std::string_view expression_starters[] = {
    "(", "[", "{", "-", "+", "~", "*", "...", "not", "lambda", "await", "None", "True", "False"};

/// `**` groups to the right and takes a sign there, as in `2 ** -n`. The rest group to the left.
Level right_operand_level(Level level) {
  return level == Level::power ? Level::sign : static_cast<Level>(static_cast<int>(level) + 1);
}

}  // namespace

bool Parser::at_expression() const {
  if (at(TokenKind::symbol)) return std::ranges::count(expression_starters, peek().text) != 0;
  return at(TokenKind::name) || at(TokenKind::number) || at_string();
}

/// One element, or a tuple if there is a comma.
Tree Parser::comma_list(Rule element) {
  const Mark start = here();
  Tree first = (this->*element)();
  if (!at(",")) return first;
  Tree tuple{Kind::tuple, std::move(first)};
  while (accept(",") && at_expression()) tuple.add((this->*element)());
  return finish(start, std::move(tuple));
}

Tree Parser::expressions() { return comma_list(&Parser::star_expression); }

Tree Parser::yield_or_expressions() {
  const Mark start = here();
  if (!accept("yield")) return expressions();
  if (accept("from")) return finish(start, {Kind::yield, "from", expression()});
  return finish(start, {Kind::yield, at_expression() ? expressions() : Tree{}});
}

Tree Parser::starred(Rule operand) {
  const Mark start = here();
  expect("*");
  return finish(start, {Kind::starred, (this->*operand)()});
}

Tree Parser::star_expression() { return at("*") ? starred(&Parser::bitwise_or) : expression(); }

Tree Parser::star_named_expression() {
  return at("*") ? starred(&Parser::bitwise_or) : named_expression();
}

Tree Parser::named_expression() {
  const Mark start = here();
  const bool bare_name = at(TokenKind::name) && peek(1).is(":=");
  Tree left = expression();
  if (!accept(":=")) return left;
  if (!bare_name) error(left.span, "invalid assignment target: ':=' needs a plain name");
  return finish(start, {Kind::named, std::move(left), expression()});
}

Tree Parser::expression() {
  const Nesting nesting(*this);
  if (at("lambda")) return lambda();
  const Mark start = here();
  Tree value = disjunction();
  if (!accept("if")) return value;
  Tree test = disjunction();
  expect("else");
  return finish(start, {Kind::conditional, std::move(test), std::move(value), expression()});
}

Tree Parser::lambda() {
  const Nesting nesting(*this);  // A default that is itself a lambda takes many frames to reach.
  const Mark start = here();
  expect("lambda");
  return finish(start, {Kind::lambda, parameters(":"), expression()});
}

Tree Parser::disjunction() { return operation(Level::logical_or); }

Tree Parser::bitwise_or() { return operation(Level::bit_or); }

Level Parser::infix_level() const {
  if (!at(TokenKind::symbol)) return Level::none;
  if (at("not") && peek(1).is("in")) return Level::comparison;
  const std::string_view text = peek().text;
  for (const auto& [symbol, level] : infix_operators) {
    if (symbol == text) return level;
  }
  return Level::none;
}

/// An expression whose operators all bind at least as tightly as `loosest`.
Tree Parser::operation(Level loosest) {
  const Nesting nesting(*this);
  const Mark start = here();
  Tree left = prefix_operation(loosest);
  for (Level level = infix_level(); level >= loosest; level = infix_level()) {
    left = finish(start, infix_operation(std::move(left), level));
  }
  return left;
}

Tree Parser::prefix_operation(Level loosest) {
  const Mark start = here();
  if (at("not") && loosest <= Level::logical_not) {
    return finish(start, {Kind::unary, take(), operation(Level::logical_not)});
  }
  if (at("-") || at("+") || at("~")) {
    return finish(start, {Kind::unary, take(), operation(Level::sign)});
  }
  return accept("await") ? finish(start, {Kind::await, primary()}) : primary();
}

Tree Parser::infix_operation(Tree left, Level level) {
  if (level == Level::comparison) {
    Tree chain{Kind::compare, std::move(left)};
    while (infix_level() == level) chain.add(comparison());
    return chain;
  }
  const Level right = right_operand_level(level);
  const std::string_view symbol = take();
  const Kind kind = level <= Level::logical_and ? Kind::logical : Kind::binary;
  Tree node{kind, symbol, std::move(left), operation(right)};
  while (kind == Kind::logical && accept(symbol)) node.add(operation(right));
  return node;
}

Tree Parser::comparison() {
  const Mark start = here();
  std::string_view symbol = take();
  if (symbol == "not" && accept("in")) symbol = "not in";
  if (symbol == "is" && accept("not")) symbol = "is not";
  return finish(start, {Kind::comparison, symbol, bitwise_or()});
}

Tree Parser::primary() {
  const Mark start = here();
  Tree node = atom();
  while (true) {
    if (accept(".")) {
      node = {Kind::attribute, identifier(), std::move(node)};
    } else if (at("(")) {
      node = {Kind::call, std::move(node)};
      arguments(node);
    } else if (accept("[")) {
      node = {Kind::subscript, std::move(node), index()};
      expect("]");
    } else {
      return node;
    }
    node = finish(start, std::move(node));
  }
}

Tree Parser::index() {
  const Mark start = here();
  Tree first = slice();
  // `a[*b]` indexes with a tuple even without a comma.
  if (at("]") && first.kind != Kind::starred) return first;
  Tree tuple{Kind::tuple, std::move(first)};
  while (next_item("]")) tuple.add(slice());
  return finish(start, std::move(tuple));
}

Tree Parser::slice() {
  if (at("*")) return starred(&Parser::expression);
  if (peek(1).is(":=")) return named_expression();
  const Mark start = here();
  Tree lower = at(":") ? Tree{} : expression();
  if (!accept(":")) return lower;
  const auto bound = [this] { return at_expression() ? expression() : Tree{}; };
  return finish(start, {Kind::slice, std::move(lower), bound(), accept(":") ? bound() : Tree{}});
}

Tree Parser::atom() {
  if (at(TokenKind::name)) return name();
  if (at(TokenKind::number)) return number();
  if (at_string()) return strings();
  if (at("(")) return parenthesised();
  if (at("[")) return list_display();
  if (at("{")) return brace_display();
  const Mark start = here();
  if (at("True") || at("False")) return finish(start, {Kind::boolean, take()});
  if (accept("None")) return finish(start, {Kind::none});
  if (accept("...")) return finish(start, {Kind::ellipsis});
  expected("an expression");
}

Tree Parser::name() {
  const Mark start = here();
  return finish(start, {Kind::name, identifier()});
}

Tree Parser::number() {
  if (!at(TokenKind::number)) expected("a number");
  const Mark start = here();
  const auto [kind, text] = number_value(take());
  return finish(start, {kind, text});
}

}  // namespace triode::python::syntax
