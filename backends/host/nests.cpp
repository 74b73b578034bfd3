// Loops, maps and reductions: threads outside, vector lanes inside, as their options say.

#include <bit>
#include <utility>

#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/labels.hpp>
#include <triode/ir/pairwise.hpp>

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
    return op.with(Tasklet{update->target, {*update->reduction, {update->value, Expr(update->target)}}});
  });
}

/// As work(), but a vector does more additions at once the narrower its numbers are.
Expr effort_of(const Op& op) {
  int widest = 1;
  each_element(op.as<Nest>()->body, [&](const Memlet& element) {
    if (element.container.rank() > 0) widest = std::max(widest, size_of(element.container.dtype()));
  });
  if (widest >= 8 || Schedule(op).vector == 0) return work(op);
  return work(op) * Expr::number(widest / 8.0, DType::f64);
}

}  // namespace

void Emitter::nest(const Op& op) {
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
  each_element(nest.body, [&](const Memlet& element) {
    for (const Sym& subscript : element.index) {
      for (const Term& term : subscript.terms()) {
        for (const Atom& part : term.factors) {
          if (part.kind() == Atom::Kind::symbol || !outside.includes(part.symbols()) ||
              part.symbols().contains(nest.dims.back().index) ||
              std::ranges::count(print_.hoisted, part, &std::pair<Atom, Symbol>::first) > 0)
            continue;
          if (print_.hoisted.empty()) out_.open("");
          const Symbol name("offset");
          out_.line("const i64 {} = {};", print_.names.define(name), print_(part.value()));
          print_.hoisted.emplace_back(part, name);
        }
      }
    }
  });
  print_.vector = true;
  if (accumulators.empty()) {
    out_.line("#pragma omp simd");
    open_for(nest.dims.back());
    region(nest.body);
    out_.close();
  } else {
    lanes(nest, accumulators);
  }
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
      out_.line("{} {}[{}];", stored(target.dtype()), array, count);
      out_.line("for (auto& {} : {}) {} = {};", lane, array, lane,
                print_(Expr(*identity(prim, target.dtype()))));
    }
    out_.open("for (; {}; {} += {})", fits, start, count);
    poll_if_long(nest, nest.dims.size() - 1);
    out_.line("#pragma omp simd");
    out_.open("for (i64 {} = 0; {} < {}; ++{})", lane, lane, count, lane);
    out_.line("const i64 {} = {} + {};", print_.names.define(dim.index), start, lane);
    region(with_terms_first(nest.body, accumulators));
    out_.close();
    out_.close();
    print_.variables = plain;
    for (const auto& [target, prim] : accumulators) {
      const auto combine = [&, prim = prim, type = target.dtype()](std::string a, std::string b) {
        return print_.apply(prim, type, {std::move(a), std::move(b)});
      };
      const std::string total = format("fold<{}>({}, [](auto a, auto b) { return {}; })", count,
                                       arrays.at(target), combine("a", "b"));
      out_.line("{} = {};", plain.at(target), combine(plain.at(target), total));
    }
    out_.close();
  }
  open_for({dim.index, next, dim.end});
  region(nest.body);
  out_.close();
  out_.close();
}

std::string Emitter::outline(const Op& op, std::size_t split, const Accumulators* accumulators) {
  const Names::Scope scope(print_.names);
  const Signature outer = signature(op.effects(), accumulators);
  const std::string name = print_.names.fresh(
      format("{}_{}{}", Label(op.label()).name, op.as<Nest>()->kind, ++function_count_));
  Nest part = *op.as<Nest>();
  std::vector<std::string> own;
  for (std::size_t k = 0; k < split; ++k) {
    Dim& dim = part.dims[k];
    const Symbol begin(dim.index.name() + "_begin");
    const Symbol end(dim.index.name() + "_end");
    dim = {dim.index, begin, end};
    own.push_back(format("i64 {}, i64 {}", print_.names.define(begin), print_.names.define(end)));
  }
  std::vector<std::string> totals;
  for (const auto& [target, prim] : *accumulators) {
    totals.push_back(print_.names.fresh(target.name() + "_part"));
    own.push_back(format("{}& {}", target.dtype(), totals.back()));
  }

  cfamily::Writer caller = std::exchange(out_, {});
  in_parallel_ = true;
  const bool caller_polled = std::exchange(polled_, false);
  out_.locate(op.span());
  out_.open("[[gnu::noinline]] static void {}({}, {})", name, join(own), join(outer.parameters));
  for (const auto& [target, prim] : *accumulators)
    out_.line("{} {} = {};", target.dtype(), print_.names(target),
              print_(neutral(prim, target.dtype())));
  // The range of a pairwise reduce counts the points of all its dimensions.
  const Dim& range = part.dims.front();
  const Accumulators* in_lanes = Schedule(op).vector != 0 ? accumulators : nullptr;
  tree_of(part) ? pairwise_loops(*op.as<Nest>(), range.begin, range.end, in_lanes)
                : loops(part, 0, in_lanes);
  auto total = totals.begin();
  for (const auto& [target, prim] : *accumulators)
    out_.line("{} = {};", *total++, print_.names(target));
  out_.close("\n");
  in_parallel_ = false;
  polled_ = caller_polled;
  functions_ += std::exchange(out_, std::move(caller)).text();
  return format("{}({}, {});", name, "{}", join(outer.arguments));
}

void Emitter::parallel_map(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  const Accumulators none;
  const Schedule schedule(op);
  const auto split = static_cast<std::size_t>(std::min(schedule.threads, divisible_dims(op)));
  const std::string call = outline(op, split, &none);
  std::vector<std::string> ranges;
  for (std::size_t k = 0; k < split; ++k) {
    const bool vector = schedule.vector != 0 && k + 1 == nest.dims.size() && is_straight(nest.body);
    ranges.push_back(format("{{}, {}}", print_.list({nest.dims[k].begin, nest.dims[k].end}),
                            vector ? machine().vector_points : 1));
  }
  const std::string part = print_.names.fresh("part");
  out_.open("parallel({}, {}, {}, [=](auto... {})", print_(effort_of(op)),
            schedule.dynamic == 0 ? "true" : "false", join(ranges), part);
  out_.line("{}", format(call, part + "..."));
  out_.close(");");
}

void Emitter::parallel_reduce(const Op& op, const Accumulators& accumulators) {
  const Nest& nest = *op.as<Nest>();
  const Dim& dim = nest.dims.front();
  const std::optional<DType> tree = tree_of(nest);
  const Schedule schedule(op);
  const std::string call = outline(op, 1, &accumulators);
  const std::string effort = print_.names.fresh("work");
  const std::string count = print_.names.fresh("count");
  const std::string chunk = print_.names.fresh("chunk");
  const std::string from = print_.names.fresh("from");
  const std::string to = print_.names.fresh("to");
  std::vector<std::string> arguments{from, to};
  std::string captures = "=";

  out_.open("");
  out_.line("const f64 {} = {};", effort, print_(effort_of(op)));
  out_.line(
      "const i64 {} = {}({}, {});", count, tree ? "pairwise::subtrees" : "chunks", effort,
      print_(tree ? points_of(nest)
                  : min(dim.extent(), std::clamp(schedule.chunks, 1, Schedule::most_chunks))));
  for (const auto& [target, prim] : accumulators) {
    const std::string parts = print_.names.fresh(target.name() + "_parts");
    out_.line("{} {}[most_chunks];", target.dtype(), parts);
    captures += ", &" + parts;
    arguments.push_back(format("{}[{}]", parts, chunk));
  }
  out_.open("{}({}, {}, {}, {}, [{}](i64 {}, i64 {}, i64 {})",
            tree ? format("pairwise::in_subtrees<{}>", *tree) : "in_chunks", count, effort,
            schedule.dynamic == 0 ? "true" : "false",
            tree ? print_(points_of(nest)) : print_.list({dim.begin, dim.end}), captures, chunk,
            from, to);
  out_.line("{}", format(call, join(arguments)));
  out_.close(");");
  auto part = arguments.begin() + 2;
  for (const auto& [target, prim] : accumulators) {
    const std::string& name = print_.names(target);
    const std::string& each = *part++;
    if (tree && prim == Prim::add && is_inexact(target.dtype())) {
      out_.line("{} = {} + pairwise::balanced({}, {});", name, name, each.substr(0, each.find('[')),
                count);
      continue;
    }
    out_.line("for (i64 {} = 0; {} < {}; ++{}) {} = {};", chunk, chunk, count, chunk, name,
              print_.apply(prim, target.dtype(), {name, each}));
  }
  out_.close();
}

}  // namespace triode::host
