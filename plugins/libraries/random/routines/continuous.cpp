// Distributions of real numbers.

#include <cmath>
#include <numbers>
#include <vector>

#include "distributions.hpp"

namespace triode_draws {
namespace {

using std::numbers::pi;

/// The draws that a gamma deviate of either precision is made of.
template <class Real>
struct Ingredients {
  Real (*uniform)(const Stream&);
  Real (*normal)(const Stream&);
  Real (*exponential)(const Stream&);
};
constexpr Ingredients<double> in_double{uniform, normal, exponential};
constexpr Ingredients<float> in_single{uniform32, normal32, exponential32};

/// A Weibull proposal for the head and an exponential one for the tail.
template <class Real, const Ingredients<Real>& draw>
Real gamma_below_one(const Stream& s, Real shape) {
  while (true) {
    const Real u = draw.uniform(s), slack = draw.exponential(s);
    const bool is_head = u <= 1 - shape;
    const Real beyond = is_head ? 0 : -std::log((1 - u) / shape);
    const Real x = std::pow(is_head ? u : 1 - shape + shape * beyond, 1 / shape);
    if (x <= slack + beyond) return x;
  }
}

/// Above one, the method of Marsaglia and Tsang (2000).
template <class Real, const Ingredients<Real>& draw>
Real gamma_as(const Stream& s, Real shape) {
  if (shape == 1) return draw.exponential(s);
  if (shape == 0) return 0;
  if (shape < 1) return gamma_below_one<Real, draw>(s, shape);
  const Real d = shape - Real(1) / 3, c = 1 / std::sqrt(9 * d);
  while (true) {
    const Real x = draw.normal(s), root = 1 + c * x;
    if (root <= 0) continue;
    const Real cube = root * root * root, u = draw.uniform(s);
    if (u < 1 - Real(0.0331) * (x * x) * (x * x) ||
        std::log(u) < Real(0.5) * x * x + d * (1 - cube + std::log(cube)) || std::isnan(shape))
      return d * cube;
  }
}

/// x / (x + y), from the logarithms of numbers that have underflowed.
double share_from_logarithms(const Stream& s, double x, double y) {
  if (s.is_legacy) {
    const double larger = x > y ? x : y;
    return std::exp(x - larger - std::log(std::exp(x - larger) + std::exp(y - larger)));
  }
  const double lead = x - y;
  return std::exp(lead > 0 ? -std::log1p(std::exp(-lead)) : lead - std::log1p(std::exp(lead)));
}

/// Jöhnk's method, for parameters of at most one.
double small_beta(const Stream& s, double a, double b) {
  if (!s.is_legacy && a < 3e-103 && b < 3e-103) return (a + b) * uniform(s) < a ? 1 : 0;
  while (true) {
    const double u = uniform(s), v = uniform(s);
    const double x = std::pow(u, 1 / a), y = std::pow(v, 1 / b);
    if (!(x + y <= 1) || (!s.is_legacy && u + v == 0)) continue;
    if (s.is_legacy ? x + y > 0 : x > 0 && y > 0) return x / (x + y);
    return share_from_logarithms(s, std::log(u) / a, std::log(v) / b);
  }
}

double nonzero_uniform(const Stream& s) {
  while (true)
    if (const double u = uniform(s); u > 0) return u;
}

/// The parameter of the wrapped Cauchy envelope of Best and Fisher (1979).
double envelope_for(double concentration) {
  if (concentration < 1e-5) return 1 / concentration + concentration;
  const double tau = 1 + std::sqrt(1 + 4 * concentration * concentration);
  const double rho = (tau - std::sqrt(2 * tau)) / (2 * concentration);
  return (1 + rho * rho) / (2 * rho);
}

/// For weights so small that their gamma deviates could all be zero.
void break_stick(const Stream& s, Vector<const double> weights, Vector<double> shares) {
  std::vector<double> later(weights.size + 1);
  for (Int k = weights.size - 1; k >= 0; --k) later[k] = later[k + 1] + weights[k], shares[k] = 0;
  if (later[0] == 0) return;
  double rest = 1;
  for (Int k = 0; k + 1 < weights.size && later[k] != 0; ++k) {
    const double part = beta(s, weights[k], later[k + 1]);
    shares[k] = rest * part;
    rest *= 1 - part;
  }
  shares[weights.size - 1] = rest;
}

}  // namespace

double inverted_exponential(const Stream& s) { return -std::log1p(-uniform(s)); }

float inverted_exponential32(const Stream& s) {
  return static_cast<float>(-std::log1p(-static_cast<double>(uniform32(s))));
}

double gamma(const Stream& s, double shape) { return gamma_as<double, in_double>(s, shape); }

float gamma32(const Stream& s, double shape) {
  return gamma_as<float, in_single>(s, static_cast<float>(shape));
}

double beta(const Stream& s, double a, double b) {
  if (a <= 1 && b <= 1) return small_beta(s, a, b);
  const double x = gamma(s, a);
  return x / (x + gamma(s, b));
}

double chi_square(const Stream& s, double freedom, double shift) {
  if (std::isnan(shift) && !s.is_legacy) return shift;
  if (shift == 0) return 2 * gamma(s, freedom / 2);
  if (freedom > 1) {
    const double central = chi_square(s, freedom - 1, 0), z = normal(s) + std::sqrt(shift);
    return central + z * z;
  }
  const double x = chi_square(s, freedom + static_cast<double>(2 * poisson(s, shift / 2)), 0);
  return std::isnan(shift) ? shift : x;
}

double fisher(const Stream& s, double upper, double lower, double shift) {
  const double numerator = chi_square(s, upper, shift) * lower;
  return numerator / (chi_square(s, lower, 0) * upper);
}

double cauchy(const Stream& s) {
  const double numerator = normal(s);
  return numerator / normal(s);
}

double student(const Stream& s, double freedom) {
  const double z = normal(s);
  return std::sqrt(freedom / 2) * z / std::sqrt(gamma(s, freedom / 2));
}

double pareto(const Stream& s, double a) {
  const double x = exponential(s) / a;
  return s.is_legacy ? std::exp(x) - 1 : std::expm1(x);
}

double weibull(const Stream& s, double a) { return a == 0 ? 0 : std::pow(exponential(s), 1 / a); }

double power(const Stream& s, double a) {
  const double x = -exponential(s);
  return std::pow(s.is_legacy ? 1 - std::exp(x) : -std::expm1(x), 1 / a);
}

double laplace(const Stream& s) {
  const double u = nonzero_uniform(s);
  return u >= 0.5 ? -std::log(2 - u - u) : std::log(u + u);
}

double gumbel(const Stream& s) { return -std::log(-std::log(1 - nonzero_uniform(s))); }

double logistic(const Stream& s) {
  const double u = nonzero_uniform(s);
  return std::log(u / (1 - u));
}

double lognormal(const Stream& s, double mean, double sigma) {
  return std::exp(mean + sigma * normal(s));
}

double rayleigh(const Stream& s) {
  return std::sqrt(2 * (s.is_legacy ? inverted_exponential(s) : exponential(s)));
}

/// The method of Michael, Schucany and Haas (1976).
double wald(const Stream& s, double mean, double scale) {
  const double z = normal(s), y = mean * z * z;
  const double root = s.is_legacy
                          ? mean + mean / (2 * scale) * (y - std::sqrt(4 * scale * y + y * y))
                          : mean * (1 - 2 / (1 + std::sqrt(1 + 4 * scale / y)));
  return uniform(s) <= mean / (mean + root) ? root : mean * mean / root;
}

double triangular(const Stream& s, double left, double mode, double right) {
  const double u = uniform(s), width = right - left;
  if (u <= (mode - left) / width) return left + std::sqrt(u * ((mode - left) * width));
  return right - std::sqrt((1 - u) * ((right - mode) * width));
}

double von_mises(const Stream& s, double centre, double concentration) {
  if (std::isnan(concentration)) return concentration;
  if (concentration < 1e-8) return pi * (2 * uniform(s) - 1);
  if (concentration > 1e6 && !s.is_legacy) {
    double angle = centre + std::sqrt(1 / concentration) * normal(s);
    if (angle < -pi) angle += 2 * pi;
    return angle > pi ? angle - 2 * pi : angle;
  }
  const double r = envelope_for(concentration);
  while (true) {
    const double z = std::cos(pi * uniform(s)), cosine = (1 + r * z) / (r + z);
    const double c = concentration * (r - cosine), v = uniform(s);
    if (!(c * (2 - c) - v >= 0 || std::log(c / v) + 1 - c >= 0)) continue;
    const double angle = (uniform(s) < 0.5 ? -std::acos(cosine) : std::acos(cosine)) + centre;
    const double wrapped = std::fmod(std::fabs(angle) + pi, 2 * pi) - pi;
    return angle < 0 ? -wrapped : wrapped;
  }
}

void dirichlet(const Stream& s, Vector<const double> weights, Vector<double> shares) {
  bool are_small = !s.is_legacy && weights.size > 0;
  for (Int k = 0; k < weights.size; ++k) are_small = are_small && weights[k] < 0.1;
  if (are_small) return break_stick(s, weights, shares);
  double total = 0;
  for (Int k = 0; k < weights.size; ++k) total += shares[k] = gamma(s, weights[k]);
  for (Int k = 0; k < weights.size; ++k) shares[k] *= 1 / total;
}

}  // namespace triode_draws
