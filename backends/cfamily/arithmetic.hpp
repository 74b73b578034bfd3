// NumPy's conversions and arithmetic, on types.hpp and a target's mathematical functions.

#ifndef TRIODE_ARITHMETIC
#define TRIODE_ARITHMETIC
namespace triode::kernel {

template <class T>
TRIODE_INLINE bool signbit(T a) {
  return copysign<T>(1, T(a)) < 0;
}

// Smith's method, which does not overflow where the quotient does not.
TRIODE_COMPLEX(Complex<T>, /) {
  const bool zero = (b.re == 0) & (b.im == 0);
  const bool flat = libm::fabs(b.re) >= libm::fabs(b.im);
  a = select(flat, a, {a.im, -a.re});
  b = select(flat, b, {b.im, -b.re});
  const T ratio = b.im / (zero ? 1 : b.re);
  const T scale = 1 / (zero ? 0 : b.re + b.im * ratio);
  return {rounded((zero ? a.re : a.re + rounded(a.im * ratio)) * scale),
          rounded((zero ? a.im : a.im - rounded(a.re * ratio)) * scale)};
}

template <class To, class From>
TRIODE_INLINE To cast(From a) {
  if constexpr (is_same<From, f16>) {
    return cast<To>(half::value(a.bits));
  } else if constexpr (is_same<To, f16>) {
    return {half::bits(cast<f64>(a))};
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return {cast<typename To::Part>(a.re), cast<typename To::Part>(a.im)};
  } else if constexpr (is_complex<To>) {
    return {cast<typename To::Part>(a), 0};
  } else if constexpr (is_complex<From>) {
    return is_same<To, bool> ? To(a.re != 0 || a.im != 0) : cast<To>(a.re);
  } else if constexpr (is_same<From, bool>) {
    return a ? To(1) : To(0);
  } else if constexpr (is_float<From> && !is_float<To> && !is_same<To, bool>) {
    // Through a signed type that is wide enough, so that a negative value wraps.
    if constexpr (sizeof(To) < 4 || is_same<To, i32>) return To(truncated<i32>(a));
    const bool high = is_same<To, u64> && a >= From(0x1p63);
    return To(u64(truncated<i64>(high ? a - From(0x1p63) : a)) ^ u64(high) << 63U);
  } else if constexpr (is_same<To, f32> && is_same<From, f64>) {
    return narrowed(a);
  } else {
    return To(a);
  }
}

template <class T>
TRIODE_INLINE auto abs(T a) {
  if constexpr (is_complex<T>) {
    return modulus(a.re, a.im);
  } else if constexpr (is_float<T>) {
    return libm::fabs(a);
  } else {
    return a < 0 ? neg(a) : a;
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
    if (is_known_power_of_two(b)) return shift_down(a, b);
  const T rest = fmod(a, b);
  const bool down = rest != 0 && (rest < 0) != (b < 0);
  if constexpr (is_float<T>) {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - down;
    if (quotient == 0) return copysign(quotient, a / b);
    return floor(quotient) + (quotient - floor(quotient) > T(0.5));
  } else {
    return b == 0 || (is_signed<T> && b == T(-1)) ? mul(a, b) : a / b - down;
  }
}

// NVRTC has 128-bit integers only when it is asked for them.
#if !defined(__CUDACC_RTC__) || defined(__CUDACC_RTC_INT128__)
template <class T>
TRIODE_INLINE T mul_mod(T a, T b, T m) {
  if constexpr (!is_signed<T>) return m == 0 ? 0 : T((unsigned __int128)a * b % m);
  const T rest = m == 0 ? 0 : T((__int128)a * b % m);
  return rest != 0 && (rest < 0) != (m < 0) ? rest + m : rest;
}
#endif

// g++ has no vectors for the union of two conditions if one is the same in every lane.
template <class T>
TRIODE_INLINE T strong_mul(T a, T b) {
  return select(b == T{}, T{}, select(a == T{}, T{}, a * b));
}

template <class T>
TRIODE_ANYWHERE T gcd(T a, T b) {
  for (T rest; b != 0; a = b, b = rest) rest = fmod(a, b);
  return abs(a);
}

template <class T>
TRIODE_INLINE T power(T base, u64 exponent) {
  T result = cast<T>(1);
  for (; exponent != 0; exponent >>= 1, base = mul(base, base))
    if ((exponent & 1) != 0) result = mul(result, base);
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
    return exponent % 2 == 0 ? mul(half, half) : mul(mul(half, half), base);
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
    return a == T{} && b.re > 0 ? T{} : complex_pow(a, b);
  }
}

}  // namespace triode::kernel
#endif
