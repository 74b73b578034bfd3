// The elementary functions that follow from one exponential, logarithm or arctangent, and whose
// SLEEF forms take longer than NumPy's. They are within one unit in the last place, and have no
// branch and no table, so the host compiler vectorises them where they stand.
//
// A float is computed in double with shorter series. A double keeps a second part wherever a
// rounding would show. This text follows powers.hpp, and is shared as that is.

#ifndef TRIODE_EXPONENTIALS
#define TRIODE_EXPONENTIALS
namespace triode::kernel::exponentials {

using powers::Pair;
using Bits = unsigned long;

// clang-format off
template <class T> constexpr bool is_double = sizeof(T) == sizeof(double);
constexpr double infinity = __builtin_bit_cast(double, 0x7ff0000000000000UL);
constexpr double invalid = __builtin_bit_cast(double, 0x7ff8000000000000UL);
/// Adding it rounds a number to a whole one, which the low bits then hold.
constexpr double shifter = 0x1.8p52;
/// The first part has room to be multiplied by any exponent.
constexpr Pair ln2{0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
/// Here it is the nearest double instead.
constexpr Pair nearest_ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

TRIODE_INLINE Bits bits_of(double x) { return __builtin_bit_cast(Bits, x); }
TRIODE_INLINE double from_bits(Bits bits) { return __builtin_bit_cast(double, bits); }
TRIODE_INLINE double with_sign(double size, double of) { return __builtin_copysign(size, of); }
TRIODE_INLINE double two_to(double whole) { return from_bits(bits_of(whole + (shifter + 1023)) << 52U); }
/// These two let NaN through.
TRIODE_INLINE double at_most(double limit, double x) { return limit < x ? limit : x; }
TRIODE_INLINE double at_least(double limit, double x) { return limit > x ? limit : x; }
/// A narrow integer makes the host compiler work on two vectors at once, which hides latency.
TRIODE_INLINE int narrow(double whole) { return static_cast<int>(bits_of(whole + shifter)); }
/// `a` is the larger, or a multiple of the sum's last place.
TRIODE_INLINE Pair sum(double a, double b) { return {a + b, b - ((a + b) - a)}; }
// clang-format on

/// By Horner's rule in x squared, which halves the chain of steps. The constant comes first.
template <class... More>
TRIODE_INLINE double series(double x, double first, double second, More... more) {
  if constexpr (sizeof...(more) == 0) {
    return fused(second, x, first);
  } else if constexpr (sizeof...(more) == 1) {
    return fused(more..., x * x, fused(second, x, first));
  } else {
    return fused(series(x, more...), x * x, fused(second, x, first));
  }
}

/// exp(x + low) = 2^n (1 + r + rest), for |x| up to 1400. The series are Chebyshev fits.
template <class T>
struct Exponential {
  double n, r, rest;

  TRIODE_INLINE explicit Exponential(double x, double low = -0.0)
      : n(fused(x, 0x1.71547652b82fep0, shifter) - shifter), r(fused(-n, nearest_ln2.high, x)) {
    if constexpr (is_double<T>) {
      const double tail =
          fused(r,
                series(r, 0x1.5555555555557p-3, 0x1.5555555555556p-5, 0x1.11111111100d3p-7,
                       0x1.6c16c16c162cfp-10, 0x1.a01a01abeccc3p-13, 0x1.a01a01a6db488p-16,
                       0x1.71de02225a2f3p-19, 0x1.27e4db5bb725ap-22, 0x1.af4e092e1705bp-26,
                       0x1.1f7315649f2d7p-29),
                0.5);
      const double missing = fused(-n, nearest_ln2.low, low);
      rest = fused(r * r, tail, fused(missing, fused(r * r, tail, r), missing));
    } else {
      rest = r * r *
             series(r, 0x1.0000000b95df5p-1, 0x1.5555555a7b04dp-3, 0x1.5554e8e8cf598p-5,
                    0x1.1110e0e528fc9p-7, 0x1.6d434d32cc595p-10, 0x1.a12515da60daep-13);
    }
  }

  /// 2^exponent (1 + r + rest) - 1
  TRIODE_INLINE Pair less_one(double exponent) const {
    const double scale = two_to(exponent), start = scale - 1;
    if constexpr (!is_double<T>) return {fused(scale, r + rest, start), 0};
    const double most = fused(scale, r, start);
    return sum(most, fused(scale, rest, fused(scale, r, start - most) + ((scale - start) - 1)));
  }
};

/// Beyond this power of two, a 1 is lost beside an exponential, and the rest is a factor.
constexpr double far = 200;

template <class T>
TRIODE_INLINE Pair quotient(Pair a, Pair b) {
  if constexpr (!is_double<T>) return {a.high / b.high, 0};
  const double inverse = 1 / b.high, most = a.high * inverse;
  return {most, inverse * fused(-most, b.low, fused(-most, b.high, a.high) + a.low)};
}

TRIODE_INLINE Pair plus(double whole, Pair a) {
  const Pair most = sum(at_least(whole, a.high), at_most(whole, a.high));
  return {most.high, most.low + a.low};
}

template <class T>
TRIODE_INLINE T expm1(T x) {
  const Exponential<T> power(at_most(712, at_least(-50, x)));
  const double near = at_most(far, power.n);
  return T(with_sign(power.less_one(near).high * two_to(power.n - near), x));
}

/// That of a float is a rational fit, as far as where it rounds to 1.
template <class T>
TRIODE_INLINE T tanh(T x) {
  if constexpr (is_double<T>) {
    const Exponential<T> power(at_most(40, 2 * absolute(x)));
    const Pair excess = power.less_one(narrow(power.n));
    const Pair ratio = quotient<T>(excess, plus(2, excess));
    return with_sign(ratio.high + ratio.low, x);
  } else {
    const double near = at_most(9.25, at_least(-9.25, x)), z = near * near;
    return T(near *
             series(z, 1, 0x1.17f9f9065cbeep-3, 0x1.f9844b8445a58p-9, 0x1.d1f5254164e25p-16,
                    0x1.01d90a01adaf3p-25, -0x1.9e77de43c05a5p-37) /
             series(z, 1, 0x1.e152511bc5f65p-2, 0x1.bdb472a4c4be4p-6, 0x1.9adb41374da2fp-12,
                    0x1.552a4600e8878p-20));
  }
}

/// (exp(x) + sign exp(-x)) / 2 for a positive x = n log(2) + r, by the addition theorems.
template <class T>
TRIODE_INLINE double hyperbolic(double x, double sign) {
  const Exponential<T> power(at_most(712, x));
  const double near = at_most(far, power.n), r = power.r, z = r * r;
  const double up = two_to(near - 1), down = sign * two_to(-near - 1);
  const double own = up + down, other = up - down, most = fused(other, r, own);
  double rest = 0;
  if constexpr (is_double<T>) {
    const double missing = power.n * -nearest_ln2.low;
    const double even = series(z, 0.5, 0x1.5555555555557p-5, 0x1.6c16c16c15a5fp-10,
                               0x1.a01a01a9ed901p-16, 0x1.27e4d40eb84dfp-22, 0x1.1f7f3b37e9a58p-29);
    const double odd = series(z, 0x1.5555555555556p-3, 0x1.11111111109afp-7, 0x1.a01a01a7c73c0p-13,
                              0x1.71de0da24602dp-19, 0x1.af38c67fbb53ep-26);
    const double lost = fused(other, r, own - most) + ((up - own) + down);
    const double higher = fused(own, even, other * r * odd);
    const double slope = fused(z, higher, most) - 2 * down;
    rest = fused(z, higher, fused(missing, slope, lost));
  } else {
    const double even =
        series(z, 0x1.0000000b95df5p-1, 0x1.5554e8e8cf598p-5, 0x1.6d434d32cc595p-10);
    const double odd = series(z, 0x1.5555555a7b04dp-3, 0x1.1110e0e528fc9p-7, 0x1.a12515da60daep-13);
    rest = z * fused(own, even, other * r * odd);
  }
  return (most + rest) * two_to(narrow(power.n - near));
}

template <class T>
TRIODE_INLINE T sinh(T x) {
  return T(with_sign(hyperbolic<T>(absolute(x), -1), x));
}

template <class T>
TRIODE_INLINE T cosh(T x) {
  return T(hyperbolic<T>(absolute(x), 1));
}

/// x = 2^k (1 + f), with 1 + f between the roots of one half and two. x is positive and normal.
struct Binade {
  double k, f;

  TRIODE_INLINE explicit Binade(double x) {
    constexpr Bits root_of_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    const Bits moved = bits_of(x) + (one - root_of_half);
    k = from_bits(moved >> 52U | bits_of(0x1p52)) - (0x1p52 + 1023);
    f = from_bits((moved & 0xfffffffffffffU) + root_of_half) - 1;
  }
};

/// log(1 + f) = 2 s + s^3 odd_terms(s^2), where s = f / (2 + f).
template <class T>
TRIODE_INLINE double odd_terms(double z) {
  if constexpr (is_double<T>)
    return series(z, 0x1.5555555555558p-1, 0x1.99999999952d8p-2, 0x1.2492492df26cep-2,
                  0x1.c71c62e40b94dp-3, 0x1.7462b5152e8e0p-3, 0x1.39fe52a20d649p-3,
                  0x1.2b58f4c8d9f6cp-3);
  return series(z, 0x1.5555554bb1c3ep-1, 0x1.9999eb637b170p-2, 0x1.245c40ded7007p-2,
                0x1.ddcf66cb3bf9dp-3);
}

template <class T>
TRIODE_INLINE T log1p(T x) {
  const double whole = 1 + double(x);
  const auto [k, f] = Binade(whole);
  const double s = f / (2 + f), z = s * s;
  // What the first sum has lost, over that sum.
  const double lost = (x - (whole - 1)) * two_to(-at_most(far, k)) * series(s, 1, -2, 2, -2);
  const double small = fused(s, fused(z, odd_terms<T>(z), 0.5 * f * f), fused(k, ln2.low, lost));
  const Pair most = sum(k * ln2.high, f);
  const double value = with_sign(most.high + (most.low + fused(-0.5 * f, f, small)), x);
  return T(whole > 0 ? (whole < infinity ? value : whole) : whole == 0 ? -infinity : invalid);
}

/// Of a positive, finite number, and to 64 bits for a double.
template <class T>
TRIODE_INLINE Pair logarithm(double x) {
  const bool is_tiny = is_double<T> && x < 0x1p-1000;
  const auto [biased, f] = Binade(is_tiny ? x * 0x1p100 : x);
  const double k = is_tiny ? biased - 100 : biased;
  const Pair s = quotient<T>({f, -0.0}, sum(2, f));
  const double z = s.high * s.high;
  if constexpr (!is_double<T>)
    return {fused(k, ln2.high + ln2.low, s.high * fused(z, odd_terms<T>(z), 2)), 0};
  const double z_low = fused(s.high, s.high, -z), most = fused(z, 0.4, 2.0 / 3);
  const Pair cube = powers::times({z, z_low}, s.high);
  const double higher = series(z, -0x1.999999999999ap-56, 0x1.2492492492521p-2,
                               0x1.c71c71c6eaa18p-3, 0x1.745d177a95918p-3, 0x1.3b1395d249840p-3,
                               0x1.1118c7da60720p-3, 0x1.df7ccb0ee6412p-4, 0x1.e02e5964c1526p-4);
  const double lost = fused(z, 0.4, 2.0 / 3 - most) + fused(z_low, 0.4, 0x1.5555555555555p-55);
  const Pair factor{most, fused(z, higher, lost)};
  const Pair rest = powers::times(cube, factor);
  const Pair first = sum(k * ln2.high, 2 * s.high), second = sum(first.high, rest.high);
  // The slope of 2 atanh(s) carries the low part of s.
  const double low = fused(s.low, series(z, 2, 2, 2), fused(k, ln2.low, rest.low));
  return sum(second.high, (first.low + second.low) + low);
}

/// For an exponent that is not zero. `in_pairs` says whether the caller has two vectors of them.
template <class T, bool in_pairs = true>
TRIODE_INLINE T pow(T x, T y) {
  const double size = absolute(x);
  const Pair finite = logarithm<T>(size);
  const double log = size == 0 ? -infinity : size < infinity ? finite.high : size;
  const double product = log * (x == 1 ? 0 : at_most(0x1p100, at_least(-0x1p100, y)));
  const double low = fused(finite.low, y, fused(log, y, -product));
  const Exponential<T> power(at_most(1100, at_least(-1100, product)),
                             absolute(low) < 1e-9 ? low : 0);
  const Pair start = sum(1, power.r);
  const double half = in_pairs ? narrow(power.n) >> 1 : whole_part(0.5 * power.n);
  const double mantissa = start.high + (is_double<T> ? start.low + power.rest : power.rest);
  const double value = mantissa * two_to(half) * two_to(power.n - half);
  const double by_parity = with_sign(value, whole_part(0.5 * y) != 0.5 * y ? x : 1);
  return T(whole_part(y) == y ? by_parity : (x < 0 ? size : infinity) < infinity ? invalid : value);
}

/// The angle is a multiple of an eighth of a turn, and an arctangent of at most half of that.
template <class T>
TRIODE_INLINE T atan2(T y, T x) {
  constexpr Pair eighth{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
  const double up = absolute(y), across = absolute(x);
  const double least = at_most(up, across), most = at_least(up, across);
  // The scale keeps the sum from overflowing, and the quotient's remainder from vanishing.
  const double scale = !is_double<T> ? 1 : most < 0x1p600 ? 0x1p300 : 0x1p-100;
  const double a = most < infinity ? least * scale : least < infinity ? 0 : 1;
  const double b = (most > 0 ? most : infinity) < infinity ? most * scale : 1;
  const double turned = static_cast<int>(a > 0.4142 * b);
  const Pair t = quotient<T>(sum(-turned * b, a), sum(b, turned * a));
  const double z = t.high * t.high;
  const double terms =
      is_double<T> ? series(z, -0x1.5555555555555p-2, 0x1.9999999999346p-3, -0x1.2492492435cefp-3,
                            0x1.c71c71850a87cp-4, -0x1.745d0b2091602p-4, 0x1.3b12624a748ddp-4,
                            -0x1.10fa6d5c134a0p-4, 0x1.dfe595fbcecdep-5, -0x1.a095f1348d5e3p-5,
                            0x1.41582779ac536p-5, -0x1.3a17becee1f16p-6)
                   : series(z, -0x1.55555446b5faap-2, 0x1.99972fe6f3888p-3, -0x1.2420146066599p-3,
                            0x1.b80d6ccf2094ep-4, -0x1.083c3585eeb41p-4);
  const double rest = fused(z, fused(t.high, terms, -t.low), t.low);
  const double side = with_sign(1, x), sign = up > across ? -side : side;
  const double eighths = fused(sign, turned, up > across ? 2 : 2 - 2 * side);
  const Pair angle = sum(eighths * eighth.high, sign * t.high);
  const double value =
      angle.high + fused(sign, rest, is_double<T> ? fused(eighths, eighth.low, angle.low) : 0);
  return T(up + across >= 0 ? with_sign(value, y) : invalid);
}

template <class T>
TRIODE_INLINE T atan(T x) {
  return atan2<T>(x, 1);
}

/// An estimate of the inverse root from the bits is refined without a division.
template <class T>
TRIODE_INLINE T cbrt(T given) {
  const double size = absolute(given);
  const double x = size * (size < 1 ? 0x1p300 : 0x1p-300);
  const double third = (from_bits(bits_of(x) >> 32U | bits_of(0x1p52)) - 0x1p52) * (1.0 / 3);
  const double rough = from_bits(bits_of((0x1p52 + 0x553ef100) - third) << 32U);
  const double miss = fused(-x * rough, rough * rough, 1);
  const double y = rough * series(miss, 1, 1.0 / 3, 2.0 / 9, 14.0 / 81, 35.0 / 243, 91.0 / 729);
  // Newton's step, with the term of second order that the error of its slope calls for.
  const double guess = x * (y * y), square = guess * guess;
  const double step =
      fused(-fused(guess, guess, -square), guess, fused(-square, guess, x)) * (y * y);
  const double root = fused(step, fused(step * y, 2.0 / 9, 1.0 / 3), guess);
  const double value = with_sign(root * (size < 1 ? 0x1p-100 : 0x1p100), given);
  return T((size > 0 ? size : infinity) < infinity ? value : given);
}

}  // namespace triode::kernel::exponentials
#endif
