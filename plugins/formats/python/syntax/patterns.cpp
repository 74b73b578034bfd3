// The match statement. Patterns are checked in full, but only the names they bind are kept.

#include <unordered_set>

#include "parser.hpp"

namespace triode::python::syntax {

/// Each name once, in order of appearance: the alternatives of `|` all bind the same ones.
class Parser::Captures {
 public:
  void add(Tree name) {
    if (name.text != "_" && seen_.insert(name.text).second) group_.add(std::move(name));
  }

  Tree group() && { return std::move(group_); }

 private:
  std::unordered_set<std::string> seen_;
  Tree group_{Kind::group};
};

/// `match` is also a name, but no other statement that starts with a name ends in a colon.
bool Parser::at_match() const {
  if (!at_soft_keyword("match")) return false;
  if (peek(1).kind == TokenKind::name) return true;  // So that a missing colon is reported as such.
  std::size_t k = 1;
  while (peek(k).kind != TokenKind::newline && peek(k).kind != TokenKind::fault) ++k;
  return peek(k - 1).is(":");
}

Tree Parser::match_statement() {
  take();
  Tree node{Kind::match, comma_list(&Parser::star_named_expression)};
  if (node[0].kind == Kind::starred) error(node[0].span, "a starred expression needs a comma here");
  expect(":");
  open_block();
  do {
    node.add(case_clause());
  } while (!accept(TokenKind::dedent));
  return node;
}

Tree Parser::case_clause() {
  const Mark start = here();
  if (!at_soft_keyword("case")) expected("'case'");
  take();
  const Mark first = here();
  Captures captures;
  top_pattern(captures);
  return finish(start, {Kind::case_, finish(first, std::move(captures).group()),
                        after("if", &Parser::named_expression), block()});
}

/// A pattern, or a sequence of them without brackets.
void Parser::top_pattern(Captures& captures) {
  check_star_has_comma();
  do {
    sequence_item(captures);
  } while (accept(",") && !at(":") && !at("if"));
}

/// Only square brackets make a sequence out of a lone `*rest`.
void Parser::check_star_has_comma() const {
  if (at("*") && !peek(2).is(",")) error("a starred pattern needs a comma here");
}

void Parser::sequence_item(Captures& captures) {
  if (!accept("*")) return pattern(captures);
  captures.add(name());
}

void Parser::pattern(Captures& captures) {
  do {
    closed_pattern(captures);
  } while (accept("|"));
  if (accept("as")) capture(captures);
}

void Parser::closed_pattern(Captures& captures) {
  if (accept("[")) return sequence_pattern(captures, "]");
  if (accept("{")) return mapping_pattern(captures);
  if (accept("(")) {
    check_star_has_comma();
    return sequence_pattern(captures, ")");
  }
  if (!at(TokenKind::name)) return literal_pattern();
  if (at_soft_keyword("_") || (!peek(1).is(".") && !peek(1).is("("))) return captures.add(name());
  dotted_name();
  if (accept("(")) class_pattern(captures);
}

void Parser::sequence_pattern(Captures& captures, std::string_view closer) {
  for (bool more = !at(closer); more; more = next_item(closer)) sequence_item(captures);
  expect(closer);
}

void Parser::mapping_pattern(Captures& captures) {
  for (bool more = !at("}"); more && !at("**"); more = next_item("}")) {
    if (at(TokenKind::name) && peek(1).is(".")) {
      dotted_name();
    } else {
      literal_pattern();
    }
    expect(":");
    pattern(captures);
  }
  if (accept("**")) {
    capture(captures);
    accept(",");
  }
  expect("}");
}

void Parser::class_pattern(Captures& captures) {
  bool seen_keyword = false;
  for (bool more = !at(")"); more; more = next_item(")")) {
    if (peek(1).is("=")) {
      seen_keyword = true;
      identifier();
      expect("=");
    } else if (seen_keyword) {
      error("a positional pattern follows a keyword pattern");
    }
    pattern(captures);
  }
  expect(")");
}

/// A name where the wildcard would be pointless.
void Parser::capture(Captures& captures) {
  if (at_soft_keyword("_")) error("'_' cannot be bound here");
  captures.add(name());
}

void Parser::literal_pattern() {
  if (at_string() || at("None") || at("True") || at("False")) {
    atom();
    return;
  }
  if (!accept("-") && !at(TokenKind::number)) expected("a pattern");
  const Tree real = number();
  if (!accept("+") && !accept("-")) return;
  if (real.kind == Kind::imaginary || number().kind != Kind::imaginary) {
    error(real.span, "a sum in a pattern must be a real number and an imaginary one");
  }
}

}  // namespace triode::python::syntax
