// Branches, and blocks that can be left early.

#include <triode/analysis/footprint.hpp>

#include "evaluator.hpp"
#include "numbers/mixed.hpp"
#include "numbers/numbers.hpp"

namespace triode::python {

Builder::Block Evaluator::diverge(const Sym& given, bool certain,
                                  const std::function<void()>& body) {
  settle();
  const Birth before = last_parting_;
  const Birth start;
  if (!certain) last_parting_ = start;
  Block traced = record(given, certain, [&] {
    const Setting inside(context_, block());
    body();
  });
  // Unless one has jumped, the paths meet again.
  if (!last_parting_.follows(start)) last_parting_ = before;
  return traced;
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
  last_parting_ = Birth();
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
      numbers().ranges.learn(condition, taken);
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
    return are_selectable(entry.second, other) ||
           (is_cell(entry.first) && identical(entry.second, other));
  };
  if (is_empty(then) && is_empty(otherwise) && std::ranges::all_of(join.values(0), selectable)) {
    Bindings values = join.values(0);
    for (auto& [name, value] : values) {
      const Value& other = join.values(1).at(name);
      if (is_cell(name) && !value.as<Number>() && identical(value, other)) continue;
      value = settled(selected(*this, condition, value, other));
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
  const Birth parting = last_parting_;
  const Birth start;
  std::optional<Bindings> direct;
  const Block inner = record(1, true, [&] {
    Target target{&join, block(), Exit::Kind::continue_, values, &direct};
    body(target);
    jump(target);
  });
  const auto left = [&](const Join* other) {
    return other != &join && other->reached_since(start);
  };
  if (std::ranges::none_of(open_joins, left)) last_parting_ = parting;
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
