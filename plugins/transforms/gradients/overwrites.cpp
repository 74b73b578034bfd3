#include "overwrites.hpp"

#include "draft.hpp"

namespace triode::gradients {

Sym meeting(const Access& one, const Access& other, const FlatSet<Symbol>& varying) {
  const auto twin = [&](const Sym& value) {
    return value.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
      if (other.inner.contains(symbol) || varying.contains(symbol)) return symbol.twin();
      return std::nullopt;
    });
  };
  Sym condition = one.domain && twin(other.domain);
  if (one.anywhere || other.anywhere || one.container() != other.container()) return condition;
  for (std::size_t axis = 0; axis < one.element.index.size(); ++axis)
    condition = condition && equal(one.element.index[axis], twin(other.element.index[axis]));
  return condition;
}

Overwrites::Overwrites(const Region& region, const Aliases& outside)
    : outside_(outside), inside_(Program{.body = region}) {
  std::set<Container> handed;
  if (region.effects().carries) find_fresh(region, handed);
  std::erase_if(fresh_, [&](const Container& c) { return written_late_.contains(c); });
}

void Overwrites::find_fresh(const Region& region, std::set<Container>& handed) {
  for (const Container& local : region.locals()) {
    if (local.role() == Container::Role::temporary) fresh_.insert(local);
    handed.erase(local);
  }
  for (const Op& op : region.ops()) {
    if (const auto* carry = op.as<Carry>()) {
      for (const Carry::Move& move : carry->moves) handed.insert(move.source.root());
    } else if (!op.effects().carries) {
      for (const Container& written : op.effects().writes)
        if (handed.contains(written)) written_late_.insert(written);
    } else {
      for (int round = is_sequential(op) ? 2 : 1; round > 0; --round)
        for (const Region& inner : op.regions()) find_fresh(inner, handed);
    }
  }
}

const Overwrites::Changes& Overwrites::changes_of(const Op& op) {
  const auto [entry, is_new] = changes_.try_emplace(&op.what(), Changes{op, {}, {}});
  Changes& changes = entry->second;
  if (!is_new) return changes;
  changes.stored = op.effects().carries ? stores_of(op) : op.effects().writes;
  if (op.effects().carries)
    walk(op, [&](const Op& part) {
      if (const auto* carry = part.as<Carry>())
        for (const Carry::Move& move : carry->moves) changes.rebound.insert(move.target);
    });
  return changes;
}

bool Overwrites::changes_otherwise(const Changes& changes, const Container& root) const {
  return changes.rebound.contains(root) ||
         std::ranges::any_of(changes.stored, [&](const Container& other) {
           return other.root() != root && !fresh_.contains(other.root()) &&
                  (outside_.may_share(other, root) || inside_.may_share(other, root));
         });
}

bool Overwrites::operator()(const Op& op, const Container& container) {
  const Changes& changes = changes_of(op);
  return changes.stored.contains(container.root()) || changes_otherwise(changes, container.root());
}

bool Overwrites::operator()(const Op& op, const Access& use, const Facts& facts, const Sym& when) {
  const Container& root = use.container().root();
  if (!(*this)(op, root)) return false;
  if (use.container().rank() == 0 || changes_otherwise(changes_of(op), root)) return true;
  return std::ranges::any_of(footprint(op), [&](const Access& write) {
    return write.writes() && write.container().root() == root &&
           !facts.refutes(when && meeting(use, write));
  });
}

}  // namespace triode::gradients
