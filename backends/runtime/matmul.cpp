// Matrix products: the result is cut into tiles, and each is one single-threaded BLAS call.
//
// BLAS rounds according to the shape of a call. So the tiles depend on the product and the machine,
// and never on how many threads there are to take them.

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <complex>
#include <optional>
#include <string>
#include <thread>

#include "matrix.hpp"
#include "openblas.hpp"

namespace {

using namespace triode::runtime;

/// In multiplications. Below this, a call costs more than the product.
constexpr double blas_work = 128;

/// In double precision, since a long sum in order is too inaccurate in single.
template <class T>
void multiply_by_loops(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;
  for (Int i = 0; i < c.rows; ++i) {
    for (Int j = 0; j < c.columns; ++j) {
      Wide sum = 0;
      for (Int k = 0; k < a.columns; ++k) sum += Wide(a(i, k)) * Wide(b(k, j));
      c(i, j) = T(sum);
    }
  }
}

/// BLAS's routines for one type. Each operand has contiguous rows or columns, and `c` has
/// contiguous columns.
template <class T>
class Routines {
 public:
  Routines(const OpenBlas& blas, const std::string& prefix)
      : gemm_(blas.find<Gemm>((prefix + "gemm_").c_str())),
        syrk_(blas.find<Syrk>((prefix + "syrk_").c_str())) {}

  /// c = a @ b
  void product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c) const {
    const int m = c.rows, n = c.columns, k = a.columns;
    const int lda = leading(a), ldb = leading(b), ldc = c.leading();
    const OpenBlas::Turn turn;
    if (m > 0 && n > 0)
      gemm_(mode(a), mode(b), &m, &n, &k, &one_, a.data, &lda, b.data, &ldb, &zero_, c.data, &ldc);
  }

  /// The lower triangle of c = a @ a.T
  void square(const Matrix<T>& a, const Matrix<T>& c) const {
    const int n = c.rows, k = a.columns, lda = leading(a), ldc = c.leading();
    const OpenBlas::Turn turn;
    if (n > 0) syrk_("L", mode(a), &n, &k, &one_, a.data, &lda, &zero_, c.data, &ldc);
  }

 private:
  using In = const int*;
  using Gemm = void(const char*, const char*, In, In, In, const T*, const T*, In, const T*, In,
                    const T*, T*, In);
  using Syrk = void(const char*, const char*, In, In, const T*, const T*, In, const T*, T*, In);

  static const char* mode(const Matrix<T>& m) { return m.leading() != 0 ? "N" : "T"; }
  static int leading(const Matrix<T>& m) {
    return m.leading() != 0 ? m.leading() : m.transposed().leading();
  }

  Gemm* gemm_;
  Syrk* syrk_;
  T one_ = 1;
  T zero_ = 0;
};

/// A cut at a fraction of an extent, on a multiple of what BLAS's kernels work in.
Int cut(Int extent, double fraction) {
  return fraction >= 1 ? extent : static_cast<Int>(extent * fraction) / 8 * 8;
}

/// One for each processor, as far as the work goes. Each tile packs its operands, which is too dear
/// for many small ones if few threads run them.
Int tile_count(Int rows, Int columns, double work) {
  constexpr Int few = 4, least_area = 128 * 128;
  static const Int processors = std::max(std::thread::hardware_concurrency(), 1U);
  return std::min({processors, shares_for(work), std::max(rows * columns / least_area, few)});
}

/// The grid of so many tiles in which they are squarest.
std::array<Int, 2> grid(Int rows, Int columns, Int count) {
  std::array<Int, 2> best{1, count};
  for (Int down = 2; down <= count; ++down)
    if (count % down == 0 &&
        rows / down + columns / (count / down) < rows / best[0] + columns / best[1])
      best = {down, count / down};
  return best;
}

template <class T>
void product_in_tiles(const Routines<T>& blas, Matrix<T> a, Matrix<T> b, Matrix<T> c, Int count) {
  const std::array<Int, 2> tiles = grid(c.rows, c.columns, count);
  in_parallel(count, [&](Int tile) {
    const Int row = tile % tiles[0], column = tile / tiles[0];
    const Int top = cut(c.rows, 1.0 * row / tiles[0]), bottom = cut(c.rows, (row + 1.0) / tiles[0]);
    const Int left = cut(c.columns, 1.0 * column / tiles[1]),
              right = cut(c.columns, (column + 1.0) / tiles[1]);
    blas.product(a.row_range(top, bottom), b.column_range(left, right),
                 c.row_range(top, bottom).column_range(left, right));
  });
}

/// a @ a.T is symmetric, so half of it is computed, in strips of equal area, and then mirrored.
template <class T>
void square_in_strips(const Routines<T>& blas, Matrix<T> a, Matrix<T> c, Int count) {
  constexpr Int block = 32;
  in_parallel(count, [&](Int strip) {
    const Int top = cut(c.rows, std::sqrt(1.0 * strip / count));
    const Int bottom = cut(c.rows, std::sqrt((strip + 1.0) / count));
    const Matrix<T> rows = c.row_range(top, bottom);
    blas.product(a.row_range(top, bottom), a.row_range(0, top).transposed(),
                 rows.column_range(0, top));
    blas.square(a.row_range(top, bottom), rows.column_range(top, bottom));
    for (Int first = top; first < bottom; first += block)
      for (Int j = 0, last = std::min(first + block, bottom); j < last; ++j)
        for (Int i = std::max(first, j + 1); i < last; ++i) c(j, i) = c(i, j);
  });
}

template <class T>
void multiply(const char* prefix, Matrix<T> a, Matrix<T> b, Matrix<T> c) {
  const double work = static_cast<double>(c.rows) * c.columns * a.columns;
  const bool suits = work >= blas_work && std::max({c.rows, c.columns, a.columns}) <= INT_MAX;
  if constexpr (std::is_floating_point_v<T>)
    if (suits && multiply_directly(a, b, c)) return;
  const OpenBlas* blas = suits ? OpenBlas::get() : nullptr;
  if (blas == nullptr) return multiply_by_loops(a, b, c);
  if (c.leading() == 0 && c.transposed().leading() != 0)
    return multiply(prefix, b.transposed(), a.transposed(), c.transposed());

  // An operand that BLAS cannot address goes through a packed copy.
  const Matrix<T> result = c;
  std::array<std::optional<Buffer<T>>, 3> buffers;
  const std::array operands{&a, &b, &c};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Matrix<T>& m = *operands.at(k);
    if (m.leading() != 0 || m.transposed().leading() != 0) continue;
    const Matrix<T> packed{buffers.at(k).emplace(m.rows * m.columns).get(), m.rows, m.columns, 1,
                           m.rows};
    if (&m != &c) copy(m, packed);
    m = packed;
  }
  static const Routines<T> routines(*blas, prefix);
  const OpenBlas::Use use(*blas);
  const Int count = blas->threaded() ? 1 : tile_count(c.rows, c.columns, work);
  if (a == b.transposed()) {
    square_in_strips(routines, a, c, count);
  } else {
    product_in_tiles(routines, a, b, c, count);
  }
  if (c.data != result.data) copy(c, result);
}

template <class T>
void multiply(const char* prefix, Operands operands) {
  multiply(prefix, Matrix<T>::of(operands[0]), Matrix<T>::of(operands[1]),
           Matrix<T>::of(operands[2]));
}

void product_of_any_type(std::string_view, Operands operands) {
  switch (operands[2].dtype) {
    case f32: return multiply<float>("s", operands);
    case f64: return multiply<double>("d", operands);
    case c64: return multiply<std::complex<float>>("c", operands);
    default: return multiply<std::complex<double>>("z", operands);
  }
}

}  // namespace

TRIODE_ROUTINE(triode_gemm, product_of_any_type)
