// What each primitive computes. Constant folding and the interpreter both come here. Generated code
// has its own definitions, the elementary functions aside, so that comparing the two tests both.
//
// Narrow real types are computed at full width and then narrowed. That is exact for integers and
// for single-precision arithmetic.

#include <array>
#include <cmath>
#include <complex>
#include <numeric>

#include <triode/ir/prim.hpp>
#include <triode/support/integer.hpp>

#include "vector_maths.hpp"

namespace triode {
namespace {

using Bits = std::uint64_t;

Bits power(Bits base, Bits exponent) {
  Bits result = 1;
  for (; exponent != 0; exponent >>= 1U, base *= base)
    if ((exponent & 1U) != 0) result *= base;
  return result;
}

Bits on_bits(Prim prim, Bits a, Bits b) {
  switch (prim) {
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return a * b;
    case Prim::floor_div: return b == 0 ? 0 : a / b;
    case Prim::mod:
    case Prim::fmod: return b == 0 ? 0 : a % b;
    case Prim::pow: return power(a, b);
    case Prim::neg: return -a;
    case Prim::min: return std::min(a, b);
    case Prim::max: return std::max(a, b);
    case Prim::gcd: return std::gcd(a, b);
    case Prim::bit_and: return a & b;
    case Prim::bit_or: return a | b;
    case Prim::bit_xor: return a ^ b;
    case Prim::invert: return ~a;
    case Prim::shl: return b < 64 ? a << b : 0;
    case Prim::shr: return b < 64 ? a >> b : 0;
    case Prim::eq: return a == b;
    case Prim::ne: return a != b;
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    default: return a;
  }
}

Bits on_signed(Prim prim, std::int64_t a, std::int64_t b) {
  const auto magnitude = [](std::int64_t x) { return x < 0 ? -Bits(x) : Bits(x); };
  switch (prim) {
    case Prim::floor_div: return integer::floor_div(a, b);
    case Prim::mod: return integer::mod(a, b);
    case Prim::fmod: return b == 0 || b == -1 ? 0 : a % b;
    case Prim::abs: return magnitude(a);
    case Prim::min: return std::min(a, b);
    case Prim::max: return std::max(a, b);
    case Prim::gcd: return std::gcd(magnitude(a), magnitude(b));
    case Prim::shr: return a >> std::min<Bits>(b, 63);
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    default: return on_bits(prim, a, b);
  }
}

template <class Real>
double real_mod(Real a, Real b) {
  const Real rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(Real(0), b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Goes through the exact remainder, because floor(a / b) is one too high when the quotient
/// rounds up to an integer.
template <class Real>
double real_floor_div(Real a, Real b) {
  if (b == 0) return a / b;
  const Real rest = std::fmod(a, b);
  const Real quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(Real(0), a / b);
  const Real whole = std::floor(quotient);
  return quotient - whole > Real(0.5) ? whole + 1 : whole;
}

template <class T>
T elementary(Prim prim, T a) {
  switch (prim) {
    case Prim::neg: return -a;
    case Prim::abs: return std::abs(a);
    case Prim::sqrt: return std::sqrt(a);
    case Prim::exp: return std::exp(a);
    case Prim::log: return std::log(a);
    case Prim::sin: return std::sin(a);
    case Prim::cos: return std::cos(a);
    case Prim::tan: return std::tan(a);
    case Prim::asin: return std::asin(a);
    case Prim::acos: return std::acos(a);
    case Prim::atan: return std::atan(a);
    case Prim::sinh: return std::sinh(a);
    case Prim::cosh: return std::cosh(a);
    case Prim::tanh: return std::tanh(a);
    case Prim::asinh: return std::asinh(a);
    case Prim::acosh: return std::acosh(a);
    case Prim::atanh: return std::atanh(a);
    default: return a;
  }
}

double on_reals(Prim prim, double a, double b, bool single) {
  switch (prim) {
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return a * b;
    case Prim::div: return a / b;
    case Prim::floor_div: return single ? real_floor_div<float>(a, b) : real_floor_div(a, b);
    case Prim::mod: return single ? real_mod<float>(a, b) : real_mod(a, b);
    case Prim::fmod: return std::fmod(a, b);
    case Prim::pow: return std::pow(a, b);
    case Prim::min: return a < b || std::isnan(a) ? a : b;
    case Prim::max: return a > b || std::isnan(a) ? a : b;
    case Prim::fmin: return std::fmin(a, b);
    case Prim::fmax: return std::fmax(a, b);
    case Prim::eq: return a == b;
    case Prim::ne: return a != b;
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    case Prim::signbit: return std::signbit(a);
    case Prim::floor: return std::floor(a);
    case Prim::ceil: return std::ceil(a);
    case Prim::trunc: return std::trunc(a);
    case Prim::rint: return std::rint(a);
    case Prim::copysign: return std::copysign(a, b);
    case Prim::nextafter: return single ? std::nextafterf(a, b) : std::nextafter(a, b);
    case Prim::cbrt: return std::cbrt(a);
    case Prim::exp2: return std::exp2(a);
    case Prim::expm1: return std::expm1(a);
    case Prim::log2: return std::log2(a);
    case Prim::log10: return std::log10(a);
    case Prim::log1p: return std::log1p(a);
    case Prim::atan2: return std::atan2(a, b);
    case Prim::hypot: return std::hypot(a, b);
    case Prim::erf: return std::erf(a);
    case Prim::erfc: return std::erfc(a);
    case Prim::tgamma: return std::tgamma(a);
    case Prim::lgamma: return std::lgamma(a);
    default: return elementary(prim, a);
  }
}

/// The schoolbook product, without C's recovery of infinities.
template <class Complex>
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Smith's method, as in NumPy, which likewise recovers nothing.
template <class Complex>
Complex over(Complex a, Complex b) {
  if (b == Complex()) return {a.real() / std::fabs(b.real()), a.imag() / std::fabs(b.imag())};
  if (std::fabs(b.real()) >= std::fabs(b.imag())) {
    const auto ratio = b.imag() / b.real();
    const auto scale = 1 / (b.real() + b.imag() * ratio);
    return {(a.real() + a.imag() * ratio) * scale, (a.imag() - a.real() * ratio) * scale};
  }
  const auto ratio = b.real() / b.imag();
  const auto scale = 1 / (b.imag() + b.real() * ratio);
  return {(a.real() * ratio + a.imag()) * scale, (a.imag() * ratio - a.real()) * scale};
}

using Wide = std::complex<double>;

template <class Complex>
Complex complex_power(Complex base, Complex exponent) {
  const double whole = exponent.real();
  if (exponent.imag() != 0 || whole != std::trunc(whole) || std::fabs(whole) >= 100)
    return Complex(base == Complex() && whole > 0 ? Wide() : std::pow(Wide(base), Wide(exponent)));
  Complex result = 1;
  for (auto left = static_cast<unsigned>(std::fabs(whole)); left != 0; left >>= 1U) {
    if ((left & 1U) != 0) result = times(result, base);
    base = times(base, base);
  }
  return whole < 0 ? over(Complex(1), result) : result;
}

template <class Real>
Wide on_complex(Prim prim, const Scalar& first, const Scalar& second) {
  const std::complex<Real> a(first.real, first.imag);
  const std::complex<Real> b(second.real, second.imag);
  switch (prim) {
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return times(a, b);
    case Prim::div: return over(a, b);
    case Prim::pow: return complex_power(a, b);
    case Prim::eq: return a == b ? 1 : 0;
    case Prim::ne: return a != b ? 1 : 0;
    case Prim::real: return a.real();
    case Prim::imag: return a.imag();
    default: return elementary(prim, Wide(a));
  }
}

Bits mul_mod(std::span<const Scalar> operands) {
  const auto wide = [](const Scalar& value) -> __int128 {
    if (value.dtype == DType::u64) return static_cast<Bits>(value.integer);
    return value.integer;
  };
  const __int128 modulus = wide(operands[2]);
  if (modulus == 0) return 0;
  if (operands[0].dtype == DType::u64)
    return static_cast<unsigned __int128>(wide(operands[0])) * wide(operands[1]) % modulus;
  const __int128 rest = wide(operands[0]) * wide(operands[1]) % modulus;
  return rest != 0 && (rest < 0) != (modulus < 0) ? rest + modulus : rest;
}

}  // namespace

Scalar evaluate(Prim prim, std::span<const Scalar> operands, Maths maths) {
  if (prim == Prim::select) return operands[operands[0].integer != 0 ? 1 : 2];
  const Scalar& a = operands.front();
  const Scalar& b = operands.back();
  const DType result = result_type(prim, a.dtype);
  if (prim == Prim::strong_mul) {
    const auto is_zero = [](const Scalar& x) { return x.real == 0 && x.imag == 0; };
    return is_zero(a) || is_zero(b) ? Scalar{result} : evaluate(Prim::mul, operands);
  }
  if (prim == Prim::complex) return {result, 0, a.real, b.real};
  if (prim == Prim::invert && a.dtype == DType::b8) return Scalar::of(a.integer == 0);
  if (is_complex(a.dtype)) {
    if (prim == Prim::abs)
      return evaluate(Prim::hypot, std::array{Scalar{result, 0, a.real}, Scalar{result, 0, a.imag}},
                      maths);
    const Wide value =
        a.dtype == DType::c64 ? on_complex<float>(prim, a, b) : on_complex<double>(prim, a, b);
    return Scalar{DType::c128, 0, value.real(), value.imag()}.cast(result);
  }
  if (is_float(a.dtype)) {
    if (maths == Maths::numpy)
      if (const auto value = detail::evaluate_elementary(prim, a, b)) return *value;
    return Scalar::of(on_reals(prim, a.real, b.real, a.dtype == DType::f32)).cast(result);
  }
  const Bits bits = prim == Prim::mul_mod ? mul_mod(operands)
                    : is_signed(a.dtype)  ? on_signed(prim, a.integer, b.integer)
                                          : on_bits(prim, a.integer, b.integer);
  return Scalar::of(static_cast<std::int64_t>(bits)).cast(result);
}

}  // namespace triode
