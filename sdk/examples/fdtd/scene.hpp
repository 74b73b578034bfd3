// The simulation's inputs, and measurements of its outputs.

#pragma once

#include <string_view>

#include <triode/npy.hpp>

namespace fdtd {

/// The same arguments as inputs(n, steps) in fdtd.py, which is not run because it needs Python.
triode::NamedTensors make_scene(int n, int steps);

const triode::Tensor& named(const triode::NamedTensors& tensors, std::string_view name);

/// An element of a 3-d array of float64.
inline double& at(const triode::Tensor& grid, std::int64_t i, std::int64_t j, std::int64_t k) {
  return grid.as<double>()[i * grid.strides[0] + j * grid.strides[1] + k * grid.strides[2]];
}

/// The largest difference in the fields or their energy, relative to the largest value expected.
double difference(const triode::NamedTensors& actual, const triode::NamedTensors& expected);

/// The largest |div H| relative to the largest |H|. Yee's scheme keeps it at rounding level.
double divergence_of_h(const triode::NamedTensors& fields);

}  // namespace fdtd
