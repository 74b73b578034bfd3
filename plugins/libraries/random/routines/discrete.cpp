// Distributions of counts.

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "distributions.hpp"

namespace triode_draws {
namespace {

constexpr Int most_count = std::numeric_limits<Int>::max();
constexpr double half_log_two_pi = 0.5 * 1.8378770664093453;

double real(Int count) { return static_cast<double>(count); }

/// Out of range, it is negative, as on the processors that NumPy's streams were fixed on.
Int whole_part(double x) { return std::fabs(x) < 0x1p63 ? Int(std::floor(x)) : -most_count - 1; }

/// Stirling's series, after shifting the argument to about seven.
double log_gamma(double x) {
  static constexpr std::array series{
      -1.39243221690590e+00,  1.796443723688307e-01, -2.955065359477124e-02, 6.410256410256410e-03,
      -1.917526917526918e-03, 8.417508417508418e-04, -5.952380952380952e-04, 7.936507936507937e-04,
      -2.777777777777778e-03, 8.333333333333333e-02};
  if (x == 1 || x == 2) return 0;
  const int shift = x < 7 ? static_cast<int>(7 - x) : 0;
  const double z = x + shift, inverse_square = (1 / z) * (1 / z);
  double sum = 0;
  for (const double coefficient : series) sum = sum * inverse_square + coefficient;
  double value = sum / z + half_log_two_pi + (z - 0.5) * std::log(z) - z;
  for (int k = 1; k <= shift; ++k) value -= std::log(z - k);
  return value;
}

double log_factorial(const Stream& s, Int n) {
  static const auto exact = [] {
    std::array<double, 126> table{};
    long double factorial = 1;
    for (int k = 1; k < std::ssize(table); ++k)
      table[k] = static_cast<double>(std::log(factorial *= k));
    return table;
  }();
  const double x = real(n);
  if (s.is_legacy) return log_gamma(x + 1);
  if (n < std::ssize(exact)) return exact[n];
  return (x + 0.5) * std::log(x) - x +
         (0.9189385332046728 + (1 / x) * (1 / 12.0 - 1 / (360 * x * x)));
}

/// Hörmann's transformed rejection with squeeze, PTRS (1993).
Int large_poisson(const Stream& s, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean), a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = uniform(s) - 0.5, v = uniform(s), edge = 0.5 - std::fabs(u);
    const Int k = whole_part((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (edge < 0.013 && v > edge)) continue;
    const double hat =
        std::log(v) + std::log(1.1239 + 1.1328 / (b - 3.4)) - std::log(a / (edge * edge) + b);
    if (hat <= -mean + real(k) * std::log(mean) - log_gamma(real(k) + 1)) return k;
  }
}

Int binomial_by_search(const Stream& s, Int n, double p) {
  const double q = 1 - p, mean = real(n) * p;
  const double none = std::exp(real(n) * (s.is_legacy ? std::log(q) : std::log1p(-p)));
  const Int far = Int(std::min(real(n), mean + 10 * std::sqrt(mean * q + 1)));
  while (true) {
    double rest = uniform(s), mass = none;
    for (Int k = 0; k <= far; ++k) {
      if (!(rest > mass)) return k;
      rest -= mass;
      mass = real(n - k) * p * mass / (real(k + 1) * q);
    }
  }
}

/// The algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), for a chance of at most a half.
/// Its hat is a triangle, two parallelograms and two exponential tails.
class LargeBinomial {
 public:
  LargeBinomial(Int trials, double chance, bool is_misprinted)
      : is_misprinted_(is_misprinted), n_(trials), p_(chance) {}

  Int draw(const Stream& s) const {
    while (true) {
      const double u = uniform(s) * whole_area_, v = uniform(s);
      if (u <= triangle_) return whole_part(middle_ - triangle_ * v + u);
      if (const auto point = outside_triangle(u, v); point && accepts(point->first, point->second))
        return point->first;
    }
  }

 private:
  static double rate(double a) { return a * (1 + a / 2); }

  /// A count and a height.
  std::optional<std::pair<Int, double>> outside_triangle(double u, double v) const {
    if (u <= body_) {
      const double x = left_ + (u - triangle_) / c_;
      const double height = v * c_ + 1 - std::fabs(real(mode_) - x + 0.5) / triangle_;
      return height > 1 ? std::nullopt : std::optional(std::pair(whole_part(x), height));
    }
    const bool is_left = u <= with_left_tail_;
    const Int k =
        whole_part(is_left ? left_ + std::log(v) / left_rate_ : right_ - std::log(v) / right_rate_);
    if (v == 0 || (is_left ? k < 0 : k > n_)) return std::nullopt;
    return std::pair(
        k, is_left ? v * (u - body_) * left_rate_ : v * (u - with_left_tail_) * right_rate_);
  }

  bool accepts(Int k, double height) const {
    const double away = real(std::abs(k - mode_));
    if (away <= 20 || away >= variance_ / 2 - 1) return !(height > relative_mass(k));
    const double margin =
        away / variance_ * ((away * (away / 3 + 0.625) + 1 / 6.0) / variance_ + 0.5);
    const double gaussian = -away * away / (2 * variance_), level = std::log(height);
    if (level < gaussian - margin) return true;
    return !(level > gaussian + margin) && !(level > log_relative_mass(k));
  }

  double relative_mass(Int k) const {
    const double odds = p_ / q_, a = odds * real(n_ + 1);
    double mass = 1;
    for (Int i = mode_ + 1; i <= k; ++i) mass *= a / real(i) - odds;
    for (Int i = k + 1; i <= mode_; ++i) mass /= a / real(i) - odds;
    return mass;
  }

  double log_relative_mass(Int k) const {
    const auto correction = [&](double x) {
      const double square = x * x, first = is_misprinted_ ? 13680 : 13860;
      return (first - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320;
    };
    const double sign = is_misprinted_ ? 1 : -1;
    const double wins = real(k) + 1, losses = real(n_) - real(k) + 1;
    const double modal_wins = real(mode_) + 1, modal_losses = real(n_) + 1 - real(mode_);
    return middle_ * std::log(modal_wins / wins) +
           (real(n_ - mode_) + 0.5) * std::log(modal_losses / losses) +
           real(k - mode_) * std::log(losses * p_ / (wins * q_)) + correction(modal_wins) +
           correction(modal_losses) + sign * correction(wins) + sign * correction(losses);
  }

  /// Whether the corrections to Stirling's formula have a misprint and two wrong signs.
  bool is_misprinted_;
  Int n_;
  double p_, q_ = 1 - p_, variance_ = real(n_) * p_ * q_, peak_ = real(n_) * p_ + p_;
  Int mode_ = whole_part(peak_);
  double triangle_ = std::floor(2.195 * std::sqrt(variance_) - 4.6 * q_) + 0.5;
  double middle_ = real(mode_) + 0.5, left_ = middle_ - triangle_, right_ = middle_ + triangle_;
  double c_ = 0.134 + 20.5 / (15.3 + real(mode_));
  double left_rate_ = rate((peak_ - left_) / (peak_ - left_ * p_));
  double right_rate_ = rate((right_ - peak_) / (right_ * q_));
  double body_ = triangle_ * (1 + 2 * c_), with_left_tail_ = body_ + c_ / left_rate_;
  double whole_area_ = with_left_tail_ + c_ / right_rate_;
};

Int any_binomial(const Stream& s, Int trials, double chance, bool is_misprinted) {
  if (!s.is_legacy && (trials == 0 || chance == 0)) return 0;
  const double rarer = chance <= 0.5 ? chance : 1 - chance;
  const Int count = rarer * real(trials) <= 30
                        ? binomial_by_search(s, trials, rarer)
                        : LargeBinomial(trials, rarer, is_misprinted).draw(s);
  return chance <= 0.5 ? count : trials - count;
}

template <auto draw>
void share_out(const Stream& s, Int trials, Vector<const double> chances, Vector<Int> counts) {
  for (Int k = 0; k < counts.size; ++k) counts[k] = 0;
  double rest = 1;
  for (Int k = 0; k + 1 < counts.size; rest -= chances[k++]) {
    trials -= counts[k] = draw(s, trials, chances[k] / rest);
    if (trials <= 0) return;
  }
  if (counts.size > 0) counts[counts.size - 1] = trials;
}

Stream with_methods(Stream s, bool is_legacy) {
  s.is_legacy = is_legacy;
  return s;
}

/// Stadlober's ratio of uniforms, HRUA (1989).
Int large_hypergeometric(const Stream& s, Int good, Int bad, Int taken) {
  const Int total = good + bad, n = std::min(taken, total - taken);
  const Int rare = std::min(good, bad), common = total - rare;
  const double p = real(rare) / real(total), q = s.is_legacy ? 1 - p : real(common) / real(total);
  const double centre = real(n) * p + 0.5;
  const double spread =
      std::sqrt(real(total - n) * real(s.is_legacy ? taken : n) * p * q / real(total - 1) + 0.5);
  const double width = 1.7155277699214135 * spread + 0.8989161620588988;
  const double end = std::min(real(std::min(n, rare) + 1), std::floor(centre + 16 * spread));
  const auto log_weight = [&](Int k) {
    return log_factorial(s, k) + log_factorial(s, rare - k) + log_factorial(s, n - k) +
           log_factorial(s, common - n + k);
  };
  const double at_mode = log_weight(whole_part(real(n + 1) * real(rare + 1) / real(total + 2)));
  while (true) {
    const double u = uniform(s), x = centre + width * (uniform(s) - 0.5) / u;
    if (!(x >= 0 && x < end)) continue;
    const Int k = whole_part(x);
    const double level = at_mode - log_weight(k);
    if (u * (4 - u) - 3 > level && (u * (u - level) >= 1 || 2 * std::log(u) > level)) continue;
    const Int goods = good > bad ? n - k : k;
    return n < taken ? good - goods : goods;
  }
}

Int legacy_urn(const Stream& s, Int good, Int bad, Int taken) {
  const Int rare = std::min(good, bad);
  Int left = rare;
  for (Int k = 0; k < taken && left > 0; ++k)
    left -= whole_part(uniform(s) + real(left) / real(good + bad - k));
  return good > bad ? taken - (rare - left) : rare - left;
}

Int urn(const Stream& s, Int good, Int bad, Int taken) {
  Int balls = good + bad, left = good;
  const bool takes_rest = taken > balls / 2;
  Int due = takes_rest ? balls - taken : taken;
  for (; due > 0 && left > 0 && balls > left; --due) left -= Int(masked(s, --balls)) < left ? 1 : 0;
  if (balls == left) left -= due;
  return takes_rest ? left : good - left;
}

}  // namespace

Int poisson(const Stream& s, double mean) {
  if (mean >= 10) return large_poisson(s, mean);
  if (mean == 0) return 0;
  const double threshold = std::exp(-mean);
  Int count = 0;
  for (double product = uniform(s); product > threshold; product *= uniform(s)) ++count;
  return count;
}

Int binomial(const Stream& s, Int trials, double chance) {
  return any_binomial(s, trials, chance, s.is_legacy);
}

Int earlier_binomial(const Stream& s, Int trials, double chance) {
  return any_binomial(with_methods(s, false), trials, chance, true);
}

Int negative_binomial(const Stream& s, double successes, double chance) {
  return poisson(s, (1 - chance) / chance * gamma(s, successes));
}

Int geometric(const Stream& s, double chance) {
  if (chance >= 1 / 3.0) {
    const double u = uniform(s);
    Int count = 1;
    for (double mass = chance, sum = chance; u > sum; sum += mass *= 1 - chance) ++count;
    return count;
  }
  if (s.is_legacy) return whole_part(std::ceil(std::log1p(-uniform(s)) / std::log(1 - chance)));
  const double count = std::ceil(-exponential(s) / std::log1p(-chance));
  return count >= 0x1p63 ? most_count : Int(count);
}

/// Devroye's rejection method (1986).
Int zipf(const Stream& s, double a) {
  if (!s.is_legacy && a >= 1025) return 1;
  const double power = a - 1, b = std::pow(2.0, power);
  const double least = s.is_legacy ? 0 : std::pow(0x1p63, -power);
  while (true) {
    const double u = uniform(s), v = uniform(s);
    const double x = std::floor(std::pow(u * least + (1 - u), -1 / power));
    if (x > 0x1p63 || x < 1) continue;
    const double t = std::pow(1 + 1 / x, power);
    if (v * x * (t - 1) / (b - 1) <= t / b) return whole_part(x);
  }
}

/// From 1025 on, that method never ends.
Int earlier_zipf(const Stream& s, double a) { return zipf(with_methods(s, a < 1025), a); }

/// Kemp's algorithm LK (1981).
Int logarithmic(const Stream& s, double p) {
  const double rate = s.is_legacy ? std::log(1 - p) : std::log1p(-p);
  while (true) {
    const double v = uniform(s);
    if (v >= p) return 1;
    const double x = rate * uniform(s), q = s.is_legacy ? 1 - std::exp(x) : -std::expm1(x);
    if (v > q * q) return v >= q ? 1 : 2;
    if (const Int k = whole_part(1 + std::log(v) / std::log(q)); k >= 1 && v != 0) return k;
  }
}

Int hypergeometric(const Stream& s, Int good, Int bad, Int taken) {
  if (s.is_legacy ? taken > 10 : taken >= 10 && taken <= good + bad - 10)
    return large_hypergeometric(s, good, bad, taken);
  return s.is_legacy ? legacy_urn(s, good, bad, taken) : urn(s, good, bad, taken);
}

void multinomial(const Stream& s, Int trials, Vector<const double> chances, Vector<Int> counts) {
  share_out<binomial>(s, trials, chances, counts);
}

void earlier_multinomial(const Stream& s, Int trials, Vector<const double> chances,
                         Vector<Int> counts) {
  share_out<earlier_binomial>(s, trials, chances, counts);
}

}  // namespace triode_draws
