// Factorisations by LAPACK, with the drivers that NumPy uses, in double precision.
//
// Each matrix of a stack is copied into Fortran's order. The last operand receives LAPACK's
// verdict on each, which is zero for success. Vectors whose output is empty are not computed.

#include <algorithm>
#include <climits>
#include <numeric>
#include <vector>

#include "fortran.hpp"
#include "panels.hpp"

namespace triode::runtime {
namespace {

/// In multiplications. A smaller factorisation gains less than starting threads costs.
constexpr double threaded_work = 2e7;
/// So many right-hand sides are dear to copy into Fortran's order and back.
constexpr int many_columns = 16;

/// LAPACK's integers have 32 bits.
int narrow(double size) {
  if (size > INT_MAX)
    throw Failure{"MemoryError",
                  "LAPACK takes no side or workspace of more than 2147483647 elements"};
  return std::max(static_cast<int>(size), 0);
}

int rows_of(const triode_value& stack) { return narrow(stack.shape[stack.rank - 2]); }
int columns_of(const triode_value& stack) { return narrow(stack.shape[stack.rank - 1]); }

/// Calls run(work, size) to ask how much workspace it needs, and again with that much.
template <class T, class Run>
int with_workspace(const Run& run) {
  T wanted = 0;
  run(&wanted, -1);
  const int size = std::max(narrow(std::real(wanted)), 1);
  return run(Buffer<T>(size).get(), size);
}

/// In Fortran's order.
template <class T>
struct ColumnMajor {
  int rows, columns;
  int leading = std::max(rows, 1);
  Buffer<T> elements{Int(leading) * std::max(columns, 1)};

  T* data() const { return elements.get(); }
  T& operator()(Int i, Int j) const { return elements[i + j * leading]; }

  void set_identity() const {
    for (Int j = 0; j < columns; ++j)
      for (Int i = 0; i < rows; ++i) (*this)(i, j) = i == j ? 1 : 0;
  }

  /// Both fill or take its top left corner.
  void load(const triode_value& stack, Int number) const {
    each(stack, number, [](T& own, const T& other) { own = other; });
  }
  void store(const triode_value& stack, Int number) const {
    each(stack, number, [](const T& own, T& other) { other = own; });
  }

 private:
  /// In strips, since the two orders usually differ.
  template <class Visit>
  void each(const triode_value& stack, Int number, Visit visit) const {
    constexpr Int strip = 16;
    T* other = stack_item<T>(stack, 2, number);
    const Int m = rows_of(stack), n = columns_of(stack);
    const Int down = stack.strides[stack.rank - 2], across = stack.strides[stack.rank - 1];
    for (Int left = 0; left < n; left += strip)
      for (Int i = 0; i < m; ++i)
        for (Int j = left; j < std::min(left + strip, n); ++j)
          visit((*this)(i, j), other[i * down + j * across]);
  }
};

template <class T>
ColumnMajor<T> shaped_as(const triode_value& stack) {
  return {rows_of(stack), columns_of(stack)};
}

template <class T>
ColumnMajor<T> loaded(const triode_value& stack, Int number) {
  ColumnMajor<T> matrix = shaped_as<T>(stack);
  matrix.load(stack, number);
  return matrix;
}

template <class T>
void store(const T* values, const triode_value& stack, Int number) {
  const Lane<T> lane(stack, number);
  for (Int k = 0; k < lane.size; ++k) lane[k] = values[k];
}

/// The problems that one routine poses, for one type and one matrix of the stack.
template <class T>
struct Problem {
  Operands operands;
  Int number;
  ColumnMajor<T> a = loaded<T>(operands[0], number);
  int m = a.rows, n = a.columns, least = std::min(m, n);

  /// It depends on the shape alone, as the result then does.
  bool large = double(m) * n * least >= threaded_work;

  int factor(int* exchanges) const {
    static const Driver getrf = driver<T>("dgetrf_", "zgetrf_");
    return large ? lu_in_panels(n, a.data(), exchanges)
                 : getrf(n, n, a.data(), a.leading, exchanges);
  }

  /// Calls body(first, count) for strips that make up so many right-hand sides.
  template <class Body>
  void each_side(int columns, const Body& body) const {
    double(n) * n* columns >= threaded_work ? in_strips(columns, body) : body(0, columns);
  }

  /// a, b -> x
  int solve() const {
    static const Driver getrs = driver<T>("dgetrs_", "zgetrs_");
    const triode_value& x = operands[2];
    if (columns_of(x) >= many_columns && x.strides[x.rank - 1] == 1 &&
        x.strides[x.rank - 2] == columns_of(x))
      return solve_by_rows();
    const ColumnMajor<T> b = loaded<T>(operands[1], number);
    const Buffer<int> exchanges(n);
    const int verdict = factor(exchanges.get());
    each_side(b.columns, [&](int first, int count) {
      getrs("N", n, count, a.data(), a.leading, exchanges.get(), &b(0, first), b.leading);
    });
    b.store(operands[2], number);
    return verdict;
  }

  /// To BLAS a row-major x is its transpose, so it is solved for where it lies, from the right.
  int solve_by_rows() const {
    static const Driver trsm = driver<T>("dtrsm_", "ztrsm_");
    const Buffer<int> exchanges(n);
    const int verdict = factor(exchanges.get());
    std::vector<Int> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (int k = 0; k < n; ++k) std::swap(order[k], order[exchanges[k] - 1]);

    const int columns = columns_of(operands[2]);
    T* const x = stack_item<T>(operands[2], 2, number);
    for (Int k = 0; k < n; ++k) {
      const Lane<T> row(operands[1], number * n + order[k]);
      for (Int j = 0; j < columns; ++j) x[k * columns + j] = row[j];
    }
    const T one = 1;
    each_side(columns, [&](int first, int count) {
      trsm("R", "L", "T", "U", count, n, &one, a.data(), a.leading, x + first, columns);
      trsm("R", "U", "T", "N", count, n, &one, a.data(), a.leading, x + first, columns);
    });
    return verdict;
  }

  /// a -> the diagonal of U, negated where rows were exchanged
  int pivots() const {
    const Buffer<int> rows(n);
    const int verdict = factor(rows.get());
    const Lane<T> diagonal(operands[1], number);
    for (int k = 0; k < n; ++k) diagonal[k] = rows[k] == k + 1 ? a(k, k) : -a(k, k);
    return verdict;
  }

  /// a -> l
  int cholesky() const {
    static const Driver potrf = driver<T>("dpotrf_", "zpotrf_");
    const int verdict =
        large ? cholesky_in_panels(n, a.data()) : potrf("L", n, a.data(), a.leading);
    for (int j = 0; j < n; ++j) std::fill_n(&a(0, j), j, T());
    a.store(operands[1], number);
    return verdict;
  }

  /// a -> q, r
  int qr() const {
    const ColumnMajor<T> q = shaped_as<T>(operands[1]);
    int verdict = 0;
    if (large) {
      q.set_identity();
      qr_in_panels(m, n, a.data(), q.columns, q.data());
    } else {
      verdict = reflect(q);
    }
    q.store(operands[1], number);
    for (int j = 0; j < least; ++j) std::fill_n(&a(j, j) + 1, m - j - 1, T());
    a.store(operands[2], number);
    return verdict;
  }

  int reflect(const ColumnMajor<T>& q) const {
    static const Driver geqrf = driver<T>("dgeqrf_", "zgeqrf_");
    static const Driver orgqr = driver<T>("dorgqr_", "zungqr_");
    const Buffer<T> weights(least);
    const int verdict = with_workspace<T>([&](T* work, int size) {
      return geqrf(m, n, a.data(), a.leading, weights.get(), work, size);
    });
    if (q.columns == 0 || verdict != 0) return verdict;
    std::copy_n(a.data(), Int(m) * least, q.data());
    return with_workspace<T>([&](T* work, int size) {
      return orgqr(m, q.columns, least, q.data(), q.leading, weights.get(), work, size);
    });
  }

  /// a -> u, s, vh
  int svd() const {
    static const Driver gesdd = driver<T>("dgesdd_", "zgesdd_");
    const ColumnMajor<T> u = shaped_as<T>(operands[1]), vh = shaped_as<T>(operands[3]);
    const char* job = u.columns == 0 ? "N" : u.columns == m && vh.rows == n ? "A" : "S";
    const Buffer<double> values(least);
    // LAPACK leaves them as they are.
    if (least == 0) (m > 0 ? u : vh).set_identity();
    const Buffer<int> integers(8 * Int(least));
    const int verdict = with_workspace<T>([&](T* work, int size) {
      const auto run = [&](const auto&... rest) {
        return gesdd(job, m, n, a.data(), a.leading, values.get(), u.data(), u.leading, vh.data(),
                     vh.leading, work, size, rest...);
      };
      if constexpr (is_real<T>) return run(integers.get());
      const Int reals = *job == 'N' ? 7 : 5 * (Int(least) + 1) + 2 * Int(std::max(m, n));
      return run(Buffer<double>(reals * least).get(), integers.get());
    });
    u.store(operands[1], number);
    store(values.get(), operands[2], number);
    vh.store(operands[3], number);
    return verdict;
  }

  /// a -> values, vectors
  int eigh(const char* triangle) const {
    static const Driver syevd = driver<T>("dsyevd_", "zheevd_");
    const bool vectors = columns_of(operands[2]) > 0;
    const Buffer<double> values(n);
    const int integer_count = narrow(3 + 5.0 * n);
    const Buffer<int> integers(integer_count);
    const int verdict = with_workspace<T>([&](T* work, int size) {
      const auto run = [&](const auto&... rest) {
        return syevd(vectors ? "V" : "N", triangle, n, a.data(), a.leading, values.get(), work,
                     size, rest..., integers.get(), integer_count);
      };
      if constexpr (is_real<T>) return run();
      const int reals = narrow(1 + 5.0 * n + (vectors ? 2.0 * n * n : 0));
      return run(Buffer<double>(reals).get(), reals);
    });
    store(values.get(), operands[1], number);
    a.store(operands[2], number);
    return verdict;
  }

  /// a -> values, vectors; both complex
  int eig() const {
    static const Driver geev = driver<T>("dgeev_", "zgeev_");
    const ColumnMajor<Complex> vectors = shaped_as<Complex>(operands[2]);
    const char* job = vectors.columns > 0 ? "V" : "N";
    const Buffer<Complex> values(n);
    const Buffer<double> reals(2 * Int(n));
    int verdict = 0;
    if constexpr (is_real<T>) {
      const ColumnMajor<T> packed = shaped_as<T>(operands[2]);
      const double* imaginary = reals.get() + n;
      verdict = with_workspace<T>([&](T* work, int size) {
        return geev("N", job, n, a.data(), a.leading, reals.get(), imaginary, packed.data(), 1,
                    packed.data(), packed.leading, work, size);
      });
      if (verdict != 0) return verdict;
      for (int j = 0; j < n; ++j) values[j] = {reals[j], imaginary[j]};
      // A conjugate pair shares two columns, which hold its real and its imaginary part.
      for (int j = 0; j < vectors.columns; ++j)
        for (int i = 0; i < n; ++i)
          vectors(i, j) = imaginary[j] < 0
                              ? std::conj(vectors(i, j - 1))
                              : Complex(packed(i, j), imaginary[j] > 0 ? packed(i, j + 1) : 0);
    } else {
      verdict = with_workspace<T>([&](T* work, int size) {
        return geev("N", job, n, a.data(), a.leading, values.get(), vectors.data(), 1,
                    vectors.data(), vectors.leading, work, size, reals.get());
      });
    }
    store(values.get(), operands[1], number);
    vectors.store(operands[2], number);
    return verdict;
  }

  /// a, b, cutoff -> x, singular values, rank
  int lstsq() const {
    static const Driver gelsd = driver<T>("dgelsd_", "zgelsd_");
    const ColumnMajor<T> x{std::max(m, n), std::max(columns_of(operands[1]), 1)};
    std::fill_n(x.data(), Int(x.rows) * x.columns, T());
    x.load(operands[1], number);
    const Buffer<double> values(least);
    int rank = 0;
    const auto run = [&](const auto&... workspace) {
      return gelsd(m, n, x.columns, a.data(), a.leading, x.data(), x.leading, values.get(),
                   *stack_item<double>(operands[2], 0, number), &rank, workspace...);
    };
    std::vector<int> integers(1);
    std::vector<double> reals(1);
    const int verdict = with_workspace<T>([&](T* work, int size) {
      if (size > 0) {
        integers.resize(std::max(integers[0], 1));
        reals.resize(std::max(narrow(reals[0]), 1));
      }
      if constexpr (is_real<T>) return run(work, size, integers.data());
      return run(work, size, reals.data(), integers.data());
    });
    x.store(operands[3], number);
    store(values.get(), operands[4], number);
    *stack_item<Int>(operands[5], 0, number) = rank;
    return verdict;
  }
};

/// How several threads may work on one large matrix.
enum class Sharing : std::uint8_t {
  none,
  panels,
  openblas,  ///< Its own threads, whose number changes the rounding.
};

Sharing sharing_of(std::string_view text) {
  return text.ends_with("threaded") ? Sharing::openblas : Sharing::none;
}

/// The threads share a stack, unless it has just a few large matrices.
template <class Solve>
void each_problem(Operands operands, Sharing sharing, const Solve& solve) {
  const Int count = stack_size(operands[0], 2);
  const double m = rows_of(operands[0]), n = columns_of(operands[0]);
  const double work = m * n * std::min(m, n);
  const auto solve_range = [&](Int begin, Int end) {
    for (Int k = begin; k < end; ++k)
      *stack_item<Int>(operands.back(), 0, k) = operands[0].dtype == f64
                                                    ? solve(Problem<double>{operands, k})
                                                    : solve(Problem<Complex>{operands, k});
  };
  const bool few = work >= threaded_work && count < triode_threads();
  const OpenBlas::Use use(lapack(), few && sharing == Sharing::openblas ? triode_threads() : 1);
  const bool in_turn = use.threaded() || (few && sharing == Sharing::panels);
  share_out(count, in_turn ? 0 : count * (work + 2000), solve_range);
}

}  // namespace

void solve(std::string_view, Operands operands) {
  each_problem(operands, Sharing::panels, [](const auto& problem) { return problem.solve(); });
}

void pivots(std::string_view, Operands operands) {
  each_problem(operands, Sharing::panels, [](const auto& problem) { return problem.pivots(); });
}

void cholesky(std::string_view, Operands operands) {
  each_problem(operands, Sharing::panels, [](const auto& problem) { return problem.cholesky(); });
}

void qr(std::string_view, Operands operands) {
  each_problem(operands, Sharing::panels, [](const auto& problem) { return problem.qr(); });
}

void svd(std::string_view text, Operands operands) {
  each_problem(operands, sharing_of(text), [](const auto& problem) { return problem.svd(); });
}

void eigh(std::string_view text, Operands operands) {
  const char* triangle = text.starts_with('U') ? "U" : "L";
  each_problem(operands, sharing_of(text),
               [&](const auto& problem) { return problem.eigh(triangle); });
}

void eig(std::string_view text, Operands operands) {
  each_problem(operands, sharing_of(text), [](const auto& problem) { return problem.eig(); });
}

void lstsq(std::string_view text, Operands operands) {
  each_problem(operands, sharing_of(text), [](const auto& problem) { return problem.lstsq(); });
}

TRIODE_ROUTINE(triode_solve, solve)
TRIODE_ROUTINE(triode_pivots, pivots)
TRIODE_ROUTINE(triode_cholesky, cholesky)
TRIODE_ROUTINE(triode_qr, qr)
TRIODE_ROUTINE(triode_svd, svd)
TRIODE_ROUTINE(triode_eigh, eigh)
TRIODE_ROUTINE(triode_eig, eig)
TRIODE_ROUTINE(triode_lstsq, lstsq)

}  // namespace triode::runtime
