// Mathematical functions for the host, on the compiler's built-ins alone.

#ifndef TRIODE_MATHS
#define TRIODE_MATHS
namespace triode::kernel {

// A strict program has the functions of elementary.hpp. Any other has glibc's vector library, which
// is faster and within 4 units in the last place. g++ reaches that through declarations of our own.
// Their names hide them from the compiler, which would merge a sine and a cosine into one scalar
// call.
#if defined(TRIODE_VECTOR_MATH) && !defined(__clang__)
#define TRIODE_LIBM(name, ...) \
  extern "C" [[gnu::const, gnu::simd("notinbranch")]] __VA_ARGS__ noexcept __asm__(#name);
#define TRIODE_VECTOR_1(name) \
  TRIODE_LIBM(name, f64 mvec_##name(f64)) TRIODE_LIBM(name##f, f32 mvec_##name##f(f32))
#define TRIODE_VECTOR_2(name) \
  TRIODE_LIBM(name, f64 mvec_##name(f64, f64)) TRIODE_LIBM(name##f, f32 mvec_##name##f(f32, f32))
#define TRIODE_VECTOR(name, operands, ...) \
  TRIODE_VECTOR_##operands(name) TRIODE_FUNCTION(name, mvec_##name, mvec_##name##f, __VA_ARGS__)
#define TRIODE_SPECIAL(name) TRIODE_VECTOR(name, 1)
#elif defined(TRIODE_VECTOR_MATH)
#define TRIODE_VECTOR(name, operands, ...) TRIODE_SCALAR(name, __VA_ARGS__)
#define TRIODE_SPECIAL(name) TRIODE_SCALAR(name)
#else
#define TRIODE_VECTOR(name, operands, ...) \
  TRIODE_FUNCTION(name, elementary::name, elementary::name, __VA_ARGS__)
#define TRIODE_SPECIAL(name) TRIODE_SCALAR(name)
#endif

// clang-format off
#define TRIODE_FUNCTION(name, wide, narrow, ...)                                            \
  template <class T, class... Ts> TRIODE_INLINE T name(T a, Ts... b) {                      \
    if constexpr (__is_same(T, f32)) return narrow(a, b...);                                \
    else if constexpr (__is_same(T, f64)) return wide(a, b...);                             \
    __VA_OPT__(else return through_c99(a, [](auto z) { return __builtin_c##name(z); });)    \
  }
#define TRIODE_SCALAR(name, ...) TRIODE_FUNCTION(name, __builtin_##name, __builtin_##name##f, __VA_ARGS__)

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
TRIODE_VECTOR(log1p, 1)          TRIODE_VECTOR(cbrt, 1)           TRIODE_SPECIAL(erf)
TRIODE_SPECIAL(erfc)             TRIODE_VECTOR(atan2, 2)          TRIODE_VECTOR(hypot, 2)
TRIODE_SCALAR(sqrt, complex)     TRIODE_SCALAR(floor)             TRIODE_SCALAR(ceil)
TRIODE_SCALAR(trunc)             TRIODE_SCALAR(rint)              TRIODE_SCALAR(copysign)
TRIODE_SCALAR(nextafter)         TRIODE_SCALAR(tgamma)            TRIODE_SCALAR(lgamma)
namespace libm { TRIODE_VECTOR(pow, 2) TRIODE_SCALAR(fabs) }

/// The C library's own functions. The compiler must not know them, or it would fold and reduce them.
namespace c_library {
#define TRIODE_C(name, ...)                                              \
  [[gnu::const]] f64 name(f64 __VA_OPT__(, f64)) noexcept __asm__(#name); \
  [[gnu::const]] f32 name(f32 __VA_OPT__(, f32)) noexcept __asm__(#name "f");
TRIODE_C(exp)   TRIODE_C(exp2)  TRIODE_C(expm1) TRIODE_C(log)   TRIODE_C(log2)  TRIODE_C(log10)
TRIODE_C(log1p) TRIODE_C(sin)   TRIODE_C(cos)   TRIODE_C(tan)   TRIODE_C(asin)  TRIODE_C(acos)
TRIODE_C(atan)  TRIODE_C(sinh)  TRIODE_C(cosh)  TRIODE_C(tanh)  TRIODE_C(asinh) TRIODE_C(acosh)
TRIODE_C(atanh) TRIODE_C(cbrt)  TRIODE_C(erf)   TRIODE_C(erfc)
TRIODE_C(atan2, binary)         TRIODE_C(hypot, binary)         TRIODE_C(pow, binary)
}  // namespace c_library
// clang-format on

namespace libm {

/// The C library's finds one bit of the quotient at a time. The remainder of a whole quotient is
/// exact in one fused step, and rounding can only have made that quotient one too large.
template <class T>
TRIODE_INLINE T fmod(T a, T b) {
#ifdef __FP_FAST_FMA
  const f64 size = absolute(a), divisor = absolute(b), quotient = whole_part(size / divisor);
  if ((quotient < 0x1p52) & (divisor < inf)) [[likely]] {
    const f64 rest = fused(-quotient, divisor, size);
    return copysign(T(rest < 0 ? fused(1 - quotient, divisor, size) : rest), a);
  }
#endif
  return T(__builtin_fmod(a, b));
}

}  // namespace libm

template <class T>
Complex<T> complex_pow(Complex<T> a, Complex<T> b) {
  const c99_complex w{f64(b.re), f64(b.im)};
  return through_c99(a, [w](auto z) { return __builtin_cpow(z, w); });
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

template <class To, class From>
TRIODE_INLINE To truncated(From a) {
  return To(a);
}

template <class T>
TRIODE_INLINE bool is_known_power_of_two(T b) {
  return __builtin_constant_p(b) && b > 0 && (b & (b - 1)) == 0;
}

template <class T>
TRIODE_INLINE T shift_down(T a, T power_of_two) {
  return a >> __builtin_ctzll(power_of_two);
}

}  // namespace triode::kernel
#endif
