// Exact arithmetic on Python's ints, for the rare values that do not fit 64 bits.
//
// The formula is in postfix form, with spaces between its words:
//
//   input       the next operand: an i64, a u64 or a whole f64
//   stored      the next three: an int's low bits, its nearest f64 and its digits. The digits count
//               only if the first two differ.
//   -12         a constant
//   + - * // % ** << >> & | ^ abs gcd bit_length    as in Python; `powm` is pow() of three
//   /           the last word, if it occurs: the result is the quotient's nearest float
//
// The operands that are left receive the result: an i64 its low bits, an f64 its nearest float, and
// a vector its digits. Those are a count of words, negated for a negative int, and then the words
// from the lowest.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <gmpxx.h>

#include <triode/runtime.hpp>

namespace triode::runtime {
namespace {

using Word = std::uint64_t;
static_assert(sizeof(mp_limb_t) == sizeof(Word));

/// No intermediate result may have more.
constexpr Int bit_limit = 1 << 20;

Int bits_of(const mpz_class& n) { return static_cast<Int>(mpz_sizeinbase(n.get_mpz_t(), 2)); }

[[noreturn]] void too_large(Int bits) {
  throw Failure{"LimitError", "this int needs more than " + std::to_string(bits) +
                                  " bits, which compiled code cannot hold; reduce it with % or &, "
                                  "or use floats"};
}

[[noreturn]] void malformed() { throw Failure{"ValueError", "the formula of an int is malformed"}; }

template <class T>
T& scalar(const triode_value& operand) {
  return *static_cast<T*>(const_cast<void*>(operand.data));
}

/// Rounds once, to even. `inexact` says that the true value is a little further from zero.
double nearest(const mpz_class& n, Int exponent, bool inexact) {
  constexpr Int precision = 53;
  constexpr Int least_exponent = -1074;
  const Int dropped = std::max({bits_of(n) - precision, least_exponent - exponent, Int{0}});
  const mpz_class size = abs(n);
  mpz_class kept = size >> dropped;
  if (dropped > 0 && mpz_tstbit(size.get_mpz_t(), dropped - 1) != 0 &&
      (inexact || static_cast<Int>(mpz_scan1(size.get_mpz_t(), 0)) < dropped - 1 ||
       mpz_tstbit(kept.get_mpz_t(), 0) != 0))
    ++kept;
  return std::copysign(std::ldexp(kept.get_d(), static_cast<int>(exponent + dropped)), sgn(n));
}

double ratio(const mpz_class& a, const mpz_class& b) {
  if (a == 0 || b == 0) return b < 0 ? -0.0 : 0.0;
  // The quotient gets more bits than a float keeps.
  const Int shift = std::max<Int>(bits_of(b) - bits_of(a) + 56, 0);
  const mpz_class scaled = a << shift;
  return nearest(scaled / b, -shift, scaled % b != 0);
}

Int count_of(const mpz_class& n) { return n < 0 ? 0 : n > bit_limit ? bit_limit + 1 : n.get_si(); }

/// The program has checked what Python would raise for, so those cases need only be harmless.
void apply(std::string_view sign, mpz_class& a, const mpz_class& b) {
  const mpz_ptr x = a.get_mpz_t();
  const mpz_srcptr y = b.get_mpz_t();
  if (sign == "+") return mpz_add(x, x, y);
  if (sign == "-") return mpz_sub(x, x, y);
  if (sign == "*") return mpz_mul(x, x, y);
  if (sign == "&") return mpz_and(x, x, y);
  if (sign == "|") return mpz_ior(x, x, y);
  if (sign == "^") return mpz_xor(x, x, y);
  if (sign == "gcd") return mpz_gcd(x, x, y);
  if (sign == "//") return b == 0 ? void() : mpz_fdiv_q(x, x, y);
  if (sign == "%") return b == 0 ? void() : mpz_fdiv_r(x, x, y);
  if (sign == ">>") return mpz_fdiv_q_2exp(x, x, count_of(b));
  if (sign == "<<") return mpz_mul_2exp(x, x, count_of(b));
  if (sign != "**") malformed();
  if (abs(a) <= 1) return mpz_pow_ui(x, x, b <= 0 ? 0 : 2 - mpz_tstbit(y, 0));
  if ((bits_of(a) - 1) * count_of(b) > bit_limit) too_large(bit_limit);
  mpz_pow_ui(x, x, count_of(b));
}

mpz_class modular_power(mpz_class base, const mpz_class& exponent, const mpz_class& modulus) {
  if (abs(modulus) <= 1) return 0;
  if (exponent < 0 && mpz_invert(base.get_mpz_t(), base.get_mpz_t(), modulus.get_mpz_t()) == 0)
    throw Failure{"ValueError", "base is not invertible for the given modulus"};
  mpz_powm(base.get_mpz_t(), base.get_mpz_t(), mpz_class(abs(exponent)).get_mpz_t(),
           modulus.get_mpz_t());
  apply("%", base, modulus);
  return base;
}

void read(mpz_class& n, const triode_value& operand) {
  if (operand.dtype == i64) n = static_cast<long>(scalar<Int>(operand));
  if (operand.dtype == u64) n = scalar<Word>(operand);
  if (operand.dtype == f64)
    n = std::isfinite(scalar<double>(operand)) ? scalar<double>(operand) : 0;
}

void read_stored(mpz_class& n, Operands parts) {
  if (parts[0].dtype != i64 || parts[1].dtype != f64 || parts[2].rank != 1) malformed();
  read(n, parts[0]);
  if (static_cast<double>(scalar<Int>(parts[0])) == scalar<double>(parts[1])) return;
  const Lane<Word> digits(parts[2], 0);
  if (digits.size == 0) malformed();
  const Int count = std::clamp(static_cast<Int>(digits[0]), 1 - digits.size, digits.size - 1);
  mp_limb_t* words = mpz_limbs_write(n.get_mpz_t(), std::abs(count) + 1);
  for (Int k = 0; k < std::abs(count); ++k) words[k] = digits[k + 1];
  mpz_limbs_finish(n.get_mpz_t(), count);
}

void write(const mpz_class& n, const triode_value& output) {
  const auto count = static_cast<Int>(mpz_size(n.get_mpz_t()));
  const auto word = [&](Int k) { return mpz_getlimbn(n.get_mpz_t(), k); };
  if (output.rank == 0 && output.dtype == f64) {
    scalar<double>(output) = nearest(n, 0, false);
  } else if (output.rank == 0) {
    scalar<Word>(output) = n < 0 ? -word(0) : word(0);
  } else {
    const Lane<Word> digits(output, 0);
    if (count >= digits.size) too_large(64 * (digits.size - 1));
    digits[0] = n < 0 ? -count : count;
    for (Int k = 0; k < count; ++k) digits[k + 1] = word(k);
  }
}

}  // namespace

void integer(std::string_view formula, Operands operands) {
  // Its ints keep their memory from one call to the next.
  thread_local std::vector<mpz_class> stack;
  std::size_t depth = 0;
  const auto take = [&](std::size_t count) {
    if (count > operands.size()) malformed();
    return std::exchange(operands, operands.subspan(count)).first(count);
  };
  const auto push = [&]() -> mpz_class& {
    if (depth == stack.size()) stack.emplace_back();
    return stack[depth++];
  };
  const auto pop = [&]() -> mpz_class& {
    if (depth == 0) malformed();
    return stack[--depth];
  };
  while (!formula.empty()) {
    const std::string_view word = formula.substr(0, formula.find(' '));
    formula.remove_prefix(std::min(word.size() + 1, formula.size()));
    if (word == "input") {
      read(push(), take(1)[0]);
    } else if (word == "stored") {
      read_stored(push(), take(3));
    } else if (!word.empty() && word.back() >= '0' && word.back() <= '9') {
      if (push().set_str(std::string(word), 10) != 0) malformed();
    } else if (word == "abs") {
      const mpz_class& n = pop();
      push() = abs(n);
    } else if (word == "bit_length") {
      const mpz_class& n = pop();
      const long bits = n == 0 ? 0 : bits_of(n);
      push() = bits;
    } else if (word == "powm") {
      const mpz_class& modulus = pop();
      const mpz_class& exponent = pop();
      const mpz_class result = modular_power(pop(), exponent, modulus);
      push() = result;
    } else {
      const mpz_class& b = pop();
      mpz_class& a = pop();
      if (word == "/") return void(scalar<double>(take(1)[0]) = ratio(a, b));
      apply(word, a, b);
      if (bits_of(push()) > bit_limit) too_large(bit_limit);
    }
  }
  const mpz_class& result = pop();
  for (const triode_value& output : operands) write(result, output);
}

TRIODE_ROUTINE(triode_integer, integer)

}  // namespace triode::runtime
