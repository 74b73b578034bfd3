// The expansion of "fft" into a call to KISS FFT, which the runtime holds where it was found.

#ifdef TRIODE_KISSFFT

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Kiss final : RoutineExpansion {
  static constexpr auto name = "fft.KISS";
  static constexpr auto help = "KISS FFT, with the rows shared among the runtime's threads";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "fft", call.attributes.at("direction"), span);
  }
};

TRIODE_PLUGIN_ROUTINE("fft", triode_fft, "Fourier transforms along the last axis")
TRIODE_PLUGIN(Kiss)

}  // namespace

#endif
