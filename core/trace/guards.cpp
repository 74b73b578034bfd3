// The builder's knowledge: facts, and the requirements that answers from the example become.

#include <triode/ir/labels.hpp>
#include <triode/ir/remap.hpp>

#include "draft.hpp"

namespace triode {

Symbol Builder::index_parameter(const std::string& name, std::optional<std::int64_t> example) {
  Symbol symbol(name);
  program.parameters.emplace_back(symbol);
  if (example) examples_.emplace(symbol, *example);
  if (!example && !serves_any_sizes) unexampled_.insert(symbol);
  return symbol;
}

Symbol Builder::size_parameter(const std::string& name, std::optional<std::int64_t> example) {
  Symbol symbol = index_parameter(name, example);
  sizes_.insert(symbol);
  if (!example) program.requirements.push_back(Sym(symbol) >= 0);
  return symbol;
}

const Facts& Builder::facts() const {
  Draft& here = *block();
  for (; here.requirements_known < program.requirements.size(); ++here.requirements_known)
    here.facts = here.facts.with(program.requirements[here.requirements_known]);
  return here.facts;
}

void Builder::assume(const Sym& condition) { block()->facts = facts().with(condition); }

Sym Builder::resolve(const Sym& value) const {
  return value.substitute([&](const Symbol& symbol) {
    const auto found = eliminated_.find(symbol);
    return found == eliminated_.end() ? std::nullopt : std::optional(found->second);
  });
}

Sym Builder::simplify(const Sym& value) const { return facts().simplify(resolve(value)); }

std::optional<std::int64_t> Builder::example(const Sym& value) const {
  if (!std::ranges::all_of(value.symbols(), [&](auto& s) { return examples_.contains(s); }))
    return std::nullopt;
  return value.evaluate([&](const Symbol& symbol) { return examples_.at(symbol); });
}

/// Solves `zero` == 0 for its newest size, or failing that for its newest other parameter.
void Builder::eliminate(const Sym& zero) {
  std::optional<Symbol> chosen;
  for (const Symbol& symbol : zero.symbols()) {
    const Sym slope = zero.slope(symbol).value_or(0);
    if ((slope == 1 || slope == -1) &&
        (!chosen || sizes_.contains(symbol) || !sizes_.contains(*chosen)))
      chosen = symbol;
  }
  if (!chosen) return;
  const Sym value = Sym(*chosen) - *zero.slope(*chosen) * zero;
  for (auto& [symbol, known] : eliminated_) known = known.substitute(*chosen, value);
  eliminated_.emplace(*chosen, value);
}

void Builder::guard(const Sym& condition) {
  for (const Sym& part : conjuncts(condition)) {
    const Sym needed = resolve(part);
    if (facts().bounds_prove(needed)) continue;
    program.requirements.push_back(needed);
    if (needed.atom() && needed.atom()->kind() == Atom::Kind::zero)
      eliminate(needed.atom()->operands().front());
  }
}

std::optional<bool> Builder::decide(const Sym& condition) {
  const Sym question = simplify(condition);
  if (const auto answer = example(question)) {
    guard(*answer != 0 ? question : !question);
    return *answer != 0;
  }
  if (facts().proves(question)) return true;
  return facts().refutes(question) ? std::optional(false) : std::nullopt;
}

/// Whether it may be required, or nothing if it is not about the parameters alone.
std::optional<bool> Builder::grants(const Sym& condition) const {
  if (const auto holds = example(condition)) return *holds != 0;
  const auto is_parameter = [&](const Symbol& s) {
    return examples_.contains(s) || unexampled_.contains(s);
  };
  if (!std::ranges::all_of(condition.symbols(), is_parameter)) return std::nullopt;
  return facts().refutes(condition) ? std::nullopt : std::optional(true);
}

bool Builder::assure(const Sym& condition) {
  return std::ranges::all_of(conjuncts(simplify(condition)), [&](const Sym& goal) {
    if (example(goal)) return *decide(goal);
    if (grants(goal) == true) return guard(goal), true;
    std::vector<Sym> granted;
    std::optional<Sym> denied;
    const bool shown = facts().bounds_prove(goal, [&](const Sym& enough) {
      const std::optional<bool> holds = grants(enough);
      if (holds == true) granted.push_back(enough);
      if (holds == false && !denied) denied = enough;
      return holds == true;
    });
    if (shown) {
      for (const Sym& enough : granted) guard(enough);
      return true;
    }
    if (facts().proves(goal)) return true;
    // The general code would serve any call, but a better-behaved one deserves its own.
    if (denied) guard(!*denied);
    return false;
  });
}

std::optional<std::int64_t> Builder::pin(const Sym& value) {
  const Sym known = simplify(value);
  const std::optional<std::int64_t> answer = example(known);
  if (answer) guard(equal(known, *answer));
  return answer;
}

Program Builder::finish() {
  std::vector<const Draft*> loops;
  program.body = open_.front()->freeze(loops);
  Remap remap;
  for (const auto& [symbol, value] : eliminated_) remap.set(symbol, value);
  Program result = tag_labels(remap(program));

  Facts sizes;
  for (const Symbol& size : sizes_) sizes = sizes.with(Sym(size) >= 0);
  // Newest first, since later requirements tend to imply earlier ones.
  std::vector<Sym> requirements = std::move(result.requirements);
  result.requirements.clear();
  for (std::size_t k = requirements.size(); k-- > 0;) {
    Facts others = sizes;
    for (std::size_t other = 0; other < k; ++other) others = others.with(requirements[other]);
    for (const Sym& kept : result.requirements) others = others.with(kept);
    if (!others.bounds_prove(requirements[k]))
      result.requirements.insert(result.requirements.begin(), requirements[k]);
  }
  // The caller still passes an index that turned out to be determined.
  for (const auto& [symbol, value] : eliminated_) {
    if (sizes_.contains(symbol)) continue;
    result.parameters.emplace_back(symbol);
    result.requirements.push_back(equal(symbol, value));
  }
  verify(result);
  return result;
}

}  // namespace triode
