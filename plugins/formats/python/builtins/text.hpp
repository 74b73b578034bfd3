// Strings that hold run-time values. They can be joined, formatted again, printed and raised.

#pragma once

#include <triode/plugin/functions.hpp>

#include "../evaluator/objects.hpp"

namespace triode::python {

class Evaluator;

struct Text : Object {
  /// Literal text, or a field of the pattern that backends/runtime/print.cpp describes.
  struct Piece {
    std::string text;
    char field = 0;
    /// A number or a private array, if the field takes one.
    Value operand{};
    /// It is left out unless this holds.
    Expr when = Expr::condition(1);
  };
  using Pieces = std::vector<Piece>;

  explicit Text(Pieces all) : pieces(std::move(all)) {}
  std::string describe() const override { return "a string that holds run-time values"; }

  Pieces pieces;
  Birth born{};
};

/// A plain string, a Choice or a Text.
bool is_text(const Value& value);

/// The value of f"{value!conversion:specification}". The conversion is 's', 'r' or zero.
Value formatted(Evaluator& evaluator, const Value& value, char conversion = 's',
                const std::string& specification = "");
Value concatenated(Evaluator& evaluator, const std::vector<Value>& texts);
/// The value of `pattern % values`.
Value interpolated(Evaluator& evaluator, const std::string& pattern, const Value& values);

/// A Text as a plain string, for which the program is specialised on the ints in it. Any other
/// value stays as it is.
Value spelt_out(Evaluator& evaluator, const Value& value);

/// Writes the items' str() with `separator` between them, and then `end`.
void print(Evaluator& evaluator, const std::vector<Value>& items, const Value& separator,
           const Value& end, bool flush);

/// Refuses a string that is not known when compiling.
std::string fixed_text(Evaluator& evaluator, const Value& value);

/// "str.lower" and the other methods of such a string.
std::optional<Functions::Definition> text_method_definition(const std::string& qualified);
/// "builtins.print", "str.format" and the like.
std::optional<Functions::Definition> text_definition(const std::string& qualified);

}  // namespace triode::python
