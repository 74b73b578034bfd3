// Turns the scatter that is a stencil's adjoint into a gather.
//
//   (i in 1:N-1) { dx[i - 1] += a[i]; dx[i + 1] += b[i] }
//   =>   map (j in 0:N) { s = 0; if j < N - 2 { s += a[j + 1] }; if j >= 2 { s += b[j - 1] }
//                         dx[j] += s }
//
// Cheap terms are computed in the gather, which then runs first. The nest leaves any others in
// arrays for it.

#pragma once

#include <triode/analysis/facts.hpp>

#include "draft.hpp"

namespace triode::gradients {

struct Gathered {
  Region before;
  /// The nest without the sums that have moved.
  Op rest;
  Region after{};
  std::vector<Container> between{};
};

/// Of a nest in whose iterations nothing but sums can meet.
Gathered gathered(const Op& nest, const Facts& facts);

}  // namespace triode::gradients
