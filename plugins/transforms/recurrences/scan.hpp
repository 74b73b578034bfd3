// Loops that compute a running total.
//
//   loop (k) { s += g(k); R(k, s) }
//
// is a scan if its iterations depend on each other through s alone. So is a[k] = a[k - 1] + g(k).

#pragma once

#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/analysis/order.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "parts.hpp"

namespace triode::recurrences {

struct Scan {
  Dim dim;
  /// A reduction into a scalar.
  Tasklet step;
  Region rest;
  Span span;

  /// The loop over a part of the range, with another total.
  Op loop(const Dim& range, const Container& total, const std::string& schedule) const {
    const Region body = concatenate(Region({Op(step, span)}), rest);
    return Remap()
        .set(step.target.container, total)
        .refresh_definitions()(
            Op(Nest{Nest::Kind::loop, {range}, body, schedule, Nest::Order::open}, span));
  }
};

/// `x = f(previous, g)`, in either order, as a reduction of g into `running`.
inline std::optional<Tasklet> as_step(const Expr& value, const Memlet& previous,
                                      const Container& running) {
  if (value.kind() != Expr::Kind::apply || !identity(value.prim(), value.dtype()))
    return std::nullopt;
  for (const int side : {0, 1})
    if (value.operand(side) == Expr(previous))
      return Tasklet{{running}, value.operand(1 - side), value.prim()};
  return std::nullopt;
}

/// A base for the transformations of such a loop.
struct ScanLoop {
  struct Match {
    Cursor loop, update;

    const Nest& nest() const { return loop.get<Nest>(); }
    const Tasklet& first() const { return update.get<Tasklet>(); }
    /// The total is then the element that the last iteration wrote.
    bool is_in_array() const { return first().target.container.rank() > 0; }
    Memlet element_at(const Sym& k) const {
      return Remap().set(nest().dims[0].index, k)(first().target);
    }

    std::optional<Scan> scan() const {
      const Dim& dim = nest().dims.front();
      const Container& target = first().target.container;
      const Container running =
          is_in_array() ? Container::temporary("running", target.dtype()) : target;
      std::optional<Tasklet> step = as_step(first().value, element_at(dim.index - Sym(1)), running);
      if (first().reduction) step = is_in_array() ? std::nullopt : std::optional(first());
      if (!step || nest().body.owns(target.root())) return std::nullopt;
      std::vector<Op> rest = nest().body.ops();
      if (is_in_array()) {
        rest.front() = rest.front().with(Tasklet{first().target, Expr(Memlet{running})});
      } else {
        rest.erase(rest.begin());
      }
      return Scan{dim, *step, nest().body.with_ops(rest), loop->span()};
    }

    /// Puts in the loop's place what computes scan() from its total.
    void replace_by(const Scan& scan, const Region& work, Rewriter& rw) const {
      if (!is_in_array()) return rw.replace(loop, work);
      const Container& total = scan.step.target.container;
      const Op start(Tasklet{{total}, Expr(element_at(scan.dim.begin - 1))}, scan.span);
      rw.replace(loop, guarded(scan.dim.extent() > 0, concatenate(Region({start}, {total}), work),
                               loop.facts(), scan.span));
    }
  };
  static auto pattern() {
    return match::loop(&Match::loop)
        .where([](const Op& op) { return op.as<Nest>()->schedule.empty(); })
        .starting_with(match::op<Tasklet>(&Match::update));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.loop->span();
    const std::optional<Scan> scan = m.scan();
    if (!scan) return refuse(where, "its first statement does not update a running total");
    const Container& total = scan->step.target.container;
    const Op step(scan->step, where);
    if (rounds(*scan->step.reduction, total.dtype())) {
      if (scan->step.reduction == Prim::mul) return refuse(where, "this must keep its order");
      if (Verdict exact = regroups_terms(m.loop, m.nest().order); exact.refused()) return exact;
    }
    if (m.loop->effects().raises) return refuse(where, "it holds a check or a library node");
    if (m.is_in_array() && m.nest().body.ops().size() > 1)
      return refuse(where, "it does more than fill the array of totals");
    const auto is_own = [&](const Container& read) { return m.nest().body.owns(read); };
    if (step.loads(total) || scan->rest.effects().writes.contains(total) ||
        std::ranges::any_of(step.effects().reads, is_own) ||
        (!m.is_in_array() && (!is_private(total, m.loop) || written_in_parallel(m.loop, total))))
      return refuse(where, "'{}' is more than a running total", total);
    if (m.is_in_array() && m.first()
                                   .target.container.address(m.first().target.index)
                                   .slope(scan->dim.index)
                                   .value_or(0) == 0)
      return refuse(where, "the element that it writes does not move steadily");
    // The first pass reads every term before anything is written, as a scalar of each iteration
    // would.
    const Memlet term{Container::temporary("term", total.dtype())};
    const Region body = concatenate(
        Region({Op(Tasklet{term, scan->step.value}, where)}, {term.container}), scan->rest);
    return can_reorder_iterations(*m.loop).and_then(
        [&] { return iterations_independent(m.loop->with_regions({body}), m.loop); });
  }
};

}  // namespace triode::recurrences
