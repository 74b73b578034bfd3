// Mathematical functions for the host, on the compiler's built-ins alone.

#ifndef TRIODE_MATHS
#define TRIODE_MATHS
namespace triode::kernel {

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
// clang-format on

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
