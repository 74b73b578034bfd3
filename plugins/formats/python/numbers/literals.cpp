// Ints that are known when compiling, of any size.

#include <cstdlib>

#include <gmpxx.h>

#include "integer.hpp"

namespace triode::python {
namespace {

constexpr std::size_t bit_limit = 64 * integer_words;

std::size_t bits_of(const mpz_class& n) { return mpz_sizeinbase(n.get_mpz_t(), 2); }

mpz_class exact(const std::string& sign, const mpz_class& a, const mpz_class& b) {
  mpz_class result;
  if (sign == "+") return a + b;
  if (sign == "-") return a - b;
  if (sign == "*") return a * b;
  if (sign == "&") return a & b;
  if (sign == "|") return a | b;
  if (sign == "^") return a ^ b;
  if (sign == "<<") return a << b.get_ui();
  if (sign == ">>") return a >> b.get_ui();
  if (sign == "**") mpz_pow_ui(result.get_mpz_t(), a.get_mpz_t(), b.get_ui());
  if (sign == "//") mpz_fdiv_q(result.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
  if (sign == "%") mpz_fdiv_r(result.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
  return result;
}

}  // namespace

Integer integer_literal(const std::string& decimal) {
  const mpz_class value(decimal, 10);
  const mpz_class low_bits = value & ((mpz_class(1) << 64) - 1);
  const auto low = static_cast<std::int64_t>(low_bits.get_ui());
  // The C library rounds to nearest, where GMP truncates.
  const Interval::Bound near = std::strtold(decimal.c_str(), nullptr);
  const Expr estimate = Expr::number(std::strtod(decimal.c_str(), nullptr), DType::f64);
  const bool is_word = value.fits_slong_p() || value.fits_ulong_p();
  Integer n(is_word ? Integer::Form::word : Integer::Form::literal, Expr(Sym(low)), estimate,
            Interval{near, near} + Interval{0, 0});
  n.rounded = true;
  if (!is_word) n.text = value.get_str();
  if (is_word && !value.fits_slong_p()) n.source = n.low.cast(DType::u64);
  return n;
}

Integer integer_literal(double whole) { return integer_literal(mpz_class(whole).get_str()); }

std::optional<std::string> decimal_of(const Integer& n) {
  if (n.form == Integer::Form::literal) return n.text;
  if (n.form != Integer::Form::word || !n.source.constant()) return std::nullopt;
  return to_string(*n.source.constant());
}

std::optional<Integer> folded(const std::string& sign, const Integer& a, const Integer& b) {
  const std::optional<std::string> left = decimal_of(a);
  const std::optional<std::string> right = left ? decimal_of(b) : std::nullopt;
  if (!right || sign == "/" || is_comparison(sign)) return std::nullopt;
  const mpz_class x(*left, 10);
  const mpz_class y(*right, 10);
  if ((sign == "**" || sign == "<<" || sign == ">>") && (y < 0 || y > bit_limit))
    return std::nullopt;
  if (sign == "**" && (bits_of(x) - 1) * y > bit_limit) return std::nullopt;
  const mpz_class result = exact(sign, x, y);
  if (bits_of(result) > bit_limit) return std::nullopt;
  return integer_literal(result.get_str());
}

}  // namespace triode::python
