// The positions that sort each row, stably and with NaN last.
//
// The leading bits of a key are packed above its position into one word, in the output, and those
// words are sorted. The few runs whose leading bits agree are then sorted by the rest.

#include <cmath>
#include <mutex>
#include <vector>

#include "keys.hpp"

namespace triode::runtime::sorting {
namespace {

using Word = std::uint64_t;

/// The two zeros share a key, and so do all NaNs.
template <class T>
Word rank_key(T value) {
  const Key<T> key = key_of_bits<T>(std::bit_cast<Key<T>>(T(value + T(0))));
  return value == value ? key : std::numeric_limits<Key<T>>::max();  // NOLINT(misc-redundant-*)
}

template <class T>
class Ranking {
 public:
  explicit Ranking(Lane<T> row)
      : row_(row),
        position_bits_(static_cast<int>(std::bit_width<Word>(row.size))),
        mask_((Word{1} << position_bits_) - 1) {}

  void operator()(Word* words) const {
    const auto [least, range] = extent();
    constexpr Word most_counters = 1 << 12;
    if (range < std::min<Word>(most_counters, row_.size)) return count(words, least, range + 1);
    const int shift = dropped_bits(range);
    each(row_.size, [=, least = least, row = row_, bits = position_bits_](Int k, auto step) {
      words[k] = (rank_key(row.data[k * step]) - least) >> shift << bits | k;
    });
    if (!std::is_sorted(words, words + row_.size)) sort_keys(words, row_.size);
    if (shift > 0) break_ties({words, words + row_.size}, least, shift);
    each(row_.size, [words, mask = mask_](Int k, auto) { words[k] &= mask; });
  }

 private:
  int dropped_bits(Word range) const {
    return std::max(static_cast<int>(std::bit_width(range)) + position_bits_ - 64, 0);
  }

  /// Calls body(k, stride) for each k, on vectors and threads.
  template <class Body>
  void each(Int size, const Body& body) const {
    const auto some = [&](Int begin, Int end) {
      const auto run = [=](auto step) {
#pragma omp simd
        for (Int k = begin; k < end; ++k) body(k, step);
      };
      row_.stride == 1 ? vectorised([&] { run(Width<1>()); }) : run(row_.stride);
    };
    share_out(size, 2.0 * double(size), some, true);
  }

  /// The least key, and how far the greatest lies above it.
  std::pair<Word, Word> extent() const {
    std::mutex mutex;
    Word least = ~Word{0}, greatest = 0;
    const auto some = [&](Int begin, Int end) {
      const auto run = [&](auto step) {
        Word low = ~Word{0}, high = 0;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (Int k = begin; k < end; ++k) {
          const Word key = rank_key(row_.data[k * step]);
          low = key < low ? key : low, high = key > high ? key : high;
        }
        const std::lock_guard lock(mutex);
        least = std::min(least, low), greatest = std::max(greatest, high);
      };
      row_.stride == 1 ? vectorised([&] { run(Width<1>()); }) : run(row_.stride);
    };
    share_out(row_.size, double(row_.size), some, true);
    return {least, greatest - least};
  }

  /// For few distinct keys. Each share of the row counts its own, and then deals them out.
  void count(Word* positions, Word least, Int keys) const {
    const Int shares = std::clamp<Int>(row_.size / (16 * keys + (1 << 14)), 1, triode_threads());
    std::vector<Int> next(shares * keys);
    const auto each_element = [&](const auto& visit) {
      on_threads(shares, true, [&](Int first, Int last) {
        for (Int share = first; share < last; ++share) {
          Int* own = &next[share * keys];
          const Lane<T> row = row_;
          for (Int k = row.size * share / shares, end = row.size * (share + 1) / shares; k < end;
               ++k)
            visit(own[rank_key(row[k]) - least], k);
        }
      });
    };
    each_element([](Int& seen, Int) { ++seen; });
    for (Int key = 0, total = 0; key < keys; ++key)
      for (Int share = 0; share < shares; ++share)
        total += std::exchange(next[share * keys + key], total);
    each_element([positions](Int& place, Int k) { positions[place++] = k; });
  }

  /// Sorts each run of words whose keys agree but for their last `unused` bits. Every thread finds
  /// where its runs start before any changes a word.
  void break_ties(std::span<Word> words, Word least, int unused) const {
    const Int size = std::ssize(words), shares = std::clamp<Int>(size >> 14, 1, 256);
    const auto end_of_run = [&](Int k) {
      return std::upper_bound(words.begin() + k, words.end(), words[k] | mask_) - words.begin();
    };
    std::vector<Int> starts(shares + 1, size);
    for (Int k = 0; k < shares; ++k) starts[k] = k == 0 ? 0 : end_of_run(size * k / shares);
    on_threads(shares, false, [&](Int first, Int last) {
      for (Int begin = starts[first], end = 0; begin < starts[last]; begin = end) {
        for (end = begin + 1; end < starts[last] && (words[end] ^ words[begin]) <= mask_;) ++end;
        if (end - begin > 1) sort_run(words.subspan(begin, end - begin), least, unused);
      }
    });
  }

  void sort_run(std::span<Word> run, Word least, int unused) const {
    const Word rest = (Word{1} << unused) - 1;
    const int shift = dropped_bits(rest);
    for (Word& word : run) {
      const Word position = word & mask_;
      word = ((rank_key(row_[Int(position)]) - least) & rest) >> shift << position_bits_ | position;
    }
    if (!std::ranges::is_sorted(run)) sort_keys(run.data(), std::ssize(run));
    if (shift > 0) break_ties(run, least, shift);
  }

  Lane<T> row_;
  int position_bits_;
  Word mask_;
};

/// In a short row, an element's place is the number of those that go before it.
template <class T, int bytes>
void rank_short_row(Lane<T> row, Lane<Int> positions) {
  using Keys = Vector<Int, bytes>;
  constexpr Int lanes = bytes / sizeof(Int);
  std::array<Int, 64> keys;
  for (Int k = 0; k < row.size; ++k) keys[k] = Int(rank_key(row[k]) ^ sign_of<Int>);
  std::fill(keys.begin() + row.size, keys.begin() + (row.size + lanes - 1) / lanes * lanes, 0);
  Keys lane{};
  for (Int k = 0; k < lanes; ++k) lane[k] = k;
  for (Int first = 0; first < row.size; first += lanes) {
    const auto own = load<Keys>(&keys[first]);
    const Int last = std::min(first + lanes, row.size);
    // A comparison gives -1 where it holds. Of equal keys, the earlier goes first.
    Keys places{};
    for (Int k = 0; k < first; ++k) places -= keys[k] <= own;
    for (Int k = first; k < last; ++k) {
      const Keys if_earlier = keys[k] <= own, if_later = keys[k] < own;
      places -= k - first < lane ? if_earlier : if_later;
    }
    for (Int k = last; k < row.size; ++k) places -= keys[k] < own;
    for (Int k = first; k < last; ++k) positions[places[k - first]] = k;
  }
}

void argsort(std::string_view, Operands operands) {
  const triode_value &input = operands[0], &output = operands[1];
  const Int size = input.shape[input.rank - 1];
  const bool is_room = output.strides[output.rank - 1] == 1 && output.data != input.data;
  if (size <= 0) return;
  with_type(input.dtype, [&]<class T>(T) {
    share_rows(stack_size(input, 1), size, [&](Int begin, Int end) {
      if (size <= 64)
        return with_widest([&]<int bytes>(Width<bytes> width) {
          with_vectors(width, [&] {
            for (Int row = begin; row < end; ++row)
              rank_short_row<T, bytes>({input, row}, {output, row});
          });
        });
      const Buffer<Word> spare(is_room ? 0 : size);
      for (Int row = begin; row < end; ++row) {
        const Lane<Word> positions(output, row);
        Ranking<T>({input, row})(is_room ? positions.data : spare.get());
        for (Int k = 0; !is_room && k < size; ++k) positions[k] = spare[k];
      }
    });
  });
}

}  // namespace

TRIODE_ROUTINE(triode_argsort, argsort)

}  // namespace triode::runtime::sorting
