// Prints the syntax tree of each Python file named, one node to a line, or its syntax error.
//
//   dump_syntax [--first-line=N] FILE...
//
// Each file's output ends with an empty line. The status is 1 if a file had a syntax error and 2 if
// one could not be read.

#include <fstream>
#include <iostream>
#include <iterator>

#include "../../../../plugins/formats/python/syntax/ast.hpp"

namespace {
using namespace triode;
using python::Kind;
using python::Node;

constexpr std::string_view kind_names[] = {"absent",
                                           "block",
                                           "group",
                                           "none",
                                           "ellipsis",
                                           "boolean",
                                           "integer",
                                           "floating",
                                           "imaginary",
                                           "string",
                                           "bytes",
                                           "fstring",
                                           "replacement",
                                           "name",
                                           "attribute",
                                           "subscript",
                                           "slice",
                                           "call",
                                           "keyword",
                                           "starred",
                                           "unary",
                                           "binary",
                                           "logical",
                                           "compare",
                                           "comparison",
                                           "conditional",
                                           "named",
                                           "tuple",
                                           "list",
                                           "set",
                                           "dict",
                                           "pair",
                                           "comprehension",
                                           "clause",
                                           "lambda",
                                           "await",
                                           "yield",
                                           "positional_only",
                                           "parameter",
                                           "keyword_only",
                                           "rest",
                                           "keyword_rest",
                                           "expression",
                                           "assign",
                                           "update",
                                           "annotated",
                                           "if",
                                           "for",
                                           "while",
                                           "break",
                                           "continue",
                                           "pass",
                                           "return",
                                           "raise",
                                           "assert",
                                           "del",
                                           "global",
                                           "nonlocal",
                                           "import",
                                           "import_from",
                                           "alias",
                                           "function",
                                           "async_function",
                                           "class",
                                           "with",
                                           "try",
                                           "handler",
                                           "match",
                                           "case",
                                           "type_alias"};
static_assert(std::size(kind_names) == static_cast<std::size_t>(Kind::type_alias) + 1);

void print(const Node& node, std::size_t depth) {
  std::cout << std::string(depth, ' ') << kind_names[static_cast<std::size_t>(node.kind)];
  if (node.span)
    std::cout << format(" {}:{}+{}", node.span.line, node.span.column, node.span.length);
  if (!node.text.empty()) std::cout << ' ' << quote(node.text);
  std::cout << '\n';
  for (const Node& child : node.children) print(child, depth + 1);
}

bool dump(SourceFile source) {
  try {
    print(python::parse(std::make_shared<const SourceFile>(std::move(source))), 0);
    return true;
  } catch (const Error& error) {
    const Diagnostic& diagnostic = error.diagnostic();
    std::cout << format("{}:{}: {}\n", diagnostic.where.line, diagnostic.where.column,
                        diagnostic.message);
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::string_view option = "--first-line=";
  std::ios::sync_with_stdio(false);
  int first_line = 1, status = 0;
  for (const std::string argument : std::span(argv + 1, argv + argc)) {
    if (argument.starts_with(option)) {
      first_line = std::stoi(argument.substr(option.size()));
      continue;
    }
    std::ifstream file(argument, std::ios::binary);
    if (!file) {
      std::cerr << format("cannot read '{}'\n", argument);
      return 2;
    }
    if (!dump({argument, {std::istreambuf_iterator<char>(file), {}}, first_line})) status = 1;
    std::cout << '\n';
  }
  return status;
}
