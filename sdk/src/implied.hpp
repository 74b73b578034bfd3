// Symbols that a caller may leave out, because an extent or a stride is that bare symbol.

#pragma once

#include <triode/plugin/backend.hpp>

namespace triode::detail {

struct Implied {
  std::size_t symbol;  ///< Positions among the parameters.
  std::size_t array;
  int axis;
  bool stride;

  const std::int64_t& value(std::span<const Argument> arguments) const {
    return (stride ? arguments[array].strides : arguments[array].shape)[axis];
  }
};

/// One source for each such symbol. The entry conditions test that the others agree with it.
std::vector<Implied> implied_symbols(const Program& program);

}  // namespace triode::detail
