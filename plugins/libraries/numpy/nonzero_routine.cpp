// The expansion of "nonzero" into a call of the runtime.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct WordNonzero final : RoutineExpansion {
  static constexpr auto name = "nonzero.words";
  static constexpr auto help = "Reads the mask a word at a time, on the runtime's threads";

  /// The routine pays for each row, so it leaves short ones to loops.
  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const auto is_contiguous = [](const Window& w) { return w.strides() == std::vector<Sym>{1}; };
    return backend.device.empty() && !backend.reference &&
                   !call.inputs[0].dims.back().has_fewer_than(16) &&
                   std::ranges::all_of(call.outputs, is_contiguous)
               ? RoutineExpansion::rank(call, backend)
               : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "nonzero", "", span);
  }
};

TRIODE_PLUGIN_ROUTINE("nonzero", triode_nonzero, "The subscripts at which a mask is set")
TRIODE_PLUGIN(WordNonzero)

}  // namespace
