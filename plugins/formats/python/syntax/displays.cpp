// What brackets hold: tuples, lists, sets, dicts and their comprehensions.

#include "parser.hpp"

namespace triode::python::syntax {

Tree Parser::parenthesised() {
  const Mark start = here();
  expect("(");
  if (accept(")")) return finish(start, {Kind::tuple});
  const bool yields = at("yield");
  Tree first = yields ? yield_or_expressions() : star_named_expression();
  if (yields || at(")")) {
    if (first.kind == Kind::starred) error(first.span, "a starred expression needs a comma here");
    expect(")");
    return first;
  }
  Tree node = at_clause()
                  ? comprehension("generator", std::move(first))
                  : elements(Kind::tuple, std::move(first), &Parser::star_named_expression, ")");
  expect(")");
  return finish(start, std::move(node));
}

Tree Parser::list_display() {
  const Mark start = here();
  expect("[");
  if (accept("]")) return finish(start, {Kind::list});
  Tree first = star_named_expression();
  Tree node = at_clause()
                  ? comprehension("list", std::move(first))
                  : elements(Kind::list, std::move(first), &Parser::star_named_expression, "]");
  expect("]");
  return finish(start, std::move(node));
}

Tree Parser::brace_display() {
  const Mark start = here();
  expect("{");
  if (accept("}")) return finish(start, {Kind::dict});
  const Mark item = here();
  const bool may_be_key = !at("*") && !peek(1).is(":=");
  Tree node = at("**") ? dict_item() : star_named_expression();
  if (may_be_key && node.kind != Kind::pair && at(":")) node = dict_value(item, std::move(node));

  const bool is_dict = node.kind == Kind::pair;
  if (at_clause()) {
    node = comprehension(is_dict ? "dict" : "set", std::move(node));
  } else if (is_dict) {
    node = elements(Kind::dict, std::move(node), &Parser::dict_item, "}");
  } else {
    node = elements(Kind::set, std::move(node), &Parser::star_named_expression, "}");
  }
  expect("}");
  return finish(start, std::move(node));
}

Tree Parser::elements(Kind kind, Tree first, Rule element, std::string_view closer) {
  Tree node{kind, std::move(first)};
  while (next_item(closer)) node.add((this->*element)());
  return node;
}

Tree Parser::dict_item() {
  const Mark start = here();
  if (accept("**")) return finish(start, {Kind::pair, Tree{}, bitwise_or()});
  return dict_value(start, expression());
}

Tree Parser::dict_value(Mark start, Tree key) {
  expect(":");
  return finish(start, {Kind::pair, std::move(key), expression()});
}

bool Parser::at_clause() const { return at("for") || (at("async") && peek(1).is("for")); }

Tree Parser::comprehension(std::string_view type, Tree element) {
  if (element.kind == Kind::starred || (element.kind == Kind::pair && !element[0])) {
    error(element.span, "a comprehension cannot unpack its element");
  }
  Tree node{Kind::comprehension, type, std::move(element)};
  while (at_clause()) node.add(clause());
  return node;
}

Tree Parser::clause() {
  const Mark start = here();
  Tree node{Kind::clause, accept("async") ? "async" : ""};
  expect("for");
  node.add(comma_list(&Parser::target));
  expect("in");
  node.add(disjunction());
  while (accept("if")) node.add(disjunction());
  return finish(start, std::move(node));
}

}  // namespace triode::python::syntax
