// The arguments of calls and the parameters of functions, with the rules on their order.

#include "parser.hpp"

namespace triode::python::syntax {

/// Adds the arguments in parentheses to `call`, which is a call or the bases of a class.
void Parser::arguments(Tree& call) {
  const Mark opener = here();
  expect("(");
  bool seen_keyword = false, seen_mapping = false;
  for (bool more = !at(")"); more; more = next_item(")")) {
    Tree node = argument();
    if (node.kind == Kind::keyword) {
      (node.text.empty() ? seen_mapping : seen_keyword) = true;
    } else if (seen_mapping) {
      error(node.span, "a positional argument follows '**' unpacking");
    } else if (seen_keyword && node.kind != Kind::starred) {
      error(node.span, "a positional argument follows a keyword argument");
    } else if (call.kind == Kind::call && at_clause()) {
      return call.add(generator_argument(opener, std::move(node), call.size() == 1));
    }
    call.add(std::move(node));
  }
  expect(")");
}

Tree Parser::argument() {
  const Mark start = here();
  if (at("*")) return starred(&Parser::expression);
  if (accept("**")) return finish(start, {Kind::keyword, expression()});
  if (at(TokenKind::name) && peek(1).is("=")) {
    return finish(start, {Kind::keyword, take(), after("=", &Parser::expression)});
  }
  Tree value = named_expression();
  if (at("=")) error(value.span, "the keyword of an argument must be a plain name");
  return value;
}

/// A generator that is the only argument borrows the parentheses of the call.
Tree Parser::generator_argument(Mark opener, Tree element, bool first) {
  Tree generator = comprehension("generator", std::move(element));
  if (!first || at(",")) {
    error(generator[0].span, "a generator needs parentheses unless it is the only argument");
  }
  expect(")");
  return finish(opener, std::move(generator));
}

/// The parameters up to and including `closer`, which is ":" for a lambda.
Tree Parser::parameters(std::string_view closer) {
  const Mark start = here();
  const bool annotated = closer != ":";
  Tree group{Kind::group};
  Kind plain = Kind::parameter;
  for (bool more = !at(closer); more; more = next_item(closer)) {
    if (group.size() != 0 && group.children.back().kind == Kind::keyword_rest) {
      error("no parameter can follow the '**' parameter");
    } else if (accept("**")) {
      group.add(parameter(Kind::keyword_rest, annotated));
    } else if (!at("*") && !at("/")) {
      group.add(parameter(plain, annotated));
    } else if (plain == Kind::keyword_only) {
      error(format("'{}' cannot follow '*'", peek().text));
    } else if (at("/")) {
      end_positional_only(group);
    } else {
      plain = Kind::keyword_only;
      star_parameter(group, annotated);
    }
  }
  check_defaults(group);
  group = finish(start, std::move(group));
  expect(closer);
  return group;
}

Tree Parser::parameter(Kind kind, bool annotated) {
  const Mark start = here();
  const Rule annotation = kind == Kind::rest ? &Parser::star_expression : &Parser::expression;
  // As in CPython, the span leaves out the default.
  Tree node = finish(start, {kind, identifier(), annotated ? after(":", annotation) : Tree{}});
  if (at("=") && (kind == Kind::rest || kind == Kind::keyword_rest)) {
    error("a '*' or '**' parameter cannot have a default");
  }
  node.add(after("=", &Parser::expression));
  return node;
}

void Parser::star_parameter(Tree& group, bool annotated) {
  const bool bare = peek(1).kind != TokenKind::name;
  if (bare && !(peek(1).is(",") && peek(2).kind == TokenKind::name)) {
    error("a named parameter must follow a bare '*'");
  }
  expect("*");
  if (!bare) group.add(parameter(Kind::rest, annotated));
}

void Parser::end_positional_only(Tree& group) {
  if (group.size() == 0) error("a parameter must come before '/'");
  if (group[0].kind == Kind::positional_only) error("'/' may appear only once");
  for (Node& node : group.children) node.kind = Kind::positional_only;
  expect("/");
}

void Parser::check_defaults(const Node& group) const {
  bool seen_default = false;
  for (const Node& node : group.children) {
    if (node.kind != Kind::positional_only && node.kind != Kind::parameter) return;
    if (node[1]) {
      seen_default = true;
    } else if (seen_default) {
      error(node.span, format("'{}' has no default but follows a parameter with one", node.text));
    }
  }
}

/// The optional `[T: bound = default, *Ts, **P]`, which the tree does not keep.
void Parser::skip_type_parameters() {
  if (!accept("[")) return;
  do {
    const bool variadic = accept("*");
    const bool plain = !variadic && !accept("**");
    identifier();
    if (plain) after(":", &Parser::expression);
    after("=", variadic ? &Parser::star_expression : &Parser::expression);
  } while (next_item("]"));
  expect("]");
}

}  // namespace triode::python::syntax
