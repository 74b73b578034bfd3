// Stable sorting along the last axis, with NaN last.
//
// Every real type maps onto unsigned keys in the same order. Items are dealt into buckets that
// divide their range evenly, until a bucket is small enough for insertion. For floats that is at
// first the range of the values, because their keys crowd into a few exponents.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <triode/runtime.hpp>

namespace triode::runtime {
namespace {

using Key = std::uint64_t;

constexpr Int insertion_size = 24;
constexpr int most_bits = 11;
/// In additions.
constexpr double work_per_item = 4;

/// How often values may be dealt before keys must be, which bounds the depth.
constexpr int linear_rounds = 3;

template <class T>
struct Ranked {
  T value;
  Int position;
};

template <class T>
T value_of(T value) {
  return value;
}

template <class T>
T value_of(const Ranked<T>& item) {
  return item.value;
}

template <class T>
Key key_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits sign = Bits(1) << (8 * sizeof(T) - 1);
    // Adding zero makes the two zeros one.
    const auto bits = std::bit_cast<Bits>(value + T(0));
    return bits ^ (sign | (0 - (bits >> (8 * sizeof(T) - 1))));
  } else {
    return Key(value) - Key(std::numeric_limits<T>::min());
  }
}

/// `to` may be `from`. NaN is not among them.
template <class T>
void insert_each(const T* from, T* to, Int size) {
  for (Int next = 0; next < size; ++next) {
    const T item = from[next];
    Int k = next;
    for (; k > 0 && value_of(item) < value_of(to[k - 1]); --k) to[k] = to[k - 1];
    to[k] = item;
  }
}

using Edges = std::array<Int, (1 << most_bits) + 1>;

/// Moves the items to `spare` by bucket, and leaves in `edges` where each bucket starts.
template <class T, class Bucket>
void distribute(const T* items, T* spare, Int size, Int buckets, Edges& edges, Bucket bucket) {
  std::fill_n(edges.begin(), buckets + 1, 0);
  for (Int k = 0; k < size; ++k) ++edges[bucket(value_of(items[k]))];
  for (Int b = 0; b < buckets; ++b) edges[b + 1] += edges[b];
  for (Int k = size; k-- > 0;) spare[--edges[bucket(value_of(items[k]))]] = items[k];
}

/// Sorts `items` into `result`, which is either that or `spare`. Both are overwritten.
template <class T>
void deal(T* items, T* spare, T* result, Int size, int round) {
  if (size <= insertion_size) return insert_each(items, result, size);
  using Real = decltype(value_of(*items));
  Real low = value_of(*items), high = low;
  for (Int k = 0; k < size; ++k) {
    low = std::min(low, value_of(items[k]));
    high = std::max(high, value_of(items[k]));
  }
  if (low == high) return insert_each(items, result, size);

  const int bits = std::min<int>(std::bit_width(Key(size)), most_bits);
  Int buckets = Int(1) << bits;
  Edges edges;
  const double scale = double(buckets - 1) / (double(high) - double(low));
  if (std::is_floating_point_v<Real> && round < linear_rounds && std::isnormal(scale)) {
    distribute(items, spare, size, buckets, edges,
               [=](Real value) { return Int((double(value) - double(low)) * scale); });
  } else {
    const Key first = key_of(low), range = key_of(high) - first;
    const int shift = std::max<int>(int(std::bit_width(range)) - bits, 0);
    buckets = Int(range >> shift) + 1;
    distribute(items, spare, size, buckets, edges,
               [=](Real value) { return (key_of(value) - first) >> shift; });
  }

  // A run of small buckets is nearly sorted, so one pass of insertion does for all of them.
  share_out(buckets, work_per_item * size, [&](Int first, Int last) {
    Int done = edges[first];
    for (Int b = first; b < last; ++b) {
      const Int begin = edges[b], count = edges[b + 1] - begin;
      if (count <= insertion_size) continue;
      insert_each(spare + done, result + done, begin - done);
      deal(spare + begin, items + begin, result + begin, count, round + 1);
      done = begin + count;
    }
    insert_each(spare + done, result + done, edges[last] - done);
  });
}

/// Sorts the items load(element, position) of each lane, and writes store(item) for each.
template <class From, class To, class Load, class Store>
void sort_lanes(Operands operands, Load load, Store store) {
  using Item = decltype(load(From(), 0));
  const Int lanes = stack_size(operands[0], 1);
  const Int size = operands[0].shape[operands[0].rank - 1];
  if (size <= 0) return;
  const auto sort_range = [&](Int begin, Int end, Item* items) {
    for (Int lane = begin; lane < end; ++lane) {
      const Lane<From> input(operands[0], lane);
      const Lane<To> output(operands[1], lane);
      Int count = 0;
      for (Int k = 0; k < size; ++k)
        if (!std::isnan(input[k])) items[count++] = load(input[k], k);
      deal(items, items + size, items, count, 0);
      for (Int k = 0; count < size; ++k)
        if (std::isnan(input[k])) items[count++] = load(input[k], k);
      for (Int k = 0; k < size; ++k) output[k] = store(items[k]);
    }
  };
  share_out(lanes, work_per_item * lanes * size, [&](Int begin, Int end) {
    std::array<Item, 256> few;
    if (2 * size <= std::ssize(few)) return sort_range(begin, end, few.data());
    sort_range(begin, end, Buffer<Item>(2 * size).get());
  });
}

template <class Visit>
void with_type(int type, Visit visit) {
  switch (type) {
    case i8: return visit(std::int8_t());
    case i16: return visit(std::int16_t());
    case i32: return visit(std::int32_t());
    case i64: return visit(std::int64_t());
    case u16: return visit(std::uint16_t());
    case u32: return visit(std::uint32_t());
    case u64: return visit(std::uint64_t());
    case f32: return visit(float());
    case f64: return visit(double());
    default: return visit(std::uint8_t());
  }
}

}  // namespace

void sort(std::string_view, Operands operands) {
  with_type(operands[0].dtype, [&]<class T>(T) {
    sort_lanes<T, T>(
        operands, [](T value, Int) { return value; }, [](T value) { return value; });
  });
}

void argsort(std::string_view, Operands operands) {
  with_type(operands[0].dtype, [&]<class T>(T) {
    const auto load = [](T value, Int position) { return Ranked<T>{value, position}; };
    sort_lanes<T, Int>(operands, load, [](const Ranked<T>& item) { return item.position; });
  });
}

TRIODE_ROUTINE(triode_sort, sort)
TRIODE_ROUTINE(triode_argsort, argsort)

}  // namespace triode::runtime
