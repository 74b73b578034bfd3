// Dividing keys around a pivot, on one thread. Highway's sort does this too, but does not offer it.

#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <bit>

#include "../vectors.hpp"

namespace triode::runtime::sorting {

// Each deal() copies the keys of one vector: the lesser ones to `low` and the others to just before
// `high`. It may write a whole vector at both places. It returns the number of lesser keys.

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): no portable operation packs the lanes of a mask.
template <class K>
[[gnu::target("avx512f")]] int deal(const Vector<K, 64>& given, K pivot, K* low, K* high,
                                    Width<64>) {
  const auto keys = __m512i(given);
  if constexpr (sizeof(K) == 8) {
    const __mmask8 is_less = _mm512_cmplt_epu64_mask(keys, _mm512_set1_epi64(pivot));
    const int lesser = std::popcount(is_less);
    _mm512_storeu_si512(low, _mm512_mask_compress_epi64(keys, is_less, keys));
    _mm512_mask_storeu_epi64(high - 8 + lesser, 0xffU >> lesser,
                             _mm512_mask_compress_epi64(keys, ~is_less, keys));
    return lesser;
  } else {
    const __mmask16 is_less = _mm512_cmplt_epu32_mask(keys, _mm512_set1_epi32(pivot));
    const int lesser = std::popcount(is_less);
    _mm512_storeu_si512(low, _mm512_mask_compress_epi32(keys, is_less, keys));
    _mm512_mask_storeu_epi32(high - 16 + lesser, 0xffffU >> lesser,
                             _mm512_mask_compress_epi32(keys, ~is_less, keys));
    return lesser;
  }
}

/// For each mask of eight lanes, those that are set and then the others.
inline constexpr auto set_lanes_first = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask)
    for (unsigned lane = 0, set = 0, clear = std::popcount(mask); lane < 8; ++lane)
      table[mask][(mask >> lane & 1U) != 0 ? set++ : clear++] = lane;
  return table;
}();

template <class K>
[[gnu::target("avx2")]] int deal(const Vector<K, 32>& keys, K pivot, K* low, K* high, Width<32>) {
  const unsigned is_less = _mm256_movemask_ps(__m256(keys < pivot));
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&set_lanes_first[is_less]));
  const __m256i divided = _mm256_permutevar8x32_epi32(__m256i(keys), order);
  store(low, divided), store(high - 32 / sizeof(K), divided);
  return std::popcount(is_less) * 4 / sizeof(K);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

/// A batch is set aside at each end, which leaves room there to write. The next batch is read from
/// the end that has less room.
template <class K, int bytes>
Int divide_by_vectors(K* keys, Int size, K pivot) {
  using V = Vector<K, bytes>;
  constexpr Int lanes = bytes / sizeof(K), batch = 4 * lanes;
  std::array<K, 3 * batch> aside;
  const Int spare = 2 * batch + size % batch;
  Int unread = spare - batch, unread_end = size - batch, low = 0, high = size;
  std::copy_n(keys + unread_end, batch, std::copy_n(keys, unread, aside.begin()));
  const auto take = [&](const V& some) {
    const int lesser = deal<K>(some, pivot, keys + low, keys + high, Width<bytes>());
    low += lesser, high -= lanes - lesser;
  };
  while (unread < unread_end) {
    const bool is_front = unread - low <= high - unread_end;
    const K* from = keys + (is_front ? unread : unread_end - batch);
    unread += is_front ? batch : 0, unread_end -= is_front ? 0 : batch;
    const V a = load<V>(from), b = load<V>(from + lanes);
    const V c = load<V>(from + 2 * lanes), d = load<V>(from + 3 * lanes);
    take(a), take(b), take(c), take(d);
  }
  Int k = 0;
  for (; k + 2 * lanes <= spare; k += lanes) take(load<V>(&aside[k]));
  for (; k < spare; ++k) {
    keys[low] = keys[high - 1] = aside[k];
    low += aside[k] < pivot, high -= aside[k] >= pivot;
  }
  return low;
}

/// Moves the keys that are less than the pivot to the front, and returns their number.
template <class K>
Int divide(K* keys, Int size, K pivot) {
  Int lesser = -1;
  with_widest([&]<int bytes>(Width<bytes> width) {
    if constexpr (bytes > 16 && sizeof(K) >= 4)
      if (size * Int{sizeof(K)} >= 8 * bytes)
        with_vectors(width, [&] { lesser = divide_by_vectors<K, bytes>(keys, size, pivot); });
  });
  if (lesser >= 0) return lesser;
  for (Int k = lesser = 0; k < size; ++k) {
    const K key = std::exchange(keys[k], keys[lesser]);
    keys[lesser] = key;
    lesser += key < pivot;
  }
  return lesser;
}

}  // namespace triode::runtime::sorting
