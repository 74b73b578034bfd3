// Pairwise sums of contiguous terms.
//
// A leaf is one chain of additions on a vector of eight numbers. Up to eight leaves are therefore
// added side by side, so that none waits for its own last step.

#include "pairwise.hpp"

#include "vectors.hpp"

namespace triode::runtime {
namespace {

/// A complex term has two parts. Counts are of numbers, and so a leaf has up to 128 either way.
template <class T, int parts>
struct Tree {
  using Sum = std::array<T, parts>;
  static constexpr Int lanes = 8, leaf = 128;

  static Sum plus(Sum a, const Sum& b) {
    for (int part = 0; part < parts; ++part) a[part] += b[part];
    return a;
  }

  /// A leaf's eight sums, in as many vectors as that takes.
  template <int bytes>
  struct Lanes {
    static constexpr int width = std::min<int>(bytes / sizeof(T), lanes);
    using V = Vector<T, width * sizeof(T)>;
    std::array<V, lanes / width> vectors;

    template <bool is_first>
    void take(const T* terms) {
#pragma GCC unroll 4
      for (int k = 0; k < lanes / width; ++k)
        vectors[k] =
            is_first ? load<V>(terms + k * width) : vectors[k] + load<V>(terms + k * width);
    }

    Sum total() const {
      const auto at = [&](int k) { return vectors[k / width][k % width]; };
      if constexpr (parts == 2) {
        return {(at(0) + at(2)) + (at(4) + at(6)), (at(1) + at(3)) + (at(5) + at(7))};
      } else {
        return {((at(0) + at(1)) + (at(2) + at(3))) + ((at(4) + at(5)) + (at(6) + at(7)))};
      }
    }
  };

  /// Of a subtree whose leaves all lie at this depth.
  template <int depth, int bytes>
  static Sum level(const T* terms, Int count) {
    constexpr int leaves = 1 << depth;
    std::array<Int, leaves + 1> edges{};
    edges[leaves] = count;
#pragma GCC unroll 4
    for (int span = leaves; span > 1; span /= 2)
#pragma GCC unroll 4
      for (int k = 0; k < leaves; k += span)
        edges[k + span / 2] = edges[k] + first_subtree(edges[k + span] - edges[k], lanes);
    // The first leaf is the shortest.
    const Int common = edges[1] / lanes * lanes;
    std::array<Lanes<bytes>, leaves> sums;
#pragma GCC unroll 8
    for (int k = 0; k < leaves; ++k) sums[k].template take<true>(terms + edges[k]);
    for (Int j = lanes; j < common; j += lanes)
#pragma GCC unroll 8
      for (int k = 0; k < leaves; ++k) sums[k].template take<false>(terms + edges[k] + j);
    std::array<Sum, leaves> totals;
#pragma GCC unroll 8
    for (int k = 0; k < leaves; ++k) {
      for (Int j = edges[k] + common; j + lanes <= edges[k + 1]; j += lanes)
        sums[k].template take<false>(terms + j);
      totals[k] = sums[k].total();
    }
    for (Int j = count / lanes * lanes; j < count; j += parts)
      totals.back() = plus(totals.back(), load<Sum>(terms + j));
#pragma GCC unroll 4
    for (int left = leaves / 2; left > 0; left /= 2)
#pragma GCC unroll 4
      for (int k = 0; k < left; ++k) totals[k] = plus(totals[2 * k], totals[2 * k + 1]);
    return totals[0];
  }

  /// Of at least `lanes` numbers.
  template <int bytes>
  [[gnu::noinline]] static Sum sum(const T* terms, Int count) {
    int depth = 0;
    Int least = count, most = count;
    for (; depth < 3 && least > leaf; ++depth)
      least = first_subtree(least, lanes), most -= first_subtree(most, lanes);
    if (most > leaf) {
      const Int first = first_subtree(count, lanes);
      return plus(sum<bytes>(terms, first), sum<bytes>(terms + first, count - first));
    }
    Sum total;
    with_vectors(Width<bytes>(), [&] {
      total = depth == 3   ? level<3, bytes>(terms, count)
              : depth == 2 ? level<2, bytes>(terms, count)
              : depth == 1 ? level<1, bytes>(terms, count)
                           : level<0, bytes>(terms, count);
    });
    return total;
  }

  static void run(const void* terms, Int count, void* total) {
    with_widest([&]<int bytes>(Width<bytes>) {
      store(total, sum<bytes>(static_cast<const T*>(terms), count * parts));
    });
  }
};

}  // namespace
}  // namespace triode::runtime

void triode_sum(int dtype, const void* terms, triode_int count, void* total) {
  using namespace triode::runtime;
  switch (dtype) {
    case f32: return Tree<float, 1>::run(terms, count, total);
    case f64: return Tree<double, 1>::run(terms, count, total);
    case c64: return Tree<float, 2>::run(terms, count, total);
    default: return Tree<double, 2>::run(terms, count, total);
  }
}
