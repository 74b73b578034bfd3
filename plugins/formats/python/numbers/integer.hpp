// Python's ints, which never wrap.
//
// An int whose range fits 64 bits is a plain Number. Any other is an Integer: a formula, from which
// nothing is computed but its low 64 bits until a use asks for more. An overflow is no error in
// itself, since a mask may follow, terms may cancel, or the value may never be used.
//
// Beside the low bits goes an estimate in floating point. The int fits 64 bits exactly if the two
// are close, and otherwise the estimate has its sign. Where that is not enough, a branch that is
// seldom taken hands the formula to the library node "integer", which computes every digit.

#pragma once

#include <triode/trace/value.hpp>

#include "ranges.hpp"

namespace triode::python {

class Evaluator;

/// The place of the check that int() of a float fits 64 bits. It is made only if that matters.
struct Truncation {
  Builder::Block gap;
  Expr operand;
  Span span;
  std::vector<Remark> callers;
  bool checked = false;
};

struct Integer : Object {
  enum class Form : std::uint8_t {
    word,     ///< `source` is its value, an i64 or a u64.
    real,     ///< `source` is its value, a whole f64.
    literal,  ///< `text` is its value, in decimal.
    stored,   ///< `digits` has its value, unless it fits 64 bits.
    formula,  ///< `text` is an operator of the library node, for `operands`.
  };

  Integer(Form of, Expr low_bits, Expr approximately, Range known);
  std::string describe() const override { return "an int"; }

  bool is_machine() const { return form == Form::word && source.dtype() == DType::i64; }
  /// Whether the estimate says if it fits, and otherwise what its sign is.
  bool is_accurate() const { return slack < 0x1p61L; }

  Form form;
  /// The value modulo 2^64, as an i64.
  Expr low;
  Expr estimate;
  Range range;
  Expr source;
  std::string text{};
  std::optional<Container> digits{};
  std::vector<std::shared_ptr<const Integer>> operands{};

  /// The estimate is the nearest float to the value.
  bool rounded = false;
  /// The estimate is off by no more than this and 2^-48 of the value...
  Interval::Bound slack = 0;
  /// ...and by no more than 2^-48 of this, which is the estimate with no terms cancelling.
  Expr magnitude;
  /// Of the formula, in operations.
  int size = 0;
  /// Of a sum of words: the totals of their bits 21 to 41, and of those above. With the low bits
  /// they give a sum of up to 2^42 terms exactly, and each is a plain reduction.
  std::vector<Expr> partial_sums{};

  /// Marks the blocks in which it has been found to fit 64 bits.
  Symbol checked{"checked"};
  std::shared_ptr<Truncation> truncation{};
};

/// How many 64-bit words an int may have.
inline constexpr std::int64_t integer_words = 256;

/// A bool or an int of Python's, of any size.
bool is_int(const Value& value);

// Making them.

/// `value` is an integer of any type.
Integer word(Evaluator& e, const Expr& value);
/// `value` is a finite and whole f64.
Integer whole_float(const Expr& value);
Integer stored(const Expr& low, const Expr& rounded, const Container& digits, const Range& range);
/// Each operand becomes part of it, as it is.
Integer formula(const std::string& sign, const std::vector<Integer>& operands, const Expr& low,
                const Expr& estimate, const Range& range);
/// Of a value for which is_int() holds.
Integer as_integer(Evaluator& e, const Value& value);
/// A plain Number if its range allows.
Value as_value(Evaluator& e, Integer n);
/// An Integer as a plain Number, if it is known to fit here. Any other value stays as it is.
Value plain_if_small(Evaluator& e, const Value& value);

/// int() of a real number.
Value truncated(Evaluator& e, const Expr& value);
/// Checks that the floats that were never needed as 64-bit ints are at least finite.
void finish_truncations(Evaluator& e);
/// The same int with its formula's results in variables.
Integer held(Evaluator& e, Integer n);

// Using them.

/// Holds only if it fits an i64, and if it is accurate, whenever it does.
Expr fits(const Integer& n);
/// Becomes a machine int if some premise up to `strongest` lets it. Says whether it is one.
bool shrink(Evaluator& e, Integer& n, Premise strongest);
/// An i64 or a u64, for a use that can take no more. Raises Check::limit if it does not fit.
Expr machine_int(Evaluator& e, Integer n, DType dtype = DType::i64);
/// The nearest f64, which may be infinite.
Expr nearest_float(Evaluator& e, Integer n);
/// float() of it.
Expr to_float(Evaluator& e, const Integer& n);
/// Two f64s, x and k, such that it is about x * 2^k. Unless x would be infinite, k is 0.
std::pair<Expr, Expr> scaled_down(Evaluator& e, const Integer& n);
/// The totals for Integer::partial_sums, if it is a word or a sum of them; otherwise none.
std::vector<Expr> partial_sums_of(const Integer& n);

// Exact arithmetic at run time.

/// The formula's value in the form `stored`. Where `quick` holds, it must fit an i64 and be the
/// formula's `low`. With `modular`, that has its low bits in any case.
Integer evaluated(Evaluator& e, const Integer& n, const Expr& quick, bool modular);
/// One that is accurate, and short enough to be part of another formula.
Integer simplified(Evaluator& e, const Integer& n);
Container declare_digits(Evaluator& e, const std::string& name);
/// Computes a formula into any of the outputs of the library node: low bits, float and digits.
void emit_exact(Evaluator& e, const Integer& n, const std::optional<Container>& low,
                const std::optional<Container>& rounded, const std::optional<Container>& digits);

// Constants, in literals.cpp.

Integer integer_literal(const std::string& decimal);
Integer integer_literal(double whole);
/// Its digits, if it is a constant.
std::optional<std::string> decimal_of(const Integer& n);
/// The result if both are constants, and it is an int of a size that can be held.
std::optional<Integer> folded(const std::string& sign, const Integer& a, const Integer& b);

// Operators, in integer_operators.cpp.

/// Any binary operator. The exponent of `**` must not be negative.
Value int_operator(Evaluator& e, const std::string& sign, Integer a, Integer b);
/// The sum that has these low bits and Integer::partial_sums.
Integer sum_of_parts(Evaluator& e, const Expr& low, const Expr& middle, const Expr& upper);
Value int_absolute(Evaluator& e, const Integer& n);
Value int_gcd(Evaluator& e, Integer a, Integer b);
/// pow(base, exponent, modulus)
Value int_modular_power(Evaluator& e, const Integer& base, const Integer& exponent,
                        const Integer& modulus);
/// An exact comparison with an f64.
Expr compare_with_float(Evaluator& e, const std::string& sign, Integer n, const Expr& real);

/// `a sign b` for two numbers of one type.
Expr comparison(const std::string& sign, const Expr& a, const Expr& b);
bool is_comparison(const std::string& sign);

}  // namespace triode::python
