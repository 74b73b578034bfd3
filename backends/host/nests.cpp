// Loops, maps and reductions on one thread, in vector lanes where their options say so.

#include <bit>
#include <utility>

#include <triode/analysis/cost.hpp>

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

/// min and max test their first operand for NaN. If that is the term, the test does not have to
/// wait for the total.
Region with_terms_first(const Region& body, const Accumulators& accumulators) {
  return body.transform([&](const Op& op) {
    const auto* update = op.as<Tasklet>();
    if (!update || (update->reduction != Prim::min && update->reduction != Prim::max) ||
        !accumulators.contains(update->target.container))
      return op;
    return op.with(
        Tasklet{update->target, {*update->reduction, {update->value, Expr(update->target)}}});
  });
}

/// Whether a point may run twice, as in a maximum.
bool is_idempotent(const Region& body, const Accumulators& accumulators, const Aliases& aliases) {
  const auto absorbs = [&](const Container& total) {
    const auto found = accumulators.find(total);
    return found != accumulators.end() &&
           ((found->second >= Prim::min && found->second <= Prim::fmax) ||
            found->second == Prim::bit_and || found->second == Prim::bit_or);
  };
  const auto is_only_stored = [&](const Container& c) {
    return !accumulators.contains(c) &&
           !aliases.may_share(FlatSet(std::vector{c}), body.effects().reads);
  };
  return std::ranges::all_of(body.effects().writes,
                             [&](const Container& c) { return absorbs(c) || is_only_stored(c); });
}

}  // namespace

void Emitter::nest(const Op& given) {
  const Nest& rows = *given.as<Nest>();
  const bool joins = rows.dims.size() > 1 && rows.options.contains("vector") && !tree_of(rows);
  const Op op = joins ? given.with(with_rows_joined(rows)) : given;
  const Nest& nest = *op.as<Nest>();
  const Names::Scope scope(print_.names);
  if (nest.kind == Nest::Kind::loop) {
    open_for(nest.dims.front());
    const bool polled_outside = std::exchange(polled_, poll_if_long(nest, 0) || polled_);
    loop_body(nest.body);
    polled_ = polled_outside;
    return;
  }
  const bool open =
      nest.schedule.empty() || nest.schedule == "host" || nest.schedule.starts_with("gpu");
  if (!open && nest.schedule != "sequential" && nest.schedule != "vector")
    fail(op.span(), "the cpu backend has no schedule '{}'; it has 'sequential' and 'vector'",
         nest.schedule);

  const Schedule schedule(op);
  if (schedule.threads <= 0 && schedule.vector == 0) return on_this_thread(nest, nullptr);
  const auto own = accumulators_of(
      op, program_, aliases_, [&](const Container& c) { return print_.variables.contains(c); });
  if (!own || in_parallel_ || std::min(schedule.threads, divisible_dims(op)) <= 0)
    return on_this_thread(nest, own && schedule.vector != 0 ? &*own : nullptr);

  const bool failed_before = std::exchange(may_fail_, false);
  own->empty() ? parallel_map(op) : parallel_reduce(op, *own);
  if (may_fail_) out_.line("if (call->failed) return;");
  may_fail_ |= failed_before;
}

void Emitter::on_this_thread(const Nest& nest, const Accumulators* accumulators) {
  tree_of(nest) ? pairwise_loops(nest, 0, points_of(nest), accumulators)
                : loops(nest, 0, accumulators);
}

/// Without accumulators, the iterations run strictly in order.
void Emitter::loops(const Nest& nest, std::size_t first, const Accumulators* accumulators) {
  if (first == nest.dims.size()) return region(nest.body);
  const Names::Scope scope(print_.names);
  if (accumulators && first + 1 == nest.dims.size() && is_straight(nest.body))
    return vector_loop(nest, *accumulators);
  open_for(nest.dims[first]);
  const bool polled_outside = std::exchange(polled_, poll_if_long(nest, first) || polled_);
  loops(nest, first + 1, accumulators);
  polled_ = polled_outside;
  out_.close();
}

/// A remainder or a selection in a subscript is a branch to the host compiler, even if it is the
/// same for every point. Such parts are therefore computed first.
void Emitter::vector_loop(const Nest& nest, const Accumulators& accumulators) {
  const FlatSet<Symbol>& outside = nest.body.effects().symbols;
  const Symbol& index = nest.dims.back().index;
  std::vector<Symbol> steps;
  each_element(nest.body, [&](const Memlet& element) {
    for (const Sym& subscript : element.index) {
      for (const Term& term : subscript.terms()) {
        for (const Atom& part : term.factors) {
          if (part.kind() == Atom::Kind::symbol || !outside.includes(part.symbols()) ||
              part.symbols().contains(index) ||
              std::ranges::count(print_.hoisted, part, &std::pair<Atom, Symbol>::first) > 0)
            continue;
          if (print_.hoisted.empty()) out_.open("");
          const Symbol name("offset");
          out_.line("const i64 {} = {};", print_.names.define(name), print_(part.value()));
          print_.hoisted.emplace_back(part, name);
          if (part.is_condition() && subscript.slope(index) == part.value()) steps.push_back(name);
        }
      }
    }
  });
  // An operand that may be broadcast has a step of 0 or 1. Only the usual case gets vectors.
  if (!steps.empty()) {
    const auto name = [&](const Symbol& step) { return print_.names(step); };
    out_.open("if (({}) == 0)", join(steps, " & ", name));
    Nest scalar = nest;
    scalar.dims = {nest.dims.back()};
    loops(scalar, 0, nullptr);
    out_.reopen("else");
    for (const Symbol& step : steps) out_.line("constexpr i64 {} = 1;", name(step));
  }
  print_.vector = true;
  accumulators.empty() ? vector_map(nest) : lanes(nest, accumulators);
  if (!steps.empty()) out_.close();
  print_.vector = false;
  if (!std::exchange(print_.hoisted, {}).empty()) out_.close();
}

/// Each accumulator is spread over the lanes. Their number is in the graph, so the result is the
/// same on every machine.
void Emitter::lanes(const Nest& nest, const Accumulators& accumulators) {
  const Dim& dim = nest.dims.back();
  const auto given = nest.options.find("lanes");
  const int wanted =
      given == nest.options.end() ? 1 : std::clamp(given->second, 1, Schedule::most_lanes);
  const auto count = static_cast<int>(std::bit_floor<unsigned>(wanted));
  const Symbol next(dim.index.name() + "0");
  const std::string start = print_.names.define(next);
  const std::string lane = print_.names.fresh("lane");
  const std::string fits = print_.condition(next + Sym(count) <= dim.end);

  out_.open("");
  out_.line("i64 {} = {};", start, print_(dim.begin));
  if (dim.extent().constant().value_or(count) >= count) {
    const Names::Scope scope(print_.names);
    const auto plain = print_.variables;
    std::map<Container, std::string> arrays;
    out_.open("if ({})", fits);
    for (const auto& [target, prim] : accumulators) {
      const std::string array = arrays[target] = print_.names.fresh(target.name() + "_lanes");
      print_.variables[target] = format("{}[{}]", array, lane);
      out_.line("alignas(64) {} {}[{}];", stored(target.dtype()), array, count);
      out_.line("for (auto& {} : {}) {} = {};", lane, array, lane,
                print_(Expr(*identity(prim, target.dtype()))));
    }
    if (is_idempotent(nest.body, accumulators, aliases_)) {
      // The last block overlaps the one before, and leaves no points over.
      out_.open("for (; {}; {} += {})", print_.condition(next < dim.end), start, count);
      out_.line("if (!({})) {} = {};", fits, start, print_(dim.end - count));
    } else {
      out_.open("for (; {}; {} += {})", fits, start, count);
    }
    poll_if_long(nest, nest.dims.size() - 1);
    out_.line("#pragma omp simd");
    out_.open("for (i64 {} = 0; {} < {}; ++{})", lane, lane, count, lane);
    out_.line("const i64 {} = {} + {};", print_.names.define(dim.index), start, lane);
    region(with_terms_first(nest.body, accumulators));
    out_.close();
    out_.close();
    print_.variables = plain;
    for (const auto& [target, prim] : accumulators) {
      const std::string total =
          format("{}(fold<{}, combining::{}>({}))", target.dtype(), count, prim, arrays.at(target));
      out_.line("{} = {};", plain.at(target),
                print_.apply(prim, target.dtype(), {plain.at(target), total}));
    }
    out_.close();
  }
  open_for({dim.index, next, dim.end});
  region(nest.body);
  out_.close();
  out_.close();
}

}  // namespace triode::host
