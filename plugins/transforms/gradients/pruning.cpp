#include "pruning.hpp"

#include <set>

#include "draft.hpp"

namespace triode::gradients {
namespace {

class Pruner {
 public:
  Pruner(const FlatSet<Container>& wanted, const FlatSet<Symbol>& symbols, bool keeps_effects)
      : keeps_effects_(keeps_effects), symbols_(symbols.begin(), symbols.end()) {
    for (const Container& container : wanted) live_.insert(container.root());
  }

  Region operator()(const Region& region) {
    for (std::size_t known = -1; known != size();) {
      known = size();
      mark(region, false);
    }
    return swept(region);
  }

 private:
  std::size_t size() const { return live_.size() + symbols_.size() + kept_.size(); }
  bool is_kept(const Op& op) const { return kept_.contains(&op); }
  bool is_live(const Container& container) const { return live_.contains(container.root()); }

  bool is_needed(const Op& op, bool in_kept_loop) const {
    const Effects& effects = op.effects();
    if (const auto* let = op.as<Let>()) return symbols_.contains(let->symbol);
    if (keeps_effects_ && (effects.ordered || is_a<Check, Invoke, Exit, Return>(op))) return true;
    if (const auto* exit = op.as<Exit>()) return in_kept_loop && exit->depth == 1;
    // A Carry counts as writing its sources, so whatever shares storage lives together.
    return std::ranges::any_of(effects.writes, [&](const Container& c) { return is_live(c); });
  }

  void require(const Op& op) {
    if (!kept_.insert(&op).second) return;
    const Op shell = op.with_each_region([](const Region&) { return Region(); });
    const Effects& effects = shell.effects();
    for (const Container& read : effects.carries ? effects.touched() : effects.reads)
      live_.insert(read.root());
    symbols_.insert(effects.symbols.begin(), effects.symbols.end());
  }

  bool mark(const Region& region, bool in_kept_loop) {
    bool any = false;
    for (auto op = region.ops().rbegin(); op != region.ops().rend(); ++op) {
      bool needed = op->regions().empty() && is_needed(*op, in_kept_loop);
      for (const Region& inner : op->regions())
        needed = mark(inner, is_sequential(*op) ? is_kept(*op) : in_kept_loop) || needed;
      if (needed || (keeps_effects_ && op->as<While>())) require(*op);
      any = any || is_kept(*op);
    }
    return any;
  }

  bool is_free_check(const Op& op) const {
    const auto is_known = [&](const Symbol& symbol) { return symbols_.contains(symbol); };
    const Effects& effects = op.effects();
    return op.as<Check>() && effects.reads.empty() &&
           std::ranges::all_of(effects.symbols, is_known);
  }

  Region swept(const Region& region) const {
    std::vector<Op> ops;
    for (const Op& op : region.ops())
      if (is_kept(op) || is_free_check(op))
        ops.push_back(op.with_each_region([&](const Region& inner) { return swept(inner); }));
    return region.with_ops(std::move(ops));
  }

  bool keeps_effects_;
  std::set<Container> live_;
  std::set<Symbol> symbols_;
  std::set<const Op*> kept_;
};

}  // namespace

Region without_dead_code(const Region& region) {
  return Pruner(region.effects().writes, {}, true)(region);
}

Region needed_for(const Region& region, const FlatSet<Container>& wanted,
                  const FlatSet<Symbol>& symbols) {
  return Pruner(wanted, symbols, false)(region);
}

}  // namespace triode::gradients
