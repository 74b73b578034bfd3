// A program's functions, and their calls. Each becomes a C++ function with a reference for each of
// its results.

#include <triode/host/emitter.hpp>

namespace triode::host {

/// Defines the names of its parameters and results.
std::string Emitter::prototype(const Program& function) {
  std::vector<std::string> parameters{"triode_call* call"};
  for (const Parameter& parameter : function.parameters) {
    const std::string name = std::visit([&](auto& p) { return print_.names.define(p); }, parameter);
    const auto* data = std::get_if<Container>(&parameter);
    const char* pointer = "";
    if (data && data->rank() == 0) print_.variables[*data] = name;
    if (data && data->rank() > 0)
      pointer = is_aliased(*data, function.body.effects()) ? "*" : "* __restrict";
    parameters.push_back(
        format("{}{} {}", data ? stored(data->dtype()) : DType::i64, pointer, name));
  }
  results_.emplace();
  for (const DType type : result_types(function))
    parameters.push_back(
        format("{}& {}", type, results_->emplace_back(print_.names.fresh("value"))));
  return format("static void {}({})", function_names_.at(function.name), join(parameters));
}

void Emitter::define_functions() {
  for (const Program& function : program_.functions)
    function_names_[function.name] = print_.names.fresh(function.name);
  for (const Program& function : program_.functions) {
    const Names::Scope scope(print_.names);
    functions_ += prototype(function) + ";\n\n";
  }
  for (const Program& function : program_.functions) {
    const Names::Scope scope(print_.names);
    out_.open("{}", prototype(function));
    poll(function.body, SIZE_MAX);
    function_body(function.body);
    out_.close("\n");
  }
  results_.reset();
}

void Emitter::invoke(const Invoke& invoke, const Span& span) {
  const Names::Scope scope(print_.names);
  std::vector<std::string> arguments{"call"};
  for (const Invoke::Operand& operand : invoke.operands) {
    if (operand.array && is_on_device(*operand.array))
      fail(span, "the host cannot reach '{}', which lies on the device", *operand.array);
    arguments.push_back(operand.array ? print_.names(*operand.array) : print_(*operand.value));
  }
  out_.open("if (triode_stack_is_low()) [[unlikely]]");
  raise(Check::limit, "calls are nested too deeply for the stack", span, {});
  out_.reopen("else");
  for (const Memlet& result : invoke.results)
    out_.line("{} {}{};", result.container.dtype(),
              arguments.emplace_back(print_.names.fresh("value")), "{}");
  out_.line("{}({});", function_names_.at(invoke.function), join(arguments));
  out_.line("if (call->failed) return;");
  auto value = arguments.end() - std::ssize(invoke.results);
  for (const Memlet& result : invoke.results) out_.line("{} = {};", print_(result), *value++);
  out_.close();
}

}  // namespace triode::host
