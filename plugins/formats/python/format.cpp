// The Python format: a function, traced for the arguments that it is given.

#include <triode/plugin/library.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

#include "../dace/maps.hpp"
#include "dace/dace_dialect.hpp"
#include "entry.hpp"
#include "evaluator/budget.hpp"
#include "evaluator/calls.hpp"
#include "evaluator/evaluator.hpp"
#include "flow/obstacles.hpp"
#include "flow/recursion.hpp"
#include "host/callbacks.hpp"
#include "host/changes.hpp"
#include "host/host_classes.hpp"
#include "host/inputs.hpp"
#include "host/kept_pointers.hpp"
#include "host/offer.hpp"
#include "host/results.hpp"
#include "host/stops.hpp"
#include "numbers/integer.hpp"
#include "numbers/numbers.hpp"
#include "objects/lists.hpp"

namespace triode::python {
namespace {

/// The search for further obstacles ends when it has run so many statements.
constexpr std::int64_t search_limit = 200000;

/// Found while reading, this is an obstacle that CPython can take over.
void refuse_float16_in_nodes(const Program& program, const Registry& registry) {
  walk(program, [&](const Op& op) {
    const auto* call = op.as<Call>();
    if (call == nullptr) return;
    for (const Container& operand : op.effects().touched()) {
      if (operand.dtype() != DType::f16) continue;
      const auto* node = registry.find<LibraryNode>(call->kind);
      if (node && !node->takes_f16())
        fail(op.span(), "'{}' cannot be compiled for float16; convert to float32", call->kind);
    }
  });
}

/// One attempt to read the function.
class Reading {
 public:
  Reading(const ReadRequest& request, const Registry& registry, Plan& plan, Obstacles& obstacles)
      : e_(request, registry, plan, dace_, obstacles) {}

  void run() {
    e_.frame = &frame_;
    e_.resume(e_.block(), [&] { trace(entry_function(e_)); });
  }

  Specialisation finish() {
    e_.inputs().pin_short_axes();
    finish_truncations(e_);
    Specialisation result{
        e_.recursion().with_functions(dace::with_maps(e_.numbers().spares.pruned(e_.finish())))};
    result.program = with_kept_pointers(std::move(result.program), e_.inputs().read_only());
    refuse_float16_in_nodes(result.program, e_.registry());
    e_.callbacks().check(result.program);
    e_.inputs().check_subclasses(result.program);
    check_copies(e_.program, e_.lists().copies,
                 e_.request().role == ReadRequest::Role::part || !e_.plan().changes.empty() ||
                     e_.plan().holds_host_arrays);
    e_.host_classes().check_host_properties();
    e_.budget().check(result.program);
    for (const Parameter& parameter : result.program.parameters)
      result.inputs.push_back(e_.inputs().input_of(parameter));
    for (const HostChange& change : e_.plan().changes)
      if (change.kind != HostChange::Kind::global) result.changed.push_back(change.handle);
    const FlatSet<std::string>& raised = result.program.body.effects().exceptions;
    const NameSet& left = e_.plan().left_to_host;
    result.needs_replay = std::ranges::any_of(raised, [&](const std::string& exception) {
      return !e_.plan().changes.empty() || left.contains("") || left.contains(exception);
    });
    result.has_handlers = result.needs_replay && e_.plan().has_handlers;
    result.forms = e_.results().forms();
    result.positional_names = std::move(positional_names_);
    if (!warning_.empty()) log::at(log::Level::warn, "{}", warning_);
    return result;
  }

 private:
  void trace(const Value& entry) {
    const auto* function = entry.as<Function>();
    if (function == nullptr)
      e_.refuse("only a function written in Python can be compiled, not {}", entry);
    const Node& syntax = *function->syntax;
    e_.program.name = function->name();
    e_.span = syntax.span;
    dace_.set_entry(*function);
    e_.changes().begin();
    *e_.frame = {&e_.calls().enter(*function, arguments_for(*function)),
                 &e_.calls().liveness_of(syntax)};
    dace_.read_symbols(e_.scope());
    if (syntax.kind == Kind::lambda) e_.results().finish_with(e_.evaluate(syntax[1]));
    e_.execute(syntax[1]);
    e_.results().finish_with({});
  }

  CallArguments arguments_for(const Function& function) {
    const Node& syntax = *function.syntax;
    CallArguments given;
    for (const HostValue& value : e_.request().positional) {
      const std::size_t k = given.positional.size() + function.bound.size();
      positional_names_.push_back(k < syntax[0].size() ? syntax[0][k].text : "argument");
      given.positional.push_back(e_.inputs().receive(value, positional_names_.back()));
    }
    const Offer offer(e_.request(), syntax, function.types.has_value());
    for (const auto& [name, value] : e_.request().keywords)
      if (offer.is_taken(name, value))
        given.keywords.emplace_back(name, e_.inputs().receive(value, name));
    warning_ = offer.warning();
    dace_.complete(given);
    return given;
  }

  Scope outside_;
  Frame frame_{&outside_};
  DaceDialect dace_{e_};
  Evaluator e_;
  std::vector<std::string> positional_names_;
  std::string warning_;
};

/// A refusal may be due to a list that grows, when a plain one would have done.
bool stop_growing(Plan& plan, const Diagnostic& refusal, bool only_nested) {
  bool changed = false;
  const auto stop = [&](ListPlan& list) {
    if (list.objection || (only_nested && !list.is_nested)) return;
    list.forbid_growth(refusal);
    changed = true;
  };
  for (auto& [site, list] : plan.lists)
    if (list.mode == ListPlan::Mode::growing) stop(list);
  for (auto& [handle, list] : plan.host_lists)
    if (list.is_nested || plan.holds_host_arrays) stop(list);
  return changed;
}

struct Python final : Format {
  static constexpr auto name = "py";
  static constexpr auto help = "Python functions that use NumPy";

  Specialisation read(const ReadRequest& request, const Registry& registry) const override {
    Plan plan;
    const Account account{request, plan};
    Obstacles obstacles;
    while (true) {
      try {
        Specialisation result = read_with(request, registry, plan, obstacles);
        if (!obstacles.any()) return with_stops(std::move(result), request, registry, plan);
        break;
      } catch (const Error& error) {
        if (!obstacles.any() && !error.exception().empty()) throw;
        if (!error.exception().empty() || !obstacles.add(error) ||
            request.role != ReadRequest::Role::whole || plan.statements > search_limit)
          break;
        const std::int64_t spent = std::exchange(plan, {}).statements;
        plan.statements = spent;
      }
    }
    throw Error(obstacles.all());
  }

  /// What is pending in a loop may be such as the host cannot be given, and then there are no
  /// stops.
  static Specialisation with_stops(Specialisation without, const ReadRequest& request,
                                   const Registry& registry, Plan& plan) {
    if (!plan_stops(plan, without.program)) return without;
    try {
      Obstacles none;
      Reading reading(request, registry, plan, none);
      reading.run();
      Specialisation result = reading.finish();
      verify(result.program);
      return result;
    } catch (const Replan&) {
      return without;
    } catch (const Error&) {
      return without;
    }
  }

  /// Reads it as often as it takes for the plan to settle.
  static Specialisation read_with(const ReadRequest& request, const Registry& registry, Plan& plan,
                                  Obstacles& obstacles) {
    std::optional<Error> with_growing_lists;
    while (true) {
      try {
        Reading reading(request, registry, plan, obstacles);
        reading.run();
        if (obstacles.any()) return {};
        return reading.finish();
      } catch (const Replan&) {
        continue;
      } catch (const NeedsGrowing& need) {
        if (need.list->objection) throw Error(*need.list->objection);
        need.list->mode = ListPlan::Mode::growing;
      } catch (const Error& error) {
        if (!error.exception().empty()) throw;
        if (plan.has_mixed_arrays && !std::exchange(plan.one_array_type, true)) continue;
        if (plan.has_data_index && !std::exchange(plan.follows_data_index, true)) continue;
        if (stop_growing(plan, error.diagnostic(), true) ||
            stop_growing(plan, error.diagnostic(), false)) {
          if (!with_growing_lists) with_growing_lists = error;
        } else if (with_growing_lists && is_about_size(error.diagnostic())) {
          throw Error(*with_growing_lists);
        } else {
          throw;
        }
      }
    }
  }

  std::string entry(const ReadRequest& request) const override {
    return entry_name(python::parse(read_source(request.path)), request);
  }

  std::vector<std::string> entries(const std::string& path) const override {
    return programs_in(python::parse(read_source(path)));
  }
};

TRIODE_PLUGIN(Python)

}  // namespace
}  // namespace triode::python
