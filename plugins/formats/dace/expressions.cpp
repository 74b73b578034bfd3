#include <cstdlib>
#include <limits>
#include <numbers>
#include <utility>

#include "code.hpp"

namespace triode::dace {

using python::Kind;

namespace {

std::optional<double> constant_named(const std::string& name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf" || name == "INFINITY" || name == "oo")
    return std::numeric_limits<double>::infinity();
  if (name == "nan" || name == "NAN") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

bool is_module(const Node& node) {
  if (node.kind == Kind::attribute)
    return is_module(node[0]) && (node.text == "math" || node.text == "dtypes");
  return node.kind == Kind::name &&
         std::string_view(" math cmath np numpy dace dc triode std ").find(" " + node.text + " ") !=
             std::string_view::npos;
}

Typed integer(const std::string& digits) {
  const std::uint64_t value = std::strtoull(digits.c_str(), nullptr, 10);
  if (value > INT64_MAX) return {Expr(Scalar{DType::u64, static_cast<std::int64_t>(value)})};
  return {Expr(Sym(static_cast<std::int64_t>(value))), value <= INT32_MAX};
}

}  // namespace

Elements Elements::squeezed() const {
  Shape kept = shape;
  std::erase(kept, Sym(1));
  return {dtype, kept, [whole = *this](const Index& index) {
            Index full;
            auto next = index.begin();
            for (const Sym& extent : whole.shape) full.push_back(extent == 1 ? 0 : *next++);
            return whole.at(full);
          }};
}

Port Code::port(const Node& name) {
  if (name.kind != Kind::name)
    builder_.refuse("a tasklet can subscript only a connector or an array");
  if (names_.contains(name.text)) return names_.at(name.text);
  if (std::optional<Port> found = around_.look_up(name.text)) return *found;
  if (name.text == "true" || name.text == "false")
    return {Typed{Expr::condition(Sym::truth(name.text == "true"))}};
  if (const auto constant = constant_named(name.text)) return {Typed{Expr(Scalar::of(*constant))}};
  builder_.refuse("'{}' is not defined", name.text);
}

Sym Code::index(const Node& expression) { return builder_.symbol(evaluate(expression).expr); }

/// DaCe would not notice a subscript that is out of bounds.
Memlet Code::element(const Node& subscript, const Elements& given) {
  Index position;
  for (const Node& part :
       subscript.kind == Kind::tuple ? subscript.children : std::vector{subscript})
    position.push_back(index(part));
  Elements array = position.size() == given.shape.size() ? given : given.squeezed();
  if (array.shape.empty()) return array.first();
  if (position.size() != array.shape.size())
    builder_.refuse("an array of {} axes is given {} subscripts", array.shape.size(),
                    position.size());
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    if (const Sym within = 0 <= position[axis] && position[axis] < array.shape[axis];
        !builder_.facts().proves(within))
      builder_.emit(Check{Expr::condition(within),
                          "IndexError",
                          "index {} is out of bounds for size {}",
                          {Expr(position[axis]), Expr(array.shape[axis])}});
  return array.at(position);
}

/// What an arm reads may exist only where it is taken.
Typed Code::lazily(const Expr& condition, const std::function<Typed()>& then,
                   const std::function<Typed()>& otherwise) {
  std::array<std::optional<Typed>, 2> values;
  const std::vector arms{builder_.record(1, false, [&] { values[0] = then(); }),
                         builder_.record(1, false, [&] { values[1] = otherwise(); })};
  Typed joined = choice(condition, *values[0], *values[1]);
  if (std::ranges::all_of(arms, Builder::is_empty)) return joined;
  const Memlet result{builder_.temporary(joined.expr.dtype())};
  for (const int k : {0, 1})
    builder_.resume(arms[k], [&] {
      builder_.emit(Tasklet{result, converted(*values[k], joined.expr.dtype())});
    });
  builder_.attach(Branch{condition, Region()}, arms);
  return {Expr(result), joined.plain_int};
}

Typed Code::logical(const Node& node, std::size_t from) {
  const Expr first = truth(evaluate(node[from]));
  if (from + 1 == node.size()) return {first};
  std::optional<Expr> rest;
  const Builder::Block block =
      builder_.record(1, false, [&] { rest = logical(node, from + 1).expr; });
  if (Builder::is_empty(block)) return {node.text == "and" ? first & *rest : first | *rest};
  const auto again = [&] { return logical(node, from + 1); };
  return lazily(node.text == "and" ? first : ~first, again,
                [&] { return Typed{Expr::condition(Sym::truth(node.text == "or"))}; });
}

Typed Code::attribute(const Node& node) {
  if (const auto constant = constant_named(node.text); constant && is_module(node[0]))
    return {Expr(Scalar::of(*constant))};
  if (node.text != "real" && node.text != "imag")
    builder_.refuse("a tasklet cannot use the attribute '{}'", node.text);
  return *function(builder_, node.text, {evaluate(node[0])});
}

Typed Code::call(const Node& node) {
  const Node& callee = node[0];
  std::vector<Typed> arguments;
  if (callee.kind == Kind::attribute && !is_module(callee[0]))
    arguments.push_back(evaluate(callee[0]));
  for (const Node& argument : std::span(node.children).subspan(1))
    arguments.push_back(evaluate(argument));
  if (const std::optional<Typed> result = function(builder_, callee.text, arguments))
    return *result;
  builder_.refuse("a tasklet cannot call '{}' with {} arguments", callee.text, arguments.size());
}

Typed Code::evaluate(const Node& node) {
  switch (node.kind) {
    case Kind::boolean: return {Expr::condition(Sym::truth(node.text == "True"))};
    case Kind::integer: return integer(node.text);
    case Kind::floating: return {Expr(Scalar::of(std::strtod(node.text.c_str(), nullptr)))};
    case Kind::imaginary:
      return {Expr(Scalar{DType::c128, 0, 0, std::strtod(node.text.c_str(), nullptr)})};
    case Kind::attribute: return attribute(node);
    case Kind::call: return call(node);
    case Kind::logical: return logical(node, 0);
    case Kind::unary: return unary(builder_, node.text, evaluate(node[0]));
    case Kind::binary: {
      const Typed left = evaluate(node[0]);
      return binary(builder_, node.text, left, evaluate(node[1]));
    }
    case Kind::compare: {
      Typed left = evaluate(node[0]);
      Expr all = Expr::condition(1);
      for (const Node& step : std::span(node.children).subspan(1)) {
        const Typed right = evaluate(step[0]);
        const Expr holds = binary(builder_, step.text, std::exchange(left, right), right).expr;
        all = node.size() == 2 ? holds : all & holds;
      }
      return {all};
    }
    case Kind::conditional:
      return lazily(
          truth(evaluate(node[0])), [&] { return evaluate(node[1]); },
          [&] { return evaluate(node[2]); });
    case Kind::name:
    case Kind::subscript: {
      const Port found = port(node.kind == Kind::name ? node : node[0]);
      if (const auto* number = std::get_if<Typed>(&found.what)) return *number;
      if (const auto* stream = std::get_if<Stream>(&found.what)) {
        return {stream->pop(builder_)};
      }
      const auto& array = std::get<Elements>(found.what);
      if (node.kind == Kind::name && !array.is_single())
        builder_.refuse("'{}' is an array, and needs a subscript", node.text);
      return {Expr(node.kind == Kind::name ? array.first() : element(node[1], array))};
    }
    default: builder_.refuse("a tasklet cannot hold this kind of expression");
  }
}

}  // namespace triode::dace
