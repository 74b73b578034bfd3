// Matrix products that are thin or small.
//
// BLAS first copies both operands into blocks that suit its kernels. That pays if each element is
// used many times. Here it is not, so the large operand is read where it lies, once and in order.
// Each element adds its terms in an order that the shapes fix, however the threads share them.

#include <algorithm>
#include <optional>
#include <tuple>

#include "matrix.hpp"
#include "vectors.hpp"

namespace triode::runtime {
namespace {

/// The rows of b are padded to a multiple of this.
template <class T>
constexpr Int lanes = 32 / sizeof(T);

/// One block of c, held in registers, gains a @ b. It may be short of rows or of columns, but the
/// rows of b are contiguous and can be read in whole vectors.
template <int height, int width, int bytes, class T>
void block(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, bool first) {
  using V = Vector<T, bytes>;
  constexpr Int step = bytes / sizeof(T);
  V sums[height][width] = {};
  const T* rows[height];
#pragma GCC unroll 8
  for (Int i = 0; i < height; ++i) rows[i] = &a(std::min(i, a.rows - 1), 0);

  const T* row = b.data;
  for (Int k = 0, at = 0; k < a.columns; ++k, row += b.row_stride, at += a.column_stride) {
    // The processor cannot foresee so many rows at once.
    for (int j = 0; width > 1 && j < width * bytes; j += 64)
      __builtin_prefetch(row + (640 + j) / sizeof(T));
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i)
#pragma GCC unroll 4
      for (int j = 0; j < width; ++j) sums[i][j] += rows[i][at] * load<V>(row + j * step);
  }

  const bool whole = c.column_stride == 1 && c.columns == width * step;
#pragma GCC unroll 8
  for (int i = 0; i < height; ++i) {
    if (i == c.rows) break;
    T spilled[width * step];
    T* to = whole ? &c(i, 0) : spilled;
#pragma GCC unroll 4
    for (int j = 0; j < width; ++j)
      store(to + j * step, first || !whole ? sums[i][j] : load<V>(to + j * step) + sums[i][j]);
    for (Int j = 0; !whole && j < c.columns; ++j) c(i, j) = spilled[j] + (first ? 0 : c(i, j));
  }
}

template <int height, int width, int bytes, class T>
void strip(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, bool first) {
  with_vectors(Width<bytes>(), [=] {
    for (Int top = 0; top < c.rows; top += height) {
      const Int bottom = std::min(top + height, c.rows);
      block<height, width, bytes>(a.row_range(top, bottom), b, c.row_range(top, bottom), first);
    }
  });
}

/// c = a @ b, taking `depth` rows of b at a time. The widest vectors have twice the registers too.
template <class T>
void sweep(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Int depth) {
  for (Int k = 0; k < b.rows; k += depth) {
    const Int end = std::min(k + depth, b.rows);
    for (Int left = 0, right = 0; left < c.columns; left = right) {
      const Int remaining = (c.columns - left + lanes<T> - 1) / lanes<T>;
      const bool wider = has_wider_vectors() && remaining >= 2;
      const Int whole = wider ? remaining / 2 : remaining;
      const Int width = whole == 4 ? 2 : std::min<Int>(whole, 3);
      right = std::min(left + width * (wider ? 2 : 1) * lanes<T>, c.columns);
      constexpr std::array of_wide{strip<8, 1, 32, T>, strip<4, 2, 32, T>, strip<4, 3, 32, T>};
      constexpr std::array of_wider{strip<8, 1, 64, T>, strip<8, 2, 64, T>, strip<8, 3, 64, T>};
      (wider ? of_wider : of_wide)[width - 1](a.column_range(k, end),
                                              b.row_range(k, end).column_range(left, right),
                                              c.column_range(left, right), k == 0);
    }
  }
}

/// c = a @ b for up to four rows of a and four columns of b, all contiguous, as dot products.
template <int bytes, class T>
void dots(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  using V = Vector<T, bytes>;
  constexpr Int side = bytes == 64 ? 4 : 3, step = bytes / sizeof(T);
  V sums[side][4] = {};
  const T *rows[side], *columns[4];
#pragma GCC unroll 4
  for (Int i = 0; i < side; ++i) rows[i] = &a(std::min(i, a.rows - 1), 0);
#pragma GCC unroll 4
  for (Int j = 0; j < 4; ++j) columns[j] = &b(0, std::min(j, b.columns - 1));
  const Int whole = a.columns / step * step;
  for (Int k = 0; k < whole; k += step) {
#pragma GCC unroll 4
    for (int i = 0; i < side; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) sums[i][j] += load<V>(rows[i] + k) * load<V>(columns[j] + k);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < side; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      T total = sum_of_lanes(sums[i][j]);
      for (Int k = whole; k < a.columns; ++k) total += rows[i][k] * columns[j][k];
      if (i < c.rows && j < c.columns) c(i, j) = total;
    }
  }
}

constexpr Int thin = 16;
/// In bytes: an operand that stays in a core's own cache.
constexpr Int small = 128 << 10;

/// One thread's part of an extent, cut at multiples of `step`.
std::pair<Int, Int> share_of(Int extent, Int step, Int share, Int threads) {
  const Int pieces = (extent + step - 1) / step;
  return {pieces * share / threads * step, std::min(pieces * (share + 1) / threads * step, extent)};
}

/// Calls body(begin, end) on each thread's share.
template <class Body>
void in_shares(Int extent, Int step, Int threads, const Body& body) {
  in_parallel(threads,
              [&](Int share) { std::apply(body, share_of(extent, step, share, threads)); });
}

template <class T>
Int threads_for(const Matrix<T>& a, const Matrix<T>& c) {
  constexpr double worth_a_thread = 1 << 17;
  const double work = static_cast<double>(c.rows) * c.columns * a.columns;
  return static_cast<Int>(std::min<double>(work / worth_a_thread + 1, triode_threads()));
}

/// Goes down the rows of a, with b in cache.
template <class T>
void downwards(const Matrix<T>& a, Matrix<T> b, const Matrix<T>& c) {
  constexpr Int height = 32, depth = 512;
  std::optional<Buffer<T>> buffer;
  if (b.column_stride != 1 || b.columns % lanes<T> != 0) {
    const Int padded = (b.columns + lanes<T> - 1) / lanes<T> * lanes<T>;
    const Matrix<T> packed{buffer.emplace(b.rows * padded).get(), b.rows, b.columns, padded, 1};
    for (Int k = 1; k <= b.rows; ++k) store(packed.data + k * padded - lanes<T>, Vector<T, 32>{});
    copy(b, packed);
    b = packed;
  }
  in_shares(c.rows, 8, threads_for(a, c), [&](Int begin, Int end) {
    for (Int top = begin; top < end; top += height) {
      const Int bottom = std::min(top + height, end);
      sweep(a.row_range(top, bottom), b, c.row_range(top, bottom), depth);
    }
  });
}

/// For a few columns, which would leave the lanes of a row empty. Successive products go up and
/// down by turns, so that a matrix which is used again and nearly fits the cache mostly stays
/// there.
template <class T>
void by_dots(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  const Int padded = (b.rows + 15) / 16 * 16;
  // Each thread packs b for itself, since a copy that they shared would move between their caches.
  const Int threads = threads_for(a, c), room = padded * b.columns;
  const Buffer<T> buffer(threads * room);
  thread_local bool went_up = false;
  const bool goes_up = went_up = !went_up;
  with_widest([&]<int bytes>(Width<bytes> width) {
    constexpr Int side = bytes == 64 ? 4 : 3;
    in_parallel(threads, [&](Int share) {
      const auto [begin, end] = share_of(c.rows, side, share, threads);
      const Matrix<T> packed{buffer.get() + share * room, b.rows, b.columns, 1, padded};
      with_vectors(width, [&, begin = begin, end = end] {
        copy(b, packed);
        const Int groups = (end - begin + side - 1) / side;
        for (Int group = 0; group < groups; ++group) {
          const Int top = begin + side * (goes_up ? groups - 1 - group : group),
                    bottom = std::min(top + side, end);
          dots<bytes>(a.row_range(top, bottom), packed, c.row_range(top, bottom));
        }
      });
    });
  });
}

/// Goes along a few contiguous rows of b at a time, with part of c in cache.
template <class T>
void across(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  constexpr Int depth = 16;
  if (c.column_stride != 1) {
    const Buffer<T> buffer(c.rows * c.columns);
    const Matrix<T> packed{buffer.get(), c.rows, c.columns, c.columns, 1};
    across(a, b, packed);
    return copy(packed, c);
  }
  const Int whole = c.columns / lanes<T> * lanes<T>;
  const Int length = 2 * small / Int(sizeof(T)) / c.rows / lanes<T> * lanes<T>;
  // So shallow a sweep adds to c too often to be accurate. Later spans are summed on their own.
  constexpr Int span = 1024;
  std::optional<Buffer<T>> buffer;
  T* const spare = b.rows > span ? buffer.emplace(c.rows * whole).get() : nullptr;
  in_shares(whole, 2 * lanes<T>, threads_for(a, c), [&](Int begin, Int end) {
    for (Int left = begin; left < end; left += length) {
      const Int right = std::min(left + length, end);
      const Matrix<T> total = c.column_range(left, right);
      for (Int k = 0; k < b.rows; k += span) {
        const Int last = std::min(k + span, b.rows);
        const Matrix<T> part =
            k == 0 ? total
                   : Matrix<T>{spare + begin * c.rows, c.rows, right - left, right - left, 1};
        sweep(a.column_range(k, last), b.row_range(k, last).column_range(left, right), part, depth);
        for (Int i = 0; k > 0 && i < total.rows; ++i)
          for (Int j = 0; j < total.columns; ++j) total(i, j) += part(i, j);
      }
    }
  });
  if (whole < c.columns)
    downwards(a, b.column_range(whole, c.columns), c.column_range(whole, c.columns));
}

}  // namespace

template <class T>
bool multiply_directly(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  if (!has_wide_vectors()) return false;
  const auto is_small = [](const Matrix<T>& m) {
    return m.rows * m.columns <= Int(small / sizeof(T));
  };
  // A product with its own transpose must come out exactly symmetric, and BLAS halves its work.
  if (a == b.transposed()) return false;
  if (c.columns <= 4 && c.rows >= 4 && a.column_stride == 1 && a.columns >= 128 && is_small(b)) {
    by_dots(a, b, c);
    return true;
  }
  if (is_small(a) && is_small(b) && is_small(c)) {
    downwards(a, b, c);
    return true;
  }
  if (std::min(c.rows, c.columns) > thin || std::max(c.rows, c.columns) <= 2 * thin) return false;
  if (c.rows < c.columns) return multiply_directly(b.transposed(), a.transposed(), c.transposed());
  if (a.row_stride == 1) {
    across(b.transposed(), a.transposed(), c.transposed());
  } else {
    downwards(a, b, c);
  }
  return true;
}

template bool multiply_directly(const Matrix<float>&, const Matrix<float>&, const Matrix<float>&);
template bool multiply_directly(const Matrix<double>&, const Matrix<double>&,
                                const Matrix<double>&);

}  // namespace triode::runtime
