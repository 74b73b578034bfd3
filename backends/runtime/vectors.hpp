// Vectors as wide as the processor has, for code that works on several rows of an array at once.
//
// The runtime is built once for every processor of an architecture. A kernel is therefore a
// template over the width, and with_vectors() compiles all that it calls anew for each instruction
// set.

#pragma once

#include <array>
#include <cstring>
#include <utility>

#include <triode/runtime.hpp>

#include "processor.hpp"

namespace triode::runtime {

template <class T, int bytes>
struct VectorOf {
  using Type [[gnu::vector_size(bytes)]] = T;
};

template <class T, int bytes>
using Vector = typename VectorOf<T, bytes>::Type;

template <int bytes>
using Width = std::integral_constant<int, bytes>;

/// Calls body(Width<bytes>()) for the widest vectors that there are.
template <class Body>
void with_widest(const Body& body) {
#ifdef __x86_64__
  if (has_wider_vectors()) return body(Width<64>());
  if (has_wide_vectors()) return body(Width<32>());
#endif
  body(Width<16>());
}

/// Calls `kernel`, with all that it calls inlined into code for vectors of that width.
template <int bytes, class Kernel>
[[gnu::flatten]] void with_vectors(Width<bytes>, const Kernel& kernel) {
  kernel();
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma")]] void with_vectors(Width<32>, const Kernel& kernel) {
  kernel();
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512bw,avx512vl,fma")]] void with_vectors(
    Width<64>, const Kernel& kernel) {
  kernel();
}
#endif

/// Calls `kernel`, compiled for the widest vectors.
template <class Kernel>
void vectorised(const Kernel& kernel) {
  with_widest([&](auto width) { with_vectors(width, kernel); });
}

template <class V>
V load(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
void store(void* to, const V& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// Lane k of the result is lane `pick(k)` of the two vectors laid end to end.
template <class V, class Pick>
V shuffled(const V& a, const V& b, Pick) {
  return [&]<std::size_t... k>(std::index_sequence<k...>) {
    return __builtin_shufflevector(a, b, Pick()(k)...);
  }
  (std::make_index_sequence<sizeof(V) / sizeof(a[0])>());
}

/// Adds half to half.
template <class V>
auto sum_of_lanes(const V& vector) {
  using T = std::remove_cvref_t<decltype(vector[0])>;
  constexpr std::size_t half = sizeof(V) / sizeof(T) / 2;
  if constexpr (half == 1) {
    return vector[0] + vector[1];
  } else {
    return sum_of_lanes([&]<std::size_t... k>(std::index_sequence<k...>) {
      return __builtin_shufflevector(vector, vector, k...) +
             __builtin_shufflevector(vector, vector, (half + k)...);
    }(std::make_index_sequence<half>()));
  }
}

/// A few rows of an array, one for each lane. A complex element counts as two numbers of type T.
template <class T, int bytes>
class Rows {
 public:
  using V = Vector<T, bytes>;
  static constexpr int lanes = bytes / sizeof(T);

  /// The rows from `first` on, as far as there are any, of a stack whose elements have `parts`
  /// numbers each.
  Rows(const triode_value& stack, Int first, int parts)
      : count_(static_cast<int>(std::min<Int>(lanes, stack_size(stack, 1) - first))),
        parts_(parts),
        step_(stack.strides[stack.rank - 1] * parts) {
    const Int run = stack.rank > 1 ? stack.shape[stack.rank - 2] : 1;
    const Int gap = stack.rank > 1 ? stack.strides[stack.rank - 2] * parts : 0;
    for (Int lane = 0, left = 0; lane < count_; ++lane, --left) {
      if (left > 0) {
        start_[lane] = start_[lane - 1] + gap;
        continue;
      }
      start_[lane] = parts == 1 ? stack_item<T>(stack, 1, first + lane)
                                : stack_item<T[2]>(stack, 1, first + lane)[0];
      left = run - (first + lane) % run;
    }
    std::fill(start_.begin() + count_, start_.end(), start_[count_ - 1]);
    for (int lane = 1; lane < lanes; ++lane)
      side_by_side_ = side_by_side_ && start_[lane] == start_[0] + lane * parts;
  }

  /// Calls take(k, vector) with number k of every row, for each k below `numbers` at least once.
  template <class Take>
  void read(Int numbers, const Take& take) const {
    if (step_ == parts_ && numbers >= lanes) {
      each_square(numbers, [&](Int k, Square& square) {
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) square[lane] = load<V>(start_[lane] + k);
        transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) take(k + lane, square[lane]);
      });
    } else if (side_by_side_ && parts_ == 1) {
      for (Int k = 0; k < numbers; ++k) take(k, load<V>(start_[0] + k * step_));
    } else if (side_by_side_) {
      for (Int k = 0; 2 * k < numbers; ++k) {
        const V a = load<V>(start_[0] + k * step_), b = load<V>(start_[0] + k * step_ + lanes);
        take(2 * k, shuffled(a, b, [](int lane) { return 2 * lane; }));
        take(2 * k + 1, shuffled(a, b, [](int lane) { return 2 * lane + 1; }));
      }
    } else {
      for (Int k = 0; k < numbers; ++k)
        take(
            k, [&, at = offset(k) ]<std::size_t... lane>(std::index_sequence<lane...>) {
              return V{start_[lane][at]...};
            }(std::make_index_sequence<lanes>()));
    }
  }

  /// Sets number k of every row from the vector give(k).
  template <class Give>
  void write(Int numbers, const Give& give) const {
    if (step_ == parts_ && numbers >= lanes) {
      each_square(numbers, [&](Int k, Square& square) {
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane) square[lane] = give(k + lane);
        transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < lanes; ++lane)
          if (lane < count_) store(start_[lane] + k, square[lane]);
      });
    } else if (side_by_side_ && parts_ == 1) {
      for (Int k = 0; k < numbers; ++k) store(start_[0] + k * step_, give(k));
    } else if (side_by_side_) {
      for (Int k = 0; 2 * k < numbers; ++k) {
        const V a = give(2 * k), b = give(2 * k + 1);
        T* to = start_[0] + k * step_;
        store(to, shuffled(a, b, [](int lane) { return lane / 2 + lane % 2 * lanes; }));
        store(to + lanes,
              shuffled(a, b, [](int lane) { return (lanes + lane) / 2 + lane % 2 * lanes; }));
      }
    } else {
      for (Int k = 0; k < numbers; ++k) {
        const V given = give(k);
        for (int lane = 0; lane < count_; ++lane) start_[lane][offset(k)] = given[lane];
      }
    }
  }

 private:
  using Square = std::array<V, lanes>;

  Int offset(Int k) const { return parts_ == 1 ? k * step_ : (k >> 1) * step_ + (k & 1); }

  /// The last square overlaps the one before it.
  template <class Visit>
  static void each_square(Int numbers, const Visit& visit) {
    Square square;
    for (Int k = 0; k < numbers; k += lanes) visit(std::min(k, numbers - lanes), square);
  }

  /// Exchanges the blocks off the diagonal, at each size in turn.
  template <int block = 1>
  static void transpose(Square& square) {
#pragma GCC unroll 16
    for (int row = 0; row < lanes; ++row) {
      if ((row & block) != 0) continue;
      const V a = square[row], b = square[row + block];
      square[row] = shuffled(a, b, [](int k) { return (k & block) ? lanes + k - block : k; });
      square[row + block] = shuffled(a, b, [](int k) { return k + ((k & block) ? lanes : block); });
    }
    if constexpr (2 * block < lanes) transpose<2 * block>(square);
  }

  int count_;
  int parts_;
  Int step_;
  std::array<T*, lanes> start_;
  bool side_by_side_ = true;
};

}  // namespace triode::runtime
