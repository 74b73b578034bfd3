// fmod(), and its vector forms under the names that x86-64's vector function ABI gives them.
//
// The C library's finds one bit of the quotient at a time. The remainder of a whole quotient is
// exact in one fused step, and rounding can only have made that quotient one too large.

#include <cmath>
#include <cstdint>

#include "vectors.hpp"

double triode_fmod(double a, double b) { return std::fmod(a, b); }

#ifdef __x86_64__
#include <immintrin.h>

namespace triode::runtime {
namespace {

// NOLINTBEGIN(portability-simd-intrinsics): vectors have no portable fused operation.
/// c - a * b, rounded once.
[[gnu::target("fma")]] __m128d less_product(__m128d a, __m128d b, __m128d c) {
  return _mm_fnmadd_pd(a, b, c);
}
[[gnu::target("fma")]] __m256d less_product(__m256d a, __m256d b, __m256d c) {
  return _mm256_fnmadd_pd(a, b, c);
}
[[gnu::target("avx512f")]] __m512d less_product(__m512d a, __m512d b, __m512d c) {
  return _mm512_fnmadd_pd(a, b, c);
}
// NOLINTEND(portability-simd-intrinsics)

template <class V>
V remainders(const V& a, const V& b) {
  constexpr std::int64_t infinity_bits = 0x7ff0000000000000;
  using Bits = Vector<std::int64_t, sizeof(V)>;
  const V size = V(Bits(a) & INT64_MAX), divisor = V(Bits(b) & INT64_MAX);
  // A coordinate that is wrapped into a box is usually there already.
  if (sum_of_lanes((Bits(size) - Bits(divisor)) >> 63 & (Bits(divisor) - infinity_bits) >> 63) ==
      -Int{sizeof(V) / sizeof(double)})
    return a;
  const V ratio = size / divisor;
  const V quotient = (ratio + 0x1p52) - 0x1p52;
  const V rest = less_product(quotient, divisor, size);
  const V whole = less_product(quotient + V(Bits(rest) >> 63 & Bits(V{} - 1)), divisor, size);
  V result = V(Bits(whole) | (Bits(a) & INT64_MIN));
  // It is NaN if the divisor is infinite.
  if (!(sum_of_lanes(ratio + divisor * 0) < 0x1p52))
    for (std::size_t k = 0; k < sizeof(V) / sizeof(double); ++k) result[k] = std::fmod(a[k], b[k]);
  return result;
}

}  // namespace

#define TRIODE_VECTOR_FORM(name, bytes, features)                                               \
  extern "C"                                                                                    \
      [[gnu::visibility("default"), gnu::flatten, gnu::target(features)]] Vector<double, bytes> \
      name(Vector<double, bytes> a, Vector<double, bytes> b) {                                  \
    return remainders(a, b);                                                                    \
  }
// NOLINTBEGIN(bugprone-reserved-identifier)
TRIODE_VECTOR_FORM(_ZGVbN2vv_triode_fmod, 16, "avx2,fma")
TRIODE_VECTOR_FORM(_ZGVcN4vv_triode_fmod, 32, "avx2,fma")
TRIODE_VECTOR_FORM(_ZGVdN4vv_triode_fmod, 32, "avx2,fma")
TRIODE_VECTOR_FORM(_ZGVeN8vv_triode_fmod, 64, "avx512f,avx512dq,avx512vl,fma")
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace triode::runtime
#endif
