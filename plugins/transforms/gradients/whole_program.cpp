// The gradient of a whole program, as the request that marks.hpp describes.

#include <triode/plugin/differentiator.hpp>

#include "control.hpp"
#include "draft.hpp"
#include "marks.hpp"

namespace triode::gradients {
namespace {

DType type_of_result(const Program& program) {
  std::optional<DType> type;
  walk(program.body, [&](const Op& op) {
    if (!op.as<Return>()) return;
    const Return::Item& item = op.as<Return>()->items.front();
    const bool is_number = item.scalar || (item.array && item.array->rank() == 0);
    const DType own = !is_number    ? DType::b8
                      : item.scalar ? item.scalar->dtype()
                                    : item.array->dtype();
    // A path that gives a Python int, as `return 0` does, is constant.
    if (item.kind == ResultKind::python_scalar && is_integer(own)) return;
    if (!is_float(own))
      fail(op.span(),
           "a gradient needs a result that is one real floating-point number; sum it, or use "
           "triode.vjp");
    type = promote(type.value_or(own), own);
  });
  if (!type)
    fail("'{}' never returns a floating-point number, so it has no gradient", program.name);
  return *type;
}

Container parameter_named(const Program& program, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : program.parameters) {
    names.push_back(name_of(parameter));
    if (names.back() != name) continue;
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || !is_inexact(array->dtype()))
      fail("'{}' holds {}, and a gradient needs floating-point or complex numbers", name,
           array ? numpy_name(array->dtype()) : "an integer");
    return *array;
  }
  fail("'{}' has no parameter '{}'{}", program.name, name, suggestion(name, names));
}

/// One that no derivative within the program has.
int free_level(const Program& program) {
  FlatSet<int> taken;
  walk(program, [&](const Op& op) {
    if (const Call* begin = as_node(op, node::independent)) taken.insert(level_of(*begin));
  });
  return taken.contains(1) ? taken.back() + 1 : 1;
}

struct Reverse final : Differentiator {
  static constexpr auto name = "reverse";
  static constexpr auto help = "The value and the gradient of a program, by reverse mode";

  Program gradient(const Program& program, const std::vector<std::string>& names) const override {
    const DType type = type_of_result(program);
    Draft out{program.body.ops().back().span()};
    const Window token = whole(out.temporary("derivative", DType::b8));
    const Window result = whole(out.temporary("result", type));
    const Window value = whole(out.temporary("value", type));
    Call begin{
        node::independent, {}, {token}, {{"level", std::to_string(free_level(program))}}, true};
    Call pull{node::pull_back,
              {token, scalar_window(out.variable("one", Expr::number(1, type)))},
              {},
              {},
              true};
    Return ending{{{ResultKind::tuple, static_cast<int>(names.size()) + 1},
                   {.kind = ResultKind::numpy_scalar, .scalar = Expr(value.memlet)}}};

    Remap copies;
    Draft write_back{out.span};
    for (const std::string& wanted : names) {
      if (std::ranges::count(names, wanted) > 1) fail("'{}' is named twice", wanted);
      const Container argument = parameter_named(program, wanted);
      const Container copy =
          out.like(argument, wanted, argument.dtype(), program.body.exposes(argument));
      const Container gradient = out.like(argument, "d_" + wanted, argument.dtype(), false);
      copies.set(argument, copy);
      begin.inputs.push_back(whole(argument));
      begin.outputs.push_back(whole(copy));
      pull.outputs.push_back(whole(gradient));
      if (may_write(program.body, argument)) write_back.copy(whole(argument), whole(copy));
      ending.items.push_back(
          gradient.rank() > 0
              ? Return::Item{.kind = ResultKind::array, .array = gradient}
              : Return::Item{.kind = ResultKind::numpy_scalar, .scalar = Expr(Memlet{gradient})});
    }
    out.add(begin);
    out.add(copies(assigning_results(program.body, {result.memlet.container})));
    out.add(Call{node::dependent, {token, result}, {value}, {{"open_rounding", ""}}, true});
    out.add(pull);
    out.add(write_back.region());
    out.add(ending);
    Program differentiated = program;
    differentiated.body = out.region();
    verify(differentiated);
    return differentiated;
  }
};

TRIODE_PLUGIN(Reverse)

}  // namespace
}  // namespace triode::gradients
