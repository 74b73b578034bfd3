#include "control.hpp"

#include <triode/ir/exits.hpp>

#include "draft.hpp"

namespace triode::gradients {
namespace {

bool leaves(const Region& arm) { return !arm.empty() && arm.ops().back().as<Exit>(); }

/// To the carried containers that first appear at this position and may get none there, so that
/// they can be copied.
void give_storage(const Region& region, int position, Draft& out) {
  const Op& op = region.ops()[position];
  if (!op.effects().carries || op.as<Carry>()) return;
  for (const Container& name : op.effects().writes) {
    const auto gives_some = [&](const Region& arm) { return arm.effects().writes.contains(name); };
    if (name.role() == Container::Role::carried && region.owns(name) &&
        region.users(name).front() == position &&
        !(op.as<Branch>() && std::ranges::all_of(op.regions(), gives_some)))
      out.add(Carry{{{name, out.like(name, name.name(), name.dtype(), true)}}});
  }
}

class Structurer {
 public:
  Region operator()(const Region& region) {
    Draft out{.locals = region.locals()};
    const auto count = static_cast<int>(region.ops().size());
    for (int k = 0; k < count; ++k) {
      const Op& op = region.ops()[k];
      out.span = op.span();
      give_storage(region, k, out);
      if (!skips_rest(op)) {
        add(op, out);
        continue;
      }
      const Region rest = part_of(region, k + 1, count);
      std::erase_if(out.locals, [&](const Container& local) { return rest.owns(local); });
      add_with_rest(op, rest, out);
      break;
    }
    return out.region();
  }

 private:
  struct Flags {
    Memlet skip;
    Memlet stop;
    bool stops = false;
  };

  /// Whether it holds an exit to one of the loops around it.
  bool skips_rest(const Op& op, int inside = 0) const {
    if (op.effects().exits <= 0) return false;
    if (const auto* exit = op.as<Exit>())
      return exit->depth > inside && exit->depth <= inside + std::ssize(loops_);
    return std::ranges::any_of(op.regions(), [&](const Region& body) {
      return std::ranges::any_of(body.ops(), [&](const Op& part) {
        return skips_rest(part, inside + (is_sequential(op) ? 1 : 0));
      });
    });
  }

  void add_with_rest(const Op& op, const Region& rest, Draft& out) {
    const auto* branch = op.as<Branch>();
    if (const auto* exit = op.as<Exit>()) {
      for (int depth = 1; depth <= exit->depth; ++depth) {
        Flags& loop = loops_[loops_.size() - depth];
        out.add(Tasklet{loop.skip, Expr::condition(1)});
        if (depth == exit->depth && exit->kind == Exit::Kind::continue_) break;
        out.add(Tasklet{loop.stop, Expr::condition(1)});
        loop.stops = true;
      }
    } else if (branch && leaves(branch->then)) {
      add(op.with_regions({branch->then, concatenate(branch->otherwise, rest)}), out);
    } else if (branch && leaves(branch->otherwise)) {
      add(op.with_regions({concatenate(branch->then, rest), branch->otherwise}), out);
    } else {
      add(op, out);
      if (!rest.empty()) out.add(Branch{~Expr(loops_.back().skip), (*this)(rest)});
    }
  }

  void add(const Op& op, Draft& out) {
    if (is_sequential(op)) return add_loop(op, out);
    const auto outcome = [&](const Expr& value) {
      const bool rounds = value.holds([](const Expr& part) { return is_inexact(part.dtype()); });
      return rounds ? Expr(out.variable("outcome", value)) : value;
    };
    out.add((is_a<Branch, Let>(op) ? op.with_expressions(outcome) : op)
                .with_each_region(std::ref(*this)));
  }

  void add_loop(const Op& loop, Draft& out) {
    Draft body{loop.span()};
    loops_.push_back(
        {body.variable("skip", Expr::condition(0)), body.variable("stop", Expr::condition(0))});
    const Region own = (*this)(loop.regions().front());
    const Flags flags = loops_.back();
    loops_.pop_back();
    if (loop.regions().front().effects().exits == 0) body = {loop.span()};
    body.add(own);

    const Nest* nest = loop.as<Nest>();
    if (nest && nest->dims.front().extent() == 1) {
      const Dim& once = nest->dims.front();
      return out.add(Remap().set(once.index, once.begin)(without_loop(body.region())));
    }
    if (flags.stops || !nest) {
      const Memlet count = out.variable("iterations", integer(0));
      body.ops.emplace(body.ops.begin(), Tasklet{count, Expr(count) + integer(1)}, loop.span());
      body.add(Branch{flags.stops ? Expr(flags.stop) : Expr::condition(0),
                      Region({Op(Exit{Exit::Kind::break_}, loop.span())})});
    }
    out.add(loop.with_regions({body.region()}));
  }

  std::vector<Flags> loops_;
};

Region returning_to(const Region& region, const std::vector<Container>& results, int depth) {
  Draft out{.locals = region.locals()};
  for (const Op& op : region.ops()) {
    const auto* ending = op.as<Return>();
    if (ending == nullptr) {
      out.add(op.with_each_region([&](const Region& inner) {
        return returning_to(inner, results, depth + (is_sequential(op) ? 1 : 0));
      }));
      continue;
    }
    out.span = op.span();
    auto result = results.begin();
    for (const Return::Item& item : ending->items)
      if (const auto value = item.array ? Expr(Memlet{*item.array}) : item.scalar)
        out.add(Tasklet{{*result}, value->cast(result->dtype())}), ++result;
    out.add(Exit{Exit::Kind::break_, depth});
  }
  return out.region();
}

}  // namespace

Region without_groups(const Region& region) {
  return expanded(region, [](const Op& op) {
    const auto* branch = op.as<Branch>();
    return branch && branch->condition == Expr::condition(1) ? std::optional(branch->then)
                                                             : std::nullopt;
  });
}

Region structured(const Region& region) { return Structurer()(region); }

bool is_open_loop(const Op& op) {
  if (!is_sequential(op) || op.regions().front().empty()) return false;
  const Branch* last = op.regions().front().ops().back().as<Branch>();
  return last && leaves(last->then) && last->then.ops().back().as<Exit>()->depth == 1;
}

Memlet counter_of(const Op& loop) {
  return loop.regions().front().ops().front().as<Tasklet>()->target;
}

Op counted(const Op& loop, const Sym& iterations) {
  const Region body = loop.regions().front();
  Dim range = loop.as<Nest>() ? loop.as<Nest>()->dims.front() : Dim{Symbol("step"), 0, 0};
  range.end = range.begin + iterations;
  return loop.with(
      Nest{Nest::Kind::loop, {range}, body.without(static_cast<int>(body.ops().size()) - 1)});
}

Op as_loops(const Op& nest, bool backwards) {
  const Nest& old = *nest.as<Nest>();
  const Dim& dim = old.dims.front();
  Region body =
      old.dims.size() > 1 ? Region({as_loops(inside(nest, 1).ops().front(), backwards)}) : old.body;
  if (!backwards) return nest.with(Nest{Nest::Kind::loop, {dim}, body, "", old.order});
  const Symbol back(dim.index.name());
  body = Remap().set(dim.index, dim.end - 1 - back)(body);
  return nest.with(Nest{Nest::Kind::loop, {{back, 0, dim.extent()}}, body, "", Nest::Order::open});
}

Region assigning_results(const Region& body, const std::vector<Container>& results) {
  Draft out{body.empty() ? Span() : body.ops().front().span()};
  for (const Container& result : results) out.add(Tasklet{{result}, zero(result.dtype())});
  Region once = returning_to(body, results, 1);
  if (!once.empty() && once.ops().back().as<Exit>())
    once = once.without(static_cast<int>(once.ops().size()) - 1);
  if (once.effects().exits == 0) return concatenate(out.region(), once);
  out.add(Nest{Nest::Kind::loop, {{Symbol("once"), 0, 1}}, once});
  return out.region();
}

}  // namespace triode::gradients
