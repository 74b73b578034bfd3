// A recursive-descent parser for Python. It accepts what CPython's `ast.parse` does, and so leaves
// rules such as "no `return` outside a function" to whoever reads the tree.
//
// It never backtracks. Where CPython's grammar tries one reading and then another, a target is
// parsed as an expression and checked afterwards, and `match` and `with (` are settled by one scan
// of their line.

#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ast.hpp"
#include "lexer.hpp"
#include "literals.hpp"
#include "source_map.hpp"

namespace triode::python::syntax {

/// The greatest height of a tree, so that walks over it, and its destructor, may recurse.
inline constexpr int max_depth = 1024;

/// A node that knows its height: `a + b + ...` grows deep without any recursion in the parser.
///
/// Construct it with braces. They evaluate left to right, so the children can be parsed in place.
struct Tree : Node {
  int height = 1;

  Tree() = default;
  Tree(Kind what, std::same_as<Tree> auto... parts) : Tree(what, "", std::move(parts)...) {}
  Tree(Kind what, std::string_view label, std::same_as<Tree> auto... parts)
      : Node{what, {}, std::string(label)} {
    children.reserve(sizeof...(parts));
    (add(std::move(parts)), ...);
  }

  void add(Tree child) {
    height = std::max(height, child.height + 1);
    children.push_back(std::move(child));
  }
};

/// How tightly operators bind, loosest first.
enum class Level : std::uint8_t {
  none,
  logical_or,
  logical_and,
  logical_not,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power,
};

class Parser {
 public:
  explicit Parser(std::shared_ptr<const SourceFile> source);

  Tree module();

 private:
  using Mark = const char*;  ///< A position in the text.
  using Rule = Tree (Parser::*)();

  /// Counts one level of a recursion that neither brackets nor indentation bound.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    int& depth_;
  };

  // Tokens, spans and errors: parser.cpp.
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_.list[std::min(next_ + ahead, tokens_.list.size() - 1)];
  }
  bool at(std::string_view symbol) const { return peek().is(symbol); }
  bool at(TokenKind kind) const { return peek().kind == kind; }
  bool at_soft_keyword(std::string_view word) const;
  Mark here() const { return peek().text.data(); }
  std::string_view take();
  bool accept(std::string_view symbol);
  bool accept(TokenKind kind);
  void expect(std::string_view symbol);
  bool next_item(std::string_view closer);
  std::string_view identifier();
  Span span_from(Mark start) const;
  Tree finish(Mark start, Tree tree) const;
  Tree after(std::string_view symbol, Rule rule);
  [[noreturn]] void too_deep(const Span& where) const;
  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void error(const Span& where, std::string_view message) const;
  [[noreturn]] void error(std::string_view message) const;

  // Operators and primaries: expressions.cpp.
  bool at_expression() const;
  Tree comma_list(Rule element);
  Tree expressions();
  Tree yield_or_expressions();
  Tree starred(Rule operand);
  Tree star_expression();
  Tree star_named_expression();
  Tree named_expression();
  Tree expression();
  Tree lambda();
  Tree disjunction();
  Tree bitwise_or();
  Level infix_level() const;
  Tree operation(Level loosest);
  Tree prefix_operation(Level loosest);
  Tree infix_operation(Tree left, Level level);
  Tree comparison();
  Tree primary();
  Tree index();
  Tree slice();
  Tree atom();
  Tree name();
  Tree number();

  // Bracketed displays and comprehensions: displays.cpp.
  Tree parenthesised();
  Tree list_display();
  Tree brace_display();
  Tree elements(Kind kind, Tree first, Rule element, std::string_view closer);
  Tree dict_item();
  Tree dict_value(Mark start, Tree key);
  bool at_clause() const;
  Tree comprehension(std::string_view type, Tree element);
  Tree clause();

  // Arguments and parameters: signatures.cpp.
  void arguments(Tree& call);
  Tree argument();
  Tree generator_argument(Mark opener, Tree element, bool first);
  Tree parameters(std::string_view closer);
  Tree parameter(Kind kind, bool annotated);
  void star_parameter(Tree& group, bool annotated);
  void end_positional_only(Tree& group);
  void check_defaults(const Node& group) const;
  void skip_type_parameters();

  // Strings and f-strings: strings.cpp.
  class Pieces;
  bool at_string() const;
  Tree strings();
  void fstring_parts(Pieces& pieces, const Quoting& quoting);
  void replacement(Pieces& pieces, const Quoting& quoting);
  std::string echo(std::size_t opener) const;
  std::string_view conversion();
  Tree format_spec(const Quoting& quoting);

  // What can be assigned to or deleted: targets.cpp.
  Tree target();
  void check_target(const Node& node) const;
  void check_deletable(const Node& node) const;
  void check_single_target(const Node& node, std::string_view use) const;

  // Statements that fit on a line: simple_statements.cpp.
  void simple_statements(Tree& block);
  Tree simple_statement();
  Tree expression_statement();
  Tree assignment(Tree first);
  Tree raise_statement();
  Tree del_statement();
  Tree declaration(Kind kind);
  Tree import_statement();
  Tree import_from();
  Tree alias(bool dotted);
  std::string dotted_name();
  Tree type_alias();

  // Statements with blocks: compound_statements.cpp.
  void statement(Tree& block);
  Tree compound_statement();
  void open_block();
  Tree block();
  Tree optional_block(std::string_view keyword);
  Tree if_statement();
  Tree for_statement(std::string_view flavour);
  Tree with_statement(std::string_view flavour);
  bool at_parenthesised_items() const;
  Tree with_item();
  Tree try_statement();
  Tree handler(bool star);
  Tree definition();
  Tree function(Kind kind, Tree decorators);
  Tree class_definition(Tree decorators);

  // The match statement: patterns.cpp.
  class Captures;
  bool at_match() const;
  Tree match_statement();
  Tree case_clause();
  void top_pattern(Captures& captures);
  void check_star_has_comma() const;
  void sequence_item(Captures& captures);
  void pattern(Captures& captures);
  void closed_pattern(Captures& captures);
  void sequence_pattern(Captures& captures, std::string_view closer);
  void mapping_pattern(Captures& captures);
  void class_pattern(Captures& captures);
  void capture(Captures& captures);
  void literal_pattern();

  SourceMap map_;
  Tokens tokens_;
  std::size_t next_ = 0;
  Mark consumed_;  ///< The end of the last token taken, not counting line ends and indentation.
  int depth_ = 0;
};

}  // namespace triode::python::syntax
