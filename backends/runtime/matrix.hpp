// Strided matrices, for the products.

#pragma once

#include <algorithm>
#include <climits>

#include <triode/runtime.hpp>

namespace triode::runtime {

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
  Matrix row_range(Int begin, Int end) const {
    return {data + begin * row_stride, end - begin, columns, row_stride, column_stride};
  }
  Matrix column_range(Int begin, Int end) const {
    return transposed().row_range(begin, end).transposed();
  }
  bool operator==(const Matrix&) const = default;

  /// BLAS's leading dimension if the columns are contiguous, otherwise 0.
  int leading() const {
    const Int stride = columns == 1 ? rows : column_stride;
    return (row_stride == 1 || rows == 1) && stride >= rows && stride <= INT_MAX ? stride : 0;
  }
};

template <class T>
void copy(const Matrix<T>& from, const Matrix<T>& to) {
  if (to.row_stride > to.column_stride) return copy(from.transposed(), to.transposed());
  Int j = 0;
  if (from.row_stride == 1 && to.row_stride == 1 && from.rows >= 16)
    for (; j < from.columns; ++j) std::copy_n(&from(0, j), from.rows, &to(0, j));
  // Neighbouring columns of a transposed matrix share their lines of the cache.
  for (; j + 4 <= from.columns; j += 4)
    for (Int i = 0; i < from.rows; ++i)
#pragma GCC unroll 4
      for (Int k = j; k < j + 4; ++k) to(i, k) = from(i, k);
  for (; j < from.columns; ++j)
    for (Int i = 0; i < from.rows; ++i) to(i, j) = from(i, j);
}

/// Calls task(0), task(1) and so on, dealt out evenly to the threads. It must not throw.
template <class Task>
void in_parallel(Int count, const Task& task) {
  const auto body = [](const void* closure, Int begin, Int end) {
    for (Int k = begin; k < end; ++k) (*static_cast<const Task*>(closure))(k);
  };
  triode_parallel(count, 1, body, &task);
}

/// How many threads a product of so many multiplications is worth.
inline Int shares_for(double work) {
  constexpr double worth_a_thread = 1 << 19;
  return static_cast<Int>(work / worth_a_thread) + 1;
}

/// c = a @ b without BLAS, if the shapes favour that. Says whether they did. For float and double.
template <class T>
bool multiply_directly(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c);

}  // namespace triode::runtime
