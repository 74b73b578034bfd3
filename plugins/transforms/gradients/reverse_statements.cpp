// The adjoints of operations that hold no region.

#include <triode/plugin/blame.hpp>

#include "lowering.hpp"
#include "reverser.hpp"

namespace triode::gradients {

/// Each distinct part of the expression passes on its adjoint once, when it has all of it.
Reverser::Shares Reverser::distribute(const Expr& expr, const Expr& adjoint, const Recall& recall,
                                      Draft& out) {
  constexpr int worth_holding = 4;
  struct Part {
    Expr expr;
    std::vector<std::pair<std::size_t, std::size_t>> operands{};
    std::optional<Expr> adjoint{};
  };
  std::vector<Part> parts;
  const auto visit = [&](const Expr& part, const auto& self) -> std::size_t {
    if (const auto known = std::ranges::find(parts, part, &Part::expr); known != parts.end())
      return known - parts.begin();
    Part found{part};
    for (std::size_t k = 0; k < part.operands().size(); ++k)
      if (passes_derivative(part, k, context_.level.number) && adjoints_.active(part.operand(k)))
        found.operands.emplace_back(k, self(part.operand(k), self));
    parts.push_back(std::move(found));
    return parts.size() - 1;
  };
  Shares shares;
  if (!adjoints_.active(expr)) return shares;
  visit(expr, visit);
  parts.back().adjoint = adjoint;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    if (part->expr.load()) shares.emplace_back(*part->expr.load(), *part->adjoint);
    const bool is_shared = part->operands.size() > 1 && part->adjoint->cost() >= worth_holding;
    const Expr held = is_shared ? Expr(out.variable("d", *part->adjoint)) : *part->adjoint;
    for (const auto& [k, position] : part->operands) {
      const Expr share = pull_back(part->expr, k, held, recall);
      std::optional<Expr>& sum = parts[position].adjoint;
      sum = sum ? *sum + share : share;
    }
  }
  return shares;
}

/// Whether the slopes of an update of a loop's state take much less room than what they read.
bool Reverser::should_keep_slopes(const Expr& value) {
  const auto is_loop = [](const Tape::Frame& frame) {
    return frame.owner && is_sequential(*frame.owner);
  };
  const auto loop = std::find_if(tape_.frames.rbegin(), tape_.frames.rend(), is_loop);
  if (loop == tape_.frames.rend() || loop == tape_.frames.rbegin() ||
      !std::all_of(tape_.frames.rbegin(), loop,
                   [](auto& frame) { return frame.owner->as(Nest::Kind::map); }))
    return false;
  std::vector<Expr> slopes;
  FlatSet<Container> arrays;
  bool is_state = true;
  Draft scratch;
  distribute(
      value, zero(derivative_type(value.dtype())),
      [&](const Expr& given) {
        Expr slope = context_.level.plain(given);
        slope.each_load([&](const Memlet& element) {
          if (tape_.is_in_place(reading(scalar_window(element)))) return;
          is_state = is_state && loop->owner->effects().writes.contains(element.container) &&
                     element.container.rank() > 0;
          arrays.insert(element.container);
          if (std::ranges::count(slopes, slope) == 0) slopes.push_back(slope);
        });
        return slope;
      },
      scratch);
  return is_state && !slopes.empty() && 2 * slopes.size() <= arrays.size();
}

/// Nothing earlier can need the adjoint of the element.
bool Reverser::is_first_write(const Memlet& target) {
  const Container& container = target.container;
  for (auto frame = tape_.frames.rbegin(); frame != tape_.frames.rend(); ++frame) {
    if (frame->region.users(container).front() != frame->position) return false;
    if (frame->region.owns(container)) return container.role() == Container::Role::temporary;
    if (!frame->owner || !frame->owner->as(Nest::Kind::map)) return false;
  }
  return false;
}

void Reverser::reverse_tasklet(const Op& op, Sweep& backward) {
  constexpr int worth_recalling = 12;
  const Tasklet tasklet = spelt_out(*op.as<Tasklet>());
  const Memlet& target = tasklet.target;
  const Memlet adjoint = adjoints_.shadows(target);
  const Expr value = context_.level.plain(tasklet.value);

  // A slope such as that of exp is taken from the result, unless that alone would need a tape.
  const auto is_in_place = [&](const Memlet& element, Tape::Moment moment) {
    return tape_.is_in_place(reading(scalar_window(element)), moment);
  };
  const auto prefers_result = [&] {
    return !tasklet.reduction && value.cost() >= worth_recalling && target.container.rank() > 0 &&
           (is_in_place(target, Tape::Moment::after) || value.holds([&](const Expr& part) {
             return part.load() && !is_in_place(*part.load(), Tape::Moment::before);
           }));
  };
  const bool keeps_slopes = should_keep_slopes(tasklet.value);
  SharedValues shared(backward);
  const Recall recall = [&](const Expr& given) {
    const Expr plain = context_.level.plain(given);
    const auto is_lost = [&](const Expr& part) {
      return part.load() && !is_in_place(*part.load(), Tape::Moment::before);
    };
    if (keeps_slopes && plain.holds(is_lost))
      return tape_.keep("slope_" + target.container.name(), plain);
    const auto is_result = [&](const Expr& part) { return part == value; };
    const bool from_result = plain.holds(is_result) && prefers_result();
    const auto resolve = [&](const Expr& part, const auto& self) -> Expr {
      if (from_result && is_result(part))
        return Expr(tape_.recall(reading(scalar_window(target)), Tape::Moment::after));
      if (!from_result || part.operands().empty()) return tape_.recall(part);
      std::vector<Expr> operands;
      for (const Expr& operand : part.operands()) operands.push_back(self(operand, self));
      return part.with_operands(std::move(operands));
    };
    return shared(resolve(plain, resolve));
  };

  const bool may_meet = tasklet.value.holds([&](const Expr& part) {
    return part.load() && *part.load() != target && adjoints_.active(part) &&
           (adjoints_.shadows(*part.load()).container.root() == adjoint.container.root() ||
            adjoints_.storage.is_entangled(target.container));
  });
  const Expr given = may_meet ? Expr(backward.variable("d", Expr(adjoint))) : Expr(adjoint);
  Shares shares = distribute(tasklet.value, given, recall, backward);

  const auto own = std::ranges::find(shares, target, &Shares::value_type::first);
  std::optional<Expr> left;
  if (own != shares.end()) {
    left = tasklet.reduction ? given + own->second : own->second;
    shares.erase(own);
  } else if (!tasklet.reduction && !is_first_write(target)) {
    left = zero(given.dtype());
  }
  const auto overwrite = [&] {
    if (left && *left != given) backward.add(Tasklet{adjoint, *left});
  };
  if (may_meet) overwrite();
  for (const auto& [element, share] : shares)
    backward.add(Tasklet{adjoints_.shadows(element), share, Prim::add});
  if (!may_meet) overwrite();
}

/// The adjoint of a copy, with the storage handed back wherever nothing else needs it.
void Reverser::reverse_carry(const Op& op, Sweep& backward) {
  Shadows& shadows = adjoints_.shadows;
  std::vector<Carry::Move> moves = op.as<Carry>()->moves;
  std::erase_if(moves, [&](const Carry::Move& move) {
    return !adjoints_.active(move.target) || adjoints_.storage.is_entangled(move.target);
  });
  const Tape::Frame& frame = tape_.top();
  Carry back;
  Draft additions{op.span()};
  FlatSet<Container> served;
  for (const auto& [target, source] : moves) {
    const bool ends_here = source.role() == Container::Role::temporary &&
                           frame.region.owns(source) &&
                           frame.region.users(source).back() == frame.position;
    const bool is_rebound = std::ranges::count(moves, source, &Carry::Move::target) > 0;
    if ((ends_here || is_rebound) && served.insert(source)) {
      shadows.carry(source);
      back.moves.push_back({shadows(source), shadows(target)});
      continue;
    }
    const Container adjoint = shadows(target);
    const Container old =
        backward.declare({adjoint.role(), adjoint.name(), adjoint.dtype(), adjoint.layout()});
    back.moves.push_back({old, adjoint});
    additions.accumulate(shadows(whole(source)), whole(old));
  }
  std::vector<Container> fresh;
  const auto starts_here = [&](const Container& name) {
    return frame.region.owns(name) && frame.region.users(name).front() == frame.position;
  };
  for (const auto& [target, source] : moves)
    if (!served.contains(target) && !starts_here(target))
      back.moves.push_back(
          {fresh.emplace_back(shadows(target)), Shadows::storage_for(shadows(target), backward)});
  if (!moves.empty()) backward.add(back);
  for (const Container& adjoint : fresh) backward.clear_lazily(adjoint);
  backward.add(additions.region());
}

void Reverser::reverse_call(const Op& op, Sweep& backward) {
  Shadows& shadows = adjoints_.shadows;
  if (Storage::is_release(op))
    return adjoints_.storage.reverse(
        op, shadows, [&](const Expr& e) { return tape_.recall(e); }, backward);
  const Call& call = *op.as<Call>();
  const auto is_active = [&](const Window& operand) { return adjoints_.active(operand); };
  Derivatives adjoints{storage_for(call.inputs, is_active, "d_", backward), {}};
  for (const Window& output : call.outputs)
    adjoints.outputs.push_back(is_active(output) ? std::optional(shadows(output)) : std::nullopt);

  std::optional<Region> rule;
  if (std::ranges::any_of(call.inputs, is_active)) {
    Call recalled = call;
    for (Window& input : recalled.inputs) input = tape_.recall(input);
    for (Window& output : recalled.outputs) output = tape_.recall(output, Tape::Moment::after);
    const auto& kind = context_.registry.get<LibraryNode>(call.kind);
    rule = on_behalf_of(LibraryNode::kind, call.kind,
                        [&] { return kind.adjoint(recalled, adjoints, op.span()); });
  }
  if (rule) backward.add(refreshed(*rule));
  for (std::size_t k = 0; k < call.outputs.size(); ++k)
    if (adjoints.outputs[k] && !is_first_write(call.outputs[k].memlet))
      backward.clear(*adjoints.outputs[k]);
  for (std::size_t k = 0; rule && k < call.inputs.size(); ++k)
    if (adjoints.inputs[k]) backward.accumulate(shadows(call.inputs[k]), *adjoints.inputs[k]);
}

/// Such a rule follows JAX's convention, whose cotangents are the conjugates of adjoints.
void Reverser::reverse_custom_rule(const Op& op, Sweep& backward) {
  const int level = context_.level.number;
  FlatSet<Container> adjoints;
  const auto adjoint_of = [&](const Window& operand) {
    Window adjoint = adjoints_.shadows(operand);
    adjoints.insert(adjoint.memlet.container.root());
    return adjoint;
  };
  const Region rule = expanded(op.as<Branch>()->then, [&](const Op& part) -> std::optional<Region> {
    Draft out{part.span()};
    if (const Call* read = as_node(part, node::read_adjoint, level)) {
      for (std::size_t k = 0; k < read->inputs.size(); ++k) {
        const Window& cotangent = read->outputs[read->inputs.size() + k];
        adjoints_.active(read->inputs[k])
            ? out.copy(cotangent, adjoint_of(read->inputs[k]), conjugate)
            : out.clear(cotangent);
      }
    } else if (const Call* add = as_node(part, node::add_adjoint, level)) {
      for (std::size_t k = add->outputs.size(); k + 1 < add->inputs.size(); k += 2) {
        const Window& argument = add->inputs[k];
        if (!adjoints_.active(argument)) continue;
        const DType dtype = derivative_type(argument.memlet.container.dtype());
        const Window share = whole(out.temporary("share", dtype, argument.shape()));
        out.copy(share, add->inputs[k + 1], conjugate);
        out.accumulate(adjoint_of(argument), share);
      }
    } else {
      return std::nullopt;
    }
    return out.region();
  });
  Draft out{op.span()};
  Remap isolated = isolate(
      rule, [&](const Container& root) { return adjoints.contains(root); }, out);
  out.add(isolated(rule));
  backward.add(out.region());
}

/// The function runs again, within its adjoint, on copies of the arrays that it writes.
void Reverser::reverse_invoke(const Op& op, Sweep& backward) {
  const Invoke& old = *op.as<Invoke>();
  const Program& function = *context_.program.function(old.function);
  for (const auto& [a, b] : function.overlaps)
    if (function.body.effects().writes.contains(a) || function.body.effects().writes.contains(b))
      fail(
          "the derivative cannot be followed through '{}' and '{}', which may overlap in a "
          "recursive function",
          a, b);
  Invoke invoke{adjoint_function(old.function, context_), {}, {}, old.exceptions, old.ordered};
  std::vector<Invoke::Operand> adjoints;
  std::vector<Expr> values;
  for (Invoke::Operand operand : old.operands) {
    if (operand.value && is_inexact(operand.value->dtype())) {
      values.push_back(*operand.value);
      invoke.results.push_back({backward.temporary("d", derivative_type(operand.value->dtype()))});
    }
    if (operand.value) operand.value = tape_.recall(context_.level.plain(*operand.value));
    if (const std::optional<Container> array = operand.array) {
      if (is_inexact(array->dtype())) adjoints.push_back({{}, adjoints_.shadows(*array), true});
      if (operand.is_written || !tape_.is_in_place(reading(whole(*array)))) {
        operand.array = backward.like(*array, array->name(), array->dtype(), true);
        backward.copy(whole(*operand.array), tape_.recall(whole(*array)));
      }
    }
    invoke.operands.push_back(operand);
  }
  for (const Memlet& result : old.results) {
    if (!is_inexact(result.container.dtype())) continue;
    const Memlet adjoint = adjoints_.shadows(result);
    adjoints.push_back({Expr(backward.variable("d", Expr(adjoint)))});
    backward.clear(scalar_window(adjoint));
  }
  invoke.operands.insert(invoke.operands.end(), adjoints.begin(), adjoints.end());
  backward.add(invoke);

  const Recall recall = [&](const Expr& e) { return tape_.recall(context_.level.plain(e)); };
  for (std::size_t k = 0; k < values.size(); ++k)
    for (const auto& [element, share] :
         distribute(values[k], Expr(invoke.results[k]), recall, backward))
      backward.add(Tasklet{adjoints_.shadows(element), share, Prim::add});
}

}  // namespace triode::gradients
