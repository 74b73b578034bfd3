// The expansion of "fft" into cuFFT, which the CUDA runtime calls.

#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct CuFft final : DeviceRoutineExpansion {
  static constexpr auto name = "fft.cuFFT";
  static constexpr auto help = "cuFFT, with all the rows in one batch";

  CuFft() : DeviceRoutineExpansion("fft") {}

  Region expand(const Call& call, const Span& span) const override {
    return device_routine_call(call, "fft", call.attributes.at("direction"), span);
  }
};

TRIODE_PLUGIN(CuFft)

}  // namespace
