// Conversions to and from the bits of a float16, with NumPy's results.
//
// The interpreter and generated code share this text, since neither NVRTC nor every host compiler
// has such a type without a header. Whoever includes it defines TRIODE_INLINE.

#ifndef TRIODE_HALF
#define TRIODE_HALF
namespace triode::kernel::half {

TRIODE_INLINE float value(unsigned short bits) {
  const unsigned shifted = (bits & 0x7fffU) << 13U;
  // The product moves the exponent to a float's bias, and normalises a subnormal number.
  const auto finite = __builtin_bit_cast(unsigned, __builtin_bit_cast(float, shifted) * 0x1p112F);
  const unsigned size = shifted >= 0x0f800000U ? shifted | 0x7f800000U : finite;
  return __builtin_bit_cast(float, size | (bits & 0x8000U) << 16U);
}

/// Rounds once, with ties to even.
TRIODE_INLINE unsigned short bits(double value) {
  using Word = unsigned long;
  constexpr Word infinity = 0x7ffUL << 52U;
  constexpr Word least_normal = 1009UL << 52U;
  const auto given = __builtin_bit_cast(Word, value);
  const Word size = given << 1U >> 1U;
  const Word binade = size < least_normal ? least_normal : size & infinity;
  // Beside this number, a double's last place is that of a float16 in the binade.
  const Word pivot = binade + (42UL << 52U);
  const double sum = __builtin_bit_cast(double, size) + __builtin_bit_cast(double, pivot);
  const Word finite = ((binade - least_normal) >> 42U) + (__builtin_bit_cast(Word, sum) - pivot);
  const Word payload = size >> 42U & 0x3ffU;
  const Word special = 0x7c00U | (size <= infinity ? 0 : payload == 0 ? 1 : payload);
  return (given >> 48U & 0x8000U) | (size < 1039UL << 52U ? finite : special);
}

}  // namespace triode::kernel::half
#endif
