// The Mersenne Twister of Matsumoto and Nishimura (1998), many words at a time.

#include <cmath>

#include "distributions.hpp"

// The thread sanitiser is not ready when the loader chooses among clones.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TRIODE_ON_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define TRIODE_ON_VECTORS
#endif

namespace triode_draws {
namespace {

constexpr Int key_size = twister_words, middle_word = 397;

TRIODE_DRAW Word twisted(Word own, Word next, Word far) {
  const Word joined = (own & 0x80000000U) | (next & 0x7fffffffU);
  return far ^ (joined >> 1U) ^ (-(joined & 1U) & 0x9908b0dfU);
}

TRIODE_ON_VECTORS void twist(Word* key) {
  constexpr Int lag = key_size - middle_word;
#pragma omp simd safelen(16)
  for (Int k = 0; k < lag; ++k) key[k] = twisted(key[k], key[k + 1], key[k + middle_word]);
#pragma omp simd safelen(16)
  for (Int k = lag; k < key_size - 1; ++k) key[k] = twisted(key[k], key[k + 1], key[k - lag]);
  key[key_size - 1] = twisted(key[key_size - 1], key[0], key[middle_word - 1]);
}

TRIODE_ON_VECTORS void fractions(const Word* words, double* values, Int count) {
#pragma omp simd
  for (Int k = 0; k < count; ++k)
    values[k] = fraction_of(tempered(words[2 * k]), tempered(words[2 * k + 1]));
}

/// Turns each pair of coordinates within the unit circle into two deviates.
TRIODE_ON_VECTORS void scale_pairs(const double* squares, const double* logarithms, double* pairs,
                                   Int count) {
#pragma omp simd
  for (Int k = 0; k < count; ++k) {
    const double factor = std::sqrt(-2 * logarithms[k] / squares[k]);
    pairs[2 * k] *= factor, pairs[2 * k + 1] *= factor;
  }
}

}  // namespace

void triode_twist(Word* key) { twist(key); }

void fill_uniform(const Stream& s, double* values, Int count) {
  while (count > 0) {
    Int ready = std::min(count, (key_size - *s.cursor) / 2);
    if (ready > 0) {
      fractions(s.key + *s.cursor, values, ready);
      *s.cursor += 2 * ready;
    } else {
      *values = uniform(s), ready = 1;
    }
    values += ready, count -= ready;
  }
}

void fill_polar_normal(const Stream& s, double* values, Int count) {
  constexpr Int batch = 256;
  double points[2 * batch], squares[batch], logarithms[batch];
  if (count > 0 && s.spare[0] != 0) *values++ = polar_normal(s), --count;
  while (count > 1) {
    // Even if every point is accepted, none is drawn that single draws would not have been.
    const Int tries = std::min(batch, count / 2);
    fill_uniform(s, points, 2 * tries);
    Int kept = 0;
    for (Int k = 0; k < tries; ++k) {
      const double x = 2 * points[2 * k] - 1, y = 2 * points[2 * k + 1] - 1, square = x * x + y * y;
      values[2 * kept] = y, values[2 * kept + 1] = x, squares[kept] = square;
      kept += Int(square < 1) & Int(square != 0);
    }
    for (Int k = 0; k < kept; ++k) logarithms[k] = c_log(squares[k]);
    scale_pairs(squares, logarithms, values, kept);
    values += 2 * kept, count -= 2 * kept;
  }
  if (count > 0) *values = polar_normal(s);
}

}  // namespace triode_draws
