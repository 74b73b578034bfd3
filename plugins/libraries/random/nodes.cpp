// The library nodes of random numbers. Both are ordered, which keeps them on the host.
//
// "draw" updates a generator's state, and fills its last output from the distribution that the
// attribute "text" names. The state is the first two or three inputs and outputs, which
// routines/stream.hpp describes. The other inputs are parameters: scalars, or of the result's
// shape.
//
// "seed" takes one step from a seed towards such a state; routines/seeding.cpp has the steps.

#include <array>

#include <triode/plugin/routine.hpp>

#include "routines/draws.hpp"

namespace {
using namespace triode;

DType type_of(const Window& window) { return window.memlet.container.dtype(); }

bool is_vector_of(const Window& window, DType dtype) {
  return type_of(window) == dtype && window.dims.size() == 1;
}

bool are_one(const Window& a, const Window& b) {
  return a.shape() == b.shape() && a.strides() == b.strides() &&
         a.at(Index(a.dims.size())) == b.at(Index(b.dims.size()));
}

bool is_state(std::span<const Window> parts) {
  const auto holds = [&](std::size_t k, DType dtype, int count) {
    return is_vector_of(parts[k], dtype) && parts[k].shape()[0] == count &&
           (count == 1 || parts[k].strides() == std::vector<Sym>{1});
  };
  return (parts.size() == 2 || (parts.size() == 3 && holds(2, DType::u64, 2))) &&
         ((holds(0, DType::u32, 624) && holds(1, DType::u32, 1)) ||
          (holds(0, DType::u64, 4) && holds(1, DType::u32, 2)));
}

struct Draw final : LibraryNode {
  static constexpr auto name = "draw";
  static constexpr auto help = "Draws from a distribution, and moves a generator on";

  Verdict check(const Call& call) const override {
    const auto text = call.attributes.find("text");
    const char* letters =
        text == call.attributes.end() ? nullptr : triode_operands_of_draw(text->second.c_str());
    if (!call.ordered || letters == nullptr || call.outputs.empty())
      return refuse({}, "it is ordered, and its text names a distribution");
    const std::span state(call.outputs.begin(), call.outputs.end() - 1);
    const std::string_view wanted = letters;
    if (call.inputs.size() != state.size() + wanted.size() - 1 || !is_state(state) ||
        !std::equal(state.begin(), state.end(), call.inputs.begin(), are_one))
      return refuse({}, "it updates a generator's state, and has {} parameters", wanted.size() - 1);
    const std::size_t rank = call.outputs.back().dims.size();
    const bool by_rows = std::isupper(wanted.back()) != 0;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      const Window& given =
          k + 1 < wanted.size() ? call.inputs[state.size() + k] : call.outputs.back();
      const int letter = std::tolower(wanted[k]);
      const std::size_t least = letter != wanted[k] ? 1 : 0,
                        most = rank + least - (by_rows ? 1 : 0);
      if (type_of(given) != (letter == 'f'   ? DType::f32
                             : letter == 'd' ? DType::f64
                             : letter == 'i' ? DType::i64
                                             : DType::u64) ||
          (by_rows && rank == 0) || (given.dims.size() != least && given.dims.size() != most))
        return refuse({}, "its parameters and its result do not suit the distribution");
    }
    return legal;
  }

  bool is_repeatable(const Call&) const override { return true; }
};

struct Seed final : LibraryNode {
  static constexpr auto name = "seed";
  static constexpr auto help = "Takes one step from a seed towards a generator's state";

  Verdict check(const Call& call) const override {
    static const std::map<std::string, std::vector<DType>> steps{
        {"entropy", {DType::u64}},
        {"pool", {DType::u64, DType::u32}},
        {"words", {DType::u32, DType::u32}},
        {"pcg", {DType::u32, DType::u64}},
        {"twister", {DType::u64, DType::u32}},
        {"twister_by_array", {DType::u64, DType::u32}}};
    const auto step =
        steps.find(call.attributes.contains("text") ? call.attributes.at("text") : "");
    std::vector<Window> operands = call.inputs;
    operands.insert(operands.end(), call.outputs.begin(), call.outputs.end());
    if (!call.ordered || step == steps.end() || call.outputs.size() != 1 ||
        !std::ranges::equal(operands, step->second, is_vector_of))
      return refuse({}, "it is ordered, its text names a step, and its operands are vectors");
    return legal;
  }

  bool is_repeatable(const Call& call) const override {
    return call.attributes.at("text") != "entropy";
  }
};

struct DrawRoutine final : SameNameExpansion {
  static constexpr auto name = "draw.routine";
  static constexpr auto help = "The plugin's run-time library";
};

struct SeedRoutine final : SameNameExpansion {
  static constexpr auto name = "seed.routine";
  static constexpr auto help = "The plugin's run-time library";
};

struct DrawInline final : Expansion {
  static constexpr auto name = "draw.inline";
  static constexpr auto help = "C++ in place, for one draw of a cheap distribution";

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    constexpr std::array cheap{"uniform", "normal",      "exponential",
                               "bounded", "python_bits", "python_below"};
    const bool suits = backend.cpp && backend.routines && call.outputs.back().dims.empty() &&
                       std::ranges::count(cheap, call.attributes.at("text")) > 0;
    return suits ? std::optional(20) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    constexpr const char* stream =
#include "stream.inc"
        ;
    const std::size_t state = call.outputs.size() - 1;
    const std::string code =
        format("*out{}.data = triode_draws::{}({out0.data, out1.data{}}{});\nreturn true;", state,
               call.attributes.at("text"), state == 3 ? ", out2.data" : "",
               call.inputs.size() > state ? format(", *in{}.data", state) : "");
    Call inlined = call;
    inlined.kind = Call::foreign;
    inlined.attributes = {{"routine", "draw"},
                          {"text", call.attributes.at("text")},
                          {"declarations", stream},
                          {"code", code}};
    return Region({Op(std::move(inlined), span, "draw")});
  }
};

TRIODE_PLUGIN_ROUTINE("draw", triode_draw, "Draws from a distribution")
TRIODE_PLUGIN_ROUTINE("seed", triode_seed, "Takes a step from a seed towards a state")
TRIODE_PLUGIN(Draw)
TRIODE_PLUGIN(Seed)
TRIODE_PLUGIN(DrawRoutine)
TRIODE_PLUGIN(SeedRoutine)
TRIODE_PLUGIN(DrawInline)

}  // namespace
