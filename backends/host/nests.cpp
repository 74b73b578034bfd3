// Loops, maps and reductions: threads outside, vector lanes inside.

#include <utility>

#include <triode/analysis/cost.hpp>
#include <triode/analysis/dependence.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/labels.hpp>
#include <triode/ir/pairwise.hpp>

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

/// Work that is known to be less than this is not even offered to the runtime.
constexpr double small_work = 1 << 13;
constexpr int vector_step = 64;

/// Whether it runs over a few components, each with long maps of its own. Those share out more
/// evenly, and give each thread the same rows as the maps around them do.
bool is_over_components(const Nest& nest) {
  constexpr int most_components = 12;
  const auto is_long_map = [](const Op& op) {
    const Nest* map = op.as(Nest::Kind::map);
    return map && map->schedule.empty() && !map->dims.front().extent().constant();
  };
  const auto fits = [&](const Op& op) {
    return op.regions().empty() ? !op.as<Call>() : is_long_map(op);
  };
  return nest.dims.size() == 1 &&
         nest.dims.front().extent().constant().value_or(INT64_MAX) <= most_components &&
         std::ranges::any_of(nest.body.ops(), is_long_map) &&
         std::ranges::all_of(nest.body.ops(), fits);
}

}  // namespace

/// Nothing if the iterations also meet in an array, or if their order must be kept.
std::optional<Emitter::Accumulators> Emitter::accumulators(const Op& nest) const {
  const bool in_order = order_of(*nest.as<Nest>(), program_) < Nest::Order::pairwise;
  const Footprint accesses = footprint(nest);
  Accumulators found;
  for (const Access& access : accesses)
    if (access.reduction) found.emplace(access.container(), *access.reduction);
  std::erase_if(found, [&](const auto& total) {
    return total.first.layout().order && is_divided_among(nest, total.first, aliases_);
  });
  for (const Access& access : accesses) {
    const auto total = found.find(access.container());
    if (total == found.end()) continue;
    const auto& [target, prim] = *total;
    // With a single point, the body may legally look at the total, and then it cannot be split.
    if (access.reduction != prim || !print_.variables.contains(target) ||
        (in_order && rounds(prim, target.dtype())))
      return std::nullopt;
  }
  return found;
}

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

  const auto own = nest.kind == Nest::Kind::map ? Accumulators{} : accumulators(op);
  // A variable that just one iteration assigns cannot be handed to a thread.
  const bool separable = own && std::ranges::all_of(op.effects().writes, [&](const Container& c) {
                           return own->contains(c) || !print_.variables.contains(c);
                         });
  if (!separable || is_over_components(nest)) return on_this_thread(nest, nullptr);
  const std::optional<Scalar> known = work(op).constant();
  const bool small = known && known->real < small_work;
  if (in_parallel_ || small || !open || op.effects().carries) return on_this_thread(nest, &*own);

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

/// Each accumulator is spread over enough lanes to fill several vector registers, which hides the
/// latency of combining. The number is the same on every machine, and so is the result.
void Emitter::lanes(const Nest& nest, const Accumulators& accumulators) {
  const Dim& dim = nest.dims.back();
  int bytes = 0;
  for (const auto& [target, prim] : accumulators) bytes += size_of(target.dtype());
  const int count = bytes <= 4 ? 32 : bytes <= 8 ? 16 : 8;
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
    region(nest.body);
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
  tree_of(part) ? pairwise_loops(*op.as<Nest>(), range.begin, range.end, accumulators)
                : loops(part, 0, accumulators);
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
  const std::size_t split =
      nest.dims.size() > 1 && !nest.dims[1].range_uses(nest.dims[0].index) ? 2 : 1;
  const std::string call = outline(op, split, &none);
  std::vector<std::string> ranges;
  for (std::size_t k = 0; k < split; ++k) {
    const bool vector = k + 1 == nest.dims.size() && is_straight(nest.body);
    ranges.push_back(format("{{}, {}}", print_.list({nest.dims[k].begin, nest.dims[k].end}),
                            vector ? vector_step : 1));
  }
  const std::string part = print_.names.fresh("part");
  out_.open("parallel({}, {}, {}, [=](auto... {})", print_(work(op)),
            is_even(op) ? "true" : "false", join(ranges), part);
  out_.line("{}", format(call, part + "..."));
  out_.close(");");
}

void Emitter::parallel_reduce(const Op& op, const Accumulators& accumulators) {
  const Nest& nest = *op.as<Nest>();
  const Dim& dim = nest.dims.front();
  const std::optional<DType> tree = tree_of(nest);
  const std::string call = outline(op, 1, &accumulators);
  const std::string effort = print_.names.fresh("work");
  const std::string count = print_.names.fresh("count");
  const std::string chunk = print_.names.fresh("chunk");
  const std::string from = print_.names.fresh("from");
  const std::string to = print_.names.fresh("to");
  std::vector<std::string> arguments{from, to};
  std::string captures = "=";

  out_.open("");
  out_.line("const f64 {} = {};", effort, print_(work(op)));
  out_.line("const i64 {} = {}({}, {});", count, tree ? "pairwise::subtrees" : "chunks", effort,
            print_(tree ? points_of(nest) : dim.extent()));
  for (const auto& [target, prim] : accumulators) {
    const std::string parts = print_.names.fresh(target.name() + "_parts");
    out_.line("{} {}[most_chunks];", target.dtype(), parts);
    captures += ", &" + parts;
    arguments.push_back(format("{}[{}]", parts, chunk));
  }
  out_.open("{}({}, {}, {}, {}, [{}](i64 {}, i64 {}, i64 {})",
            tree ? format("pairwise::in_subtrees<{}>", *tree) : "in_chunks", count, effort,
            is_even(op) ? "true" : "false",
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
