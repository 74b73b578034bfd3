#include "picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <triode/support/files.hpp>

#include "scene.hpp"

namespace fdtd {
namespace {

using Colour = std::array<double, 3>;

constexpr int side = 864;

/// From the most negative value to the most positive.
constexpr std::array<Colour, 7> palette{{{215, 245, 255},
                                         {60, 170, 240},
                                         {30, 70, 150},
                                         {10, 12, 26},
                                         {150, 45, 45},
                                         {245, 135, 40},
                                         {255, 240, 185}}};
constexpr Colour outline{235, 235, 235};

/// Indexed by x and then y.
using Plane = std::vector<std::vector<double>>;

Plane middle_plane(const triode::Tensor& grid) {
  Plane plane(grid.shape[0]);
  for (std::int64_t i = 0; i < grid.shape[0]; ++i)
    for (std::int64_t j = 0; j < grid.shape[1]; ++j)
      plane[i].push_back(at(grid, i, j, grid.shape[2] / 2));
  return plane;
}

/// Stretches each row to the picture's side and makes it a column, so twice does both axes.
/// Cells are blended by a Gaussian whose standard deviation is `blur` cells.
Plane stretch_and_turn(const Plane& plane, double blur) {
  const int n = static_cast<int>(plane.front().size());
  Plane result(side, std::vector<double>(plane.size()));
  for (int pixel = 0; pixel < side; ++pixel) {
    double total = 0;
    for (int cell = 0; cell < n; ++cell) {
      const double distance = (cell - static_cast<double>(pixel) * n / side) / blur;
      if (std::abs(distance) > 4) continue;
      const double weight = std::exp(-distance * distance / 2);
      total += weight;
      for (std::size_t row = 0; row < plane.size(); ++row)
        result[pixel][row] += weight * plane[row][cell];
    }
    for (double& value : result[pixel]) value /= total;
  }
  return result;
}

Plane enlarge(const Plane& plane, double blur) {
  return stretch_and_turn(stretch_and_turn(plane, blur), blur);
}

/// The magnitude that the given fraction of the values do not exceed.
double quantile(const Plane& plane, double fraction) {
  std::vector<double> magnitudes;
  for (const auto& row : plane)
    for (const double value : row) magnitudes.push_back(std::abs(value));
  const auto chosen = magnitudes.begin() + std::lround(fraction * (magnitudes.size() - 1));
  std::ranges::nth_element(magnitudes, chosen);
  return *chosen;
}

Colour mix(const Colour& a, const Colour& b, double share) {
  return {std::lerp(a[0], b[0], share), std::lerp(a[1], b[1], share), std::lerp(a[2], b[2], share)};
}

/// Large values are compressed, so that faint waves show beside the focus.
Colour shade(double value) {
  const double level = std::isnan(value) ? 0 : std::clamp(std::asinh(4 * value) / 2.8, -1.0, 1.0);
  const double position = (level + 1) / 2 * (palette.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), palette.size() - 2);
  return mix(palette[below], palette[below + 1], position - static_cast<double>(below));
}

/// Gives the colour at x and y.
using Panel = std::function<Colour(int, int)>;

Panel field_panel(const Plane& field, const Plane& eps, double blur) {
  const double bright = quantile(field, 0.98);
  const double surface = (quantile(eps, 0) + quantile(eps, 1)) / 2;
  const double width = 0.144 * (surface - quantile(eps, 0)) / blur;
  return [=, waves = enlarge(field, 0.65), glass = enlarge(eps, blur)](int x, int y) {
    const double edge = std::max(0.0, 1 - std::abs(glass[x][y] - surface) / width);
    return mix(shade(waves[x][y] / bright), outline, 0.7 * edge);
  };
}

Panel glass_panel(const Plane& eps) {
  const double air = quantile(eps, 0), densest = quantile(eps, 1);
  return [=, glass = enlarge(eps, 0.5)](int x, int y) {
    return mix(palette[3], palette[0], (glass[x][y] - air) / (densest - air));
  };
}

/// Side by side.
void write_panels(const std::string& path, const std::vector<Panel>& panels) {
  std::vector<png_byte> pixels;
  for (int y = side - 1; y >= 0; --y)
    for (const Panel& panel : panels)
      for (int x = 0; x < side; ++x)
        for (const double channel : panel(x, y))
          pixels.push_back(static_cast<png_byte>(std::lround(channel)));
  triode::replace_file(path, [&](const std::string& draft) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = side * panels.size();
    image.height = side;
    image.format = PNG_FORMAT_RGB;
    if (png_image_write_to_file(&image, draft.c_str(), 0, pixels.data(), 0, nullptr) == 0)
      triode::fail("cannot write '{}': {}", path, image.message);
  });
}

}  // namespace

void write_picture(const std::string& path, const triode::Tensor& field,
                   const triode::Tensor& eps) {
  write_panels(path, {field_panel(middle_plane(field), middle_plane(eps), 2.0)});
}

void write_design(const std::string& path, const triode::Tensor& field, const triode::Tensor& eps) {
  const Plane glass = middle_plane(eps);
  write_panels(path, {glass_panel(glass), field_panel(middle_plane(field), glass, 0.7)});
}

}  // namespace fdtd
