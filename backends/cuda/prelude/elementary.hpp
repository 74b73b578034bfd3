// The elementary functions of a strict program on a GPU, within one unit in the last place and
// exact where the true result can be represented. CUDA's own are neither.
//
// They need only IEEE arithmetic, so they give the same bits on every device, and on the host,
// where a program for the GPU has them in place of core's elementary.hpp.

#ifndef TRIODE_ELEMENTARY
#define TRIODE_ELEMENTARY
namespace triode::kernel::elementary {

using powers::hypot;
using wide::Exponential, wide::value, wide::Wide;

// clang-format off
TRIODE_INLINE f64 with_sign(f64 size, f64 of) { return TRIODE_BUILTIN(copysign)(size, of); }
TRIODE_INLINE bool is_negative(f64 x) { return i64(wide::bits_of(x)) < 0; }
template <class T> TRIODE_INLINE T clamped(T x, T most) { return x > most ? most : x < -most ? -most : x; }
// clang-format on

/// Below this, a function that leaves zero with a slope of 1 equals its operand. An odd one does
/// up to about the root of it.
template <class T>
constexpr f64 negligible = is_same<T, f32> ? 0x1p-26 : 0x1p-55;
template <class T>
constexpr f64 negligible_if_odd = is_same<T, f32> ? 0x1p-13 : 0x1p-28;

// The commonest function has a shorter way for each type, in which only 1 + r is kept in two parts.
TRIODE_INLINE f64 exp(f64 x) {
  x = clamped(x, 800.0);
  const wide::Nearest n(x, wide::log2_e<f64>());
  const f64 r = fused(-n.real, wide::ln2<f64>(), x);
  const wide::Pair start = wide::normalised(1, r);
  const f64 rest = fused(r * r, wide::series<true, 2, 1, 13>(r), start.low);
  const f64 shortfall = -n.real * wide::ln2<wide::Pair>().low;
  return wide::scaled(start.high + fused(shortfall, start.high + rest, rest), short(n.integer));
}

TRIODE_INLINE f32 exp(f32 x) {
  const auto madd = [](f32 a, f32 b, f32 c) { return TRIODE_BUILTIN(fmaf)(a, b, c); };
  const auto two_to = [](int n) { return __builtin_bit_cast(f32, u32(n + 127) << 23U); };
  x = clamped(x, 110.0F);
  const f32 shifted = madd(x, 0x1.715476p+0F, 0x1.8p23F), n = shifted - 0x1.8p23F;
  const int scale = short(__builtin_bit_cast(u32, shifted));
  const f32 r = madd(-n, 0x1.62e43p-1F, x), start = 1 + r;
  f32 series = madd(r, 1.0F / 5040, 1.0F / 720);
  series = madd(r, madd(r, madd(r, madd(r, series, 1.0F / 120), 1.0F / 24), 1.0F / 6), 0.5F);
  const f32 rest = madd(r * r, series, 1 - start + r);
  const f32 power = start + madd(n * 0x1.05c61p-29F, start + rest, rest);
  return power * two_to(scale >> 1) * two_to(scale - (scale >> 1));
}

template <class T>
TRIODE_INLINE T exp2(T x) {
  if (x != x) return x;
  return T(Exponential(wide::ln2<Wide<T>>() * clamped<f64>(x, 1100)).times_two_to(0));
}

template <class T>
TRIODE_INLINE T expm1(T x) {
  if (!(absolute(x) > negligible<T>)) return x;
  const Exponential<Wide<T>> power(clamped<f64>(x, 800));
  return T(x > 50 ? power.times_two_to(0) : x < -50 ? -1 : value(power.less_one()));
}

/// `finite` gives the value where the logarithm of x is finite.
template <class T, class Function>
TRIODE_INLINE T logarithmic(T x, Function finite) {
  return T(x > 0 && x < T(inf) ? value(finite()) : x == 0 ? -inf : x > 0 ? inf : nan);
}

template <class T>
TRIODE_INLINE T log(T x) {
  return logarithmic(x, [x] { return wide::log(Wide<T>(x)); });
}

template <class T>
TRIODE_INLINE T log2(T x) {
  return logarithmic(x, [x] { return wide::log(Wide<T>(x)) * wide::log2_e<Wide<T>>(); });
}

template <class T>
TRIODE_INLINE T log10(T x) {
  return logarithmic(x, [x] { return wide::log(Wide<T>(x)) * wide::log10_e<Wide<T>>(); });
}

template <class T>
TRIODE_INLINE T log1p(T x) {
  if (absolute(x) < negligible<T>) return x;
  return logarithmic(x + 1, [x] { return wide::log(Wide<T>(x) + 1); });
}

template <class T>
TRIODE_INLINE T sinh(T x) {
  const f64 size = clamped(absolute(x), 800.0);
  if (!(size > negligible_if_odd<T>)) return x;
  const Exponential<Wide<T>> power(size);
  if (size > 25) return T(with_sign(power.times_two_to(-1), x));
  const Wide<T> excess = power.less_one();
  return T(with_sign(value(excess + excess / (excess + 1)) / 2, x));
}

template <class T>
TRIODE_INLINE T cosh(T x) {
  if (x != x) return x;
  const Exponential<Wide<T>> power(clamped(absolute(x), 800.0));
  if (absolute(x) > 25) return T(power.times_two_to(-1));
  const Wide<T> whole = power.less_one() + 1;
  return T(value(whole + Wide<T>(1) / whole) / 2);
}

template <class T>
TRIODE_INLINE T tanh(T x) {
  const f64 size = clamped(absolute(x), 25.0);
  if (!(size > negligible_if_odd<T>)) return x;
  const Wide<T> excess = Exponential<Wide<T>>(2 * size).less_one();
  return T(with_sign(value(excess / (excess + 2)), x));
}

/// log(x + sqrt(x^2 + offset)), for an offset of 1 or -1
template <class W>
TRIODE_INLINE f64 area(f64 x, f64 offset) {
  const bool huge = x > 0x1p40;
  const W half_or_all = huge ? W(x) : wide::square_root(W(x) * x + offset) + x;
  return value(wide::log(half_or_all) + wide::ln2<W>() * (huge ? 1 : 0));
}

template <class T>
TRIODE_INLINE T asinh(T x) {
  const f64 size = absolute(x);
  return size > negligible_if_odd<T> && size < inf ? T(with_sign(area<Wide<T>>(size, 1), x)) : x;
}

template <class T>
TRIODE_INLINE T acosh(T x) {
  return T(x == T(inf) ? inf : x >= 1 ? area<Wide<T>>(x, -1) : nan);
}

template <class T>
TRIODE_INLINE T atanh(T x) {
  const f64 size = absolute(x);
  if (size < negligible_if_odd<T>) return x;
  if (!(size < 1)) return T(size == 1 ? with_sign(inf, x) : nan);
  return T(with_sign(value(wide::log((Wide<T>(size) + 1) / (Wide<T>(1) - size))) / 2, x));
}

template <class T>
TRIODE_INLINE T cbrt(T x) {
  const f64 size = absolute(x);
  if (!(size > 0 && size < inf)) return x;
  return T(with_sign(Exponential(wide::log(Wide<T>(size)) / 3).times_two_to(0), x));
}

template <class T>
TRIODE_INLINE T pow(T x, T y) {
  if (powers::is_simple(y)) return powers::simple(x, y);
  const f64 size = absolute(x);
  const bool whole = whole_part(y) == y, odd = whole && whole_part(0.5 * y) != 0.5 * y;
  if (x == 1) return x;
  if (x != x || y != y || (x < 0 && size < inf && !whole)) return T(nan);
  f64 result = size == 1 ? 1 : (size > 1) == (y > 0) ? inf : 0;
  if (size > 0 && size < inf) {
    const Wide<T> exponent = wide::log<2>(Wide<T>(size)) * y;
    if (absolute(wide::leading(exponent)) < 800) result = Exponential(exponent).times_two_to(0);
  }
  return T(odd ? with_sign(result, x) : result);
}

/// The sine of a turn with so many more quarters.
template <class W>
TRIODE_INLINE f64 sine(const wide::Turn<W>& turn, int more) {
  const int quarters = turn.quarters + more;
  const f64 size = (quarters & 1) != 0 ? value(turn.cosine()) : value(turn.sine());
  return (quarters & 2) != 0 ? -size : size;
}

template <class T>
TRIODE_INLINE T sin(T x) {
  const f64 size = absolute(x);
  if (size < negligible_if_odd<T>) return x;
  return T(size < inf ? sine(wide::turn<Wide<T>>(size), x < 0 ? 2 : 0) : nan);
}

template <class T>
TRIODE_INLINE T cos(T x) {
  return T(absolute(x) < inf ? sine(wide::turn<Wide<T>>(absolute(x)), 1) : nan);
}

template <class T>
TRIODE_INLINE T tan(T x) {
  const f64 size = absolute(x);
  if (size < negligible_if_odd<T>) return x;
  if (!(size < inf)) return T(nan);
  const wide::Turn<Wide<T>> turn = wide::turn<Wide<T>>(size);
  const bool odd = (turn.quarters & 1) != 0;
  const Wide<T> up = turn.sine(), across = turn.cosine();
  const f64 ratio = value((odd ? -across : up) / (odd ? up : across));
  return T(x < 0 ? -ratio : ratio);
}

/// The other side of a right triangle whose hypotenuse is 1.
template <class W>
TRIODE_INLINE W other_side(f64 side) {
  return wide::square_root(-(W(side) * side) + 1);
}

/// An angle of the first quadrant, mirrored in the vertical axis if x is negative.
template <class W>
TRIODE_INLINE f64 mirrored(W angle, f64 x) {
  return value(is_negative(x) ? wide::half_pi<W>() * 2 - angle : angle);
}

template <class T>
TRIODE_INLINE T asin(T x) {
  const f64 size = absolute(x);
  if (size < negligible_if_odd<T>) return x;
  return T(with_sign(value(wide::angle<Wide<T>>(size, other_side<Wide<T>>(size))), x));
}

template <class T>
TRIODE_INLINE T acos(T x) {
  return T(mirrored(wide::angle<Wide<T>>(other_side<Wide<T>>(x), absolute(x)), x));
}

template <class T>
TRIODE_INLINE T atan2(T y, T x) {
  if (x != x || y != y) return T(nan);
  f64 up = absolute(y), across = absolute(x);
  if (up == inf || across == inf) up = up == inf ? 1 : 0, across = across == inf ? 1 : 0;
  const int n = wide::binade(up > across ? up : across);
  const Wide<T> angle = up == 0 ? Wide<T>(0)
                        : up / across < 0x1p-60
                            ? Wide<T>(up / across)
                            : wide::angle<Wide<T>>(wide::scaled(up, -n), wide::scaled(across, -n));
  return T(with_sign(mirrored(angle, x), y));
}

template <class T>
TRIODE_INLINE T atan(T x) {
  if (absolute(x) < negligible_if_odd<T>) return x;
  return T(with_sign(value(wide::angle<Wide<T>>(clamped(absolute(x), 0x1p60), 1)), x));
}

}  // namespace triode::kernel::elementary
#endif
