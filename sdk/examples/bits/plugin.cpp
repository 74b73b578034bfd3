// A library node, "popcount": the number of bits that are set in a vector of u64. The function
// bits.count emits it, and two expansions compete to replace it.

#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/functions.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

Value count(Tracer& t, std::span<const Value> arguments) {
  const auto* words = arguments[0].as<Array>();
  if (words == nullptr || words->rank() != 1 || words->dtype() != DType::u64)
    t.refuse("bits.count takes a 1-d array of uint64, not {}", arguments[0]);
  // An array such as `a ^ b` has no storage until something asks for it.
  const Window input = t.store(*words).window();
  const Memlet total{t.temporary(DType::i64)};
  t.emit(Call{"popcount", {input}, {Window{{}, total}}});
  return Number{Expr(total)};
}

struct Bits final : Functions {
  static constexpr auto name = "bits";
  static constexpr auto help = "The functions of the module bits";

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (qualified_name == "bits.count") return Native{"words", count};
    return std::nullopt;
  }
};

struct Popcount final : LibraryNode {
  static constexpr auto name = "popcount";
  static constexpr auto help = "The number of bits that are set in a vector";

  Verdict check(const Call& call) const override {
    const auto is = [](const std::vector<Window>& operands, DType dtype, std::size_t rank) {
      return operands.size() == 1 && operands[0].memlet.container.dtype() == dtype &&
             operands[0].dims.size() == rank;
    };
    if (is(call.inputs, DType::u64, 1) && is(call.outputs, DType::i64, 0)) return legal;
    return refuse({}, "it takes one vector of u64 and gives one i64");
  }
};

struct Pure final : Expansion {
  static constexpr auto name = "popcount.pure";
  static constexpr auto help = "One bit at a time, for any backend";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Window& words = call.inputs[0];
    const Expr total(call.outputs[0].memlet);
    GraphBuilder g(span);
    g.assign(total, 0);
    g.reduce("i", words.shape()[0], [&](const Sym& i) {
      g.reduce("bit", 64, [&](const Sym& bit) {
        const Expr shifted(Prim::shr, {Expr(words.at({i})), Expr(bit).cast(DType::u64)});
        g.accumulate(total, shifted.cast(DType::i64) & Expr(Sym(1)));
      });
    });
    return g.region();
  }
};

struct Instruction final : Expansion {
  static constexpr auto name = "popcount.instruction";
  static constexpr auto help = "The processor's own instruction";

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    if (!backend.cpp || !call.inputs[0].strides()) return std::nullopt;
    return 10;
  }

  Region expand(const Call& call, const Span& span) const override {
    const std::string code = R"(
      *out0.data = 0;
      for (i64 i = 0; i < in0.shape[0]; ++i)
        *out0.data += __builtin_popcountll(in0.data[i * in0.strides[0]]);
      return true;)";
    return Region({Op(Call{Call::foreign, call.inputs, call.outputs, {{"code", code}}}, span)});
  }
};

TRIODE_PLUGIN(Bits)
TRIODE_PLUGIN(Popcount)
TRIODE_PLUGIN(Pure)
TRIODE_PLUGIN(Instruction)

}  // namespace
