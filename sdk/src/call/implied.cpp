#include "implied.hpp"

namespace triode::detail {
namespace {

std::optional<Implied> source_of(const Program& program, std::size_t position, bool stride,
                                 bool bare) {
  const Symbol& symbol = std::get<Symbol>(program.parameters[position]);
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    const auto* array = std::get_if<Container>(&program.parameters[k]);
    for (int axis = 0; array != nullptr && axis < array->rank(); ++axis) {
      const Sym& size = (stride ? array->strides() : array->shape())[axis];
      const std::int64_t scale = bare ? 1 : size.slope(symbol).value_or(0).constant().value_or(0);
      if (scale != 0 && size == scale * Sym(symbol) + (bare ? 0 : size.offset()))
        return Implied{position, k, axis, stride, scale, size.offset()};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Implied> implied_symbols(const Program& program) {
  std::vector<Implied> implied;
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    if (!std::holds_alternative<Symbol>(program.parameters[k])) continue;
    // Extents come first: the stride of an axis of length one may be anything.
    std::optional<Implied> source = source_of(program, k, false, true);
    if (!source) source = source_of(program, k, false, false);
    if (!source) source = source_of(program, k, true, true);
    if (source) implied.push_back(*source);
  }
  return implied;
}

}  // namespace triode::detail
