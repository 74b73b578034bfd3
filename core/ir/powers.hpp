// Powers whose exponent is a multiple of one half and at most 8 in size, rounded correctly but for
// subnormal results. They take a few multiplications in twice the precision, and no branch, so with
// a constant exponent nearly all of this folds away. The hypotenuse is computed in the same way.
//
// Constant folding, the interpreter and generated code share this text. Whoever includes it defines
// TRIODE_INLINE, and `fused`, `root`, `whole_part` and `absolute` on doubles: fma, sqrt, floor and
// fabs.

#ifndef TRIODE_POWERS
#define TRIODE_POWERS
namespace triode::kernel::powers {

/// The sum of its parts, of which the second is tiny beside the first.
struct Pair {
  double high, low;
};

TRIODE_INLINE Pair either(bool first, Pair a, Pair b) {
  return {first ? a.high : b.high, first ? a.low : b.low};
}

TRIODE_INLINE Pair times(Pair a, double b) {
  const double high = a.high * b;
  return {high, fused(a.low, b, fused(a.high, b, -high))};
}

TRIODE_INLINE Pair times(Pair a, Pair b) {
  const Pair most = times(a, b.high);
  return {most.high, fused(a.high, b.low, most.low)};
}

TRIODE_INLINE Pair inverse(Pair a) {
  const double high = 1 / a.high;
  return {high, high * fused(-a.low, high, fused(-a.high, high, 1))};
}

/// Takes in one binary digit of `count`, unless it comes before the second.
TRIODE_INLINE Pair with_digit(Pair power, double x, double count, double digit) {
  const Pair square = times(power, power);
  const bool set = count - 2 * digit * whole_part(count * (0.5 / digit)) >= digit;
  return either(count >= 2 * digit, either(set, times(square, x), square), power);
}

TRIODE_INLINE Pair unrounded(double x, double y) {
  const double size = y < 0 ? -y : y;
  const double count = whole_part(size);
  const bool half = size != count;
  // Under a root, the signs of zero and of infinity do not count.
  const double base = !half ? x : x < -0x1.fffffffffffffp1023 ? -x : x + 0;
  const Pair whole =
      with_digit(with_digit(with_digit({base, 0}, base, count, 4), base, count, 2), base, count, 1);
  const double high = root(base);
  const Pair radical{high, fused(-high, high, base) / (2 * high)};
  const Pair power = either(half, either(count == 0, radical, times(whole, radical)),
                            either(count == 0, {1, 0}, whole));
  return either(y < 0, inverse(power), power);
}

TRIODE_INLINE bool is_simple(double y) { return (2 * y == whole_part(2 * y)) & (y * y <= 64); }

/// Doubles have the range and the digits to spare.
TRIODE_INLINE float simple(float x, float y) { return float(unrounded(x, y).high); }

/// The base is scaled by 2^64 towards 1, so that the low parts cannot underflow.
TRIODE_INLINE double simple(double x, double y) {
  const bool small = x * x < 1;
  const Pair power = unrounded(x * (small ? 0x1p64 : 0x1p-64), y);
  const double biased = 0x1p52 + 1023 + 64 * (small ? -y : y);
  const auto scale = __builtin_bit_cast(double, __builtin_bit_cast(unsigned long, biased) << 52U);
  // The low part means nothing beside a zero or an infinity.
  const double sum = power.high + power.low;
  const double result = ((sum < 0) | (sum > 0) ? sum : power.high) * scale;
  return y == 2 ? x * x : y == -1 ? 1 / x : result;
}

/// The root of the correctly rounded sum of squares. It needs no call, which matters because the
/// modulus of a complex number is often all that keeps a loop from being plain arithmetic.
template <class T>
TRIODE_INLINE T hypot(T x, T y) {
  const double across = absolute(x), up = absolute(y);
  const double a = across > up ? across : up;
  const double b = across > up ? up : across;
  double length = root(a * a + b * b);
  if constexpr (sizeof(T) == sizeof(double)) {
    const double scale = a > 0x1p400 ? 0x1p-700 : a < 0x1p-400 ? 0x1p700 : 1;
    const double back = a > 0x1p400 ? 0x1p700 : a < 0x1p-400 ? 0x1p-700 : 1;
    const Pair large = times({a * scale, 0}, a * scale);
    const Pair small = times({b * scale, 0}, b * scale);
    const double sum = large.high + small.high;
    length = root(sum + ((large.high - sum + small.high) + (large.low + small.low))) * back;
  }
  constexpr double largest = 0x1.fffffffffffffp1023;
  return T(a > largest ? a : b > largest ? b : length);
}

}  // namespace triode::kernel::powers
#endif
