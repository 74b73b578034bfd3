// NumPy's scalar types. Generated source starts with this, then has its target's mathematical
// functions, and then arithmetic.hpp.

#ifndef TRIODE_TYPES
#define TRIODE_TYPES

#ifdef __CUDACC__
#define TRIODE_ANYWHERE __host__ __device__
#define TRIODE_INLINE TRIODE_ANYWHERE __forceinline__
#define TRIODE_APART TRIODE_ANYWHERE __noinline__
#else
#define TRIODE_ANYWHERE
#define TRIODE_INLINE [[gnu::always_inline]] inline
#define TRIODE_APART [[gnu::noinline]]
#endif

namespace triode::kernel {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
struct f16 {
  u16 bits;
};
using f32 = float;
using f64 = double;
static_assert(sizeof(i64) == 8);

template <class T>
struct Complex {
  using Part = T;
  T re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

// clang-format off
template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
template <class T> constexpr bool is_complex = is_same<T, c64> || is_same<T, c128>;
template <class T> constexpr bool is_signed = T(-1) < T(0);

constexpr f64 inf = __builtin_bit_cast(f64, 0x7ff0000000000000UL);
constexpr f64 nan = __builtin_bit_cast(f64, 0x7ff8000000000000UL);

#ifdef __CUDACC__
#define TRIODE_BUILTIN(name) ::name
#else
#define TRIODE_BUILTIN(name) __builtin_##name
#endif
TRIODE_INLINE f64 fused(f64 a, f64 b, f64 c) { return TRIODE_BUILTIN(fma)(a, b, c); }
TRIODE_INLINE f64 root(f64 a) { return TRIODE_BUILTIN(sqrt)(a); }
TRIODE_INLINE f64 absolute(f64 a) { return TRIODE_BUILTIN(fabs)(a); }
TRIODE_INLINE f64 whole_part(f64 a) { return TRIODE_BUILTIN(floor)(a); }

// A product that must be rounded before it is added. Even when told not to contract, g++ before 12.3
// fuses products into a vector of alternating sums and differences.
template <class T> TRIODE_INLINE T rounded(T product) {
#if __GNUC__ == 12 && __GNUC_MINOR__ < 3 && !defined(TRIODE_VECTOR_MATH) && !defined(__CUDACC__)
  return __builtin_assoc_barrier(product);
#else
  return product;
#endif
}

// g++ 12 drops a conversion of a pair of doubles to floats and back. Negations keep the two apart.
TRIODE_INLINE f32 narrowed(f64 a) {
#if __GNUC__ >= 12 && !defined(TRIODE_VECTOR_MATH) && !defined(__CUDACC__)
  return -__builtin_assoc_barrier(f32(__builtin_assoc_barrier(-a)));
#else
  return f32(a);
#endif
}

template <class T> TRIODE_INLINE T select(bool c, T a, T b) { return c ? a : b; }
template <class T> TRIODE_INLINE T min(T a, T b) { return select(a != a, a, a < b ? a : b); }
template <class T> TRIODE_INLINE T max(T a, T b) { return select(a != a, a, a > b ? a : b); }
template <class T> TRIODE_INLINE T fmin(T a, T b) { return select(b != b, a, a < b ? a : b); }
template <class T> TRIODE_INLINE T fmax(T a, T b) { return select(b != b, a, a > b ? a : b); }
template <class T> TRIODE_INLINE T shl(T a, T b) { return u64(b) < 8 * sizeof(T) ? T(u64(a) << b) : 0; }
template <class T> TRIODE_INLINE T shr(T a, T b) { return u64(b) < 8 * sizeof(T) ? a >> b : -(a < 0); }

template <class T> TRIODE_INLINE Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> TRIODE_INLINE auto real(T a) { return a.re; }
template <class T> TRIODE_INLINE auto imag(T a) { return a.im; }
#define TRIODE_COMPLEX(result, op) \
  template <class T> TRIODE_INLINE result operator op(Complex<T> a, Complex<T> b)
TRIODE_COMPLEX(Complex<T>, +) { return {a.re + b.re, a.im + b.im}; }
TRIODE_COMPLEX(Complex<T>, -) { return {a.re - b.re, a.im - b.im}; }
TRIODE_COMPLEX(Complex<T>, *) {
  return {rounded(a.re * b.re) - rounded(a.im * b.im), rounded(a.re * b.im) + rounded(a.im * b.re)};
}
TRIODE_COMPLEX(bool, ==) { return (a.re == b.re) & (a.im == b.im); }
TRIODE_COMPLEX(bool, !=) { return !(a == b); }
template <class T> TRIODE_INLINE Complex<T> select(bool c, Complex<T> a, Complex<T> b) {
  return {c ? a.re : b.re, c ? a.im : b.im};
}
template <class T> TRIODE_INLINE Complex<T> operator-(Complex<T> a) { return {-a.re, -a.im}; }

// Integers wrap, whatever the compiler assumes of signed ones.
#define TRIODE_WRAPPING(name, op)                                  \
  template <class T> TRIODE_INLINE T name(T a, T b) {              \
    if constexpr (is_float<T> || is_complex<T>) return a op b;     \
    else if constexpr (sizeof(T) == 8) return T(u64(a) op u64(b)); \
    else return T(u32(a) op u32(b));                               \
  }
TRIODE_WRAPPING(add, +) TRIODE_WRAPPING(sub, -) TRIODE_WRAPPING(mul, *)
template <class T> TRIODE_INLINE T neg(T a) { return sub<T>(0, a); }
// clang-format on

}  // namespace triode::kernel
#endif
