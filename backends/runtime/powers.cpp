// Powers whose exponent is not known when the program is compiled, with vector forms under the
// names that x86-64's vector function ABI gives them.
//
// In line, each lane would have to compute every form of a power. Here a branch picks those that
// the vector's exponents need. The forms are core's, so the results are the same to the bit.

#ifdef __x86_64__

#include "vectors.hpp"

#define TRIODE_INLINE [[gnu::always_inline]] inline

namespace triode::kernel {
TRIODE_INLINE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
TRIODE_INLINE double root(double x) { return __builtin_sqrt(x); }
TRIODE_INLINE double whole_part(double x) { return __builtin_floor(x); }
TRIODE_INLINE double absolute(double x) { return __builtin_fabs(x); }
}  // namespace triode::kernel

#include "powers.hpp"
// It needs the one before.
#include "exponentials.hpp"

namespace triode::runtime {
namespace {

template <class T, std::size_t count, class Form>
std::array<T, count> in_each_lane(const Form& form) {
  std::array<T, count> results;
#pragma omp simd
  for (std::size_t k = 0; k < count; ++k) results[k] = form(k);
  return results;
}

template <class T, class V>
V powers_of(const V& bases, const V& exponents) {
  constexpr std::size_t count = sizeof(V) / sizeof(T);
  const auto x = load<std::array<T, count>>(&bases), y = load<std::array<T, count>>(&exponents);
  const auto each = [](const auto& form) { return load<V>(in_each_lane<T, count>(form).data()); };
  const auto general = [&](auto k) { return kernel::exponentials::pow<T, false>(x[k], y[k]); };
  const auto simple = [&](auto k) { return kernel::powers::simple(x[k], y[k]); };
  const auto to_the = [&](T constant) {
    return each([&](auto k) { return kernel::powers::simple(x[k], constant); });
  };

  const V are_simple = each([&](auto k) { return T(kernel::powers::is_simple(y[k]) ? 1.0 : 0.0); });
  const T simple_lanes = sum_of_lanes(are_simple);
  if (simple_lanes == 0) return each(general);
  if (simple_lanes < count) return are_simple != 0 ? each(simple) : each(general);
  const V spread = exponents - y[0];
  if (sum_of_lanes(spread * spread) == 0) {
    // Most of the simple form folds away for a constant.
    if (y[0] == 2) return to_the(2);
    if (y[0] == 3) return to_the(3);
    if (y[0] == 4) return to_the(4);
    if (y[0] == 1) return to_the(1);
    if (y[0] == -1) return to_the(-1);
    if (y[0] == 0.5) return to_the(0.5);
    if (y[0] == 1.5) return to_the(1.5);
  }
  return each(simple);
}

template <class T>
T power_of(T x, T y) {
  return kernel::powers::is_simple(y) ? kernel::powers::simple(x, y)
                                      : kernel::exponentials::pow<T, false>(x, y);
}

}  // namespace

#define TRIODE_EXPORTED(features) \
  extern "C" [[gnu::visibility("default"), gnu::flatten, gnu::target(features)]]
#define TRIODE_VECTOR_POWER(name, T, bytes, features)                                       \
  TRIODE_EXPORTED(features) Vector<T, bytes> name(Vector<T, bytes> x, Vector<T, bytes> y) { \
    return powers_of<T>(x, y);                                                              \
  }
#define TRIODE_WIDEST "avx512f,avx512dq,avx512vl,fma,prefer-vector-width=512"

TRIODE_EXPORTED("avx2,fma") double triode_pow(double x, double y) { return power_of(x, y); }
TRIODE_EXPORTED("avx2,fma") float triode_powf(float x, float y) { return power_of(x, y); }
// NOLINTBEGIN(bugprone-reserved-identifier)
TRIODE_VECTOR_POWER(_ZGVbN2vv_triode_pow, double, 16, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVcN4vv_triode_pow, double, 32, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVdN4vv_triode_pow, double, 32, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVeN8vv_triode_pow, double, 64, TRIODE_WIDEST)
TRIODE_VECTOR_POWER(_ZGVbN4vv_triode_powf, float, 16, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVcN8vv_triode_powf, float, 32, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVdN8vv_triode_powf, float, 32, "avx2,fma")
TRIODE_VECTOR_POWER(_ZGVeN16vv_triode_powf, float, 64, TRIODE_WIDEST)
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace triode::runtime
#endif
