// The ziggurat method of Marsaglia and Tsang (2000): the edges of its layers, and single precision.

#include <cmath>
#include <optional>

#include "distributions.hpp"

namespace triode_draws {
namespace {

/// Where the tails begin.
constexpr double normal_tail = 3.6541528853610087963519472518;
constexpr double inverse_normal_tail = 0.27366123732975827203338247596;
constexpr double exponential_tail = 7.6971174701310497140446280481;

using SingleZiggurat = Ziggurat<float, Word>;

SingleZiggurat narrowed(const Ziggurat<double, Long>& wide, int dropped_bits) {
  SingleZiggurat layers{};
  for (int k = 0; k < 256; ++k) {
    layers.inner[k] = std::lround(std::ldexp(static_cast<double>(wide.inner[k]), -dropped_bits));
    layers.width[k] = static_cast<float>(std::ldexp(wide.width[k], dropped_bits));
    layers.height[k] = static_cast<float>(wide.height[k]);
  }
  return layers;
}

const SingleZiggurat normal_layers32 = narrowed(triode_normal_layers, 29);

const SingleZiggurat exponential_layers32 = [] {
  SingleZiggurat layers = narrowed(triode_exponential_layers, 30);
  // NumPy's were rounded by way of decimals, which changes these four.
  layers.width[226] = 0x1.d87948p-22F;
  layers.height[128] = 0x1.816524p-3F;
  layers.height[154] = 0x1.0f3f8p-3F;
  layers.height[171] = 0x1.9f04dcp-4F;
  return layers;
}();

template <class Real>
Real uniform_as(const Stream& s) {
  if constexpr (std::is_same_v<Real, float>) return uniform32(s);
  return uniform(s);
}

/// A height in the wedge that lies beside the inner part of a layer.
template <class Real, class Bits>
Real height_in(const Stream& s, const Ziggurat<Real, Bits>& layers, int layer) {
  return (layers.height[layer - 1] - layers.height[layer]) * uniform_as<Real>(s) +
         layers.height[layer];
}

/// Nothing if the point is rejected.
template <class Real, class Bits>
std::optional<Real> normal_point(const Stream& s, const Ziggurat<Real, Bits>& layers, Bits bits,
                                 Bits size) {
  const int layer = bits & 255U;
  const Real x = (bits & 256U) != 0 ? -(size * layers.width[layer]) : size * layers.width[layer];
  if (size < layers.inner[layer]) return x;
  if (layer > 0)
    return height_in(s, layers, layer) < std::exp(-0.5 * x * x) ? std::optional(x) : std::nullopt;
  while (true) {
    const Real beyond = -Real(inverse_normal_tail) * std::log1p(-uniform_as<Real>(s));
    const Real y = -std::log1p(-uniform_as<Real>(s));
    if (y + y > beyond * beyond)
      return (size & 256U) != 0 ? -(Real(normal_tail) + beyond) : Real(normal_tail) + beyond;
  }
}

template <class Real, class Bits>
std::optional<Real> exponential_point(const Stream& s, const Ziggurat<Real, Bits>& layers,
                                      int layer, Bits size) {
  const Real x = size * layers.width[layer];
  if (size < layers.inner[layer]) return x;
  if (layer == 0) return Real(exponential_tail) - std::log1p(-uniform_as<Real>(s));
  return height_in(s, layers, layer) < std::exp(-x) ? std::optional(x) : std::nullopt;
}

}  // namespace

double triode_normal_edge(Stream stream, Long bits) {
  for (;; bits = stream.next64())
    if (const auto x = normal_point(stream, triode_normal_layers, bits, bits << 3U >> 12U))
      return *x;
}

double triode_exponential_edge(Stream stream, Long bits) {
  for (;; bits = stream.next64())
    if (const auto x =
            exponential_point(stream, triode_exponential_layers, bits >> 3U & 255U, bits >> 11U))
      return *x;
}

float uniform32(const Stream& s) { return static_cast<float>(s.next32() >> 8U) * 0x1p-24F; }

float normal32(const Stream& s) {
  while (true) {
    const Word bits = s.next32();
    if (const auto x = normal_point(s, normal_layers32, bits, bits >> 9U)) return *x;
  }
}

float exponential32(const Stream& s) {
  while (true) {
    const Word bits = s.next32();
    if (const auto x = exponential_point(s, exponential_layers32, bits >> 1U & 255U, bits >> 9U))
      return *x;
  }
}

}  // namespace triode_draws
