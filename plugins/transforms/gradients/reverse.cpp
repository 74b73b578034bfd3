// The walk over a region and its control flow.

#include "reverse.hpp"

#include "adjoint_nests.hpp"
#include "control.hpp"
#include "lowering.hpp"
#include "pruning.hpp"
#include "reverser.hpp"

namespace triode::gradients {
namespace {

Region prepared(Problem problem, const Context& context) {
  problem.region = with_direct_rules(problem, context);
  return with_steady_views(structured(problem.region));
}

}  // namespace

Adjoints::Adjoints(const Problem& problem, Context& shared)
    : context(shared),
      aliases(context.program),
      region(prepared(problem, context)),
      active(region, problem.sources, problem.sinks, context.level.number),
      shadows(region),
      storage(region, aliases, active) {
  region = storage.tracked(region, active, shadows);
}

Reverser::Reverser(Adjoints& adjoints, const Region& region, const Facts& facts, Options options)
    : adjoints_(adjoints),
      context_(adjoints.context),
      options_(std::move(options)),
      tape_(region, options_.later, facts, adjoints.aliases, context_.program.strict) {}

Reverser::Both Reverser::run(const Region& seeds, const std::function<void(Sweep&)>& harvest) {
  const Region region = tape_.top().region;
  std::vector<Region> parts(region.ops().size());
  Sweep backward;
  backward.add(seeds);
  reverse_ops(parts, backward);
  backward.place_clears();
  if (harvest) harvest(backward);
  for (const Container& local : region.locals()) start_adjoint(local, backward);
  Tape::Frame frame = tape_.close(backward);
  context_.plans.push_back(std::move(frame.plan));

  Both both{tape_.storage, {}};
  both.forward.locals.insert(both.forward.locals.end(), region.locals().begin(),
                             region.locals().end());
  interleave(frame, parts, both.forward);
  both.backward.add(frame.rewind.region());
  both.backward.add(backward.region());
  return both;
}

void Reverser::interleave(Tape::Frame& frame, const std::vector<Region>& parts, Draft& out) {
  for (int position = 0; position <= std::ssize(parts); ++position) {
    const Draft& saves = frame.saves[position];
    out.ops.insert(out.ops.end(), saves.ops.begin(), saves.ops.end());
    out.locals.insert(out.locals.end(), saves.locals.begin(), saves.locals.end());
    if (position < std::ssize(parts)) out.add(parts[position]);
  }
}

void Reverser::start_adjoint(const Container& original, Sweep& backward) {
  const std::optional<Container> adjoint = adjoints_.shadows.declare(original, backward);
  if (!adjoint || original.base() || adjoints_.storage.is_entangled(original)) return;
  if (adjoint->role() != Container::Role::carried) {
    backward.clear_before_use(adjoint->root());
  } else if (original.role() == Container::Role::carried && backward.clear_before_use(*adjoint)) {
    Draft start{backward.span};
    start.add(Carry{{{*adjoint, Shadows::storage_for(*adjoint, start)}}});
    backward.prepare(start.region(), *adjoint);
  }
}

Reverser::Reversed Reverser::reverse_body(const Op& owner, const Region& body, const Facts& facts,
                                          std::optional<Tape::Block> block) {
  tape_.enter(owner, body, facts);
  tape_.top().block = std::move(block);
  std::vector<Region> parts(body.ops().size());
  Sweep backward;
  backward.span = owner.span();
  reverse_ops(parts, backward);
  backward.place_clears();
  for (const Container& local : body.locals()) start_adjoint(local, backward);
  Tape::Frame frame = tape_.close(backward);
  Draft forward{.locals = body.locals()};
  interleave(frame, parts, forward);
  return {forward.region(), backward.region(), std::move(frame)};
}

void Reverser::reverse_ops(std::vector<Region>& forward, Sweep& backward) {
  const Region region = tape_.top().region;
  for (auto position = static_cast<int>(region.ops().size()) - 1; position >= 0; --position) {
    const Op& op = region.ops()[position];
    tape_.top().position = position;
    backward.span = op.span();
    try {
      forward[position] = matters(op) ? reverse(op, backward) : Region({op});
    } catch (const Error& error) {
      if (error.diagnostic().where) throw;
      fail(op.span(), "{}; {}", error.diagnostic().message, way_out);
    }
  }
}

bool Reverser::matters(const Op& op) const {
  return adjoints_.active(op) || (op.effects().raises && holds(op, Storage::is_release));
}

Region Reverser::reverse(const Op& op, Sweep& backward) {
  if (op.as<Branch>()) return reverse_branch(op, backward);
  if (is_sequential(op)) return reverse_loop(op, backward);
  if (op.as<Nest>()) return reverse_unordered(op, backward);
  if (op.as<Tasklet>()) reverse_tasklet(op, backward);
  if (op.as<Carry>()) reverse_carry(op, backward);
  if (op.as<Invoke>()) reverse_invoke(op, backward);
  if (op.as<Call>()) reverse_call(op, backward);
  return Region({op});
}

Region Reverser::reverse_branch(const Op& op, Sweep& backward) {
  const Branch& branch = *op.as<Branch>();
  const auto is_rule = [&](const Op& part) {
    return as_node(part, node::read_adjoint, context_.level.number) != nullptr;
  };
  if (std::ranges::any_of(branch.then.ops(), is_rule)) {
    reverse_custom_rule(op, backward);
    return Region({op});
  }
  std::vector<Region> forward, back;
  for (const bool taken : {true, false}) {
    Reversed arm = reverse_body(op, taken ? branch.then : branch.otherwise,
                                tape_.facts().with(implied_by(branch.condition, taken)));
    LoopPlan& plan = tape_.top().plan;
    plan.recomputed.merge(arm.frame.plan.recomputed);
    plan.stored.merge(arm.frame.plan.stored);
    std::ranges::move(arm.frame.plan.arrays, std::back_inserter(plan.arrays));
    forward.push_back(arm.forward);
    back.push_back(arm.backward);
  }
  if (!back[0].empty() || !back[1].empty())
    backward.add(Branch{tape_.recall(context_.level.plain(branch.condition)), back[0], back[1]});
  return Region({op.with_regions(forward)});
}

Region Reverser::reverse_unordered(const Op& op, Sweep& backward) {
  const Nest& nest = *op.as<Nest>();
  const Reversed body = reverse_body(op, nest.body, tape_.facts().with(nest.dims));
  const Op forward = op.with_regions({body.forward});
  const Op back(Nest{Nest::Kind::map, nest.dims, body.backward}, op.span());
  if (body.frame.is_in_order) {
    backward.add(as_loops(back, true));
    return Region({as_loops(forward)});
  }
  backward.add(parallel_adjoint(back, tape_.facts()));
  return Region({forward});
}

Region silenced(const Region& region, Context& context) {
  return expanded(region, [&](const Op& op) -> std::optional<Region> {
    if (!op.effects().ordered || !is_call(op)) return std::nullopt;
    if (const auto* call = op.as<Call>()) {
      if (context.is_repeatable(*call)) return std::nullopt;
      if (call->outputs.empty()) return Region();
      fail(op.span(), "this derivative would run '{}' a second time; do that outside the function",
           call->kind);
    }
    Invoke invoke = *op.as<Invoke>();
    Program function = *context.program.function(invoke.function);
    invoke.function = function.name = context.name_for(invoke.function, "silent");
    if (context.functions.emplace(function.name, Program()).second) {
      function.body = silenced(function.body, context);
      context.functions[function.name] = function;
    }
    return Region({op.with(invoke)});
  });
}

Sweeps reversed(const Problem& problem, const Region& later, bool repeats, const Facts& facts,
                Context& context) {
  Adjoints adjoints(problem, context);
  const Span span = problem.region.empty() ? Span() : problem.region.ops().front().span();
  // Each use of the reverse sweep puts its own operands in the place of these.
  std::vector<Container> seeds, results;
  Draft start{span};
  for (const Container& sink : problem.sinks) {
    seeds.push_back(Container::temporary("seed", sink.dtype(), sink.shape()));
    if (!adjoints.active(sink)) continue;
    const Window all = whole(sink);
    const Expr seed = conjugate(Expr(Memlet{seeds.back(), all.memlet.index}));
    start.add(over(
        all.dims,
        {adjoints.shadows(all.memlet), seed.cast(derivative_type(sink.dtype())), Prim::add}, span));
  }
  Reverser reverser(adjoints, adjoints.region, facts, {later, repeats});
  auto [forward, backward] = reverser.run(start.region(), [&](Sweep& sweep) {
    sweep.span = span;
    for (const Container& source : problem.sources) {
      const Window result = whole(
          results.emplace_back(Container::temporary("result", source.dtype(), source.shape())));
      adjoints.active(source) ? sweep.copy(result, adjoints.shadows(whole(source)), conjugate)
                              : sweep.clear(result);
    }
    FlatSet<Container> outer = adjoints.region.effects().touched();
    outer.merge(FlatSet(problem.sources));
    for (const Container& container : outer) reverser.start_adjoint(container, sweep);
  });

  const Region sweep = with_plain_sums(backward.region());
  return {
      forward, [=](const std::vector<Window>& given, const std::vector<Window>& wanted) {
        Remap operands;
        for (const auto& [own, windows] : {std::pair(&seeds, &given), std::pair(&results, &wanted)})
          for (std::size_t k = 0; k < own->size(); ++k)
            operands.set((*own)[k], (*windows)[k].memlet.container,
                         [window = (*windows)[k]](const Index& at) { return window.at(at).index; });
        return refreshed(operands(sweep));
      }};
}

std::string adjoint_function(const std::string& original, Context& context) {
  std::string name = context.name_for(original, "adjoint");
  if (!context.functions.emplace(name, Program()).second) return name;
  Program result = *context.program.function(original);
  const Span span = result.body.ops().front().span();
  Draft body{span};
  std::vector<Container> returned;
  for (const DType dtype : result_types(result))
    returned.push_back(body.temporary("result", dtype));
  Problem problem{assigning_results(without_groups(result.body), returned), {}, returned};
  for (const Parameter& parameter : result.parameters)
    if (const auto* array = std::get_if<Container>(&parameter); array && is_inexact(array->dtype()))
      problem.sources.push_back(*array), problem.sinks.push_back(*array);

  Adjoints adjoints(problem, context);
  const auto parameter_for = [&](const Container& value) {
    Container adjoint(Container::Role::argument, "d_" + value.name(),
                      derivative_type(value.dtype()), value.layout());
    result.parameters.emplace_back(adjoint);
    return adjoint;
  };
  std::vector<Container> arrays;
  Return ending{{{ResultKind::tuple}}};
  for (const Container& source : problem.sources) {
    if (source.rank() == 0) {
      ending.items.push_back(
          {.kind = ResultKind::numpy_scalar, .scalar = Expr(adjoints.shadows(Memlet{source}))});
      continue;
    }
    if (adjoints.storage.is_entangled(source))
      fail(span,
           "the derivative cannot be followed through the aliases of '{}' in a recursive function; "
           "{}",
           source, way_out);
    const Container adjoint = parameter_for(source);
    adjoints.shadows.set(source, adjoint);
    // An array that is only read may be passed twice.
    for (const Container& other : arrays) result.overlaps.emplace_back(other, adjoint);
    arrays.push_back(adjoint);
  }
  ending.items.front().length = static_cast<int>(ending.items.size()) - 1;
  Draft seeds{span};
  for (const Container& value : returned)
    if (is_inexact(value.dtype()))
      seeds.add(
          Tasklet{adjoints.shadows(Memlet{value}), Expr(Memlet{parameter_for(value)}), Prim::add});

  Reverser reverser(adjoints, adjoints.region, facts_on_entry(result), {});
  auto [forward, backward] = reverser.run(seeds.region(), [&](Sweep& sweep) {
    sweep.add(ending);
    for (const auto* outer : {&problem.sources, &returned})
      for (const Container& container : *outer) reverser.start_adjoint(container, sweep);
  });
  body.add(silenced(Region(forward.ops), context));
  body.locals.insert(body.locals.end(), forward.locals.begin(), forward.locals.end());
  body.add(backward.region());
  result.name = name;
  result.body = refreshed(without_marks(with_plain_sums(body.region()), context.level));
  return (context.functions[name] = std::move(result)).name;
}

}  // namespace triode::gradients
