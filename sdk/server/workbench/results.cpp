#include "results.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include <triode/ir/memory.hpp>
#include <triode/ir/prim.hpp>
#include <triode/support/cache.hpp>

#include "arguments.hpp"
#include "given.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_kept_bytes = 1 << 30;
/// A line has so many points at most, and an image so many pixels a side.
constexpr std::int64_t most_points = 600;
constexpr std::int64_t most_pixels = 256;
/// A tall matrix with no more columns is drawn as a line for each.
constexpr std::int64_t most_series = 4;

fs::path results_folder() { return fs::path(std::getenv(state_variable)) / "results"; }

/// The two newest stay whatever their size, since one run may leave both.
void drop_oldest() {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> files;
  for (const fs::directory_entry& file : fs::directory_iterator(results_folder()))
    files.emplace(file.last_write_time(), file);
  std::uintmax_t bytes = 0;
  int count = 0;
  for (const auto& [time, file] : files) {
    bytes += file.file_size();
    if (++count > 2 && bytes > most_kept_bytes) fs::remove(file);
  }
}

/// A complex number's magnitude.
double number_at(const Tensor& array, std::int64_t position) {
  const Scalar value = Scalar::load(array.dtype, element_at(array, position));
  return is_complex(array.dtype) ? std::hypot(value.real, value.imag) : value.cast(DType::f64).real;
}

/// Of the finite numbers that it is given.
struct Spread {
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;
  std::int64_t count = 0;

  void add(double number) {
    if (!std::isfinite(number)) return;
    least = std::min(least, number);
    most = std::max(most, number);
    sum += number;
    ++count;
  }
};

/// JSON has null for what is not finite. A point has the least and the greatest of its elements, so
/// that no spike is lost.
Json series_of(const Tensor& array, std::int64_t length, std::int64_t columns) {
  const std::int64_t points = std::min(length, most_points);
  Json all = Json::array();
  for (std::int64_t column = 0; column < columns; ++column) {
    std::vector<Spread> spreads(points);
    for (std::int64_t k = 0; k < length; ++k)
      spreads[k * points / length].add(number_at(array, k * columns + column));
    Json& series = all.emplace_back(Json::array());
    for (const Spread& spread : spreads) series.push_back({spread.least, spread.most});
  }
  return all;
}

/// A pixel is the mean of its elements.
Json image_of(const Tensor& array, std::int64_t start, std::int64_t rows, std::int64_t columns) {
  const std::int64_t height = std::min(rows, most_pixels);
  const std::int64_t width = std::min(columns, most_pixels);
  std::vector<Spread> pixels(height * width);
  for (std::int64_t row = 0; row < rows; ++row)
    for (std::int64_t column = 0; column < columns; ++column)
      pixels[row * height / rows * width + column * width / columns].add(
          number_at(array, start + row * columns + column));
  Json means = Json::array();
  for (const Spread& pixel : pixels) means.push_back(pixel.sum / static_cast<double>(pixel.count));
  return {{"width", width}, {"height", height}, {"pixels", std::move(means)}};
}

}  // namespace

std::string keep_result(const std::string& extension,
                        const std::function<void(const std::string&)>& write) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  std::string name = format("{}-{}.{}", now, ::getpid(), extension);
  fs::create_directories(results_folder());
  write(results_folder() / name);
  drop_oldest();
  return name;
}

std::string result_path(const std::string& name) {
  const fs::path path = results_folder() / name;
  if (name.find('/') != std::string::npos || !fs::is_regular_file(path))
    fail("the server keeps the newest GiB of results, and this one has gone; run it again");
  return path;
}

Json keep_outputs(const Program& program, const NamedTensors& outputs) {
  NamedTensors kept;
  for (const auto& output : outputs)
    if (output.first.starts_with("__return")) kept.push_back(output);
  for (const Container& written : program.body.effects().writes)
    if (const Tensor* array = find(outputs, written.name());
        array && written.role() == Container::Role::argument)
      kept.emplace_back(written.name(), *array);
  Json items = Json::array();
  for (const auto& [name, tensor] : kept) {
    items.push_back({{"name", name}, {"dtype", numpy_name(tensor.dtype)}, {"shape", tensor.shape}});
    if (tensor.rank() == 0)
      items.back()["value"] = to_string(Scalar::load(tensor.dtype, tensor.data));
  }
  std::uintmax_t bytes = 0;
  std::erase_if(kept, [&](const auto& output) {
    const std::uintmax_t own = output.second.size() * size_of(output.second.dtype);
    const bool fits = bytes + own <= most_kept_bytes;
    bytes += fits ? own : 0;
    return !fits;
  });
  return {{"file", keep_result("npz", [&](const std::string& path) { write_npz(path, kept); })},
          {"items", std::move(items)}};
}

Json draw_result(Task& task) {
  const std::string name = text_at(task.request, "name");
  const auto only_that = [&](const std::string& member, const Tensor&) {
    return member == name ? std::optional(Sharding()) : std::nullopt;
  };
  const NamedTensors arrays = read_npz(result_path(text_at(task.request, "file")), only_that);
  const Tensor* array = find(arrays, name);
  if (array == nullptr)
    fail("the server keeps a GiB of a run's results, and '{}' is not among them", name);

  std::vector<std::int64_t> shape = array->shape;
  std::erase(shape, 1);
  if (shape.size() < 2) shape = {array->size(), 1};
  const std::int64_t rows = shape[shape.size() - 2];
  const std::int64_t columns = shape.back();
  const std::int64_t slices = array->size() / std::max<std::int64_t>(rows * columns, 1);
  // At first it is the middle along each leading axis.
  std::int64_t middle = 0;
  for (const std::int64_t extent : std::span(shape).first(shape.size() - 2))
    middle = middle * extent + extent / 2;
  const std::int64_t slice =
      std::max<std::int64_t>(std::min(integer_at(task.request, "slice", middle), slices - 1), 0);
  const std::int64_t count = slices > 0 ? rows * columns : 0;

  Spread spread;
  for (std::int64_t k = 0; k < count; ++k) spread.add(number_at(*array, slice * count + k));
  Json reply{{"least", spread.least},
             {"most", spread.most},
             {"slice", slice},
             {"not_finite", count - spread.count},
             {"slices", slices}};
  if (count == 0) return reply;
  if (slices == 1 && (columns == 1 || (columns <= most_series && rows > 4 * columns))) {
    reply["series"] = series_of(*array, rows, columns);
  } else {
    reply["image"] = image_of(*array, slice * count, rows, columns);
  }
  return reply;
}

}  // namespace triode::server
