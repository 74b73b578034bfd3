// Branches, and blocks that can be left early.

#include <triode/analysis/footprint.hpp>

#include "evaluator.hpp"

namespace triode::python {
namespace {

/// As `select`, but a choice between conditions stays a condition that facts can be read from.
Expr either(const Expr& condition, const Expr& a, const Expr& b) {
  if (a == b) return a;
  if (a.dtype() != DType::b8 || (!a.constant() && !b.constant())) return select(condition, a, b);
  if (b.constant()) return b.constant()->integer != 0 ? ~condition | a : condition & a;
  return a.constant()->integer != 0 ? condition | b : ~condition & b;
}

}  // namespace

Builder::Block Evaluator::diverge(const Sym& given, bool certain,
                                  const std::function<void()>& body) {
  settle();
  return record(given, certain, [&] {
    const Setting inside(context_, block());
    body();
  });
}

Bindings Evaluator::current(const NameSet& names) const {
  Bindings values;
  for (const std::string& name : names) {
    if (is_shared(name)) continue;
    const auto found = scope().variables.find(name);
    values[name] = found == scope().variables.end() ? make_object<Unbound>() : found->second;
  }
  return values;
}

void Evaluator::adopt(const Bindings& values) {
  for (const auto& [name, value] : store_cells(values)) scope().variables[name] = value;
}

/// The names that a statement binds and that are needed later.
NameSet Evaluator::changing(const Node& statement,
                            const std::function<bool(const std::string&)>& live) const {
  NameSet names = bound_names(statement);
  std::erase_if(names, [&](const std::string& name) { return !live(name) || is_shared(name); });
  return names;
}

void Evaluator::jump(Target& target) {
  if (target.direct && block() == target.body && target.join->arrivals() == 0) {
    *target.direct = target.values();
    throw Unreachable();
  }
  target.join->arrive(target.values());
  exit(target.kind, target.body);
  throw Unreachable();
}

Bindings Evaluator::fork(const Expr& condition, const std::function<Bindings(bool)>& arm) {
  if (const Sym* symbolic = condition.symbolic())
    if (const std::optional<bool> known = decide(*symbolic)) return arm(*known);

  settle();
  Join join(*this);
  const Bindings before = scope().variables;
  Bindings survivor;
  const auto trace = [&](bool taken) {
    scope().variables = before;
    store_cells(join.cells);
    return diverge(implied_by(condition, taken), false, [&] {
      join.arrive(arm(taken));
      survivor = scope().variables;
    });
  };
  const Block then = trace(true);
  const Block otherwise = trace(false);

  // Where one arm never ends, the other is simply what comes next.
  if (completes(then) != completes(otherwise)) {
    attach(Branch{completes(then) ? ~condition : condition, Region()},
           {completes(then) ? otherwise : then, record(1, false, [] {})});
    splice(completes(then) ? then : otherwise);
    scope().variables = survivor;
    return store_cells(join.values(0));
  }
  scope().variables = before;
  const auto selectable = [&](const auto& entry) {
    const Value& other = join.values(1).at(entry.first);
    const auto* a = entry.second.template as<Number>();
    const auto* b = other.as<Number>();
    return (a && b && a->python == b->python && a->dtype() == b->dtype()) ||
           (is_cell(entry.first) && identical(entry.second, other));
  };
  if (is_empty(then) && is_empty(otherwise) && std::ranges::all_of(join.values(0), selectable)) {
    Bindings values = join.values(0);
    for (auto& [name, value] : values) {
      if (!value.as<Number>()) continue;
      const Number a = *value.as<Number>();
      const Expr b = join.values(1).at(name).as<Number>()->expr;
      value = settled(Number{either(condition, a.expr, b), a.python});
    }
    return store_cells(values);
  }
  attach(Branch{condition, Region()}, {then, otherwise});
  if (!completes(then)) throw Unreachable();
  return store_cells(join.merge());
}

Value Evaluator::choose(const Expr& condition, const std::function<Value()>& then,
                        const std::function<Value()>& otherwise, const NameSet& names) {
  Bindings values = fork(condition, [&](bool taken) {
    const Value chosen = taken ? then() : otherwise();
    Bindings all = current(names);
    all[""] = chosen;
    return all;
  });
  const Value result = values.extract("").mapped();
  adopt(values);
  return usable(result, "");
}

void Evaluator::if_statement(const Node& statement) {
  const NameSet names = changing(statement, [&](auto& name) {
    return frame_->liveness == nullptr || frame_->liveness->after(statement, name);
  });
  adopt(fork(test(statement[0]), [&](bool taken) {
    execute(statement[taken ? 1 : 2]);
    return current(names);
  }));
}

/// Runs `body`, which may jump to its target, and returns the `values` with which it got out.
/// Only if there really are several ways out does it become a loop that runs once.
Bindings Evaluator::escapable(const std::function<Bindings()>& values,
                              const std::function<void(Target&)>& body) {
  settle();
  Join join(*this);
  const Bindings before = scope().variables;
  std::optional<Bindings> direct;
  const Block inner = record(1, true, [&] {
    Target target{&join, block(), Exit::Kind::continue_, values, &direct};
    body(target);
    jump(target);
  });
  if (direct) {
    splice(inner);
    return *direct;
  }
  scope().variables = before;
  attach(Nest{Nest::Kind::loop, {{Symbol("once"), 0, 1}}, Region()}, {inner});
  if (join.arrivals() == 0) throw Unreachable();
  return store_cells(join.merge());
}

}  // namespace triode::python
