// What happens when a program declines its arguments: a memory order is put right by copying, and
// anything else is explained. These tests mirror EntryConditions, one array at a time.

#include <numeric>

#include <triode/ir/memory.hpp>

#include "binding.hpp"

namespace triode::detail {
namespace {

template <class T>
std::string tuple(const std::vector<T>& items) {
  return format(items.size() == 1 ? "({},)" : "({})", join(items));
}

/// From slowest to fastest. Free strides suit any order that puts their unit stride last.
std::vector<int> order_of(const Container& array) {
  if (array.layout().order) return *array.layout().order;
  std::vector<int> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](int axis) { return array.strides()[axis] != 1; });
  return order;
}

Tensor dense_copy(const Tensor& input, const std::vector<int>& order) {
  Tensor copy = Tensor::zeros(input.dtype, input.shape);
  std::int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    copy.strides[*axis] = stride;
    stride *= copy.shape[*axis];
  }
  copy_elements(input, copy);
  return copy;
}

std::size_t position_of(const Symbol& symbol, const Program& program) {
  return std::ranges::find(program.parameters, Parameter(symbol)) - program.parameters.begin();
}

}  // namespace

std::int64_t Binding::value(const Sym& integer) const {
  return integer.evaluate([&](const Symbol& symbol) {
    const std::size_t k = position_of(symbol, program_);
    if (values_.at(k)) return *values_[k]->as<std::int64_t>();
    const Implied& source = *std::ranges::find(implied_, k, &Implied::symbol);
    return source.value(arguments()[source.array]);
  });
}

bool Binding::shape_fits(std::size_t k) const {
  return std::ranges::equal(array_at(k)->shape(), values_[k]->shape, {},
                            [&](const Sym& extent) { return value(extent); });
}

bool Binding::strides_fit(std::size_t k) const {
  const Tensor& given = *values_[k];
  for (int axis = 0; axis < given.rank(); ++axis)
    if (given.shape[axis] != 1 && given.strides[axis] != value(array_at(k)->strides()[axis]))
      return given.size() == 0;
  return true;
}

void Binding::repack() {
  for (std::size_t k = 0; k < values_.size(); ++k) {
    if (array_at(k) == nullptr || !shape_fits(k) || strides_fit(k)) continue;
    // A copy would not see what is written through another argument.
    bool shared = false;
    for (std::size_t other = 0; other < values_.size(); ++other) shared |= conflict(k, other);
    if (shared || shards_.contains(k) || !values_[k]->place.empty()) continue;
    const Tensor& input = originals_[k] = *values_[k];
    values_[k] = dense_copy(input, order_of(*array_at(k)));
  }
}

void Binding::write_back() const {
  for (const auto& [k, input] : originals_)
    if (is_written(k)) copy_elements(*values_[k], input);
}

std::string Binding::values_of(std::span<const Sym> integers) const {
  FlatSet<Symbol> symbols;
  for (const Sym& integer : integers) symbols.merge(integer.symbols());
  const auto show = [&](const Symbol& symbol) {
    const std::size_t k = position_of(symbol, program_);
    if (values_.at(k)) return format("{} = {}", symbol, value(symbol));
    const Implied& source = *std::ranges::find(implied_, k, &Implied::symbol);
    return format("{} = {} (from {}.{}[{}])", symbol, value(symbol), *array_at(source.array),
                  source.stride ? "strides" : "shape", source.axis);
  };
  return symbols.empty() ? "" : ", where " + join(symbols, ", ", show);
}

void Binding::explain_misfit() const {
  for (std::size_t k = 0; k < values_.size(); ++k)
    if (const Container* array = array_at(k); array != nullptr && !shape_fits(k))
      fail("the argument '{}' has shape {} but must have shape {}{}", *array,
           tuple(values_[k]->shape), tuple(array->shape()), values_of(array->shape()));
  for (std::size_t k = 0; k < values_.size(); ++k)
    if (const Container* array = array_at(k); array != nullptr && !strides_fit(k))
      fail("the argument '{}' has strides {}, in elements, but must have strides {}{}", *array,
           tuple((originals_.contains(k) ? originals_.at(k) : *values_[k]).strides),
           tuple(array->strides()), values_of(array->strides()));
  for (const Sym& requirement : program_.requirements)
    for (const Sym& part : conjuncts(requirement))
      if (value(part) == 0) fail("'{}' requires {}{}", program_.name, part, values_of({&part, 1}));
  fail("the backend declined the arguments of '{}', although they fit", program_.name);
}

}  // namespace triode::detail
