// Mathematical functions for the device: those of elementary.hpp in a strict program, and otherwise
// CUDA's, which NVRTC knows without a header.

#ifndef TRIODE_MATHS
#define TRIODE_MATHS
namespace triode::kernel {

// clang-format off
#define TRIODE_REAL(name)                                              \
  template <class T, class... Ts> TRIODE_INLINE T name(T a, Ts... b) { \
    if constexpr (is_same<T, f32>) return ::name##f(a, b...);          \
    else return ::name(a, b...);                                       \
  }
#ifdef TRIODE_STRICT
#define TRIODE_CHOSEN(name) \
  template <class T, class... Ts> TRIODE_INLINE T name(T a, Ts... b) { return elementary::name(a, b...); }
// CUDA's single-precision forms are up to 4 units off in the last place.
#define TRIODE_SPECIAL(name) template <class T> TRIODE_INLINE T name(T a) { return T(::name(f64(a))); }
#else
#define TRIODE_CHOSEN(name) TRIODE_REAL(name)
#define TRIODE_SPECIAL(name) TRIODE_REAL(name)
#endif
TRIODE_CHOSEN(exp)   TRIODE_CHOSEN(exp2)  TRIODE_CHOSEN(expm1) TRIODE_CHOSEN(log)
TRIODE_CHOSEN(log2)  TRIODE_CHOSEN(log10) TRIODE_CHOSEN(log1p) TRIODE_CHOSEN(sin)
TRIODE_CHOSEN(cos)   TRIODE_CHOSEN(tan)   TRIODE_CHOSEN(asin)  TRIODE_CHOSEN(acos)
TRIODE_CHOSEN(atan)  TRIODE_CHOSEN(sinh)  TRIODE_CHOSEN(cosh)  TRIODE_CHOSEN(tanh)
TRIODE_CHOSEN(asinh) TRIODE_CHOSEN(acosh) TRIODE_CHOSEN(atanh) TRIODE_CHOSEN(cbrt)
TRIODE_CHOSEN(atan2) TRIODE_CHOSEN(hypot) TRIODE_SPECIAL(erf)  TRIODE_SPECIAL(erfc)
TRIODE_REAL(sqrt) TRIODE_REAL(floor)  TRIODE_REAL(ceil)   TRIODE_REAL(trunc) TRIODE_REAL(copysign)
TRIODE_REAL(rint) TRIODE_REAL(tgamma) TRIODE_REAL(lgamma) TRIODE_REAL(nextafter)
namespace libm { TRIODE_CHOSEN(pow) TRIODE_REAL(fmod) TRIODE_REAL(fabs) }
namespace c_library { using namespace kernel; using libm::pow; }

template <class T> TRIODE_INLINE T modulus(T re, T im) { return hypot(re, im); }
// The device's compiler reduces constant divisors itself.
template <class T> TRIODE_INLINE bool is_known_power_of_two(T) { return false; }
template <class T> TRIODE_INLINE T shift_down(T a, T) { return a; }
// clang-format on

/// NumPy leaves a NaN, or a value out of range, to the host's processor. An x86 one gives the least
/// integer, where a GPU would saturate.
template <class To, class From>
TRIODE_INLINE To truncated(From a) {
  constexpr u64 limit = u64(1) << (8 * sizeof(To) - 1);
#ifdef TRIODE_X86_HOST
  return a < From(limit) && a > -From(limit) ? To(a) : To(limit);
#else
  return a != a ? 0 : a >= From(limit) ? To(limit - 1) : a > -From(limit) ? To(a) : To(limit);
#endif
}

/// Complex functions, in double precision. The inverse ones follow Kahan, "Branch Cuts for Complex
/// Elementary Functions", and so keep the side of a cut that the sign of a zero names.
namespace plane {

constexpr f64 half_pi = 1.57079632679489661923;
constexpr f64 ln2 = 0.69314718055994530942;
/// Beyond this a square would overflow, and the inverse functions equal their asymptotes.
constexpr f64 far = 1e150;

TRIODE_INLINE f64 size(f64 x) { return libm::fabs(x); }
TRIODE_INLINE bool is_far(c128 z) { return size(z.re) > far || size(z.im) > far; }
TRIODE_INLINE c128 times_i(c128 z) { return {-z.im, z.re}; }
TRIODE_INLINE c128 over_i(c128 z) { return {z.im, -z.re}; }

/// factor * e^x, in two halves, since the power may overflow where the product does not.
TRIODE_INLINE f64 grown(f64 factor, f64 x) {
  if (factor == 0) return factor;
  return x > 700 ? factor * kernel::exp(x / 2) * kernel::exp(x / 2) : factor * kernel::exp(x);
}

TRIODE_INLINE c128 exp(c128 z) {
  if (size(z.re) == inf && z.im - z.im != 0) return z.re < 0 ? c128{0, 0} : c128{inf, nan};
  return {grown(kernel::cos(z.im), z.re), grown(kernel::sin(z.im), z.re)};
}

TRIODE_INLINE c128 log(c128 z) {
  const f64 large = max(size(z.re), size(z.im)), small = min(size(z.re), size(z.im));
  const f64 angle = atan2(z.im, z.re);
  if (large > 0.7 && large < 1.5)
    return {log1p(::fma(large - 1, large + 1, small * small)) / 2, angle};
  if (is_far(z)) return {kernel::log(hypot(z.re / 2, z.im / 2)) + ln2, angle};
  return {kernel::log(hypot(z.re, z.im)), angle};
}

TRIODE_INLINE c128 sqrt(c128 z) {
  if (size(z.im) == inf) return {inf, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const f64 scale = is_far(z) ? 0.25 : size(z.re) + size(z.im) < 1 / far ? 0x1p200 : 1;
  const f64 root = kernel::sqrt((size(z.re) * scale + hypot(z.re * scale, z.im * scale)) / 2) /
                   kernel::sqrt(scale);
  const f64 rest = size(z.im) / (2 * root);
  return z.re >= 0 ? c128{root, copysign(rest, z.im)} : c128{rest, copysign(root, z.im)};
}

/// {a sinh x, b cosh x}
TRIODE_INLINE c128 hyperbolic(f64 a, f64 b, f64 x) {
  if (size(x) > 700) return {grown(a * copysign(0.5, x), size(x)), grown(b / 2, size(x))};
  return {x == 0 && a != a ? x : a * kernel::sinh(x), b == 0 ? b : b * kernel::cosh(x)};
}

TRIODE_INLINE c128 sinh(c128 z) { return hyperbolic(kernel::cos(z.im), kernel::sin(z.im), z.re); }

TRIODE_INLINE c128 cosh(c128 z) {
  const c128 parts = hyperbolic(kernel::sin(z.im), kernel::cos(z.im), z.re);
  return {parts.im, z.im == 0 && parts.re != parts.re ? z.im : parts.re};
}

TRIODE_INLINE c128 tanh(c128 z) {
  if (size(z.re) == inf) return {copysign(1.0, z.re), 0};
  if (z.im == 0) return {kernel::tanh(z.re), z.im};
  if (size(z.re) > 22 && z.im - z.im == 0)
    return {copysign(1.0, z.re), 2 * kernel::sin(2 * z.im) * kernel::exp(-2 * size(z.re))};
  const f64 t = kernel::tan(z.im), s = kernel::sinh(z.re), b = 1 + t * t;
  return {b * kernel::sqrt(1 + s * s) * s / (1 + b * s * s), t / (1 + b * s * s)};
}

TRIODE_INLINE c128 asin(c128 z) {
  if (is_far(z)) return {atan2(z.re, size(z.im)), copysign(log(z).re + ln2, z.im)};
  const c128 a = sqrt({1 - z.re, -z.im}), b = sqrt({1 + z.re, z.im});
  return {atan2(z.re, a.re * b.re - a.im * b.im), kernel::asinh(a.re * b.im - a.im * b.re)};
}

TRIODE_INLINE c128 acos(c128 z) {
  if (is_far(z)) return {atan2(size(z.im), z.re), -copysign(log(z).re + ln2, z.im)};
  const c128 a = sqrt({1 - z.re, -z.im}), b = sqrt({1 + z.re, z.im});
  return {2 * atan2(a.re, b.re), kernel::asinh(b.re * a.im - b.im * a.re)};
}

TRIODE_INLINE c128 acosh(c128 z) {
  const c128 w = acos(z);
  return {size(w.im), copysign(w.re, z.im)};
}

TRIODE_INLINE c128 atanh(c128 z) {
  const f64 x = size(z.re), y = z.im;
  if (is_far(z)) {
    const f64 length = hypot(x / 2, y / 2);
    return {copysign(length == inf ? 0 : x / 4 / length / length, z.re), copysign(half_pi, y)};
  }
  const f64 gap = hypot(1 - x, y);
  const f64 re = gap < 1 / far ? (ln2 - kernel::log(gap)) / 2 : log1p(4 * x / gap / gap) / 4;
  return {copysign(re, z.re), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

TRIODE_INLINE c128 sin(c128 z) { return over_i(sinh(times_i(z))); }
TRIODE_INLINE c128 cos(c128 z) { return cosh(times_i(z)); }
TRIODE_INLINE c128 tan(c128 z) { return over_i(tanh(times_i(z))); }
TRIODE_INLINE c128 atan(c128 z) { return over_i(atanh(times_i(z))); }
TRIODE_INLINE c128 asinh(c128 z) { return over_i(asin(times_i(z))); }

}  // namespace plane

// clang-format off
#define TRIODE_PLANE(name)                                         \
  template <class T> TRIODE_INLINE Complex<T> name(Complex<T> a) { \
    const c128 z = (plane::name)(c128{a.re, a.im});                \
    return Complex<T>{T(z.re), T(z.im)};                           \
  }
TRIODE_PLANE(exp)   TRIODE_PLANE(log)   TRIODE_PLANE(sqrt) TRIODE_PLANE(sin)  TRIODE_PLANE(cos)
TRIODE_PLANE(tan)   TRIODE_PLANE(sinh)  TRIODE_PLANE(cosh) TRIODE_PLANE(tanh) TRIODE_PLANE(asinh)
TRIODE_PLANE(acosh) TRIODE_PLANE(atanh) TRIODE_PLANE(asin) TRIODE_PLANE(acos) TRIODE_PLANE(atan)

template <class T>
TRIODE_INLINE Complex<T> complex_pow(Complex<T> a, Complex<T> b) {
  const c128 z = exp(c128{b.re, b.im} * log(c128{a.re, a.im}));
  return {T(z.re), T(z.im)};
}
// clang-format on

}  // namespace triode::kernel
#endif
