// The adjoint of a loop. Where its tape would dwarf its state, the loop gets checkpoints if it is
// outermost. Otherwise the reverse sweep runs it again, which makes it outermost there.

#include "adjoint_nests.hpp"
#include "control.hpp"
#include "pruning.hpp"
#include "reverser.hpp"

namespace triode::gradients {
namespace {

/// A tape of up to so many times the loop's own data is kept whole.
constexpr double modest_tape = 8;

const Call* plan_of(const Op& loop) {
  const Region body = loop.regions().front();
  for (const Op& op : body.ops())
    if (const Call* plan = as_node(op, node::tape_plan)) return plan;
  return nullptr;
}

/// In MiB, if a step has chosen one.
std::optional<std::int64_t> chosen_memory(const Op& loop) {
  const Call* plan = plan_of(loop);
  if (plan == nullptr || !plan->attributes.contains("memory")) return std::nullopt;
  return std::strtol(plan->attributes.at("memory").c_str(), nullptr, 10);
}

}  // namespace

void Reverser::note_plan(const Op& loop, LoopPlan plan) {
  plan.label = loop.label();
  plan.span = loop.span();
  plan.chose_checkpoints = chosen_memory(loop).has_value();
  plan.chose_arrays = plan_of(loop) != nullptr && plan_of(loop)->attributes.contains("recompute");
  context_.plans.push_back(std::move(plan));
}

/// A loop of as many iterations as this one had.
Op Reverser::as_it_ran(const Op& loop, Draft& out) {
  if (!is_open_loop(loop)) return loop;
  const Window count = tape_.recall(scalar_window(counter_of(loop)), Tape::Moment::after);
  return counted(loop, out.let("iterations", Expr(count.memlet)));
}

/// `code` is the part of the loop that its tape depends on.
bool Reverser::can_run_again(const Op& loop, const Region& code) {
  const auto has_effect = [&](const Op& op) {
    return op.as<Call>() ? !context_.is_repeatable(*op.as<Call>())
                         : op.as<Invoke>() && op.effects().ordered;
  };
  const auto can_copy = [&](const Container& used) {
    return !adjoints_.storage.is_entangled(used) || !loop.effects().touches(used) ||
           tape_.is_in_place(reading(whole(used)));
  };
  return !holds(code, has_effect) && std::ranges::all_of(code.effects().touched(), can_copy);
}

Region Reverser::reverse_loop(const Op& op, Sweep& backward) {
  const std::vector<Tape::Frame> before = tape_.frames;
  const std::size_t plans = context_.plans.size();
  const Nest* nest = op.as<Nest>();
  Reversed body =
      reverse_body(op, op.regions().front(), nest ? tape_.facts().with(nest->dims) : tape_.facts());
  const Op forward = op.with_regions({body.forward});

  const Region code = needed_for(Region({forward}), body.backward.effects().reads);
  double state = 0;
  double inputs = 0;
  for (const Window& window : operands_of(code)) {
    const Container& array = window.memlet.container;
    const double bytes = tape_.typical(bytes_of(window.shape(), array.dtype()));
    if (op.effects().writes.contains(array)) state += bytes;
  }
  for (const Access& access : footprint(op))
    if (nest && access.element.uses(nest->dims.front().index))
      inputs = std::max(
          inputs, tape_.typical(bytes_of(access.container().shape(), access.container().dtype())));
  const Sym steps = is_open_loop(op) ? Symbol("steps") : nest->dims.front().extent();
  const double step = tape_.typical(body.frame.bytes + body.frame.pushed);
  double repeats = 1;
  for (const Tape::Frame& frame : tape_.frames)
    if (const Nest* outer = frame.owner ? frame.owner->as<Nest>() : nullptr)
      for (const Dim& dim : outer->dims) repeats *= tape_.typical(dim.extent());

  const std::optional<std::int64_t> memory = chosen_memory(op);
  const std::int64_t budget = memory.value_or(default_memory) << 20;
  const double total = step * tape_.typical(steps);
  const bool is_outermost = tape_.frames.size() == 1 && !is_open_loop(op) && !options_.repeats &&
                            (op.effects().exits == 0 || op.effects().exits == Effects::returns);
  const bool surely_fits =
      (steps * (body.frame.bytes + body.frame.pushed)).constant().value_or(INT64_MAX) <= budget;
  const bool is_long = total > modest_tape * (state + inputs / repeats) &&
                       !(tape_.frames.size() == 1 && (surely_fits || options_.is_in_map));
  if (step > 0 && (memory ? *memory > 0 && !options_.is_in_map : is_long) &&
      can_run_again(op, code)) {
    tape_.frames = before;
    context_.plans.resize(plans);
    if (is_outermost) return checkpoint(op, budget, backward);
    replay(op, backward);
    return Region({op});
  }

  note_plan(op, std::move(body.frame.plan));
  if (body.backward.empty()) return Region({op});
  const Dim range = as_it_ran(op, backward).as<Nest>()->dims.front();
  backward.add(as_loops(Op(Nest{Nest::Kind::loop, {range}, body.backward}, op.span()), true));
  return Region({forward});
}

void Reverser::replay(const Op& loop, Sweep& backward) {
  const Region code({as_it_ran(loop, backward)});
  Draft start{loop.span()};
  const Region own = isolate(
      code, [](const Container&) { return false; }, start)(code);
  const Options options{.is_in_map = options_.is_in_map || tape_.is_in_unordered()};
  auto [forward, back] = Reverser(adjoints_, own, tape_.facts(), options).run();

  // Only what the reverse sweep reads is computed again.
  start.ops.insert(start.ops.end(), forward.ops.begin(), forward.ops.end());
  const Region reverse = back.region();
  Draft out{.locals = start.locals};
  out.locals.insert(out.locals.end(), forward.locals.begin(), forward.locals.end());
  out.add(needed_for(Region(start.ops), reverse.effects().reads, reverse.effects().symbols));
  out.add(reverse);
  backward.add(out.region());
}

}  // namespace triode::gradients
