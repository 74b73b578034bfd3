// The library node "print": writes its attribute "pattern" to the host's output, with an input in
// place of each field. backends/runtime/print.cpp describes the pattern.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Print final : LibraryNode {
  static constexpr auto name = "print";
  static constexpr auto help = "Writes text, numbers and arrays as Python does";

  Verdict check(const Call& call) const override {
    if (!call.outputs.empty() || !call.ordered || !call.attributes.contains("pattern"))
      return refuse({}, "it is ordered, and has a pattern and no output");
    return legal;
  }
};

struct Runtime final : RoutineExpansion {
  static constexpr auto name = "print.runtime";
  static constexpr auto help = "The runtime's formatter";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "print", call.attributes.at("pattern"), span);
  }
};

TRIODE_PLUGIN_ROUTINE("print", triode_print, "Writes a pattern with its operands")
TRIODE_PLUGIN_ROUTINE("probe", triode_probe, "Tells the profiler where a program has got to")
TRIODE_PLUGIN(Print)
TRIODE_PLUGIN(Runtime)

}  // namespace
