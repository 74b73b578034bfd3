// A scalar function and a library node, each with the rule for its derivative.

#include <cmath>

#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/functions.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/scalar_function.hpp>

namespace {
using namespace triode;

struct Squareplus {
  static constexpr auto name = "squareplus";
  static constexpr auto help = "A smooth maximum of zero and an f64";
  static constexpr int cost = 10;

  static std::optional<DType> type(std::span<const DType> operands) {
    if (operands.size() == 1 && operands[0] == DType::f64) return DType::f64;
    return std::nullopt;
  }

  static Scalar evaluate(std::span<const Scalar> x) {
    return Scalar::of((x[0].real + std::sqrt(x[0].real * x[0].real + 4)) / 2);
  }

  static std::string spelling(std::string_view language) {
    return language == "C++" ? "return (x0 + __builtin_sqrt(x0 * x0 + 4)) / 2;" : "";
  }

  static std::optional<Expr> derivative(const Expr& call, std::size_t /*operand*/) {
    return call * call / (call * call + Expr::number(1, DType::f64));
  }
};

Expr sum_of(GraphBuilder& g, const Window& x) {
  const auto total = g.temporary("total", DType::f64);
  g.assign(total(), 0.0);
  g.reduce("i", x.shape()[0], [&](const Sym& i) { g.accumulate(total(), Expr(x.at({i}))); });
  return total();
}

struct Normalised final : LibraryNode {
  static constexpr auto name = "normalised";
  static constexpr auto help = "A vector of f64 over its sum";

  Verdict check(const Call& call) const override {
    const auto is_vector = [](const std::vector<Window>& all) {
      return all.size() == 1 && all[0].dims.size() == 1 &&
             all[0].memlet.container.dtype() == DType::f64;
    };
    if (is_vector(call.inputs) && is_vector(call.outputs)) return legal;
    return refuse({}, "it takes one vector of f64 and gives one");
  }

  std::optional<Region> tangent(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    const Window& y = call.outputs[0];
    const Window dx = d.inputs[0].value();
    const Window dy = d.outputs[0].value();
    GraphBuilder g(span);
    const Expr total = sum_of(g, call.inputs[0]);
    const Expr change = sum_of(g, dx);
    g.map("i", y.shape()[0], [&](const Sym& i) {
      g.assign(Expr(dy.at({i})), (Expr(dx.at({i})) - Expr(y.at({i})) * change) / total);
    });
    return g.region();
  }
};

struct Portable final : Expansion {
  static constexpr auto name = "normalised.pure";
  static constexpr auto help = "A sum and a division, for any backend";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Window& x = call.inputs[0];
    GraphBuilder g(span);
    const Expr total = sum_of(g, x);
    g.map("i", x.shape()[0],
          [&](const Sym& i) { g.assign(Expr(call.outputs[0].at({i})), Expr(x.at({i})) / total); });
    return g.region();
  }
};

const Array& vector_of(Tracer& t, const Value& value) {
  const auto* x = value.as<Array>();
  if (x == nullptr || x->rank() != 1 || x->dtype() != DType::f64)
    t.refuse("an activation takes a 1-d array of float64, not {}", value);
  return *x;
}

Value squareplus(Tracer& t, std::span<const Value> arguments) {
  const Array x = vector_of(t, arguments[0]);
  return t.defer(DType::f64, x.shape(), x.order(), [x](const Index& index) {
    return Expr(scalar_function<Squareplus>, {x.at(index)});
  });
}

Value normalised(Tracer& t, std::span<const Value> arguments) {
  const Array x = t.store(vector_of(t, arguments[0]));
  const Array y = t.allocate(DType::f64, x.shape(), x.order());
  t.emit(Call{Normalised::name, {x.window()}, {y.window()}});
  return y;
}

struct Activations final : Functions {
  static constexpr auto name = "activations";
  static constexpr auto help = "The functions of the module activations";

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (qualified_name == "activations.squareplus") return Native{"x", squareplus};
    if (qualified_name == "activations.normalised") return Native{"x", normalised};
    return std::nullopt;
  }
};

TRIODE_PLUGIN(Squareplus)
TRIODE_PLUGIN(Normalised)
TRIODE_PLUGIN(Portable)
TRIODE_PLUGIN(Activations)

}  // namespace
