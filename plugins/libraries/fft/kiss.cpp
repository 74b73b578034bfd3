// The expansion of "fft" into a call to KISS FFT, which the runtime holds where it was found.

#ifdef TRIODE_KISSFFT

#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Kiss final : Expansion {
  static constexpr auto name = "fft.KISS";
  static constexpr auto help = "KISS FFT, with the rows shared among the runtime's threads";

  std::optional<int> rank(const Call& call, const std::string& backend) const override {
    return runs_routine(call, backend) ? std::optional(10) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "fft", call.attributes.at("direction"), span);
  }
};

TRIODE_PLUGIN(Kiss)

}  // namespace

#endif
