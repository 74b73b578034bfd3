// NumPy's scalar types and functions, on the compiler's built-ins alone.

#ifndef TRIODE_SCALARS
#define TRIODE_SCALARS
namespace triode::kernel {

using i8 = __INT8_TYPE__;
using i16 = __INT16_TYPE__;
using i32 = __INT32_TYPE__;
using i64 = __INT64_TYPE__;
using u8 = __UINT8_TYPE__;
using u16 = __UINT16_TYPE__;
using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;
using f32 = float;
using f64 = double;

template <class T>
struct Complex {
  using Part = T;
  T re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class T>
constexpr bool is_float = __is_same(T, f32) || __is_same(T, f64);
template <class T>
constexpr bool is_complex = __is_same(T, c64) || __is_same(T, c128);
template <class T>
constexpr bool is_signed = T(-1) < T(0);

constexpr f64 inf = __builtin_inf();
constexpr f64 nan = __builtin_nan("");

#define TRIODE_INLINE [[gnu::always_inline]] inline

// With g++, the vector forms in glibc's libmvec are reached through declarations of our own. Their
// names hide them from the compiler, which would merge a sine and a cosine into one scalar call.
#if defined(TRIODE_VECTOR_MATH) && !defined(__clang__)
#define TRIODE_LIBM(name, ...) \
  extern "C" [[gnu::const, gnu::simd("notinbranch")]] __VA_ARGS__ noexcept __asm__(#name);
#define TRIODE_VECTOR_1(name) \
  TRIODE_LIBM(name, f64 libm_##name(f64)) TRIODE_LIBM(name##f, f32 libm_##name##f(f32))
#define TRIODE_VECTOR_2(name) \
  TRIODE_LIBM(name, f64 libm_##name(f64, f64)) TRIODE_LIBM(name##f, f32 libm_##name##f(f32, f32))
#define TRIODE_VECTOR(name, operands, ...) \
  TRIODE_VECTOR_##operands(name) TRIODE_FUNCTION(name, libm_##name, __VA_ARGS__)
#else
#define TRIODE_VECTOR(name, operands, ...) TRIODE_FUNCTION(name, __builtin_##name, __VA_ARGS__)
#endif

// clang-format off
#define TRIODE_FUNCTION(name, real, ...)                                                    \
  template <class T, class... Ts> TRIODE_INLINE T name(T a, Ts... b) {                      \
    if constexpr (__is_same(T, f32)) return real##f(a, b...);                               \
    else if constexpr (__is_same(T, f64)) return real(a, b...);                             \
    __VA_OPT__(else return through_c99(a, [](auto z) { return __builtin_c##name(z); });)    \
  }
#define TRIODE_SCALAR(f, ...) TRIODE_FUNCTION(f, __builtin_##f, __VA_ARGS__)

using c99_complex = __complex__ double;

template <class T, class F>
T through_c99(T a, F function) {
  const auto z = function(c99_complex{f64(a.re), f64(a.im)});
  return {typename T::Part(__real__ z), typename T::Part(__imag__ z)};
}

TRIODE_VECTOR(exp, 1, complex)   TRIODE_VECTOR(exp2, 1)           TRIODE_VECTOR(expm1, 1)
TRIODE_VECTOR(log, 1, complex)   TRIODE_VECTOR(log2, 1)           TRIODE_VECTOR(log10, 1)
TRIODE_VECTOR(sin, 1, complex)   TRIODE_VECTOR(cos, 1, complex)   TRIODE_VECTOR(tan, 1, complex)
TRIODE_VECTOR(asin, 1, complex)  TRIODE_VECTOR(acos, 1, complex)  TRIODE_VECTOR(atan, 1, complex)
TRIODE_VECTOR(sinh, 1, complex)  TRIODE_VECTOR(cosh, 1, complex)  TRIODE_VECTOR(tanh, 1, complex)
TRIODE_VECTOR(asinh, 1, complex) TRIODE_VECTOR(acosh, 1, complex) TRIODE_VECTOR(atanh, 1, complex)
TRIODE_VECTOR(log1p, 1)          TRIODE_VECTOR(cbrt, 1)           TRIODE_VECTOR(erf, 1)
TRIODE_VECTOR(erfc, 1)           TRIODE_VECTOR(atan2, 2)          TRIODE_VECTOR(hypot, 2)
TRIODE_SCALAR(sqrt, complex)     TRIODE_SCALAR(floor)             TRIODE_SCALAR(ceil)
TRIODE_SCALAR(trunc)             TRIODE_SCALAR(rint)              TRIODE_SCALAR(copysign)
TRIODE_SCALAR(nextafter)         TRIODE_SCALAR(tgamma)            TRIODE_SCALAR(lgamma)
namespace libm { TRIODE_VECTOR(pow, 2) TRIODE_SCALAR(fmod) TRIODE_SCALAR(fabs) }

template <class T> TRIODE_INLINE T select(bool c, T a, T b) { return c ? a : b; }
template <class T> TRIODE_INLINE T min(T a, T b) { return select(a != a, a, a < b ? a : b); }
template <class T> TRIODE_INLINE T max(T a, T b) { return select(a != a, a, a > b ? a : b); }
template <class T> TRIODE_INLINE T fmin(T a, T b) { return select(b != b, a, a < b ? a : b); }
template <class T> TRIODE_INLINE T fmax(T a, T b) { return select(b != b, a, a > b ? a : b); }
template <class T> TRIODE_INLINE bool signbit(T a) { return copysign<T>(1, T(a)) < 0; }
template <class T> TRIODE_INLINE T shl(T a, T b) { return u64(b) < 8 * sizeof(T) ? a << b : 0; }
template <class T> TRIODE_INLINE T shr(T a, T b) { return u64(b) < 8 * sizeof(T) ? a >> b : -(a < 0); }

template <class T> TRIODE_INLINE Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> TRIODE_INLINE auto real(T a) { return a.re; }
template <class T> TRIODE_INLINE auto imag(T a) { return a.im; }
#define TRIODE_COMPLEX(result, op) \
  template <class T> TRIODE_INLINE result operator op(Complex<T> a, Complex<T> b)
TRIODE_COMPLEX(Complex<T>, +) { return {a.re + b.re, a.im + b.im}; }
TRIODE_COMPLEX(Complex<T>, -) { return {a.re - b.re, a.im - b.im}; }
TRIODE_COMPLEX(Complex<T>, *) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
TRIODE_COMPLEX(bool, ==) { return (a.re == b.re) & (a.im == b.im); }
TRIODE_COMPLEX(bool, !=) { return !(a == b); }
template <class T> TRIODE_INLINE Complex<T> select(bool c, Complex<T> a, Complex<T> b) {
  return {c ? a.re : b.re, c ? a.im : b.im};
}
template <class T> TRIODE_INLINE Complex<T> operator-(Complex<T> a) { return {-a.re, -a.im}; }
// clang-format on

// Smith's method, which does not overflow where the quotient does not.
TRIODE_COMPLEX(Complex<T>, /) {
  const bool zero = (b.re == 0) & (b.im == 0);
  const bool flat = libm::fabs(b.re) >= libm::fabs(b.im);
  a = select(flat, a, {a.im, -a.re});
  b = select(flat, b, {b.im, -b.re});
  const T ratio = b.im / (zero ? 1 : b.re);
  const T scale = 1 / (zero ? 0 : b.re + b.im * ratio);
  return {(zero ? a.re : a.re + a.im * ratio) * scale, (zero ? a.im : a.im - a.re * ratio) * scale};
}

template <class To, class From>
TRIODE_INLINE To cast(From a) {
  if constexpr (is_complex<To> && is_complex<From>) {
    return {typename To::Part(a.re), typename To::Part(a.im)};
  } else if constexpr (is_complex<To>) {
    return {cast<typename To::Part>(a), 0};
  } else if constexpr (is_complex<From>) {
    return __is_same(To, bool) ? To(a.re != 0 || a.im != 0) : cast<To>(a.re);
  } else if constexpr (__is_same(From, bool)) {
    return a ? To(1) : To(0);
  } else if constexpr (is_float<From> && !is_float<To> && !__is_same(To, bool)) {
    // Through a signed type that is wide enough, so that a negative value wraps.
    if constexpr (sizeof(To) < 4 || __is_same(To, i32)) return To(i32(a));
    return __is_same(To, u64) && a >= From(0x1p63) ? To(a) : To(i64(a));
  } else {
    return To(a);
  }
}

/// cast(), for a vector loop. AVX2 cannot convert between floats and 64-bit integers, so the two
/// halves go through the low bits of doubles.
template <class To, class From>
TRIODE_INLINE To wide_cast(From a) {
#if defined(__AVX2__) && !defined(__AVX512DQ__)
  constexpr u64 low = 0xffffffff;
  if constexpr (__is_same(To, c128)) {
    return {wide_cast<f64>(a), 0};
  } else if constexpr (__is_same(To, f64)) {
    const f64 high = __builtin_bit_cast(f64, (u64(a) >> 32U) ^ 0x4530000080000000U);
    return (high - 0x1.00000801p84) + __builtin_bit_cast(f64, (u64(a) & low) | 0x4330000000000000U);
  } else {
    const f64 whole = trunc<f64>(a), high = floor(whole * 0x1p-32);
    const u64 bits = __builtin_bit_cast(u64, high + 0x1.8p52) << 32U |
                     (__builtin_bit_cast(u64, whole - high * 0x1p32 + 0x1p52) & low);
    return libm::fabs(whole) < 0x1p63 ? i64(bits) : -__INT64_MAX__ - 1;
  }
#else
  return cast<To>(a);
#endif
}

#ifdef TRIODE_VECTOR_MATH
// These two stay in vector registers, where a call to the C library would not.

/// Scaled by a power of two where a square would overflow or vanish.
template <class T>
TRIODE_INLINE T modulus(T re, T im) {
  constexpr T far = __is_same(T, f32) ? 0x1p40 : 0x1p400;
  constexpr T shift = __is_same(T, f32) ? 0x1p90 : 0x1p700;
  re = libm::fabs(re), im = libm::fabs(im);
  const T size = re + im;
  const T scale = size > far ? 1 / shift : size < 1 / far ? shift : 1;
  const T back = size > far ? shift : size < 1 / far ? 1 / shift : 1;
  const T length = sqrt((re * scale) * (re * scale) + (im * scale) * (im * scale)) * back;
  return (re == T(inf)) | (im == T(inf)) ? T(inf) : length;
}

/// In two halves, since a factor may overflow where the product does not.
template <class T>
TRIODE_INLINE Complex<T> exp(Complex<T> a) {
  const bool large = a.re > 80;
  const T size = exp(large ? a.re / 2 : a.re);
  const T rest = large ? size : 1;
  const T angle = (size == 0) & (a.im - a.im != 0) ? 0 : a.im;
  const T re = cos(angle) * size * rest;
  const T im = sin(angle) * size * rest;
  return {(size == T(inf)) & (re != re) ? size : re, a.im == 0 ? a.im : im};
}
#else
template <class T>
TRIODE_INLINE T modulus(T re, T im) {
  return hypot(re, im);
}
#endif

template <class T>
TRIODE_INLINE auto abs(T a) {
  if constexpr (is_complex<T>) {
    return modulus(a.re, a.im);
  } else if constexpr (is_float<T>) {
    return libm::fabs(a);
  } else {
    return T(a < 0 ? -a : a);
  }
}

template <class T>
TRIODE_INLINE T fmod(T a, T b) {
  if constexpr (is_float<T>) {
    return libm::fmod(a, b);
  } else {
    return b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
  }
}

template <class T>
TRIODE_INLINE bool is_known_power_of_two(T b) {
  return __builtin_constant_p(b) && b > 0 && (b & (b - 1)) == 0;
}

template <class T>
TRIODE_INLINE T mod(T a, T b) {
  // g++ would narrow a lone bit to a bool, for which it has no vectors. A comparison has them.
  if constexpr (!is_float<T>)
    if (is_known_power_of_two(b)) return b == 2 ? T(i64(u64(a) << 63U) < 0) : T(a & (b - 1));
  if (b > 0 && a > 0 && a < b) return a;
  const T rest = fmod(a, b);
  if constexpr (is_float<T>)
    if (rest == 0) return copysign(rest, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
TRIODE_INLINE T floor_div(T a, T b) {
  if constexpr (!is_float<T>)
    if (is_known_power_of_two(b)) return a >> __builtin_ctzll(b);
  const T rest = fmod(a, b);
  const bool down = rest != 0 && (rest < 0) != (b < 0);
  if constexpr (is_float<T>) {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - down;
    if (quotient == 0) return copysign(quotient, a / b);
    return floor(quotient) + (quotient - floor(quotient) > T(0.5));
  } else {
    return b == 0 || (is_signed<T> && b == T(-1)) ? a * b : a / b - down;
  }
}

template <class T>
T gcd(T a, T b) {
  return b == 0 ? abs(a) : gcd<T>(b, fmod(a, b));
}

template <class T>
TRIODE_INLINE T power(T base, u64 exponent) {
  T result = cast<T>(1);
  for (; exponent != 0; exponent >>= 1, base = T(base * base))
    if ((exponent & 1) != 0) result = T(result * base);
  return result;
}

template <int exponent, class T>
TRIODE_INLINE T power(T base) {
  if constexpr (exponent < 0) {
    return cast<T>(1) / power<-exponent>(base);
  } else if constexpr (exponent <= 1) {
    return exponent == 1 ? base : cast<T>(1);
  } else {
    const T half = power<exponent / 2>(base);
    return exponent % 2 == 0 ? T(half * half) : T(half * half * base);
  }
}

template <class T>
TRIODE_INLINE T pow(T a, T b) {
  if constexpr (is_float<T>) {
    return libm::pow(a, b);
  } else if constexpr (!is_complex<T>) {
    return power(a, u64(b));
  } else if (b.im == 0 && b.re == trunc(b.re) && abs(b.re) < 100) {
    return b.re < 0 ? T{1, 0} / power(a, u64(-b.re)) : power(a, u64(b.re));
  } else {
    const c99_complex w{f64(b.re), f64(b.im)};
    return a == T{} && b.re > 0 ? T{}
                                : through_c99(a, [w](auto z) { return __builtin_cpow(z, w); });
  }
}

}  // namespace triode::kernel
#endif
