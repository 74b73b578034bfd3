// A stream of random numbers, and the draws that are so cheap that a call would double their time.
//
// This text is compiled into the routines, and into generated code, so it includes nothing. Every
// formula keeps NumPy's order of operations, on which the bits of a draw depend.

#ifndef TRIODE_STREAM
#define TRIODE_STREAM
#define TRIODE_DRAW [[gnu::always_inline]] inline
namespace triode_draws {

using Word = __UINT32_TYPE__;
using Long = __UINT64_TYPE__;
using Int = __INT64_TYPE__;
using Wide = unsigned __int128;

/// The C library's, under names that the compiler does not know and so cannot fold.
[[gnu::const]] double c_exp(double) noexcept __asm__("exp");
[[gnu::const]] double c_log(double) noexcept __asm__("log");

/// The layers of Marsaglia and Tsang's ziggurat under a density.
template <class Real, class Bits>
struct Ziggurat {
  Bits inner[256];  ///< A smaller abscissa is certain to lie under the curve.
  Real width[256];
  Real height[256];
};

struct Stream;

#pragma GCC visibility push(default)
extern "C" {
extern const Ziggurat<double, Long> triode_normal_layers, triode_exponential_layers;
void triode_twist(Word* key);
/// What becomes of a draw that the inner part of its layer does not hold.
double triode_normal_edge(Stream stream, Long bits);
double triode_exponential_edge(Stream stream, Long bits);
}
#pragma GCC visibility pop

constexpr Word twister_words = 624;

TRIODE_DRAW Word tempered(Word y) {
  y ^= y >> 11U;
  y ^= (y << 7U) & 0x9d2c5680U;
  y ^= (y << 15U) & 0xefc60000U;
  return y ^ (y >> 18U);
}

TRIODE_DRAW double fraction_of(Word high, Word low) {
  return (int(high >> 5U) * 0x1p26 + int(low >> 6U)) * 0x1p-53;
}

/// It points into a generator's state, which is laid out as in NumPy.
struct Stream {
  /// Of MT19937: its 624 words. Null for PCG64.
  Word* key;
  /// Of PCG64: its state and its increment, each with the low half first.
  Long* lcg;
  /// MT19937's position. For PCG64, whether half of an output is left over, and that half.
  Word* cursor;
  /// Of a RandomState: whether a normal deviate is left over, and its bits. Null for a Generator,
  /// which draws most distributions by newer methods.
  Long* spare;
  bool is_twister;
  bool is_legacy;

  TRIODE_DRAW Stream(Word* words, Word* place) : Stream(words, place, nullptr) {
    is_legacy = false;
  }
  TRIODE_DRAW Stream(Long* words, Word* place) : Stream(words, place, nullptr) {
    is_legacy = false;
  }
  TRIODE_DRAW Stream(Word* words, Word* place, Long* left)
      : key(words), lcg(nullptr), cursor(place), spare(left), is_twister(true), is_legacy(true) {}
  TRIODE_DRAW Stream(Long* words, Word* place, Long* left)
      : key(nullptr), lcg(words), cursor(place), spare(left), is_twister(false), is_legacy(true) {}

  TRIODE_DRAW Word twister_output() const {
    Word position = *cursor;
    if (position >= twister_words) [[unlikely]]
      triode_twist(key), position = 0;
    const Word y = key[position];
    *cursor = position + 1;
    return tempered(y);
  }

  TRIODE_DRAW Long pcg_output() const {
    constexpr Wide multiplier = Wide(0x2360ed051fc65da4) << 64U | 0x4385df649fccf645U;
    const Wide state = (Wide(lcg[1]) << 64U | lcg[0]) * multiplier + (Wide(lcg[3]) << 64U | lcg[2]);
    const Long high = state >> 64U, low = state, folded = high ^ low, turn = high >> 58U;
    lcg[0] = low, lcg[1] = high;
    return folded >> turn | folded << (-turn & 63U);
  }

  TRIODE_DRAW Word next32() const {
    if (is_twister) return twister_output();
    if (cursor[0] != 0) return cursor[0] = 0, cursor[1];
    const Long both = pcg_output();
    cursor[0] = 1, cursor[1] = both >> 32U;
    return both;
  }

  TRIODE_DRAW Long next64() const {
    if (!is_twister) return pcg_output();
    const Long high = twister_output();
    return high << 32U | twister_output();
  }
};

TRIODE_DRAW double uniform(const Stream& s) {
  if (!s.is_twister) return Int(s.pcg_output() >> 11U) * 0x1p-53;
  const Word high = s.twister_output();
  return fraction_of(high, s.twister_output());
}

/// The first word that `cut` makes at most `most`. Up to half are rejected, which no processor can
/// predict, so a twister's are tried two at a time without a branch between them.
template <class Cut>
TRIODE_DRAW Word first_within(const Stream& s, Word most, const Cut& cut) {
  for (Word at = 0; s.is_twister && (at = *s.cursor) + 1 < twister_words;) {
    const Word first = cut(tempered(s.key[at])), second = cut(tempered(s.key[at + 1]));
    const Word is_rejected = first > most, value = first ^ ((first ^ second) & -is_rejected);
    *s.cursor = at + 1 + is_rejected;
    if (value <= most) return value;
  }
  while (true)
    if (const Word value = cut(s.next32()); value <= most) return value;
}

/// In [0, most], by rejecting what is too large among the numbers with as many bits.
TRIODE_DRAW Long masked(const Stream& s, Long most) {
  if (most == 0) return 0;
  const Long mask = ~Long(0) >> __builtin_clzl(most);
  if (most >> 32U == 0) return first_within(s, most, [&](Word word) { return word & mask; });
  while (true)
    if (const Long value = s.next64() & mask; value <= most) return value;
}

/// In [0, most], by Lemire's multiplication. `Product` is twice as wide as `Bits`.
template <class Product, class Bits, class Next>
TRIODE_DRAW Bits scaled(Bits most, const Next& next) {
  if (most == Bits(~Bits(0))) return next();
  const Bits count = most + 1;
  Product product = Product(next()) * count;
  if (Bits(product) < count) [[unlikely]]
    for (const Bits unfair = Bits(~most) % count; Bits(product) < unfair;)
      product = Product(next()) * count;
  return product >> 8 * sizeof(Bits);
}

TRIODE_DRAW Long bounded(const Stream& s, Long most) {
  if (s.is_legacy || most == 0) return masked(s, most);
  if (most >> 32U == 0) return scaled<Long>(Word(most), [&] { return s.next32(); });
  return scaled<Wide>(most, [&] { return s.next64(); });
}

/// Python's getrandbits(), for 1 to 64 bits.
TRIODE_DRAW Long python_bits(const Stream& s, Long count) {
  if (count <= 32) return s.next32() >> (32 - count);
  const Long low = s.next32();
  return Long(s.next32() >> (64 - count)) << 32U | low;
}

/// In [0, count), as Python draws it.
TRIODE_DRAW Long python_below(const Stream& s, Long count) {
  const int bits = 64 - __builtin_clzl(count | 1U);
  if (bits <= 32) return first_within(s, count - 1, [&](Word word) { return word >> (32 - bits); });
  while (true)
    if (const Long value = python_bits(s, bits); value < count) return value;
}

/// Marsaglia's polar method, which gives two deviates at a time.
TRIODE_DRAW double polar_normal(const Stream& s) {
  if (s.spare[0] != 0) {
    const double second = __builtin_bit_cast(double, s.spare[1]);
    s.spare[0] = s.spare[1] = 0;
    return second;
  }
  while (true) {
    const double x = 2 * uniform(s) - 1, y = 2 * uniform(s) - 1, square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double factor = __builtin_sqrt(-2 * c_log(square) / square);
    s.spare[0] = 1, s.spare[1] = __builtin_bit_cast(Long, factor * x);
    return factor * y;
  }
}

TRIODE_DRAW double normal(const Stream& s) {
  if (s.is_legacy) return polar_normal(s);
  const Long bits = s.next64(), layer = bits & 255U, size = bits << 3U >> 12U;
  if (size >= triode_normal_layers.inner[layer]) [[unlikely]]
    return triode_normal_edge(s, bits);
  const double x = Int(size) * triode_normal_layers.width[layer];
  return __builtin_bit_cast(double, __builtin_bit_cast(Long, x) ^ (bits >> 8U << 63U));
}

TRIODE_DRAW double exponential(const Stream& s) {
  if (s.is_legacy) return -c_log(1 - uniform(s));
  const Long bits = s.next64(), layer = bits >> 3U & 255U, size = bits >> 11U;
  if (size >= triode_exponential_layers.inner[layer]) [[unlikely]]
    return triode_exponential_edge(s, bits);
  return Int(size) * triode_exponential_layers.width[layer];
}

}  // namespace triode_draws
#endif
