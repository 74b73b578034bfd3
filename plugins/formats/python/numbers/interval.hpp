// Intervals: bounds on a whole number, of any size.
//
// A counter has no bound but time. So an interval may also drift: at tick t of the program, its
// number lies in [lo - t * down, hi + t * up]. An addition takes a tick, and no program lives for
// more than 2^48 of them in a row. That lets `count += 1` keep its interval around a loop.

#pragma once

#include <limits>

#include <triode/ir/dtype.hpp>

namespace triode::python {

struct Interval {
  /// Exact up to 2^64. Beyond that, operations round outwards.
  using Bound = long double;
  static constexpr Bound infinite = std::numeric_limits<Bound>::infinity();
  static constexpr Bound ticks = 0x1p48L;

  Bound lo = -infinite;
  Bound hi = infinite;
  Bound down = 0;
  Bound up = 0;

  /// All the values of an integer type or of bool.
  static Interval of(DType dtype);
  static Interval around_zero(Bound magnitude) { return {-magnitude, magnitude}; }

  Bound least() const { return lo - ticks * down; }
  Bound most() const { return hi + ticks * up; }
  Bound magnitude() const;
  bool drifts() const { return down > 0 || up > 0; }
  bool contains(const Interval& other) const;

  bool operator==(const Interval&) const = default;
};

Interval operator-(const Interval& a);
Interval operator+(const Interval& a, const Interval& b);
Interval operator-(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);

namespace intervals {

Interval hull(const Interval& a, const Interval& b);
Interval meet(const Interval& a, const Interval& b);
/// Contains both, and is one of few, so that widening a loop's guess again and again ends.
Interval widen(const Interval& guess, const Interval& found);

Interval min(const Interval& a, const Interval& b);
Interval max(const Interval& a, const Interval& b);
Interval floor_div(const Interval& a, const Interval& b);
Interval mod(const Interval& a, const Interval& b);
Interval bit_and(const Interval& a, const Interval& b);
/// Also serves for exclusive or.
Interval bit_or(const Interval& a, const Interval& b);
/// These three ignore negative values of `b`.
Interval power(const Interval& a, const Interval& b);
Interval shift_left(const Interval& a, const Interval& b);
Interval shift_right(const Interval& a, const Interval& b);

}  // namespace intervals
}  // namespace triode::python
