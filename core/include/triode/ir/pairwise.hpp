// NumPy's pairwise summation.
//
// A run of at most 16 vectors of terms is a leaf: each of eight lanes adds its terms in order, the
// lanes are added as a balanced tree, and the terms that are left over follow. A longer run is cut
// at half its length, rounded down to whole vectors. A complex number takes two lanes.
//
// A pairwise reduce adds that sum to its total once, after the last point.

#pragma once

#include <span>

#include <triode/ir/op.hpp>

namespace triode {

/// The positions in a pairwise reduce's body of the sums that follow the tree: those into a scalar
/// that nothing else in the body touches. The order of any other sum is open.
std::vector<int> pairwise_sums(const Nest& nest);

constexpr std::size_t pairwise_lanes(DType dtype) { return is_complex(dtype) ? 4 : 8; }

/// There must be at least one term.
template <class Term, class Add>
Term sum_pairwise(std::span<const Term> terms, std::size_t lanes, const Add& add) {
  if (terms.size() > 16 * lanes) {
    const std::size_t half = terms.size() / (2 * lanes) * lanes;
    return add(sum_pairwise(terms.first(half), lanes, add),
               sum_pairwise(terms.subspan(half), lanes, add));
  }
  const std::size_t whole = terms.size() / lanes * lanes;
  std::vector<Term> sums(terms.begin(), terms.begin() + (whole > 0 ? lanes : 1));
  for (std::size_t k = lanes; k < whole; ++k) sums[k % lanes] = add(sums[k % lanes], terms[k]);
  for (std::size_t step = 1; step < sums.size(); step *= 2)
    for (std::size_t k = 0; k < lanes; k += 2 * step) sums[k] = add(sums[k], sums[k + step]);
  for (std::size_t k = std::max<std::size_t>(whole, 1); k < terms.size(); ++k)
    sums[0] = add(sums[0], terms[k]);
  return sums[0];
}

}  // namespace triode
