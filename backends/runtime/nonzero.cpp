// The subscripts at which a mask is set, for each of its axes.
//
// Each thread counts its share of the mask, which tells the next where to start writing. Contiguous
// rows are read eight elements at a time, and a table gives the positions within those.

#include <bit>
#include <numeric>
#include <vector>

#include "vectors.hpp"

namespace triode::runtime {
namespace {

using Byte = std::uint8_t;

/// For each set of eight bits, the positions of those that are set and then their number.
constexpr auto set_bits = [] {
  std::array<std::array<Byte, 16>, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits)
    for (Byte k = 0; k < 8; ++k)
      if ((bits >> k & 1U) != 0) table[bits][table[bits][8]++] = k;
  return table;
}();

/// Writes the positions of a stretch of a row from `next` on, and never at or beyond `full`.
Int* list_stretch(Lane<Byte> row, Int begin, Int end, Int* next, const Int* full) {
  const auto word_at = [&](Int k) {
    std::uint64_t word = 0;
    std::memcpy(&word, row.data + k, sizeof word);
    return word;
  };
  // The top bit of each byte says whether it is not zero.
  const auto tops_at = [&](Int k) {
    constexpr std::uint64_t low_seven = 0x7f7f7f7f7f7f7f7f;
    return (((word_at(k) & low_seven) + low_seven) | word_at(k)) & ~low_seven;
  };
  constexpr Int block = 32;
  for (; row.stride == 1 && begin + block <= end && next + block <= full; begin += block) {
    if ((word_at(begin) | word_at(begin + 8) | word_at(begin + 16) | word_at(begin + 24)) == 0)
      continue;
#pragma GCC unroll 4
    for (Int k = begin; k < begin + block; k += 8) {
      // The product gathers the top bits.
      const std::array<Byte, 16>& found = set_bits[tops_at(k) * 0x0002040810204081 >> 56U];
#pragma omp simd
      for (int place = 0; place < 8; ++place) next[place] = k + found[place];
      next += found[8];
    }
  }
  for (; row.stride == 1 && begin + 8 <= end && next < full; begin += 8)
    for (std::uint64_t tops = tops_at(begin); tops != 0 && next < full; tops &= tops - 1)
      *next++ = begin + std::countr_zero(tops) / 8;
  for (; begin < end && next < full; next += row[begin++] != 0) *next = begin;
  return next;
}

Int count_stretch(Lane<Byte> row, Int begin, Int end) {
  Int total = 0;
  for (; row.stride == 1 && begin + 64 <= end;) {
    const Int stop = std::min(end, begin + (1 << 15));
    std::uint16_t count = 0;
#pragma omp simd reduction(+ : count)
    for (Int k = begin; k < stop; ++k) count += row.data[k] != 0;
    total += count, begin = stop;
  }
  for (; begin < end; ++begin) total += row[begin] != 0;
  return total;
}

void nonzero(std::string_view, Operands operands) {
  const triode_value& mask = operands[0];
  const Int size = stack_size(mask, 0), width = mask.shape[mask.rank - 1];
  if (size == 0) return;
  const auto list = [&](int axis) { return stack_item<Int>(operands[1 + axis], 1, 0); };
  const Int shares = size < 1 << 16 ? 1 : std::min<Int>(triode_threads(), size >> 15);
  const auto each_stretch = [&](Int share, const auto& visit) {
    const Int begin = size * share / shares, end = size * (share + 1) / shares;
    vectorised([&] {
      for (Int row = begin / width; row * width < end; ++row)
        visit(row, std::max<Int>(begin - row * width, 0), std::min(end - row * width, width));
    });
  };
  const auto each_share = [&](const auto& visit) {
    share_out(
        shares, double(size),
        [&](Int first, Int last) {
          for (Int share = first; share < last; ++share) visit(share);
        },
        true);
  };

  std::vector<Int> counts(shares - 1);
  each_share([&](Int share) {
    Int count = 0;
    if (share == shares - 1) return;
    each_stretch(share, [&](Int row, Int begin, Int end) {
      count += count_stretch({mask, row}, begin, end);
    });
    counts[share] = count;
  });
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  each_share([&](Int share) {
    Int* const columns = list(mask.rank - 1);
    const Int length = operands[1].shape[0];
    Int* next = columns + (share == 0 ? 0 : counts[share - 1]);
    const Int* full = columns + (share == shares - 1 ? length : std::min(counts[share], length));
    each_stretch(share, [&](Int row, Int begin, Int end) {
      const Int from = next - columns;
      next = list_stretch({mask, row}, begin, end, next, full);
      for (int axis = mask.rank - 2; axis >= 0; row /= mask.shape[axis--])
        std::fill(list(axis) + from, list(axis) + (next - columns), row % mask.shape[axis]);
    });
  });
}

}  // namespace

TRIODE_ROUTINE(triode_nonzero, nonzero)

}  // namespace triode::runtime
