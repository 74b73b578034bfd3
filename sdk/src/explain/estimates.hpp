// Figures for a call, worked out without making it.

#pragma once

#include <triode/analysis/traffic.hpp>
#include <triode/profile.hpp>

namespace triode::detail {

/// Nothing unless all its symbols have values.
std::optional<std::int64_t> value_of(const Sym& integer, const SymbolValues& values);

/// Of the parameters that the inputs give or imply.
SymbolValues symbol_values(const Program& program, const NamedTensors& inputs);

/// A library node does the operations of its portable expansion.
Traffic traffic_of(const Program& program, const SymbolValues& values, const Registry& registry);

}  // namespace triode::detail
