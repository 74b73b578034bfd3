// Matrix products: the result is cut into one tile for each thread, and each tile is one
// single-threaded BLAS call.

#include <algorithm>
#include <array>
#include <climits>
#include <complex>
#include <memory>

#include <triode/runtime.h>

#include "openblas.hpp"

namespace {

using triode::runtime::OpenBlas;
using Int = triode_int;

/// In multiplications. Below the first a call costs more than the product; below the second,
/// waking a thread does.
constexpr double blas_work = 128;
constexpr double parallel_work = 1 << 19;

template <class T>
struct Matrix {
  T* data;
  Int rows, columns, row_stride, column_stride;

  static Matrix of(const triode_value& v) {
    return {static_cast<T*>(const_cast<void*>(v.data)), v.shape[0], v.shape[1], v.strides[0],
            v.strides[1]};
  }

  T& operator()(Int i, Int j) const { return data[i * row_stride + j * column_stride]; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix slice(Int begin, Int end) const {
    return {data + begin * row_stride, end - begin, columns, row_stride, column_stride};
  }

  /// BLAS's leading dimension if the columns are contiguous, otherwise 0.
  int leading() const {
    const Int stride = columns == 1 ? rows : column_stride;
    return (row_stride == 1 || rows == 1) && stride >= rows && stride <= INT_MAX ? stride : 0;
  }
};

template <class T>
void copy(const Matrix<T>& from, const Matrix<T>& to) {
  for (Int j = 0; j < from.columns; ++j)
    for (Int i = 0; i < from.rows; ++i) to(i, j) = from(i, j);
}

template <class T>
void multiply_by_loops(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  for (Int i = 0; i < c.rows; ++i) {
    for (Int j = 0; j < c.columns; ++j) {
      T sum = 0;
      for (Int k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
      c(i, j) = sum;
    }
  }
}

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*);

/// Each operand has contiguous rows or columns, and `c` has contiguous columns.
template <class T>
void call(Gemm<T>* gemm, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  const auto mode = [](const Matrix<T>& m) { return m.leading() != 0 ? "N" : "T"; };
  const auto leading = [](const Matrix<T>& m) {
    return m.leading() != 0 ? m.leading() : m.transposed().leading();
  };
  const int m = c.rows, n = c.columns, k = a.columns;
  const int lda = leading(a), ldb = leading(b), ldc = c.leading();
  const T one = 1, zero = 0;
  gemm(mode(a), mode(b), &m, &n, &k, &one, a.data, &lda, b.data, &ldb, &zero, c.data, &ldc);
}

/// The grid with one tile to a thread whose tiles are squarest, since each packs its operands.
std::array<Int, 2> grid(Int rows, Int columns, Int threads) {
  std::array<Int, 2> best{1, threads};
  for (Int down = 2; down <= threads; ++down)
    if (threads % down == 0 &&
        rows / down + columns / (threads / down) < rows / best[0] + columns / best[1])
      best = {down, threads / down};
  return best;
}

template <class T>
void call_in_tiles(Gemm<T>* gemm, Matrix<T> a, Matrix<T> b, Matrix<T> c, Int threads) {
  const std::array<Int, 2> tiles = grid(c.rows, c.columns, threads);
  const auto cut = [](Int extent, Int parts, Int k) {
    return k == parts ? extent : extent * k / parts / 8 * 8;
  };
  const auto run = [&](Int tile) {
    const Int i = tile % tiles[0], j = tile / tiles[0];
    const Int top = cut(c.rows, tiles[0], i), bottom = cut(c.rows, tiles[0], i + 1);
    const Int left = cut(c.columns, tiles[1], j), right = cut(c.columns, tiles[1], j + 1);
    const auto columns = [&](auto m) { return m.transposed().slice(left, right).transposed(); };
    if (top < bottom && left < right)
      call(gemm, a.slice(top, bottom), columns(b), columns(c).slice(top, bottom));
  };
  const auto body = [](const void* closure, Int begin, Int end) {
    for (Int tile = begin; tile < end; ++tile) (*static_cast<decltype(&run)>(closure))(tile);
  };
  triode_parallel(threads, 1, body, &run);
}

template <class T>
bool multiply(const char* routine, Matrix<T> a, Matrix<T> b, Matrix<T> c) {
  const double work = static_cast<double>(c.rows) * c.columns * a.columns;
  const bool suits = work >= blas_work && std::max({c.rows, c.columns, a.columns}) <= INT_MAX;
  const OpenBlas* blas = suits ? OpenBlas::get() : nullptr;
  if (blas == nullptr) {
    multiply_by_loops(a, b, c);
    return true;
  }
  if (c.leading() == 0 && c.transposed().leading() != 0)
    return multiply(routine, b.transposed(), a.transposed(), c.transposed());

  // An operand that BLAS cannot address goes through a packed copy.
  const Matrix<T> result = c;
  std::array<std::shared_ptr<void>, 3> buffers;
  const std::array operands{&a, &b, &c};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Matrix<T>& m = *operands.at(k);
    if (m.leading() != 0 || m.transposed().leading() != 0) continue;
    buffers.at(k).reset(triode_allocate(m.rows * m.columns * sizeof(T)), triode_release);
    if (!buffers.at(k)) return false;
    const Matrix<T> packed{static_cast<T*>(buffers.at(k).get()), m.rows, m.columns, 1, m.rows};
    if (&m != &c) copy(m, packed);
    m = packed;
  }
  static auto* const gemm = blas->find<Gemm<T>>(routine);
  const Int shares = blas->threaded() ? 1 : static_cast<Int>(work / parallel_work) + 1;
  call_in_tiles(gemm, a, b, c, std::min<Int>(shares, triode_threads()));
  if (c.data != result.data) copy(c, result);
  return true;
}

template <class T>
bool multiply(const char* routine, const triode_value& a, const triode_value& b,
              const triode_value& c) {
  return multiply(routine, Matrix<T>::of(a), Matrix<T>::of(b), Matrix<T>::of(c));
}

}  // namespace

int triode_matmul(const triode_value* a, const triode_value* b, const triode_value* c) {
  enum { float32 = 9, float64, complex64 };
  switch (c->dtype) {
    case float32: return multiply<float>("sgemm_", *a, *b, *c);
    case float64: return multiply<double>("dgemm_", *a, *b, *c);
    case complex64: return multiply<std::complex<float>>("cgemm_", *a, *b, *c);
    default: return multiply<std::complex<double>>("zgemm_", *a, *b, *c);
  }
}
