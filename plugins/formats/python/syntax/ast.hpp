// The syntax tree of a Python module.
//
// The parser takes all of Python, so that unrelated code in a user's file never stops it. Nodes
// are uniform, a kind with children, so that a walk needs no case for each construct.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <triode/support/diagnostic.hpp>

namespace triode::python {

/// Each kind lists what `text` and the children hold. `x?` is `absent` when left out.
enum class Kind : std::uint8_t {
  absent,
  block,  ///< statement...
  group,  ///< A plain list of nodes inside another.

  // Literals.
  none,
  ellipsis,
  boolean,      ///< text: "True" or "False"
  integer,      ///< text: decimal digits, whatever the base written
  floating,     ///< text: as strtod reads it
  imaginary,    ///< text: as strtod reads it, without the j
  string,       ///< text: UTF-8, unescaped, with adjacent literals joined
  bytes,        ///< text: unescaped
  fstring,      ///< (string | replacement)...
  replacement,  ///< text: the conversion, "", "r", "s" or "a"; value, fstring? (the format)

  // Expressions.
  name,           ///< text
  attribute,      ///< text; object
  subscript,      ///< object, index
  slice,          ///< lower?, upper?, step?
  call,           ///< callee, (expression | starred | keyword)... in source order
  keyword,        ///< text, empty for `**`; value
  starred,        ///< value
  unary,          ///< text: "-", "+", "~" or "not"; operand
  binary,         ///< text: the operator; left, right
  logical,        ///< text: "and" or "or"; operand...
  compare,        ///< first, comparison...
  comparison,     ///< text: "<", "is not", "not in" and so on; right
  conditional,    ///< test, then, otherwise
  named,          ///< name, value
  tuple,          ///< element...
  list,           ///< element...
  set,            ///< element...
  dict,           ///< pair...
  pair,           ///< key? (absent for `**`), value
  comprehension,  ///< text: "list", "set", "dict" or "generator"; element or pair, clause...
  clause,         ///< text: "" or "async"; target, iterable, condition...
  lambda,         ///< group of parameter, value
  await,          ///< value
  yield,          ///< text: "" or "from"; value?

  // Parameters: text is the name; annotation?, default?
  positional_only,
  parameter,
  keyword_only,
  rest,
  keyword_rest,

  // Statements.
  expression,  ///< value
  assign,      ///< target..., value
  update,      ///< text: the operator without its "="; target, value
  annotated,   ///< target, annotation, value?
  if_,         ///< test, block, block
  for_,        ///< text: "" or "async"; target, iterable, block, block (else)
  while_,      ///< test, block, block (else)
  break_,
  continue_,
  pass,
  return_,         ///< value?
  raise,           ///< exception?, cause?
  assert_,         ///< test, message?
  del,             ///< target...
  global,          ///< name...
  nonlocal,        ///< name...
  import,          ///< alias...
  import_from,     ///< text: the module with its leading dots; alias...
  alias,           ///< text: the dotted name or "*"; name? (after `as`)
  function,        ///< text: the name; group of parameter, block, group of decorator, returns?
  async_function,  ///< as function
  class_,          ///< text: the name; group of base or keyword, block, group of decorator
  with,            ///< text: "" or "async"; group of pair (value, target?), block
  try_,            ///< text: "" or "*"; block, group of handler, block (else), block (finally)
  handler,         ///< text: the bound name or ""; type?, block
  match,           ///< subject, case_...
  case_,           ///< group of name (those that the pattern binds), guard?, block
  type_alias,      ///< name, value
};

struct Node {
  Kind kind = Kind::absent;
  Span span{};  ///< Starts where CPython's node does; cut at the end of that line.
  std::string text{};
  std::vector<Node> children{};
  /// Of a string or an f-string: a `\N{...}` escape stands in it as written, so it has no value.
  bool undecoded = false;

  const Node& operator[](std::size_t k) const { return children.at(k); }
  std::size_t size() const { return children.size(); }
  explicit operator bool() const { return kind != Kind::absent; }
};

/// Parses a module into a block. Throws Error at the first syntax error. The text may be indented
/// as a whole, as that of a method or a nested function is.
Node parse(const std::shared_ptr<const SourceFile>& source);

}  // namespace triode::python
