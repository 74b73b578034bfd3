#include "interval.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace triode::python {
namespace {

using Bound = Interval::Bound;

/// The largest addend that counts as drift.
constexpr Bound longest_step = 0x1p14L;

Bound rounded_up(Bound x) {
  return std::fabs(x) < 0x1p64L || std::isinf(x) ? x : x + std::fabs(x) * 0x1p-60L;
}

Interval outwards(Interval a) {
  a.lo = -rounded_up(-a.lo);
  a.hi = rounded_up(a.hi);
  // An infinite bound stands for numbers that are all finite.
  a.lo = std::min(a.lo, 0x1p16000L);
  a.hi = std::max(a.hi, -0x1p16000L);
  return a;
}

Bound times(Bound a, Bound b) { return a == 0 || b == 0 ? 0 : a * b; }

/// The least power of two above `x`.
Bound power_above(Bound x) {
  return x < 1 ? 1 : std::isinf(x) ? x : std::ldexp(1.0L, std::ilogb(x) + 1);
}

Bound first_from(Bound needed, std::initializer_list<Bound> candidates) {
  const auto* found = std::ranges::lower_bound(candidates, needed);
  return found == candidates.end() ? Interval::infinite : *found;
}

bool reaches_no_higher(const Interval& a, const Interval& than) {
  return a.most() <= than.hi || (a.hi <= than.hi && a.up <= than.up);
}

/// Widens the upper side alone. `last` is the highest value of a machine int.
Interval raised(Interval guess, const Interval& found, Bound last) {
  if (reaches_no_higher(found, guess)) return guess;
  if (found.up > guess.up) guess.up = first_from(found.up, {16, 0x1p8L, longest_step});
  if (found.hi > guess.hi) guess.hi = first_from(found.hi, {0x1p50L, 0x1p58L, last});
  if (guess.most() <= last) return guess;
  guess.up = 0;
  guess.hi = first_from(found.most(), {last, 0x1p64L - 1});
  return guess;
}

}  // namespace

Interval Interval::of(DType dtype) {
  if (dtype == DType::b8) return {0, 1};
  const Bound count = std::ldexp(1.0L, 8 * size_of(dtype));
  return is_signed(dtype) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Bound Interval::magnitude() const { return std::max(-least(), most()); }

bool Interval::contains(const Interval& other) const {
  return reaches_no_higher(other, *this) && reaches_no_higher(-other, -*this);
}

Interval operator-(const Interval& a) { return {-a.hi, -a.lo, a.up, a.down}; }

Interval operator+(const Interval& a, const Interval& b) {
  if (b.drifts() && !a.drifts()) return b + a;
  if (a.drifts() && b.magnitude() <= longest_step)
    return {a.lo, a.hi, std::max(a.down, -b.least()), std::max(a.up, b.most())};
  return outwards({a.lo + b.lo, a.hi + b.hi, a.down + b.down, a.up + b.up});
}

Interval operator-(const Interval& a, const Interval& b) { return a + -b; }

Interval operator*(const Interval& a, const Interval& b) {
  const auto [lo, hi] = std::minmax({times(a.least(), b.least()), times(a.least(), b.most()),
                                     times(a.most(), b.least()), times(a.most(), b.most())});
  return outwards({lo, hi});
}

namespace intervals {

Interval hull(const Interval& a, const Interval& b) {
  if (a.contains(b)) return a;
  if (b.contains(a)) return b;
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), std::max(a.down, b.down),
          std::max(a.up, b.up)};
}

Interval meet(const Interval& a, const Interval& b) {
  const Interval& below = b.least() > a.least() ? b : a;
  const Interval& above = b.most() < a.most() ? b : a;
  return {below.lo, above.hi, below.down, above.up};
}

Interval widen(const Interval& guess, const Interval& found) {
  const Interval machine = Interval::of(DType::i64);
  return -raised(-raised(guess, found, machine.hi), -found, -machine.lo);
}

Interval max(const Interval& a, const Interval& b) {
  const Interval below = meet(a, b);
  const Interval above = hull(a, b);
  return {below.lo, above.hi, below.down, above.up};
}

Interval min(const Interval& a, const Interval& b) { return -max(-a, -b); }

Interval floor_div(const Interval& a, const Interval& b) {
  if (b.least() < 0) return Interval::around_zero(a.magnitude());
  const Bound divisor = std::max(b.least(), 1.0L);
  // Rounding a drifting bound down could lose most of one more.
  const Bound lost = a.down > 0 ? 1 : 0;
  return outwards({std::min(std::floor(a.lo / divisor), 0.0L) - lost,
                   std::max(std::ceil(a.hi / divisor), 0.0L), a.down / divisor, a.up / divisor});
}

Interval mod(const Interval& a, const Interval& b) {
  const Interval all = outwards({std::min(b.lo + 1, 0.0L), std::max(b.hi - 1, 0.0L), b.down, b.up});
  const Interval found = b.drifts() ? hull(b, {0, 0}) : all;
  return a.least() >= 0 && b.least() >= 0 ? meet(found, hull(a, {0, 0})) : found;
}

Interval bit_and(const Interval& a, const Interval& b) {
  Interval found = bit_or(a, b);
  for (const Interval& side : {a, b})
    if (side.least() >= 0) found = meet(found, hull(side, {0, 0}));
  return found;
}

Interval bit_or(const Interval& a, const Interval& b) {
  const Interval both = hull(a, b);
  const Bound limit = power_above(std::max(-both.least() - 1, both.most()));
  return {both.least() >= 0 ? 0 : -limit, limit - 1};
}

Interval power(const Interval& a, const Interval& b) {
  const Bound most = std::pow(std::max(a.magnitude(), 1.0L), std::max(b.most(), 0.0L));
  const Bound limit = rounded_up(std::round(most));
  const bool even = b.least() == b.most() && std::fmod(b.most(), 2) == 0;
  return {a.least() >= 1 ? 1 : a.least() >= 0 || even ? 0 : -limit, limit};
}

Interval shift_left(const Interval& a, const Interval& b) { return a * power({2, 2}, b); }

Interval shift_right(const Interval& a, const Interval& b) {
  const Bound divisor = std::exp2(std::clamp(b.least(), 0.0L, 0x1p12L));
  return floor_div(a, {divisor, Interval::infinite});
}

}  // namespace intervals
}  // namespace triode::python
