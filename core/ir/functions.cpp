// A program's functions: finding and replacing them, and passing their effects on to their callers.

#include <utility>

#include <triode/ir/program.hpp>

namespace triode {
namespace {

/// Whether that added anything.
bool take_effects(Invoke& invoke, const Program& function) {
  const Effects& effects = function.body.effects();
  bool grown = !invoke.exceptions.includes(effects.exceptions) || invoke.ordered < effects.ordered;
  invoke.exceptions.merge(effects.exceptions);
  invoke.ordered |= effects.ordered;
  for (std::size_t k = 0; k < std::min(invoke.operands.size(), function.parameters.size()); ++k) {
    Invoke::Operand& operand = invoke.operands[k];
    const auto* array = std::get_if<Container>(&function.parameters[k]);
    if (operand.array && !operand.is_written && array && effects.writes.contains(*array))
      grown = operand.is_written = true;
  }
  return grown;
}

}  // namespace

const Program* Program::function(std::string_view wanted) const {
  const auto found = std::ranges::find(functions, wanted, &Program::name);
  return found == functions.end() ? nullptr : &*found;
}

Program link(Program program) {
  bool grown = true;
  const auto update = [&](Region& body) {
    bool changed = false;
    const Region linked = body.transform([&](const Op& op) {
      if (!op.as<Invoke>()) return op;
      Invoke invoke = *op.as<Invoke>();
      const Program* function = program.function(invoke.function);
      if (function == nullptr) fail(op.span(), "there is no function '{}'", invoke.function);
      changed |= take_effects(invoke, *function);
      return op.with(std::move(invoke));
    });
    if (changed) body = linked;
    grown |= changed;
  };
  while (std::exchange(grown, false))
    for (Program& function : program.functions) update(function.body);
  if (holds(program.body, is_a<Invoke>)) update(program.body);
  return program;
}

std::vector<DType> result_types(const Return& results) {
  std::vector<DType> types;
  for (const Return::Item& item : results.items)
    if (item.scalar) types.push_back(item.scalar->dtype());
  return types;
}

std::vector<DType> result_types(const Program& function) {
  std::vector<DType> types;
  walk(function.body, [&](const Op& op) {
    if (op.as<Return>()) types = result_types(*op.as<Return>());
  });
  return types;
}

Program as_program(const Program& program, const std::string& function) {
  const Program* found = program.function(function);
  if (found == nullptr) fail("there is no function '{}'", function);
  Program result = *found;
  result.strict = program.strict;
  result.functions = program.functions;
  return result;
}

Program with_function(Program program, const Program& changed) {
  const Program before = program;
  Region& body = std::ranges::find(program.functions, changed.name, &Program::name)->body;
  const Effects old = std::exchange(body, changed.body).effects();
  const Effects& now = body.effects();
  if (!old.writes.includes(now.writes) || !old.exceptions.includes(now.exceptions) ||
      old.ordered < now.ordered)
    program = link(std::move(program));
  verify(program, before);
  return program;
}

Program with_each_function(const Program& program,
                           const std::function<Program(const Program&)>& change) {
  Program result = program;
  for (const Program& function : program.functions)
    result = with_function(result, change(as_program(result, function.name)));
  return result;
}

void walk(const Program& program, const std::function<void(const Op&)>& visit) {
  walk(program.body, visit);
  for (const Program& function : program.functions) walk(function.body, visit);
}

}  // namespace triode
