#include "forward.hpp"

#include "activity.hpp"
#include "lowering.hpp"
#include "shadows.hpp"
#include "slopes.hpp"

namespace triode::gradients {
namespace {

class Forward {
 public:
  Forward(const Problem& problem, Context& context)
      : context_(context),
        body_(with_direct_rules(problem, context)),
        active_(body_, problem.sources, problem.sinks, context.level.number),
        tangents_(body_) {}

  Region run(const Problem& problem, const std::vector<Window>& given,
             const std::vector<Window>& results, const Span& span) {
    const Region body = (*this)(body_);
    Draft out{span};
    for (const Container& outer : outer_containers(problem)) {
      tangents_(outer);
      const Container tangent = *tangents_.declare(outer, out);
      if (tangent.role() == Container::Role::carried)
        out.add(Carry{{{tangent, Shadows::storage_for(tangent, out)}}});
      if (!outer.base()) out.clear(whole(tangent));
    }
    for (std::size_t k = 0; k < given.size(); ++k)
      if (active_(problem.sources[k])) out.copy(whole(tangents_(problem.sources[k])), given[k]);
    out.add(body);
    for (std::size_t k = 0; k < results.size(); ++k)
      active_(problem.sinks[k]) ? out.copy(results[k], whole(tangents_(problem.sinks[k])))
                                : out.clear(results[k]);
    return out.region();
  }

  /// Each inexact parameter and result is followed by its tangent.
  static std::string function(const std::string& original, Context& context) {
    std::string name = context.name_for(original, "tangent");
    if (!context.functions.emplace(name, Program()).second) return name;
    Program result = *context.program.function(original);
    Problem problem{result.body, {}, {}};
    for (const Parameter& parameter : result.parameters)
      if (const auto* array = std::get_if<Container>(&parameter);
          array && is_inexact(array->dtype()))
        problem.sources.push_back(*array);
    problem.sinks = problem.sources;
    walk(result.body, [&](const Op& op) {
      if (op.as<Return>())
        for (const Container& returned : op.effects().reads) problem.sinks.push_back(returned);
    });

    Forward forward(problem, context);
    forward.returns_tangents_ = true;
    std::vector<Parameter> parameters;
    for (const Parameter& parameter : result.parameters) {
      parameters.push_back(parameter);
      const auto* array = std::get_if<Container>(&parameter);
      if (array == nullptr || !is_inexact(array->dtype())) continue;
      const Container tangent(array->role(), "d_" + array->name(), derivative_type(array->dtype()),
                              array->layout());
      forward.tangents_.set(*array, tangent);
      parameters.emplace_back(tangent);
    }
    for (const auto& [a, b] : context.program.function(original)->overlaps)
      if (is_inexact(a.dtype()) && is_inexact(b.dtype()))
        result.overlaps.emplace_back(forward.tangents_(a), forward.tangents_(b));
    result.name = name;
    result.parameters = std::move(parameters);
    result.body = without_marks(forward(forward.body_), context.level);
    return (context.functions[name] = std::move(result)).name;
  }

 private:
  FlatSet<Container> outer_containers(const Problem& problem) const {
    FlatSet<Container> all = body_.effects().touched();
    all.merge(FlatSet(problem.sources));
    std::vector<Container> active;
    std::ranges::copy_if(all, std::back_inserter(active), std::cref(active_));
    return FlatSet(active);
  }

  Region operator()(const Region& region) {
    Draft out{.locals = region.locals()};
    for (const Op& op : region.ops()) {
      out.span = op.span();
      try {
        add(op, out);
      } catch (const Error& error) {
        if (error.diagnostic().where) throw;
        fail(op.span(), "{}; {}", error.diagnostic().message, way_out);
      }
    }
    for (const Container& local : region.locals()) tangents_.declare(local, out);
    return out.region();
  }

  void add(const Op& op, Draft& out) {
    if (!op.regions().empty())
      return out.add(op.with_each_region([&](const Region& inner) { return (*this)(inner); }));
    if (op.as<Return>() && returns_tangents_) return add_return(op, out);
    if (!active_(op)) return out.add(op);
    if (op.as<Tasklet>()) return add_tasklet(op, out);
    if (op.as<Call>()) return add_call(op, out);
    if (op.as<Invoke>()) return add_invoke(op, out);
    Carry carry = *op.as<Carry>();
    for (const auto& [target, source] : op.as<Carry>()->moves)
      if (active_(target)) carry.moves.push_back({tangents_(target), tangents_(source)});
    out.add(op.with(carry));
  }

  Expr tangent_of(const Expr& expr, SharedValues& shared) {
    if (!active_(expr)) return zero(derivative_type(expr.dtype()));
    if (expr.load()) return Expr(tangents_(*expr.load()));
    const Recall recall = [&](const Expr& value) { return shared(context_.level.plain(value)); };
    std::optional<Expr> sum;
    for (std::size_t k = 0; k < expr.operands().size(); ++k) {
      if (!passes_derivative(expr, k, context_.level.number) || !active_(expr.operand(k))) continue;
      const Expr part = push_forward(expr, k, tangent_of(expr.operand(k), shared), recall);
      sum = sum ? *sum + part : part;
    }
    return *sum;
  }

  void add_tasklet(const Op& op, Draft& out) {
    const Tasklet tasklet = spelt_out(*op.as<Tasklet>());
    SharedValues shared(out);
    const Expr tangent = tangent_of(tasklet.value, shared);
    const Expr value = shared(context_.level.plain(tasklet.value));
    out.add(Tasklet{tangents_(tasklet.target), tangent, tasklet.reduction});
    out.add(op.with(Tasklet{tasklet.target, value, tasklet.reduction}));
  }

  void add_call(const Op& op, Draft& out) {
    const Call& call = *op.as<Call>();
    const auto tangents_of = [&](const std::vector<Window>& operands) {
      std::vector<std::optional<Window>> found;
      for (const Window& operand : operands)
        found.push_back(active_(operand) ? std::optional(tangents_(operand)) : std::nullopt);
      return found;
    };
    const Derivatives tangents{tangents_of(call.inputs), tangents_of(call.outputs)};
    out.add(op);
    const auto& kind = context_.registry.get<LibraryNode>(call.kind);
    const bool varies = std::ranges::any_of(call.inputs, std::cref(active_));
    if (const auto rule = varies ? kind.tangent(call, tangents, op.span()) : std::nullopt)
      return out.add(refreshed(*rule));
    for (const std::optional<Window>& output : tangents.outputs)
      if (output) out.clear(*output);
  }

  void add_invoke(const Op& op, Draft& out) {
    const Invoke& old = *op.as<Invoke>();
    Invoke invoke{function(old.function, context_), {}, {}, old.exceptions, old.ordered};
    SharedValues shared(out);
    for (const Invoke::Operand& operand : old.operands) {
      invoke.operands.push_back(operand);
      if (operand.value && is_inexact(operand.value->dtype()))
        invoke.operands.push_back({tangent_of(*operand.value, shared)});
      if (operand.array && is_inexact(operand.array->dtype()))
        invoke.operands.push_back({{}, tangents_(*operand.array), operand.is_written});
    }
    for (const Memlet& result : old.results) {
      invoke.results.push_back(result);
      if (is_inexact(result.container.dtype())) invoke.results.push_back(tangents_(result));
    }
    out.add(op.with(invoke));
  }

  void add_return(const Op& op, Draft& out) {
    Return ending{{{ResultKind::tuple}}};
    SharedValues shared(out);
    for (const Return::Item& item : op.as<Return>()->items) {
      if (item.scalar) ending.items.push_back(item);
      if (item.scalar && is_inexact(item.scalar->dtype()))
        ending.items.push_back({.kind = item.kind, .scalar = tangent_of(*item.scalar, shared)});
    }
    ending.items.front().length = static_cast<int>(ending.items.size()) - 1;
    out.add(op.with(ending));
  }

  Context& context_;
  Region body_;
  Activity active_;
  Shadows tangents_;
  bool returns_tangents_ = false;
};

}  // namespace

Region with_tangents(const Problem& problem, const std::vector<Window>& tangents,
                     const std::vector<Window>& results, Context& context) {
  const Span span = problem.region.empty() ? Span() : problem.region.ops().front().span();
  return Forward(problem, context).run(problem, tangents, results, span);
}

}  // namespace triode::gradients
