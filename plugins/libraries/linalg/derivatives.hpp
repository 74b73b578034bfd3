// The tangents of the factorisations, each for one matrix, and the adjoint of `solve`.
//
// Where a factor is not unique, it moves as little as it can: that concerns the phases of complex
// singular vectors, and the columns that a full U, V or Q has beyond the rank. A result that does
// not depend on such a choice has its true derivative.

#pragma once

#include "algebra.hpp"

namespace triode::linalg {

void solve_tangent(Algebra& g, const Call& call, const Derivatives& d);
void solve_adjoint(Algebra& g, const Call& call, const Derivatives& d);
void pivots_tangent(Algebra& g, const Call& call, const Derivatives& d);
void cholesky_tangent(Algebra& g, const Call& call, const Derivatives& d);
void qr_tangent(Algebra& g, const Call& call, const Derivatives& d);
void svd_tangent(Algebra& g, const Call& call, const Derivatives& d);
void eigh_tangent(Algebra& g, const Call& call, const Derivatives& d);
void eig_tangent(Algebra& g, const Call& call, const Derivatives& d);
void lstsq_tangent(Algebra& g, const Call& call, const Derivatives& d);

}  // namespace triode::linalg
