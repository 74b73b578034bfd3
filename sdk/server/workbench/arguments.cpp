#include "arguments.hpp"

#include <sys/mman.h>

#include <cmath>
#include <random>

#include <triode/ir/prim.hpp>
#include <triode/profile.hpp>

#include "document.hpp"
#include "inputs.hpp"

namespace triode::server {
namespace {

constexpr double usual_elements = 1 << 20;
constexpr std::int64_t usual_count = 10;
constexpr double most_bytes = 1e13;

/// At the commas and line ends that no bracket encloses. Spaces are dropped.
std::vector<std::string> items_in(const std::string& text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : text) {
    depth += (c == '[') - (c == ']');
    if (depth == 0 && (c == ',' || c == '\n')) {
      items.emplace_back();
    } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      items.back() += c;
    }
  }
  std::erase(items, "");
  return items;
}

/// A symbol is as large as the array of highest rank that has it allows.
std::int64_t usual_value(const Symbol& symbol, const Program& program) {
  int rank = 0;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter))
      if (array->symbols().contains(symbol)) rank = std::max(rank, array->rank());
  return rank == 0 ? usual_count : std::llround(std::pow(usual_elements, 1.0 / rank));
}

}  // namespace

Tensor blank(DType dtype, std::vector<std::int64_t> shape) {
  double wanted = size_of(dtype);
  for (const std::int64_t extent : shape) wanted *= static_cast<double>(extent);
  const auto bytes = static_cast<std::size_t>(std::min(wanted, most_bytes)) + 1;
  void* memory =
      ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED || wanted > most_bytes)
    fail("an array of {}[{}] is too large: the limit is 10 TB, or the address space that is left",
         numpy_name(dtype), join(shape));
  std::vector<std::int64_t> strides = Tensor::row_major_strides(shape);
  return {dtype, memory, std::move(shape), std::move(strides),
          std::shared_ptr<void>(memory, [bytes](void* start) { ::munmap(start, bytes); })};
}

NamedTensors parse_arguments(const std::string& text) {
  NamedTensors arguments;
  for (const std::string& item : items_in(text)) {
    const std::size_t sign = item.find_first_of("=:");
    if (sign == 0 || sign == std::string::npos)
      fail("an argument is written 'u = float64[512, 512]' or 'steps = 20', not '{}'", item);
    const std::string name = item.substr(0, sign);
    const std::string value = item.substr(sign + 1);
    const std::size_t bracket = value.find_first_of("[(");
    if (bracket == std::string::npos) {
      arguments.push_back(driver::gather_inputs({}, {name + "=" + value}, {}).inputs.front());
      continue;
    }
    const std::optional<DType> dtype = parse_dtype(value.substr(0, bracket), dtype_count);
    if (!dtype) fail("'{}' has the unknown type '{}'", name, value.substr(0, bracket));
    if (value.back() != (value[bracket] == '[' ? ']' : ')'))
      fail("'{}' lacks its closing bracket", item);
    const std::string inside = value.substr(bracket + 1, value.size() - bracket - 2);
    if (value[bracket] == '(') {
      const Tensor number = parse_arguments(name + "=" + inside).at(0).second;
      arguments.emplace_back(name,
                             Tensor::of(Scalar::load(number.dtype, number.data).cast(*dtype)));
      continue;
    }
    std::vector<std::int64_t> shape;
    for (const std::string& extent : items_in(inside))
      shape.push_back(integer_in(extent, format("an extent of {}", name), 0, INT32_MAX));
    arguments.emplace_back(name, blank(*dtype, shape));
  }
  return arguments;
}

std::string print_arguments(const NamedTensors& arguments) {
  return join(arguments, ", ", [](const auto& argument) {
    const Tensor& tensor = argument.second;
    const std::string type = numpy_name(tensor.dtype);
    if (tensor.rank() > 0) return format("{} = {}[{}]", argument.first, type, join(tensor.shape));
    const Scalar value = Scalar::load(tensor.dtype, tensor.data);
    return python_type(tensor.dtype) == tensor.dtype
               ? format("{} = {}", argument.first, value)
               : format("{} = {}({})", argument.first, type, value);
  });
}

const Tensor* find(const NamedTensors& arguments, const std::string& name) {
  const auto found = std::ranges::find(arguments, name, &NamedTensors::value_type::first);
  return found == arguments.end() ? nullptr : &found->second;
}

void complete(NamedTensors& arguments, const Program& program) {
  SymbolValues values = typical_values({.parameters = program.parameters}, arguments);
  for (const Parameter& parameter : program.parameters) {
    const auto* symbol = std::get_if<Symbol>(&parameter);
    if (symbol != nullptr && values.emplace(*symbol, usual_value(*symbol, program)).second)
      arguments.emplace_back(symbol->name(), Tensor::of(Scalar::of(values.at(*symbol))));
  }
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || find(arguments, array->name()) != nullptr) continue;
    std::vector<std::int64_t> shape;
    for (const Sym& extent : array->shape())
      shape.push_back(std::max<std::int64_t>(
          extent.evaluate([&](const Symbol& symbol) { return values.at(symbol); }), 0));
    arguments.emplace_back(array->name(), shape.empty()
                                              ? Tensor::of(Scalar::of(1.0).cast(array->dtype()))
                                              : blank(array->dtype(), shape));
  }
}

Tensor seeded(const Tensor& outline, std::uint64_t seed) {
  if (outline.rank() == 0) return outline.clone();
  Tensor tensor = Tensor::zeros(outline.dtype, outline.shape);
  std::mt19937_64 source(seed);
  std::uniform_real_distribution<double> number(0.5, 1.5);
  const std::int64_t size = size_of(tensor.dtype);
  for (std::int64_t k = 0, count = tensor.size(); k < count; ++k)
    Scalar::of(is_inexact(tensor.dtype) ? number(source) : std::floor(number(source)))
        .cast(tensor.dtype)
        .store(tensor.as<char>() + k * size);
  return tensor;
}

}  // namespace triode::server
