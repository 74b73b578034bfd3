// The Python format: a function, traced for the arguments that it is given.

#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

#include "../dace/maps.hpp"
#include "evaluator.hpp"
#include "numbers/integer.hpp"
#include "numbers/numbers.hpp"
#include "offer.hpp"

namespace triode::python {

Evaluator::Evaluator(const ReadRequest& request, const Registry& registry, Plan& plan)
    : request_(request),
      registry_(registry),
      plan_(plan),
      numbers_(std::make_shared<Numbers>(*this, plan, request.host != nullptr)),
      prologue_(gap()),
      context_(block()) {
  program.strict = request.strict;
  float_errors = request.float_errors;
}

Specialisation Evaluator::run() {
  Scope outside;
  Frame frame{&outside};
  frame_ = &frame;
  std::vector<std::string> positional_names;
  std::string warning;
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

    dialect_.set_entry(*function);
    CallArguments given;
    for (const HostValue& value : request_.positional) {
      const std::size_t k = given.positional.size() + function->bound.size();
      positional_names.push_back(k < syntax[0].size() ? syntax[0][k].text : "argument");
      given.positional.push_back(receive(value, positional_names.back()));
    }
    const Offer offer(request_, syntax, function->types.has_value());
    for (const auto& [name, value] : request_.keywords)
      if (offer.is_taken(name, value)) given.keywords.emplace_back(name, receive(value, name));
    warning = offer.warning();
    dialect_.complete(given);
    frame = {&enter(*function, std::move(given)), &liveness_of(syntax)};
    dialect_.read_symbols(scope());
    if (syntax.kind == Kind::lambda) finish_with(evaluate(syntax[1]));
    execute(syntax[1]);
    finish_with({});
  });

  pin_short_axes();
  finish_truncations(*this);
  Specialisation result{dace::with_maps(numbers().spares.pruned(finish()))};
  check_copies(program, copies);
  check_host_properties();
  for (const Parameter& parameter : result.program.parameters) {
    const auto input = inputs_.find(name_of(parameter));
    result.inputs.push_back(input == inputs_.end() ? -1 : input->second);
  }
  for (const ResultForm& form : result_forms_)
    if (form.kind != ResultForm::Kind::plain) result.forms.push_back(form);
  result.positional_names = std::move(positional_names);
  if (!warning.empty()) log::at(log::Level::warn, "{}", warning);
  return result;
}

namespace {

/// A refusal may be due to a list that grows, when a plain one would have done.
bool stop_growing(Plan& plan, const Diagnostic& refusal) {
  bool changed = false;
  for (auto& [site, list] : plan.lists) {
    if (list.mode != ListPlan::Mode::growing) continue;
    list.forbid_growth(refusal);
    changed = true;
  }
  return changed;
}

struct Python final : Format {
  static constexpr auto name = "py";
  static constexpr auto help = "Python functions that use NumPy";

  Specialisation read(const ReadRequest& request, const Registry& registry) const override {
    Plan plan;
    while (true) {
      try {
        return Evaluator(request, registry, plan).run();
      } catch (const Replan&) {
        continue;
      } catch (const NeedsGrowing& need) {
        if (need.list->objection) throw Error(*need.list->objection);
        need.list->mode = ListPlan::Mode::growing;
      } catch (const Error& error) {
        if (!error.exception().empty()) throw;
        if (plan.has_mixed_arrays && !std::exchange(plan.one_array_type, true)) continue;
        if (!stop_growing(plan, error.diagnostic())) throw;
      }
    }
  }

  std::vector<std::string> entries(const std::string& path) const override {
    return programs_in(python::parse(read_source(path)));
  }
};

TRIODE_PLUGIN(Python)

}  // namespace
}  // namespace triode::python
