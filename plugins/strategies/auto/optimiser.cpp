#include "optimiser.hpp"

#include <utility>

#include <triode/support/log.hpp>

namespace triode::strategies {
namespace {

/// Two transformations that undo each other must not hang the compiler.
constexpr std::size_t steps_per_operation = 20;

std::size_t budget_for(const Program& program) {
  std::size_t steps = 100;
  walk(program, [&](const Op&) { steps += steps_per_operation; });
  return steps;
}

/// Where `old` stood, in a later version of its program. If nothing stands there now, the cursor is
/// just past the end of a region, or on an ancestor whose region is empty.
std::optional<Cursor> same_place(const Cursor& old, const Program& program, bool& lost) {
  std::optional<Cursor> first;
  if (const std::optional<Cursor> parent = old.parent()) {
    std::optional<Cursor> outer = same_place(*parent, program, lost);
    if (!lost) first = outer->first_child(old.arm());
    lost = !first;
    if (lost) return outer;
  } else if (first = Cursor::first(program, old.function()); !first) {
    lost = true;
    return first;
  }
  const auto count = static_cast<int>(first->region().ops().size());
  lost = old.position() >= count;
  return first->sibling(std::min(old.position(), count));
}

bool serves(const Rule& rule, Target target) {
  if (rule->phase() == Phase::offload) return target == Target::gpu;
  return target == Target::cpu || rule->is_portable();
}

int depth_of(const Cursor& at) { return at.parent() ? 1 + depth_of(*at.parent()) : 0; }

}  // namespace

Optimiser::Optimiser(Program& program, const Registry& registry, const Observer& observer,
                     Target target)
    : program_(program), observer_(observer) {
  for (const Rule& rule : Rule::all(registry))
    if (serves(rule, target)) rules_[rule->phase()].push_back(rule);
  budget_ = budget_for(program);
}

std::vector<Phase> Optimiser::phases_between(const Phase& first, const Phase& last) const {
  std::vector<Phase> phases;
  for (const auto& [phase, rules] : rules_)
    if (first < phase && phase < last) phases.push_back(phase);
  return phases;
}

bool Optimiser::sweep(Phase phase) {
  if (!rules_.contains(phase)) return false;
  const std::size_t before = recipe_.size();
  sweep(phase, Cursor::first(program_));
  // A function runs on the host of each rank.
  if (phase != Phase::regroup && phase != Phase::offload)
    for (std::size_t k = 0; k < program_.functions.size(); ++k)
      sweep(phase, Cursor::first(program_, program_.functions[k].name));
  // A phase may multiply the size of the program, as differentiation does.
  if (recipe_.size() > before && fruitful_.insert(phase).second)
    budget_ = std::max(budget_, budget_for(program_));
  return recipe_.size() > before;
}

void Optimiser::sweep(Phase phase, std::optional<Cursor> at) {
  const auto found = rules_.find(phase);
  const auto number = static_cast<int>(std::distance(rules_.begin(), found));
  // The operations around the cursor, as they were when they were last looked at.
  std::vector<Op> entered;
  while (at && recipe_.size() < budget_ && !found->second.empty()) {
    std::optional<Cursor> inner;
    if (at->position() == std::ssize(at->region().ops())) {
      const int arm = at->arm();
      at = at->parent();
      if (!at) break;
      inner = at->first_child(arm + 1);
    } else if (settled_.contains(**at, number)) {
      at = at->sibling(at->position() + 1);
      continue;
    } else if (improve(*at, phase)) {
      bool lost = false;
      at = same_place(*at, program_, lost);
      if (at) entered.erase(entered.begin() + depth_of(*at), entered.end());
      continue;
    } else {
      entered.push_back(**at);
      inner = at->first_child(0);
      if (!inner) inner = at->first_child(1);
    }
    if (!inner) {
      if ((*at)->is(entered.back())) settled_.insert(**at, number);
      entered.pop_back();
    }
    at = inner ? *inner : at->sibling(at->position() + 1);
  }
}

bool Optimiser::improve(const Cursor& at, Phase phase) {
  std::vector<Rule>& rules = rules_.at(phase);
  for (auto rule = rules.begin(); rule != rules.end();) {
    std::optional<Outcome> outcome;
    try {
      outcome = attempt(at, *rule);
    } catch (const Error& error) {
      log::at(log::Level::warn, "{}; it is not tried again", error.diagnostic().message);
      rule = rules.erase(rule);
      continue;
    }
    for (const Candidate& refusal : std::exchange(refusals_, {})) observer_.refused(refusal);
    if (!outcome) {
      ++rule;
      continue;
    }
    log::at(log::Level::debug, "applied {}", outcome->step);
    const Program* function = outcome->program.function(at.function());
    settled_.update(at.program().body, function ? function->body : outcome->program.body);
    outcome->program.strict = program_.strict;
    program_ = std::move(outcome->program);
    recipe_.push_back(std::move(outcome->step));
    if (observer_.applied) observer_.applied(recipe_.back(), at->span(), program_);
    return true;
  }
  return false;
}

std::optional<Optimiser::Outcome> Optimiser::attempt(const Cursor& at, const Rule& rule) {
  // A GPU and ranks have a licence for this one phase.
  const bool licensed = rule->phase() == Phase::regroup;
  for (const Site& site : rule.matches_at(licensed ? at.under(Licence::any) : at)) {
    const std::optional<Arguments> arguments = rule.advise(site);
    if (!arguments) continue;
    const Verdict verdict = rule.check(site, *arguments);
    const auto step = [&] { return rule.step_at(site, *arguments); };
    if (!verdict.refused()) return Outcome{step(), rule.rewrite(site, *arguments)};
    if (log::enabled(log::Level::debug))
      log::at(log::Level::debug, "refused {}: {}", step(), verdict.reason().message);
    if (observer_.refused && !licensed) refusals_.push_back({step(), at->span(), verdict});
  }
  return std::nullopt;
}

}  // namespace triode::strategies
