// Stable sorting of values along the last axis, with NaN last. The output may be the input.
//
// A row is turned into keys where its result will lie, so a contiguous one needs no other memory.

#include <cmath>
#include <optional>
#include <vector>

#include "keys.hpp"

namespace triode::runtime::sorting {
namespace {

/// Its top bit says whether a stable sort may put the number elsewhere than its key would, because
/// it is -0.0 or NaN. Comparisons would keep g++ from using the widest vectors.
template <class T, class Bits>
Bits irregularity(Bits bits) {
  if constexpr (std::is_floating_point_v<T>) {
    const Bits magnitude = bits & ~sign_of<T>;
    return (bits & (magnitude - 1)) |
           (std::bit_cast<Key<T>>(std::numeric_limits<T>::infinity()) - magnitude);
  } else {
    return Bits{};
  }
}

template <class V>
bool has_top_bit(const V& vector) {
  auto any = vector[0];
  for (std::size_t lane = 1; lane < sizeof(V) / sizeof(any); ++lane) any |= vector[lane];
  return any >> top_bit<decltype(any)> != 0;
}

/// Writes change(bits) for each element, or each vector of them. Returns whether any is irregular.
template <class T, class Change>
bool convert(const Key<T>* from, Int from_step, Key<T>* to, Int to_step, Int size, Change change) {
  std::atomic<bool> is_any_irregular = false;
  const auto some = [&](Int begin, Int end) {
    bool found = false;
    with_widest([&]<int bytes>(Width<bytes> width) {
      with_vectors(width, [&, from, to] {
        using V = Vector<Key<T>, bytes>;
        constexpr Int lanes = bytes / sizeof(T);
        V irregular{};
        Int k = begin;
        for (const Int last = from_step == 1 && to_step == 1 ? end : 0; k + lanes <= last;
             k += lanes) {
          const auto bits = load<V>(from + k);
          irregular |= irregularity<T>(bits);
          store(to + k, change(bits));
        }
        begin = k;
        found = has_top_bit(irregular);
      });
    });
    for (Int k = begin; k < end; ++k) {
      found |= irregularity<T>(from[k * from_step]) >> top_bit<T>;
      to[k * to_step] = change(from[k * from_step]);
    }
    if (found) is_any_irregular = true;
  };
  share_out(size, double(size), some, true);
  return is_any_irregular;
}

/// The zeros and NaNs of a row in the order in which they came, which their keys would not keep.
template <class T>
class Irregulars {
 public:
  /// Leaves one key for all zeros, and the greatest for every NaN.
  explicit Irregulars(std::span<Key<T>> keys) {
    for (Key<T>& key : keys) {
      const Key<T> bits = bits_of_key<T>(key);
      const T value = std::bit_cast<T>(bits);
      if (value == 0) is_negative_.push_back(bits != 0), key = zero;
      if (!std::isnan(value)) continue;
      if (nans_.empty() || nans_.back().first != key) nans_.emplace_back(key, 0);
      ++nans_.back().second, key = nan;
    }
  }

  void restore(std::span<Key<T>> keys) const {
    auto sign = is_negative_.begin();
    auto run = nans_.begin();
    Int used = 0;
    for (Key<T>& key : keys) {
      if (key == zero) {
        key -= *sign++ ? 1 : 0;
      } else if (key == nan) {
        key = run->first;
        if (++used == run->second) ++run, used = 0;
      }
    }
  }

 private:
  static constexpr Key<T> zero = sign_of<T>, nan = std::numeric_limits<Key<T>>::max();

  std::vector<bool> is_negative_;
  /// Each key, and how often it came in a row.
  std::vector<std::pair<Key<T>, Int>> nans_;
};

/// With a rank, the row is only partitioned. `spare` is for an output that is not contiguous.
template <class T>
void sort_row(Lane<Key<T>> from, Lane<Key<T>> to, Key<T>* spare, std::optional<Int> rank) {
  const std::span keys(to.stride == 1 ? to.data : spare, from.size);
  std::optional<Irregulars<T>> irregulars;
  if (convert<T>(from.data, from.stride, keys.data(), 1, from.size,
                 [](auto bits) { return key_of_bits<T>(bits); }))
    irregulars.emplace(keys);
  rank ? partition_keys(keys.data(), from.size, *rank) : sort_keys(keys.data(), from.size);
  if (irregulars) irregulars->restore(keys);
  convert<T>(keys.data(), 1, to.data, to.stride, from.size,
             [](auto key) { return bits_of_key<T>(key); });
}

/// Bytes are counted instead.
template <class T>
void sort_bytes(Lane<Key<T>> from, Lane<Key<T>> to) {
  constexpr Int few = 32;
  if (from.size <= few) {
    std::array<Key<T>, few> keys;
    for (Int k = 0; k < from.size; ++k) keys[k] = key_of_bits<T>(from[k]);
    std::sort(keys.begin(), keys.begin() + from.size);
    for (Int k = 0; k < from.size; ++k) to[k] = bits_of_key<T>(keys[k]);
    return;
  }
  std::array<std::atomic<Int>, 257> edges{};
  share_out(
      from.size, 2.0 * double(from.size),
      [&](Int begin, Int end) {
        std::array<Int, 256> counts{};
        for (Int k = begin; k < end; ++k) ++counts[key_of_bits<T>(from[k])];
        for (int key = 0; key < 256; ++key)
          if (counts[key] > 0) edges[key + 1] += counts[key];
      },
      true);
  for (int key = 0; key < 256; ++key)
    edges[key + 1].store(edges[key + 1] + edges[key], std::memory_order_relaxed);
  share_out(256, double(from.size), [&](Int begin, Int end) {
    for (Int key = begin; key < end; ++key)
      for (Int k = edges[key], last = edges[key + 1]; k < last; ++k)
        to[k] = bits_of_key<T>(Key<T>(key));
  });
}

/// Batcher's merge exchange, which sorts any number of keys: the pairs to compare, in order.
std::vector<std::array<std::uint16_t, 2>> network_for(int size) {
  std::vector<std::array<std::uint16_t, 2>> pairs;
  const int top = static_cast<int>(std::bit_ceil<unsigned>(size)) / 2;
  for (int p = top; p > 0; p /= 2)
    for (int q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p)
      for (int k = 0; k + d < size; ++k)
        if ((k & p) == r) pairs.push_back({std::uint16_t(k), std::uint16_t(k + d)});
  return pairs;
}

/// Sorts one short row in each lane of a vector. A group with an irregular number goes to
/// otherwise(begin, end).
template <class T, int bytes, class Otherwise>
void sort_in_lanes(Operands operands, Int rows, Int size, const Otherwise& otherwise) {
  using Group = Rows<Key<T>, bytes>;
  using V = typename Group::V;
  thread_local std::pair<Int, std::vector<std::array<std::uint16_t, 2>>> latest;
  if (latest.first != size) latest = {size, network_for(static_cast<int>(size))};
  const std::span network = latest.second;
  const auto sort_group = [&](Int first, V* keys) {
    V irregular{};
    Group(operands[0], first, 1).read(size, [&](Int k, const V& bits) {
      irregular |= irregularity<T>(bits);
      keys[k] = key_of_bits<T>(bits);
    });
    if (has_top_bit(irregular)) return false;
    for (const auto [low, high] : network) {
      const V a = keys[low], b = keys[high];
      keys[low] = a < b ? a : b, keys[high] = a < b ? b : a;
    }
    Group(operands.back(), first, 1).write(size, [&](Int k) { return bits_of_key<T>(keys[k]); });
    return true;
  };
  const auto some = [&](Int begin, Int end) {
    const Buffer<V> keys(size);
    for (Int first = begin * Group::lanes; first < end * Group::lanes; first += Group::lanes) {
      bool is_done = false;
      with_vectors(Width<bytes>(), [&] { is_done = sort_group(first, keys.get()); });
      if (!is_done) otherwise(first, std::min(first + Group::lanes, rows));
    }
  };
  share_out((rows + Group::lanes - 1) / Group::lanes, work_per_key * double(rows * size) / 2, some);
}

template <class T>
void sort_rows(Operands operands, std::optional<Int> rank) {
  const triode_value &input = operands[0], &output = operands.back();
  const Int rows = stack_size(input, 1), size = input.shape[input.rank - 1];
  if (size <= 0) return;
  const auto one_by_one = [&](Int begin, Int end) {
    const Buffer<Key<T>> spare(output.strides[output.rank - 1] == 1 ? 0 : size);
    for (Int row = begin; row < end; ++row) {
      if constexpr (sizeof(T) == 1) {
        sort_bytes<T>({input, row}, {output, row});
      } else {
        sort_row<T>({input, row}, {output, row}, spare.get(), rank);
      }
    }
  };
  if constexpr (sizeof(T) >= 4) {
    // A longer row fills the first-level cache, or has a quicker way.
    const Int longest = rank ? 128 : output.strides[output.rank - 1] == 1 ? 512 : 2048;
    if (rows >= 4 && size <= longest)
      return with_widest([&]<int bytes>(Width<bytes>) {
        sort_in_lanes<T, bytes>(operands, rows, size, one_by_one);
      });
  }
  share_rows(rows, size, one_by_one);
}

/// A second input is a rank, around which the rows need only be partitioned.
void sort(std::string_view, Operands operands) {
  std::optional<Int> rank;
  if (operands.size() > 2) rank = *static_cast<const Int*>(operands[1].data);
  with_type(operands[0].dtype, [&]<class T>(T) { sort_rows<T>(operands, rank); });
}

}  // namespace

TRIODE_ROUTINE(triode_sort, sort)

}  // namespace triode::runtime::sorting
