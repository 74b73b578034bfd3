#include <triode/analysis/isolation.hpp>

#include <triode/analysis/aliases.hpp>
#include <triode/ir/nests.hpp>

namespace triode {

Verdict reached_by_name(const Cursor& op, const Container& container) {
  Footprint named;
  Footprint others;
  for (const Access& access : footprint(*op)) {
    const bool own = access.container() == container;
    if (own && access.anywhere) return refuse(access.span, "'{}' is used whole here", container);
    (own ? named : others).push_back(access);
  }
  return independent(named, others, op);
}

bool written_in_parallel(const Cursor& op, const Container& container) {
  FlatSet<Container> root;
  root.insert(container.root());
  for (std::optional<Cursor> up = op.parent(); up; up = up->parent()) {
    const Op& around = **up;
    if (is_unordered(around) && op.aliases().may_share(around.effects().writes, root)) return true;
  }
  return false;
}

Verdict keeps_iterations_apart(const Cursor& op, const Region& replacement,
                               const Container& container) {
  if (!written_in_parallel(op, container)) return legal;
  const std::optional<Cursor> parent = op.parent();
  const Op changed = parent_with(op, replacement);
  if (const auto* nest = changed.as<Nest>(); nest && nest->kind != Nest::Kind::loop) {
    Footprint accesses = footprint(changed);
    std::erase_if(accesses, [&](const Access& access) {
      return !op.aliases().may_share(access.container(), container);
    });
    Sym distinct = 0;
    for (const Dim& dim : nest->dims) distinct = distinct || Sym(dim.index) < dim.index.twin();
    const auto rule = nest->kind == Nest::Kind::map ? Reductions::conflict : Reductions::commute;
    if (Verdict apart = independent(accesses, accesses, *parent, distinct, rule); apart.refused())
      return std::move(apart).note(changed.span(), "in two iterations of this {}", nest->kind);
  }
  return keeps_iterations_apart(*parent, Region({changed}), container);
}

bool holds_check(const Op& op) {
  const auto checks = [](const Op& part) {
    return part.as<Check>() || !part.effects().exceptions.empty();
  };
  return op.effects().raises && holds(op, checks);
}

}  // namespace triode
