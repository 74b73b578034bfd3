// Boost.Math and the C library do the work here. What is left is SciPy's conventions at the edges.

#include "special.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include <boost/math/special_functions/airy.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/ellint_rd.hpp>
#include <boost/math/special_functions/ellint_rf.hpp>
#include <boost/math/special_functions/ellint_rg.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/zeta.hpp>

namespace special {
namespace {

namespace math = boost::math;
namespace policies = boost::math::policies;
using std::numbers::pi;

template <bool in_long_double>
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<in_long_double>>;
constexpr Quiet<false> quietly;
/// For those whose steps would overflow before their results do.
constexpr Quiet<true> widely;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

bool is_whole(double x) { return x == std::floor(x); }
bool is_pole(double x) { return x <= 0 && is_whole(x); }
/// (-1)^n
double alternating(double n) { return std::fmod(n, 2) == 0 ? 1 : -1; }

/// Where no step overflows or cancels, Boost is several times as quick in double precision.
bool is_tame(double parameter, double x) {
  return parameter >= 0 && parameter < 40 && x > 1e-3 && x < 300;
}

double gamma(double x) { return std::tgamma(x); }

double gammaln(double x) {
  int sign = 0;
  return std::isinf(x) ? x : ::lgamma_r(x, &sign);
}

double gammasgn(double x) {
  if (x >= 0) return std::copysign(1.0, x);
  return std::isnan(x) || is_whole(x) ? nan : alternating(std::floor(x));
}

double rgamma(double x) {
  if (is_pole(x)) return x == 0 ? x : 0;
  return static_cast<double>(1 / std::tgamma(static_cast<long double>(x)));
}

double digamma(double x) {
  if (x == 0) return std::copysign(inf, -x);
  return is_pole(x) ? nan : !std::isfinite(x) ? x : math::digamma(x, quietly);
}

double polygamma(double n, double x) {
  if (n == 0) return digamma(x);
  if (!(n > 0 && n < 171 && is_whole(n)) || std::isnan(x)) return nan;
  if (is_pole(x) || x == inf) return -alternating(n) * (x == inf ? 0 : inf);
  return math::polygamma(static_cast<int>(n), x, widely);
}

double zeta(double x) {
  return x == 1 ? inf : x == inf ? 1 : !std::isfinite(x) ? nan : math::zeta(x, widely);
}

double erfinv(double x) {
  if (!(std::fabs(x) < 1)) return std::fabs(x) == 1 ? x * inf : nan;
  return x == 0 ? x : math::erf_inv(x, quietly);
}

double erfcinv(double x) {
  if (!(x > 0 && x < 2)) return x == 0 ? inf : x == 2 ? -inf : nan;
  return math::erfc_inv(x, quietly);
}

/// Of a ratio of gamma functions, for when one of them has a pole.
double beta_at_pole(double pole, double other);

double beta(double a, double b) {
  if (is_pole(a) || is_pole(b)) return is_pole(a) ? beta_at_pole(a, b) : beta_at_pole(b, a);
  if (std::isnan(a + b) || std::min(a, b) == inf) return nan;
  if (std::isinf(a + b)) return std::min(a, b) > 0 ? 0 : gammasgn(std::min(a, b)) * inf;
  if (a > 0 && b > 0) return math::beta(a, b, widely);
  if (is_pole(a + b)) return 0;
  const auto size = [](long double x) {
    int sign = 0;
    return ::lgammal_r(x, &sign);
  };
  const auto magnitude = std::exp(size(a) + size(b) - size(static_cast<long double>(a) + b));
  return gammasgn(a) * gammasgn(b) * gammasgn(a + b) * static_cast<double>(magnitude);
}

double beta_at_pole(double pole, double other) {
  const bool cancels = std::isfinite(pole + other) && is_whole(other) && 1 - pole - other > 0;
  return cancels ? alternating(other) * beta(1 - pole - other, other) : inf;
}

double betaln(double a, double b) {
  const double value = std::fabs(beta(a, b));
  if (std::isnormal(value) || !(a > 0 && b > 0) || std::isinf(a + b)) return std::log(value);
  const long double large = std::max(a, b), small = std::min(a, b);
  const long double ratio = math::tgamma_delta_ratio(large, small, widely);
  const auto size = [](long double x) { return math::lgamma(x, widely); };
  return static_cast<double>(
      size(small) + (std::isnormal(ratio) ? std::log(ratio) : size(large) - size(large + small)));
}

double betainc(double a, double b, double x) {
  if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || a == inf))) return nan;
  if (a == 0 || b == inf) return x > 0 ? 1 : 0;
  if (b == 0 || a == inf) return x < 1 ? 0 : 1;
  return math::ibeta(a, b, x, quietly);
}

double betaincinv(double a, double b, double p) {
  if (!(a > 0 && b > 0 && p >= 0 && p <= 1) || std::isinf(a + b)) return nan;
  return math::ibeta_inv(a, b, p, quietly);
}

/// The lower regularised function where it is zero, one or undefined. Elsewhere it is negative.
double incomplete_gamma_at_edge(double a, double x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == inf))) return nan;
  return a == 0 || x == inf ? 1 : x == 0 || a == inf ? 0 : -1;
}

double gammainc(double a, double x) {
  const double edge = incomplete_gamma_at_edge(a, x);
  if (edge < 0) return is_tame(a, x) ? math::gamma_p(a, x, quietly) : math::gamma_p(a, x, widely);
  return edge;
}

double gammaincc(double a, double x) {
  const double edge = incomplete_gamma_at_edge(a, x);
  if (edge < 0) return is_tame(a, x) ? math::gamma_q(a, x, quietly) : math::gamma_q(a, x, widely);
  return 1 - edge;
}

double inverse_incomplete_gamma(double a, double share, bool is_upper) {
  if (!(a >= 0 && share >= 0 && share <= 1)) return nan;
  if (share == 0 || share == 1) return (share == 1) == is_upper ? 0 : inf;
  if (a == 0 || a == inf) return nan;
  return is_upper ? math::gamma_q_inv(a, share, quietly) : math::gamma_p_inv(a, share, quietly);
}

double gammaincinv(double a, double p) { return inverse_incomplete_gamma(a, p, false); }
double gammainccinv(double a, double q) { return inverse_incomplete_gamma(a, q, true); }

double j0(double x) { return std::isinf(x) ? nan : ::j0(x); }
double j1(double x) { return std::isinf(x) ? nan : ::j1(x); }
double y0(double x) { return std::isinf(x) ? nan : ::y0(x); }
double y1(double x) { return std::isinf(x) ? nan : ::y1(x); }

/// Whether a Bessel function has no real value, or none that SciPy gives.
bool is_beyond(double order, double x) {
  return !std::isfinite(order + x) || (x < 0 && !is_whole(order));
}

/// Of J and I, which start as x^order / gamma(1 + order).
double regular_at_zero(double order) {
  return order == 0 ? 1 : order > 0 || is_whole(order) ? 0 : inf;
}

double jv(double order, double x) {
  if (is_beyond(order, x)) return nan;
  if (x == 0)
    return regular_at_zero(order) * (order < 0 && !is_whole(order) ? gammasgn(1 + order) : 1);
  if (is_tame(order, x)) return math::cyl_bessel_j(order, x, quietly);
  return math::cyl_bessel_j(order, x, widely);
}

double yv(double order, double x) {
  if (is_beyond(order, x) || x < 0) return nan;
  if (is_tame(order, x)) return math::cyl_neumann(order, x, quietly);
  if (x > 0) return math::cyl_neumann(order, x, widely);
  return order >= 0 || is_whole(order + 0.5) ? -inf : -inf * math::cos_pi(order, quietly);
}

double iv(double order, double x) {
  if (is_beyond(order, x)) return nan;
  if (x == 0) return regular_at_zero(order);
  if (is_tame(order, x)) return math::cyl_bessel_i(order, x, quietly);
  const double size = std::fabs(x) > 1e4 && std::fabs(order) < 100
                          ? inf
                          : math::cyl_bessel_i(order, std::fabs(x), widely);
  return x < 0 ? alternating(order) * size : size;
}

double kv(double order, double x) {
  if (x == 0) return inf;
  if (is_tame(order, x)) return math::cyl_bessel_k(order, x, quietly);
  if (!std::isfinite(order) || !(x >= 0)) return nan;
  return x == inf ? 0 : math::cyl_bessel_k(order, x, widely);
}

/// Hankel's expansion of sqrt(x) times a scaled modified function, without its constant factor.
/// From this argument on, six terms are enough.
constexpr double far_argument = 600;
double hankel_series(int order, double x) {
  double term = 1, sum = 1;
  for (int k = 1; k <= 6; ++k)
    sum += term *= (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
  return sum;
}

double scaled_i(int order, double x) {
  const double size = std::fabs(x);
  const double value = !(size <= far_argument)
                           ? hankel_series(order, -size) / std::sqrt(2 * pi) / std::sqrt(size)
                           : math::cyl_bessel_i(order, size, quietly) * std::exp(-size);
  return order == 1 ? std::copysign(value, x) : value;
}

double unscaled_i(int order, double x) {
  if (std::fabs(x) <= far_argument) return math::cyl_bessel_i(order, x, quietly);
  return scaled_i(order, x) * std::exp(std::fabs(x));
}

double unscaled_k(int order, double x) {
  return !(x >= 0) ? nan : x == 0 ? inf : x == inf ? 0 : math::cyl_bessel_k(order, x, quietly);
}

double scaled_k(int order, double x) {
  if (x > far_argument) return hankel_series(order, x) * std::sqrt(pi / 2 / x);
  return unscaled_k(order, x) * std::exp(x);
}

double i0(double x) { return unscaled_i(0, x); }
double i1(double x) { return unscaled_i(1, x); }
double k0(double x) { return unscaled_k(0, x); }
double k1(double x) { return unscaled_k(1, x); }
double i0e(double x) { return scaled_i(0, x); }
double i1e(double x) { return scaled_i(1, x); }
double k0e(double x) { return scaled_k(0, x); }
double k1e(double x) { return scaled_k(1, x); }

// Boost takes the modulus, and SciPy its square, which may be negative. Carlson's forms take
// either.

double ellipk(double m) {
  return m == 1 ? inf : m == -inf ? 0 : m < 1 ? math::ellint_rf(0.0, 1 - m, 1.0, quietly) : nan;
}

double ellipe(double m) {
  return m == 1 ? 1 : m == -inf ? inf : m < 1 ? 2 * math::ellint_rg(0.0, 1 - m, 1.0, widely) : nan;
}

/// The amplitude is whole half-turns, and a rest of at most a quarter-turn.
double incomplete_elliptic(double amplitude, double m, bool is_first_kind) {
  if (std::isnan(amplitude) || !(m <= 1)) return nan;
  if (std::isinf(amplitude)) return is_first_kind && m == -inf ? nan : amplitude;
  if (m == -inf) return is_first_kind ? 0 : inf;
  const long double turns = std::nearbyint(amplitude / pi);
  const long double rest = amplitude - turns * std::numbers::pi_v<long double>;
  const long double sine = std::sin(rest), squared_cosine = std::cos(rest) * std::cos(rest);
  const long double delta = squared_cosine + (1 - static_cast<long double>(m)) * sine * sine;
  if (m == 1 && is_first_kind && std::fabs(amplitude) >= pi / 2) return inf;
  long double part = sine * math::ellint_rf(squared_cosine, delta, 1.0L, widely);
  if (!is_first_kind)
    part -= m * sine * sine * sine / 3 * math::ellint_rd(squared_cosine, delta, 1.0L, widely);
  return static_cast<double>(
      turns == 0 ? part : part + 2 * turns * (is_first_kind ? ellipk(m) : ellipe(m)));
}

double ellipkinc(double amplitude, double m) { return incomplete_elliptic(amplitude, m, true); }
double ellipeinc(double amplitude, double m) { return incomplete_elliptic(amplitude, m, false); }

double expi(double x) {
  if (x == 0 || !std::isfinite(x)) return x == 0 ? -inf : x == -inf ? -0.0 : x;
  return math::expint(x, widely);
}

double expn(double n, double x) {
  if (!(n > -1 && n < 1e9 && x >= 0)) return nan;
  if (x == 0 || x == inf) return x == inf ? 0 : n < 2 ? inf : 1 / (std::trunc(n) - 1);
  return math::expint(static_cast<unsigned>(std::trunc(n)), x, widely);
}

/// SciPy gives up far from the origin.
bool is_near(double x) { return std::fabs(x) < 0x1p20; }
double airy_ai(double x) { return is_near(x) ? math::airy_ai(x, widely) : nan; }
/// And where Bi comes near to overflowing.
bool is_moderate(double x) { return is_near(x) && x < 103.4; }
double airy_bi(double x) { return is_moderate(x) ? math::airy_bi(x, widely) : nan; }
double airy_ai_prime(double x) { return is_near(x) ? math::airy_ai_prime(x, widely) : nan; }
double airy_bi_prime(double x) { return is_moderate(x) ? math::airy_bi_prime(x, widely) : nan; }

/// Some of Boost's searches throw whatever the policy. Out of line, it is not copied into each
/// lane.
template <auto function, class... Operands>
[[gnu::noinline]] double or_nan(Operands... operands) noexcept try {
  return function(operands...);
} catch (const std::exception&) {
  return nan;
}

}  // namespace
}  // namespace special

#define TRIODE_ARGUMENTS_1 x
#define TRIODE_ARGUMENTS_2 x, y
#define TRIODE_ARGUMENTS_3 x, y, z
#define TRIODE_DEFINE(name, count)                                                     \
  [[TRIODE_WITH_VECTOR_FORMS]] double triode_special_##name(TRIODE_OPERANDS_##count) { \
    return special::or_nan<special::name>(TRIODE_ARGUMENTS_##count);                   \
  }
TRIODE_SPECIAL_FUNCTIONS(TRIODE_DEFINE)
