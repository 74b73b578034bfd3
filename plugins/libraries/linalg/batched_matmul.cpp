// The library node "batched_matmul": the products of two stacks of matrices, along their first
// axis. A GPU takes them in one call, where a call for each would leave most of it idle.

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

struct BatchedMatmul final : LibraryNode {
  static constexpr auto name = "batched_matmul";
  static constexpr auto help = "The products of two stacks of matrices";

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 2 || call.outputs.size() != 1)
      return refuse({}, "it takes two inputs and one output");
    const DType type = call.outputs[0].memlet.container.dtype();
    for (const Window& operand : {call.inputs[0], call.inputs[1], call.outputs[0]})
      if (operand.dims.size() != 3 || operand.memlet.container.dtype() != type || type == DType::b8)
        return refuse({}, "'{}' is not given as a stack of matrices of the result's type",
                      operand.memlet.container);
    return legal;
  }
};

struct BatchedPure final : Expansion {
  static constexpr auto name = "batched_matmul.pure";
  static constexpr auto help = "A map of matrix products";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Dim batch{Symbol("batch"), 0, call.outputs[0].shape()[0]};
    const auto matrix = [&](const Window& stack) {
      const Dim& first = stack.dims.front();
      return Window{{stack.dims[1], stack.dims[2]},
                    Remap().set(first.index, first.begin + batch.index)(stack.memlet)};
    };
    const Call one{
        "matmul", {matrix(call.inputs[0]), matrix(call.inputs[1])}, {matrix(call.outputs[0])}};
    return Region({Op(Nest{Nest::Kind::map, {batch}, Region({Op(one, span)})}, span)});
  }
};

//   map (b) { C[b] = A[b] @ B[b] }   =>   C = batched_matmul(A, B)
struct LiftBatchedMatmul {
  static constexpr auto name = "LiftBatchedMatmul";
  static constexpr auto help = "Makes a map of matrix products one batched product";
  static constexpr Phase phase = Phase::offload;

  struct Match {
    Cursor map, call;

    const Dim& batch() const { return map.get<Nest>().dims.back(); }
  };
  static auto pattern() {
    return match::map(&Match::map).only(match::call(&Match::call, "matmul"));
  }

  static Verdict check(const Match& m) {
    const Call& call = m.call.get<Call>();
    if (!m.call.region().locals().empty() || !call.attributes.empty())
      return refuse(m.call->span(), "it has operands or an implementation of its own");
    if (call.inputs.size() != 2 || call.outputs.size() != 1)
      return refuse(m.call->span(), "it is malformed");
    for (const Window& operand : {call.inputs[0], call.inputs[1], call.outputs[0]})
      for (const Dim& dim : operand.dims)
        if (dim.range_uses(m.batch().index))
          return refuse(m.call->span(), "the shapes vary within the map");
    const Container& result = call.outputs[0].memlet.container;
    for (const Window& factor : call.inputs)
      if (m.map.aliases().may_share(factor.memlet.container, result))
        return refuse(m.call->span(), "'{}' may hold both a factor and a product", result);
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    Call call = m.call.get<Call>();
    call.kind = BatchedMatmul::name;
    for (auto* operands : {&call.inputs, &call.outputs})
      for (Window& operand : *operands) operand.dims.insert(operand.dims.begin(), m.batch());
    Nest rest = m.map.get<Nest>();
    rest.dims.pop_back();
    rest.body = Region({Remap().refresh_definitions()(m.call->with(call))});
    rw.replace(m.map, rest.dims.empty() ? rest.body : Region({m.map->with(rest)}));
  }
};

TRIODE_PLUGIN(BatchedMatmul)
TRIODE_PLUGIN(BatchedPure)
TRIODE_PLUGIN(LiftBatchedMatmul)

}  // namespace
