// Exponentials, logarithms and angles in twice an element's precision, from which elementary.hpp
// rounds its results. Each is a reduction of the operand followed by a Taylor series.
//
// Operands must be finite, since the low part of a pair means nothing beside an infinity. The code
// must be compiled without contraction.

#ifndef TRIODE_WIDE
#define TRIODE_WIDE
namespace triode::kernel::wide {

/// The sum of its parts, of which the second is tiny beside the first.
struct Pair {
  f64 high, low;

  TRIODE_INLINE Pair(f64 most, f64 rest = 0) : high(most), low(rest) {}
};

template <class T>
struct Wider {
  using type = f64;
};
template <>
struct Wider<f64> {
  using type = Pair;
};
template <class T>
using Wide = typename Wider<T>::type;

// clang-format off
TRIODE_INLINE f64 value(f64 a) { return a; }
TRIODE_INLINE f64 value(Pair a) { return a.high + a.low; }
TRIODE_INLINE f64 leading(f64 a) { return a; }
TRIODE_INLINE f64 leading(Pair a) { return a.high; }

TRIODE_INLINE Pair normalised(f64 large, f64 small) { return {large + small, large - (large + small) + small}; }
TRIODE_INLINE Pair plus(f64 a, f64 b, f64 rest) {
  const f64 sum = a + b, taken = sum - a;
  return normalised(sum, (a - (sum - taken)) + (b - taken) + rest);
}
TRIODE_INLINE Pair operator-(Pair a) { return {-a.high, -a.low}; }
TRIODE_INLINE Pair operator+(Pair a, f64 b) { return plus(a.high, b, a.low); }
TRIODE_INLINE Pair operator+(Pair a, Pair b) { return plus(a.high, b.high, a.low + b.low); }
TRIODE_INLINE Pair operator-(Pair a, f64 b) { return a + -b; }
TRIODE_INLINE Pair operator-(Pair a, Pair b) { return a + -b; }
TRIODE_INLINE Pair operator*(Pair a, f64 b) {
  return {a.high * b, fused(a.low, b, fused(a.high, b, -(a.high * b)))};
}
TRIODE_INLINE Pair operator*(Pair a, Pair b) {
  const Pair most = a * b.high;
  return {most.high, fused(a.high, b.low, most.low)};
}
TRIODE_INLINE Pair operator/(Pair a, Pair b) {
  const f64 inverse = 1 / b.high, most = a.high * inverse;
  return {most, fused(-most, b.low, fused(-most, b.high, a.high) + a.low) * inverse};
}
TRIODE_INLINE f64 square_root(f64 a) { return root(a); }
TRIODE_INLINE Pair square_root(Pair a) {
  const f64 most = root(a.high);
  return {most, most == 0 ? 0 : (fused(-most, most, a.high) + a.low) / (2 * most)};
}

template <class W> TRIODE_INLINE W constant(f64 high, f64 low) {
  if constexpr (is_same<W, Pair>) return {high, low};
  else return high;
}
template <class W> TRIODE_INLINE W ln2() { return constant<W>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56); }
template <class W> TRIODE_INLINE W log2_e() { return constant<W>(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56); }
template <class W> TRIODE_INLINE W log10_e() { return constant<W>(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57); }
template <class W> TRIODE_INLINE W half_pi() { return constant<W>(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54); }
// clang-format on

TRIODE_INLINE u64 bits_of(f64 x) { return __builtin_bit_cast(u64, x); }
TRIODE_INLINE f64 two_to(int n) { return __builtin_bit_cast(f64, u64(n + 1023) << 52U); }

/// x * 2^n, in two factors, since one might overflow where the product does not.
template <class W>
TRIODE_INLINE W scaled(W x, int n) {
  return x * two_to(n >> 1) * two_to(n - (n >> 1));
}

/// The integer nearest to a product that is less than 2^31.
struct Nearest {
  f64 real;
  int integer;

  TRIODE_INLINE Nearest(f64 a, f64 b) {
    const f64 shifted = fused(a, b, 0x1.8p52);
    real = shifted - 0x1.8p52;
    integer = int(bits_of(shifted));
  }
};

/// The n for which a positive x / 2^n lies between the roots of 1/2 and of 2.
TRIODE_INLINE int binade(f64 x) {
  const bool tiny = x < 0x1p-1000;
  const u64 bits = bits_of(tiny ? x * 0x1p100 : x);
  return int(i64(bits - bits_of(0x1.6a09e667f3bcdp-1)) >> 52) - (tiny ? 100 : 0);
}

template <int n>
constexpr f64 factorial = factorial<n - 1>* n;
template <>
inline constexpr f64 factorial<0> = 1;

/// The sum of z^k / d(first + k * step), where d(n) is n! or n. It has `terms` terms, of which the
/// first `precise` are computed in W.
template <bool factorials, int first, int step, int terms, int precise = 0, class W>
TRIODE_INLINE auto series(W z) {
  constexpr f64 divisor = factorials ? factorial<first> : first;
  if constexpr (terms == 1) {
    return 1 / divisor;
  } else {
    const auto rest = series<factorials, first + step, step, terms - 1, precise - 1>(z);
    if constexpr (precise > 0 && is_same<W, Pair>) {
      return z * rest + Pair(1) / divisor;
    } else {
      return fused(leading(z), rest, 1 / divisor);
    }
  }
}

template <class W>
constexpr bool is_pair = is_same<W, Pair>;

/// e^x is 2^scale * (1 + excess).
template <class W>
struct Exponential {
  W excess = 0;
  int scale;

  /// For x up to 1,400 in size.
  TRIODE_INLINE explicit Exponential(W x) {
    const Nearest n(leading(x), log2_e<f64>());
    const W r = x - ln2<W>() * n.real;
    excess = r + r * r * series < true, 2, 1, is_pair<W> ? 13 : 8, 1 > (r);
    scale = n.integer;
  }

  TRIODE_INLINE f64 times_two_to(int n) const { return scaled(value(excess + 1), scale + n); }
  /// For x up to 700 in size.
  TRIODE_INLINE W less_one() const { return excess * two_to(scale) + (W(two_to(scale)) - 1); }
};

/// Of a positive number. A power multiplies the error, and so needs more `precise` terms.
template <int precise = 0, class W>
TRIODE_INLINE W log(W x) {
  const int n = binade(leading(x));
  const W m = scaled(x, -n);
  const W s = (m - 1) / (m + 1);
  const W z = s * s;
  return ln2<W>() * n + (s + s * z * series < false, 3, 2, is_pair<W> ? 12 : 7, precise > (z)) * 2;
}

/// The angle of a point in the first quadrant, neither very near the origin nor very far from it.
template <class W>
TRIODE_INLINE W angle(W y, W x) {
  const bool steep = leading(y) > leading(x);
  const W small = steep ? x : y, large = steep ? y : x;
  const bool turned = leading(small) > 0.4142 * leading(large);
  const W t = (turned ? small - large : small) / (turned ? small + large : large);
  const W z = -(t * t);
  const W rest = t + t * z * series < false, 3, 2, is_pair<W> ? 22 : 12, 1 > (z);
  const W flat = half_pi<W>() * (turned ? 0.5 : 0) + rest;
  return steep ? half_pi<W>() - flat : flat;
}

/// x is quarters * pi/2 + rest, but for whole turns.
template <class W>
struct Turn {
  W rest;
  int quarters;

  TRIODE_INLINE W sine() const {
    const W z = -(rest * rest);
    return rest + rest * z * series < true, 3, 2, is_pair<W> ? 9 : 5, 1 > (z);
  }
  TRIODE_INLINE W cosine() const {
    const W z = -(rest * rest);
    return z * series < true, 2, 2, is_pair<W> ? 9 : 6, 1 > (z) + 1;
  }
};

/// For x of 2^30 or more, by Payne and Hanek's method: x is an integer times a power of two, which
/// selects the few bits of 2/pi that give neither whole turns nor negligible ones.
template <class W>
TRIODE_APART Turn<W> far_turn(f64 x) {
  static constexpr u32 two_over_pi[] = {
      0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
      0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c,
      0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4,
      0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf,
      0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea,
      0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};
  const u64 low = u32(bits_of(x)), high = (bits_of(x) >> 32U & 0xfffffU) | 0x100000U;
  const int start = int(bits_of(x) >> 52U) - 1075 + 30;
  u32 product[6];
  u64 carry = 0, previous = 0;
  for (int k = 5; k >= 0; --k) {
    const u32* words = two_over_pi + start / 32 + k;
    const u64 word = u32((u64(words[0]) << 32U | words[1]) >> (32 - start % 32));
    const u64 a = word * low, b = previous * high, column = carry + u32(a) + u32(b);
    product[k] = u32(column);
    carry = (column >> 32U) + (a >> 32U) + (b >> 32U);
    previous = word;
  }
  const u32 quarters = (product[0] + (1U << 29U)) >> 30U;
  W fraction = int(product[0] - (quarters << 30U)) * 0x1p-30;
  for (int k = 1; k < 6; ++k) fraction = fraction + product[k] * two_to(-30 - 32 * k);
  return {fraction * half_pi<W>(), int(quarters)};
}

/// Of a number that is not negative.
template <class W>
TRIODE_INLINE Turn<W> turn(f64 x) {
  if (x >= 0x1p30) return far_turn<W>(x);
  const Nearest n(x, 1 / half_pi<f64>());
  const W lesser_parts = constant<W>(half_pi<Pair>().low, -0x1.f1976b7ed8fbcp-110);
  return {-(lesser_parts * n.real) + fused(-n.real, half_pi<f64>(), x), n.integer};
}

}  // namespace triode::kernel::wide
#endif
