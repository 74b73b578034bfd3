// An expansion of "nonzero" that passes over a sparse mask eight elements at a time.

#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

struct WordNonzero final : Expansion {
  static constexpr auto name = "nonzero.words";
  static constexpr auto help = "Skips empty words of a contiguous mask, on the CPU";

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const auto is_contiguous = [](const Window& w) { return w.strides() == std::vector<Sym>{1}; };
    if (!backend.cpp || !backend.device.empty() || !is_contiguous(call.inputs[0]) ||
        !is_contiguous(call.outputs[0]))
      return std::nullopt;
    return 10;
  }

  /// Every position of a word is written and those that are set are kept, so the only branch on the
  /// mask is one that is well predicted at either extreme.
  Region expand(const Call& call, const Span& span) const override {
    const std::string code = R"(
      const i64 size = in0.shape[0], count = out0.shape[0];
      i64 i = 0, next = 0;
      for (u64 word; i + 8 <= size && next < count; i += 8) {
        __builtin_memcpy(&word, in0.data + i, 8);
        if (word == 0) continue;
        for (i64 k = i; k < i + 8 && next < count; ++k) out0.data[next] = k, next += in0.data[k] != 0;
      }
      for (; i < size && next < count; ++i) out0.data[next] = i, next += in0.data[i] != 0;
      return true;)";
    return Region({Op(Call{Call::foreign, call.inputs, call.outputs, {{"code", code}}}, span)});
  }
};

TRIODE_PLUGIN(WordNonzero)

}  // namespace
