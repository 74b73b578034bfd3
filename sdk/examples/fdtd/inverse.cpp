// Inverse design: gradient ascent on the density of glass, through the whole simulation.

#include "inverse.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <span>

#include <triode/triode.hpp>

#include "picture.hpp"

namespace fdtd {
namespace {

using namespace triode;

// The shape of REGION in lens.py.
constexpr std::int64_t rows = 32;
constexpr std::int64_t columns = 88;
constexpr int rounds = 40;
constexpr double first_stride = 0.04;
constexpr double least_gain = 5;

std::span<double> elements(const Tensor& array) { return {array.as<double>(), rows * columns}; }

struct Evaluation {
  double intensity;
  Tensor gradient;
};

Evaluation evaluate(const Kernel& kernel, const Tensor& density) {
  const std::vector<Result> results = kernel.call({{"density", density}});
  // The first is the tuple that holds the others.
  return {*results[1].value.as<double>(), results[2].value};
}

/// Along the gradient itself.
double error_of_gradient(const Kernel& kernel, const Tensor& density) {
  constexpr double step = 1e-5;
  const Tensor gradient = evaluate(kernel, density).gradient;
  double norm = 0;
  for (const double slope : elements(gradient)) norm = std::hypot(norm, slope);
  const auto moved = [&](double distance) {
    const Tensor there = density.clone();
    std::ranges::transform(elements(there), elements(gradient), elements(there).begin(),
                           [&](double x, double slope) { return x + distance * slope / norm; });
    return evaluate(kernel, there).intensity;
  };
  return std::abs((moved(step) - moved(-step)) / (2 * step) / norm - 1);
}

/// Each cell moves by its slope over the root of that slope's running mean square.
void ascend(const Tensor& density, const Tensor& gradient, double stride,
            std::vector<double>& squares) {
  for (std::size_t k = 0; k < squares.size(); ++k) {
    const double slope = elements(gradient)[k];
    squares[k] = squares[k] == 0 ? slope * slope : std::lerp(squares[k], slope * slope, 0.1);
    double& x = elements(density)[k];
    if (squares[k] > 0) x = std::clamp(x + stride * slope / std::sqrt(squares[k]), 0.0, 1.0);
  }
}

}  // namespace

bool design_lens(const std::string& folder, const std::string& picture) {
  const Compiler compiler;
  const std::string source = folder + "/lens.py";
  const Tensor density = Tensor::zeros(DType::f64, {rows, columns});
  const NamedTensors inputs{{"density", density}};
  std::printf("Compiling the gradient of %s\n", source.c_str());
  const Kernel kernel = compiler.compile(
      compiler.read(source, {.entry = "intensity", .inputs = inputs, .grad = {"density"}}));

  const double without_lens = evaluate(kernel, density).intensity;
  std::ranges::fill(elements(density), 0.5);
  const double error = error_of_gradient(kernel, density);
  std::printf("It differs from central differences by %.1e of its size\n\n", error);

  std::printf("round  intensity at the focus, over that without a lens\n");
  const auto start = std::chrono::steady_clock::now();
  std::vector<double> squares(rows * columns);
  double gain = 0;
  for (int round = 0; round <= rounds; ++round) {
    const auto [intensity, gradient] = evaluate(kernel, density);
    gain = intensity / without_lens;
    if (round % 2 == 0)
      std::printf("%5d  %5.1fx %s\n", round, gain,
                  std::string(std::lround(std::clamp(2 * gain, 0.0, 64.0)), '#').c_str());
    if (round < rounds)
      ascend(density, gradient, first_stride * (rounds - round) / rounds, squares);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("\nEach round took %.0f ms for the slopes by %ld cells\n",
              1e3 * taken.count() / (rounds + 1), rows * columns);

  const std::vector<Result> views =
      compiler.compile(compiler.read(source, {.entry = "views", .inputs = inputs})).call(inputs);
  write_design(picture, views[1].value, views[2].value);
  std::printf("The lens and its field are drawn in %s\n", picture.c_str());
  return error < 1e-6 && gain > least_gain;
}

}  // namespace fdtd
