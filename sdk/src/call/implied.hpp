// Symbols that a caller may leave out, because an extent or a stride is linear in that one alone.

#pragma once

#include <triode/plugin/backend.hpp>

namespace triode::detail {

struct Implied {
  std::size_t symbol;  ///< Positions among the parameters.
  std::size_t array;
  int axis;
  bool stride;
  /// The extent is scale * symbol + offset.
  std::int64_t scale = 1;
  std::int64_t offset = 0;

  std::int64_t value(const Argument& given) const {
    const std::int64_t shifted = (stride ? given.strides : given.shape)[axis] - offset;
    return scale == 1 ? shifted : shifted / scale;
  }
};

/// One source for each such symbol. The entry conditions test that the others agree with it.
std::vector<Implied> implied_symbols(const Program& program);

}  // namespace triode::detail
