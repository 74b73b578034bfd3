// The Python format: a function, traced for the arguments that it is given.

#include "evaluator.hpp"

namespace triode::python {

Evaluator::Evaluator(const ReadRequest& request, const Registry& registry)
    : request_(request), registry_(registry), prologue_(gap()), context_(block()) {
  program.strict = request.strict;
}

Specialisation Evaluator::run() {
  Scope outside;
  Frame frame{&outside};
  frame_ = &frame;
  resume(block(), [&] {
    const Value entry = request_.host
                            ? usable(receive(request_.function, ""), request_.function.text)
                            : entry_function();
    const auto* function = entry.as<Function>();
    if (function == nullptr)
      refuse("only a function written in Python can be compiled, not {}", entry);
    const Node& syntax = *function->syntax;
    program.name = function->name();
    span = syntax.span;

    CallArguments given;
    for (const HostValue& value : request_.positional) {
      const std::size_t k = given.positional.size() + function->bound.size();
      given.positional.push_back(
          receive(value, k < syntax[0].size() ? syntax[0][k].text : "argument"));
    }
    for (const auto& [name, value] : request_.keywords)
      given.keywords.emplace_back(name, receive(value, name));
    frame = {&enter(*function, std::move(given)), &liveness_of(syntax)};
    if (syntax.kind == Kind::lambda) finish_with(evaluate(syntax[1]));
    execute(syntax[1]);
    finish_with({});
  });

  Specialisation result{finish()};
  for (const Parameter& parameter : result.program.parameters) {
    const auto input = inputs_.find(name_of(parameter));
    result.inputs.push_back(input == inputs_.end() ? -1 : input->second);
  }
  return result;
}

namespace {

struct Python final : Format {
  static constexpr auto name = "py";
  static constexpr auto help = "Python functions that use NumPy";

  Specialisation read(const ReadRequest& request, const Registry& registry) const override {
    return Evaluator(request, registry).run();
  }
};

TRIODE_PLUGIN(Python)

}  // namespace
}  // namespace triode::python
