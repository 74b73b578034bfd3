// The expansion of "fft" into cuFFT, which the CUDA runtime calls.

#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct CuFft final : Expansion {
  static constexpr auto name = "fft.cuFFT";
  static constexpr auto help = "cuFFT, with all the rows in one batch";

  std::optional<int> rank(const Call& call, const std::string& backend) const override {
    return backend == "cuda" && runs_routine(call, backend) ? std::optional(20) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    return device_routine_call(call, "fft", call.attributes.at("direction"), span);
  }
};

TRIODE_PLUGIN(CuFft)

}  // namespace
