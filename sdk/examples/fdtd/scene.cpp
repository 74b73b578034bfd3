#include "scene.hpp"

#include <algorithm>
#include <cmath>

#include <triode/support/diagnostic.hpp>

namespace fdtd {
namespace {

using triode::DType;
using triode::NamedTensors;
using triode::Tensor;

template <class Visit>
void each_cell(std::int64_t n, const Visit& visit) {
  for (std::int64_t i = 0; i < n; ++i)
    for (std::int64_t j = 0; j < n; ++j)
      for (std::int64_t k = 0; k < n; ++k) visit(i, j, k);
}

/// Samples a function of position in a cube of side one around the origin.
Tensor sample(int n, double (*function)(double x, double y, double z)) {
  Tensor grid = Tensor::zeros(DType::f64, {n, n, n});
  const auto position = [&](std::int64_t index) { return static_cast<double>(index) / n - 0.5; };
  each_cell(n, [&](auto i, auto j, auto k) {
    at(grid, i, j, k) = function(position(i), position(j), position(k));
  });
  return grid;
}

double permittivity(double x, double y, double z) {
  return (x + 0.06) * (x + 0.06) + y * y + z * z < 0.16 * 0.16 ? 2.25 : 1.0;
}

double conductivity(double x, double y, double z) {
  const double depth = std::max({std::abs(x), std::abs(y), std::abs(z)}) - 0.38;
  return depth > 0 ? 50.0 * (depth * depth) : 0.0;
}

/// Unlike std::max, this keeps NaN, so that a broken result cannot pass a check.
void raise_to(double& largest, double value) {
  if (std::isnan(value) || std::abs(value) > largest) largest = std::abs(value);
}

}  // namespace

NamedTensors make_scene(int n, int steps) {
  NamedTensors scene;
  for (const char* field : {"ex", "ey", "ez", "hx", "hy", "hz"})
    scene.emplace_back(field, sample(n, [](double, double, double) { return 0.0; }));
  scene.emplace_back("eps", sample(n, permittivity));
  scene.emplace_back("sigma", sample(n, conductivity));
  scene.emplace_back("steps", Tensor::of({DType::i64, steps}));
  return scene;
}

const Tensor& named(const NamedTensors& tensors, std::string_view name) {
  for (const auto& [key, tensor] : tensors)
    if (key == name) return tensor;
  triode::fail("the simulation has no '{}'", name);
}

double difference(const NamedTensors& actual, const NamedTensors& expected) {
  // One scale for all, since a component that symmetry cancels holds nothing but rounding.
  double error = 0;
  double scale = 0;
  for (const char* name : {"ex", "ey", "ez", "hx", "hy", "hz", "__return"}) {
    const double* values = named(actual, name).as<double>();
    const Tensor& reference = named(expected, name);
    for (std::int64_t k = 0, size = reference.size(); k < size; ++k) {
      raise_to(error, values[k] - reference.as<double>()[k]);
      raise_to(scale, reference.as<double>()[k]);
    }
  }
  return error / scale;
}

double divergence_of_h(const NamedTensors& fields) {
  const Tensor& hx = named(fields, "hx");
  const Tensor& hy = named(fields, "hy");
  const Tensor& hz = named(fields, "hz");
  double divergence = 0;
  double scale = 0;
  each_cell(hx.shape[0] - 1, [&](auto i, auto j, auto k) {
    const double x = at(hx, i, j, k);
    const double y = at(hy, i, j, k);
    const double z = at(hz, i, j, k);
    raise_to(divergence,
             at(hx, i + 1, j, k) - x + at(hy, i, j + 1, k) - y + at(hz, i, j, k + 1) - z);
    raise_to(scale, std::abs(x) + std::abs(y) + std::abs(z));
  });
  return divergence / scale;
}

}  // namespace fdtd
