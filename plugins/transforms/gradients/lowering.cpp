#include "lowering.hpp"

#include <triode/analysis/cost.hpp>
#include <triode/analysis/footprint.hpp>
#include <triode/plugin/blame.hpp>

#include "activity.hpp"
#include "control.hpp"

namespace triode::gradients {
namespace {

constexpr int most_rounds = 32;
/// A window of up to so many points is written out, so that its adjoint becomes a gather.
constexpr std::int64_t most_taps = 49;

/// A load from `z.real` or `z.imag` as one from z, which leaves z free of views.
Expr without_view_of_part(const Memlet& element) {
  const Container& view = element.container;
  const Container* whole = view.base();
  if (!whole || !is_complex(whole->dtype()) || view.dtype() != real_type(whole->dtype()) ||
      view.shape() != whole->shape() || (view.offset() != 0 && view.offset() != 1) ||
      view.address(element.index) != 2 * whole->address(element.index))
    return Expr(element);
  return {view.offset() == 0 ? Prim::real : Prim::imag, {Expr(Memlet{*whole, element.index})}};
}

class Lowerer {
 public:
  Lowerer(const Problem& problem, const Context& context)
      : context_(context),
        level_(context.level.number),
        active_(problem.region, problem.sources, problem.sinks, level_) {}

  bool changed = false;
  std::optional<Diagnostic> obstacles;

  std::optional<Region> operator()(const Op& op) {
    if (!active_(op)) return std::nullopt;
    std::optional<Region> result;
    if (op.as<Call>()) result = node(op);
    if (!result && context_.is_reverse && is_unordered(op)) result = with_windows_unrolled(op);
    changed = changed || result;
    return result;
  }

  /// From the outside in, since nested reductions into one target are a single one.
  Region reductions(const Region& region) {
    Draft out{.locals = region.locals()};
    for (const Op& op : region.ops()) {
      const bool is_active = active_(op);
      if (const auto lowered =
              is_active && op.as(Nest::Kind::reduce) ? reduction(op) : std::nullopt) {
        changed = true;
        out.add(*lowered);
      } else {
        out.add(is_active
                    ? op.with_each_region([&](const Region& body) { return reductions(body); })
                    : op);
      }
    }
    return out.region();
  }

 private:
  /// A product keeps its prefixes, so no factor is ever divided out.
  std::optional<Region> reduction(const Op& op) const {
    const Footprint accesses = footprint(op);
    const auto is_hard = [&](const Access& a) {
      return a.reduction && a.reduction != Prim::add && active_(a.container()) &&
             op.effects().writes.contains(a.container().root());
    };
    const auto hard = std::ranges::find_if(accesses, is_hard);
    if (hard == accesses.end()) return std::nullopt;
    const auto touches_it = [&](const Access& a) { return a.container() == hard->container(); };
    const bool is_alone = op.effects().writes.size() == 1 && !hard->anywhere &&
                          std::ranges::count_if(accesses, touches_it) == 1;
    if (is_alone && hard->reduction != Prim::mul) return extremum(op, *hard);
    return Region({as_loops(op)}).transform([](const Op& part) {
      return part.as(Nest::Kind::reduce) ? as_loops(part) : part;
    });
  }

  /// The result has the derivative of the mean of the terms that equal it.
  Region extremum(const Op& op, const Access& total) const {
    const Container& target = total.container();
    const bool is_fixed = total.element.is_fixed_by(op.effects().symbols);
    const Window all = is_fixed ? scalar_window(total.element) : whole(target);
    const DType type = target.dtype();
    Draft out{op.span()};
    const Container best = out.temporary(target.name(), type, all.shape());
    const Container ties = out.temporary("ties", type, all.shape());
    const Container sum = out.temporary("tied", type, all.shape());
    const auto at = [&](const Container& array, const Memlet& element) {
      return Memlet{array, is_fixed ? Index() : element.index};
    };
    const auto each_term = [&](const std::function<Region(const Tasklet&)>& make) {
      out.add(refreshed(expanded(Region({op}), [&](const Op& part) -> std::optional<Region> {
        const auto* term = part.as<Tasklet>();
        if (term && term->target.container == target) return make(*term);
        const Nest* nest = part.as(Nest::Kind::reduce);
        if (nest == nullptr || !part.effects().writes.contains(sum)) return std::nullopt;
        return Region({part.with(Nest{nest->kind, nest->dims, nest->body, "", Nest::Order::open})});
      })));
    };
    const auto tally = [&](const Memlet& element, const Expr& value, std::optional<Prim> how) {
      const Expr extreme(at(best, element));
      // Everything ties with a result that is NaN.
      const Expr is_tied = total.reduction == Prim::max   ? ~Expr(Prim::lt, {value, extreme})
                           : total.reduction == Prim::min ? ~Expr(Prim::lt, {extreme, value})
                                                          : Expr(Prim::eq, {value, extreme});
      return std::array{Tasklet{at(ties, element), is_tied.cast(type), how},
                        Tasklet{at(sum, element), select(is_tied, value, zero(type)), how}};
    };

    const Expr start(all.memlet);
    out.add(over(all.dims, {at(best, all.memlet), constant(start)}, op.span()));
    each_term([&](const Tasklet& term) {
      const Tasklet compare{at(best, term.target), constant(term.value), term.reduction};
      return Region({Op(compare, op.span())});
    });
    for (const Tasklet& first : tally(all.memlet, start, {}))
      out.add(over(all.dims, first, op.span()));
    each_term([&](const Tasklet& term) {
      const auto [count, add] = tally(term.target, term.value, Prim::add);
      return Region({Op(count, op.span()), Op(add, op.span())});
    });
    const Expr mean = Expr(at(sum, all.memlet)) / Expr(at(ties, all.memlet));
    out.add(over(all.dims, {all.memlet, with_derivative(Expr(at(best, all.memlet)), mean, level_)},
                 op.span()));
    return out.region();
  }

  /// A short inner nest whose index is added to one of the outer nest's, as in a convolution.
  static std::optional<Region> with_windows_unrolled(const Op& op) {
    const Nest& outer = *op.as<Nest>();
    const auto slides = [&](const Op& inner) {
      if (!is_unordered(inner) || inner.as<Nest>()->order == Nest::Order::pairwise) return false;
      Sym taps = 1;
      for (const Dim& dim : inner.as<Nest>()->dims) taps = taps * dim.extent();
      const auto uses = [](const Sym& subscript, const std::vector<Dim>& dims) {
        return std::ranges::any_of(dims, [&](const Dim& d) { return subscript.uses(d.index); });
      };
      return taps.constant().value_or(most_taps + 1) <= most_taps &&
             any_element(inner.as<Nest>()->body, [&](const Memlet& element) {
               return std::ranges::any_of(element.index, [&](const Sym& subscript) {
                 return uses(subscript, outer.dims) && uses(subscript, inner.as<Nest>()->dims);
               });
             });
    };
    if (std::ranges::none_of(outer.body.ops(), slides)) return std::nullopt;
    Draft body{.locals = outer.body.locals()};
    for (const Op& inner : outer.body.ops()) {
      if (!slides(inner)) {
        body.add(inner);
        continue;
      }
      const Dim& first = inner.as<Nest>()->dims.front();
      for (std::int64_t k = 0; k < first.extent().constant().value_or(0); ++k)
        body.add(iteration(inner, first.begin + k));
    }
    return Region({op.with_regions({body.region()})});
  }

  std::optional<Region> node(const Op& op) {
    const Call& call = *op.as<Call>();
    const auto is_active = [&](const Window& operand) { return active_(operand); };
    if (call.kind == node::custom_rule || call.kind == node::read_adjoint ||
        call.kind == node::add_adjoint)
      return custom(op);
    if (std::ranges::none_of(call.inputs, is_active)) return std::nullopt;
    try {
      const auto& kind = context_.registry.get<LibraryNode>(call.kind);
      if (const Verdict verdict = kind.check(call); verdict.refused())
        fail("this '{}' is malformed: {}", call.kind, verdict.reason().message);
      return on_behalf_of(LibraryNode::kind, call.kind, [&] { return by_rule(op, kind); });
    } catch (const Error& error) {
      refuse(op, format("{}; {}", error.diagnostic().message, way_out));
      return std::nullopt;
    }
  }

  std::optional<Region> custom(const Op& op) {
    if (!context_.is_reverse && as_node(op, node::custom_rule, level_))
      refuse(op, "a function with a custom_vjp has no forward derivative; use grad or vjp");
    return std::nullopt;
  }

  /// The node runs on constants, and its results take their derivatives from its linear rule.
  std::optional<Region> by_rule(const Op& op, const LibraryNode& kind) const {
    const Call& call = *op.as<Call>();
    const auto is_active = [&](const Window& operand) { return active_(operand); };
    Draft out{op.span()};
    const auto copies = storage_for(call.inputs, is_active, "", out);
    const auto results = storage_for(call.outputs, is_active, "", out);
    Derivatives linear{{}, storage_for(call.outputs, is_active, "d_", out)};
    Call inert = call;
    for (std::size_t k = 0; k < copies.size(); ++k) {
      linear.inputs.push_back(copies[k] ? std::optional(call.inputs[k]) : std::nullopt);
      if (!copies[k]) continue;
      out.copy(*copies[k], call.inputs[k], [&](const Expr& x) { return constant(x); });
      inert.inputs[k] = *copies[k];
    }
    for (std::size_t k = 0; k < results.size(); ++k)
      inert.outputs[k] = results[k].value_or(call.outputs[k]);

    const bool in_place = op.effects().reads.intersects(op.effects().writes);
    const std::optional<Region> rule = kind.tangent(inert, linear, op.span());
    if (!rule) return portable(op);
    if (!in_place && (!context_.is_reverse || kind.adjoint(inert, linear, op.span())))
      return std::nullopt;
    out.add(op.with(inert));
    out.add(*rule);
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (!results[k]) continue;
      const Window& result = *results[k];
      const Expr value = with_derivative(Expr(result.memlet),
                                         Expr(linear.outputs[k]->at(result.memlet.index)), level_);
      out.add(over(result.dims, {call.outputs[k].at(result.memlet.index), value}, op.span()));
    }
    return out.region();
  }

  Region portable(const Op& op) const {
    const Call& call = *op.as<Call>();
    const auto* pure = context_.registry.find<Expansion>(call.kind + ".pure");
    if (pure == nullptr || call.ordered) fail("'{}' has no rule for its derivative", call.kind);
    return pure->expand(call, op.span());
  }

  Expr constant(const Expr& value) const {
    return with_derivative(value, zero(value.dtype()), level_);
  }

  void refuse(const Op& op, std::string message) {
    if (!obstacles) {
      obstacles = {op.span(), std::move(message)};
    } else {
      obstacles->notes.push_back({op.span(), std::move(message)});
    }
  }

  const Context& context_;
  int level_;
  Activity active_;
};

}  // namespace

Tasklet spelt_out(const Tasklet& tasklet) {
  if (!tasklet.reduction || tasklet.reduction == Prim::add) return tasklet;
  return {tasklet.target, {*tasklet.reduction, {Expr(tasklet.target), tasklet.value}}};
}

std::vector<std::optional<Window>> storage_for(const std::vector<Window>& operands,
                                               const std::function<bool(const Window&)>& wanted,
                                               const std::string& prefix, Draft& out) {
  std::vector<std::optional<Window>> windows(operands.size());
  for (std::size_t k = 0; k < operands.size(); ++k)
    if (const Container& old = operands[k].memlet.container; wanted(operands[k]))
      windows[k] = whole(out.temporary(prefix + old.name(), old.dtype(), operands[k].shape()));
  return windows;
}

Region with_direct_rules(const Problem& problem, const Context& context) {
  Problem now = problem;
  now.region = now.region.transform([](const Op& op) {
    return op.with_expressions([](const Expr& e) { return e.with_loads(without_view_of_part); });
  });
  for (int round = 0; round < most_rounds; ++round) {
    Lowerer lowerer(now, context);
    now.region = lowerer.reductions(now.region);
    if (!lowerer.changed) now.region = expanded(now.region, std::ref(lowerer));
    if (lowerer.obstacles) throw Error(*lowerer.obstacles);
    if (!lowerer.changed) return now.region;
  }
  fail("the rules of library nodes call each other more than {} levels deep", most_rounds);
}

}  // namespace triode::gradients
