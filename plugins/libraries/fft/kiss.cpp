// The expansion of "fft" into a call to KISS FFT, which the runtime holds where it was found.

#ifdef TRIODE_KISSFFT

#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

struct Kiss final : Expansion {
  static constexpr auto name = "fft.KISS";
  static constexpr auto help = "KISS FFT, with the rows shared among the runtime's threads";

  std::optional<int> rank(const Call& call, const std::string& backend) const override {
    const bool strided = call.inputs[0].strides() && call.outputs[0].strides();
    return backend == "cpu" && strided ? std::optional(10) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    const std::string code =
        format("const auto x = in0.value(), y = out0.value(); return triode_fft(&x, &y, {});",
               call.attributes.at("direction") == "inverse" ? 1 : 0);
    return Region(
        {Op(Call{Call::foreign, call.inputs, call.outputs, {{"code", code}}}, span, "fft")});
  }
};

TRIODE_PLUGIN(Kiss)

}  // namespace

#endif
