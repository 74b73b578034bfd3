#include "panels.hpp"

#include "fortran.hpp"

namespace triode::runtime {
namespace {

constexpr int panel_width = 96;

/// Columns of a matrix that are worked on together.
struct Strip {
  int first, count;

  int end() const { return first + count; }
};

/// Factorises the first `pivots` columns from left to right. Each panel is factorised, and then
/// updates the columns to its right. The next panel is updated first and factorised at once, so
/// that this serial step overlaps the other updates.
template <class Factor, class Update>
void sweep(int pivots, int columns, const Factor& factor, const Update& update) {
  constexpr int update_width = 2 * panel_width;
  const auto panel_at = [&](int first) {
    return Strip{first, std::min(panel_width, pivots - first)};
  };
  factor(panel_at(0));
  for (Strip panel = panel_at(0); panel.count > 0; panel = panel_at(panel.end())) {
    const Strip next = panel_at(panel.end());
    const Int others = (columns - next.end() + update_width - 1) / update_width;
    on_threads(1 + others, false, [&](Int from, Int to) {
      for (Int task = from; task < to; ++task) {
        if (task > 0) {
          const auto first = static_cast<int>(next.end() + (task - 1) * update_width);
          update(panel, Strip{first, std::min(update_width, columns - first)});
        } else if (next.count > 0) {
          update(panel, next);
          factor(next);
        }
      }
    });
  }
}

template <class T>
auto addresses(T* a, int rows) {
  return [=](Int i, Int j) { return a + i + j * rows; };
}

}  // namespace

template <class T>
int lu_in_panels(int n, T* a, int* exchanges) {
  static const Driver getrf = driver<T>("dgetrf_", "zgetrf_");
  static const Driver laswp = driver<T>("dlaswp_", "zlaswp_");
  static const Driver trsm = driver<T>("dtrsm_", "ztrsm_");
  static const Driver gemm = driver<T>("dgemm_", "zgemm_");
  const auto at = addresses(a, n);
  const T one = 1, minus_one = -1;
  int verdict = 0;
  const auto factor = [&](Strip panel) {
    const int k = panel.first;
    verdict |= getrf(n - k, panel.count, at(k, k), n, exchanges + k);
    for (int row = k; row < panel.end(); ++row) exchanges[row] += k;
  };
  const auto update = [&](Strip panel, Strip strip) {
    const int k = panel.first, below = panel.end(), j = strip.first;
    laswp(strip.count, at(0, j), n, k + 1, below, exchanges, 1);
    trsm("L", "L", "N", "U", panel.count, strip.count, &one, at(k, k), n, at(k, j), n);
    gemm("N", "N", n - below, strip.count, panel.count, &minus_one, at(below, k), n, at(k, j), n,
         &one, at(below, j), n);
  };
  sweep(n, n, factor, update);
  // Each panel still lacks the exchanges of those to its right.
  on_threads((n - 1) / panel_width, false, [&](Int from, Int to) {
    for (auto k = static_cast<int>(from * panel_width); k < to * panel_width; k += panel_width)
      laswp(panel_width, at(0, k), n, k + panel_width + 1, n, exchanges, 1);
  });
  return verdict;
}

template <class T>
int cholesky_in_panels(int n, T* a) {
  static const Driver potrf = driver<T>("dpotrf_", "zpotrf_");
  static const Driver trsm = driver<T>("dtrsm_", "ztrsm_");
  static const Driver syrk = driver<T>("dsyrk_", "zherk_");
  static const Driver gemm = driver<T>("dgemm_", "zgemm_");
  const auto at = addresses(a, n);
  const T one = 1, minus_one = -1;
  int verdict = 0;
  const auto factor = [&](Strip panel) {
    const int k = panel.first, below = panel.end();
    verdict |= potrf("L", panel.count, at(k, k), n);
    trsm("R", "L", "C", "N", n - below, panel.count, &one, at(k, k), n, at(below, k), n);
  };
  const auto update = [&](Strip panel, Strip strip) {
    const int k = panel.first, j = strip.first, below = strip.end();
    syrk("L", "N", strip.count, panel.count, -1.0, at(j, k), n, 1.0, at(j, j), n);
    gemm("N", "C", n - below, strip.count, panel.count, &minus_one, at(below, k), n, at(j, k), n,
         &one, at(below, j), n);
  };
  sweep(n, n, factor, update);
  return verdict;
}

template <class T>
void qr_in_panels(int m, int n, T* a, int q_columns, T* q) {
  static const Driver geqrt = driver<T>("dgeqrt3_", "zgeqrt3_");
  static const Driver larfb = driver<T>("dlarfb_", "zlarfb_");
  const int least = std::min(m, n);
  // A panel's reflections make one, I - V T V*, where V is what it leaves below the diagonal.
  const Buffer<T> triangles(Int(panel_width) * least);
  const auto at = addresses(a, m), triangle = addresses(triangles.get(), panel_width);
  const auto reflect = [&](Strip panel, const char* how, T* matrix, Strip strip) {
    const int k = panel.first;
    larfb("L", how, "F", "C", m - k, strip.count, panel.count, at(k, k), m, triangle(0, k),
          panel_width, addresses(matrix, m)(k, strip.first), m,
          Buffer<T>(Int(strip.count) * panel.count).get(), strip.count);
  };
  sweep(
      least, n,
      [&](Strip panel) {
        const int k = panel.first;
        geqrt(m - k, panel.count, at(k, k), m, triangle(0, k), panel_width);
      },
      [&](Strip panel, Strip strip) { reflect(panel, is_real<T> ? "T" : "C", a, strip); });
  // A column of the identity is zero in the rows that the panels to its right act on.
  in_strips(q_columns, [&](int first, int count) {
    const int last = std::min(first + count, least) - 1;
    for (int k = last / panel_width * panel_width; k >= 0; k -= panel_width)
      reflect({k, std::min(panel_width, least - k)}, "N", q, {first, count});
  });
}

template int lu_in_panels(int, double*, int*);
template int lu_in_panels(int, Complex*, int*);
template int cholesky_in_panels(int, double*);
template int cholesky_in_panels(int, Complex*);
template void qr_in_panels(int, int, double*, int, double*);
template void qr_in_panels(int, int, Complex*, int, Complex*);

}  // namespace triode::runtime
