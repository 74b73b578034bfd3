// The expansion of "fft" into a call of the runtime.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Vectorised : RoutineExpansion {
  static constexpr auto name = "fft.vectors";
  static constexpr auto help = "The runtime's mixed-radix transforms, on vectors and threads";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "fft", call.attributes.at("direction"), span);
  }
};

TRIODE_STORED_NAME("fft.KISS", Vectorised)
TRIODE_PLUGIN_ROUTINE("fft", triode_fft, "Fourier transforms along the last axis")
TRIODE_PLUGIN(Vectorised)

}  // namespace
