// The library nodes by which a program asks the world outside. Both are ordered.
//
// "host" calls the application that has compiled the program, which alone understands its attribute
// "text". "clock" gives the seconds of the clock that "text" names, "wall" or "monotonic".

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Host final : LibraryNode {
  static constexpr auto name = "host";
  static constexpr auto help = "Calls a function of the running Python";

  Verdict check(const Call& call) const override {
    if (!call.ordered || !call.attributes.contains("text"))
      return refuse({}, "it is ordered, and has a text");
    return legal;
  }
};

struct Clock final : LibraryNode {
  static constexpr auto name = "clock";
  static constexpr auto help = "Reads the time in seconds";

  Verdict check(const Call& call) const override {
    if (!call.ordered || !call.attributes.contains("text") || !call.inputs.empty() ||
        call.outputs.size() != 1 || !call.outputs[0].dims.empty() ||
        call.outputs[0].memlet.container.dtype() != DType::f64)
      return refuse({}, "it is ordered, and has a text, no input and one output of f64");
    return legal;
  }
};

struct HostRuntime final : SameNameExpansion {
  static constexpr auto name = "host.runtime";
  static constexpr auto help = "Whatever the application has given the runtime";
};

struct ClockRuntime final : SameNameExpansion {
  static constexpr auto name = "clock.runtime";
  static constexpr auto help = "The system's clocks";
};

TRIODE_PLUGIN_ROUTINE("host", triode_host, "Calls the application")
TRIODE_PLUGIN_ROUTINE("clock", triode_clock, "Reads a clock")
TRIODE_PLUGIN(Host)
TRIODE_PLUGIN(Clock)
TRIODE_PLUGIN(HostRuntime)
TRIODE_PLUGIN(ClockRuntime)

}  // namespace
