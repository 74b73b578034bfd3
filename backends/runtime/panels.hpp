// Large LU, Cholesky and QR factorisations on the runtime's threads.
//
// LAPACK's own threads cut a matrix according to their number, which changes its rounding. Here
// the cuts depend on the shape alone, and each piece is one single-threaded call, so the result is
// the same on any number of threads.
//
// Matrices are dense, in Fortran's order, of double or Complex. Verdicts are zero for success.

#pragma once

#include <triode/runtime.hpp>

namespace triode::runtime {

/// As getrf.
template <class T>
int lu_in_panels(int n, T* a, int* exchanges);

/// As potrf, for the lower triangle.
template <class T>
int cholesky_in_panels(int n, T* a);

/// As geqrf and then orgqr. `q` has `m` rows, and must hold the first columns of the identity.
template <class T>
void qr_in_panels(int m, int n, T* a, int q_columns, T* q);

/// Calls body(first, count) in parallel, for strips that make up so many columns.
template <class Body>
void in_strips(int columns, const Body& body) {
  constexpr int width = 192;
  on_threads((columns + width - 1) / width, false, [&](Int from, Int to) {
    for (Int strip = from; strip < to; ++strip) {
      const auto first = static_cast<int>(strip * width);
      body(first, std::min(width, columns - first));
    }
  });
}

}  // namespace triode::runtime
