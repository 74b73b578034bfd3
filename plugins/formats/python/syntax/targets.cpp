// Which expressions can be assigned to or deleted.

#include "parser.hpp"

namespace triode::python::syntax {
namespace {

bool is_place(const Node& node) {
  return node.kind == Kind::name || node.kind == Kind::attribute || node.kind == Kind::subscript;
}

bool is_sequence(const Node& node) { return node.kind == Kind::tuple || node.kind == Kind::list; }

std::string_view describe(const Node& node) {
  switch (node.kind) {
    case Kind::none: return "None";
    case Kind::boolean: return node.text;
    case Kind::ellipsis:
    case Kind::integer:
    case Kind::floating:
    case Kind::imaginary:
    case Kind::string:
    case Kind::bytes:
    case Kind::fstring: return "a literal";
    case Kind::call: return "a call";
    case Kind::compare: return "a comparison";
    case Kind::comprehension: return "a comprehension";
    case Kind::starred: return "a starred expression";
    case Kind::tuple: return "a tuple";
    case Kind::list: return "a list";
    case Kind::set: return "a set";
    case Kind::dict: return "a dict";
    default: return "an expression";
  }
}

}  // namespace

/// A target after `for` or `as`. Stops short of comparisons, which would swallow the `in`.
Tree Parser::target() {
  Tree node = at("*") ? starred(&Parser::bitwise_or) : bitwise_or();
  check_target(node);
  return node;
}

void Parser::check_target(const Node& node) const {
  if (is_sequence(node) || node.kind == Kind::starred) {
    for (const Node& child : node.children) check_target(child);
  } else {
    check_single_target(node, "assign to");
  }
}

void Parser::check_single_target(const Node& node, std::string_view use) const {
  if (is_place(node)) return;
  error(node.span, format("invalid assignment target: cannot {} {}", use, describe(node)));
}

void Parser::check_deletable(const Node& node) const {
  if (is_sequence(node)) {
    for (const Node& child : node.children) check_deletable(child);
  } else if (!is_place(node)) {
    error(node.span, format("cannot delete {}", describe(node)));
  }
}

}  // namespace triode::python::syntax
