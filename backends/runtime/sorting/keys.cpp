// Threads divide the keys in place around pivots, and Highway's VQSort then sorts each piece.

#include "keys.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "avx2.hpp"
#include "division.hpp"

namespace triode::runtime::sorting {
namespace {

/// The fewest keys that are worth a thread of their own.
constexpr Int least_piece = 1 << 13;

template <class K>
void sort_here(std::span<K> keys) {
  if (keys.size() <= 32) return std::sort(keys.begin(), keys.end());
#ifdef TRIODE_SORTS_WITH_AVX2
  if constexpr (sizeof(K) == 4)
    if (__builtin_cpu_is("amdfam19h") && has_wider_vectors()) return sort_with_avx2(keys);
#endif
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

/// The keys at evenly spread places, in order.
template <class K>
std::vector<K> sample_of(std::span<const K> keys) {
  std::vector<K> sample(std::clamp<std::size_t>(keys.size() / 128, 7, 2048));
  // The golden ratio keeps the places from falling in step with any period of the data.
  for (std::uint64_t k = 0; k < sample.size(); ++k)
    sample[k] = keys[(__uint128_t{k * 0x9e3779b97f4a7c15} * keys.size()) >> 64];
  sort_here<K>(sample);
  return sample;
}

/// As divide(), in `shares` chunks on threads. The greater keys of the first chunks are then
/// exchanged with the lesser keys of the last ones.
template <class K>
Int divide_in_shares(std::span<K> keys, K pivot, Int shares) {
  const Int size = std::ssize(keys);
  if (shares <= 1) return divide(keys.data(), size, pivot);
  const auto start = [&](Int share) { return size * share / shares; };
  std::vector<Int> lesser(shares);
  on_threads(shares, true, [&](Int first, Int last) {
    for (Int k = first; k < last; ++k)
      lesser[k] = divide(keys.data() + start(k), start(k + 1) - start(k), pivot);
  });
  const Int border = std::reduce(lesser.begin(), lesser.end());

  struct Exchange {
    Int early, late, count;
  };
  std::vector<Exchange> exchanges;
  for (Int low = 0, high = 0, early = 0, late = border; low < shares && high < shares;) {
    early = std::max(early, start(low) + lesser[low]);
    late = std::max(late, start(high));
    const Int greater = std::min(start(low + 1), border) - early;
    const Int count = std::min({greater, start(high) + lesser[high] - late, least_piece});
    if (count <= 0) {
      ++(greater <= 0 ? low : high);
      continue;
    }
    exchanges.push_back({early, late, count});
    early += count, late += count;
  }
  on_threads(std::ssize(exchanges), true, [&](Int first, Int last) {
    for (const auto& [early, late, count] : std::span(exchanges).subspan(first, last - first))
      vectorised([&, a = &keys[early], b = &keys[late], count = count] {
#pragma omp simd
        for (Int k = 0; k < count; ++k) std::swap(a[k], b[k]);
      });
  });
  return border;
}

/// Cuts the keys into about `count` pieces of like size, each of which precedes the next.
template <class K>
void cut(std::span<K> keys, Int count, std::vector<std::span<K>>& pieces) {
  if (count <= 1 || std::ssize(keys) < least_piece) return pieces.push_back(keys);
  const std::vector<K> sample = sample_of<K>(keys);
  K pivot = sample[sample.size() * (count / 2) / count];
  // Keys that repeat must not leave the first piece empty.
  if (pivot == sample.front() && pivot < sample.back()) ++pivot;
  const Int shares = std::min<Int>(triode_threads(), std::ssize(keys) / (least_piece / 2));
  const Int border = divide_in_shares(keys, pivot, shares);
  const Int before = std::clamp<Int>((2 * count * border / std::ssize(keys) + 1) / 2, 1, count - 1);
  cut(keys.first(border), before, pieces);
  cut(keys.subspan(border), count - before, pieces);
}

}  // namespace

template <class K>
void sort_keys(K* keys, Int size) {
  const std::span all(keys, size);
  if (size < 2 * least_piece) return sort_here(all);
  std::vector<std::span<K>> pieces;
  cut(all, std::min<Int>(triode_threads(), size / least_piece), pieces);
  on_threads(std::ssize(pieces), true, [&](Int first, Int last) {
    for (Int k = first; k < last; ++k) sort_here(pieces[k]);
  });
}

template <class K>
void partition_keys(K* keys, Int size, Int rank) {
  constexpr Int few = 16, keys_of_share = 1 << 16, most_rounds = 64;
  std::span open(keys, size);
  for (Int round = 0; std::ssize(open) > few && round < most_rounds; ++round) {
    const Int count = std::ssize(open), wanted = keys + rank - open.data();
    // The pivot lies a little beyond the rank, on the side where it leaves the most keys behind.
    const std::vector<K> sample = sample_of<K>(open);
    const Int samples = std::ssize(sample);
    const auto margin = static_cast<Int>(std::sqrt(double(samples)) / 2);
    const Int guess = wanted * samples / count + (2 * wanted < count ? margin : -margin);
    const K pivot = sample[std::clamp<Int>(guess, 0, samples - 1)];
    const Int shares = std::bit_floor<std::uint64_t>(std::min<Int>(count / keys_of_share, 256));
    Int border = divide_in_shares(open, pivot, shares);
    // The pivot is the least key, so its equals are set apart instead.
    if (border == 0) {
      if (pivot == std::numeric_limits<K>::max()) return;
      border = divide_in_shares(open, K(pivot + 1), shares);
      if (wanted < border) return;
    }
    open = wanted < border ? open.first(border) : open.subspan(border);
  }
  sort_keys(open.data(), std::ssize(open));
}

template void sort_keys(std::uint16_t*, Int);
template void sort_keys(std::uint32_t*, Int);
template void sort_keys(std::uint64_t*, Int);
template void partition_keys(std::uint16_t*, Int, Int);
template void partition_keys(std::uint32_t*, Int, Int);
template void partition_keys(std::uint64_t*, Int, Int);

}  // namespace triode::runtime::sorting
