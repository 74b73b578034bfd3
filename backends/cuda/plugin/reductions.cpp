#include "reductions.hpp"

#include <triode/analysis/box.hpp>
#include <triode/analysis/dependence.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/pairwise.hpp>

#include "../prelude/context.h"

namespace triode::cuda {
namespace {

/// Nothing if that cannot be told from outside the nest.
std::optional<Sym> when_touched(const Access& access) {
  const auto varies = [&](const Sym& subscript) {
    return subscript.symbols().intersects(access.inner);
  };
  if (std::ranges::any_of(access.element.index, varies)) return std::nullopt;
  return in_bounds(access.element);
}

std::optional<std::vector<Reductions::Total>> totals_in(const Footprint& accesses) {
  std::vector<Reductions::Total> totals;
  for (const Access& access : accesses) {
    if (access.anywhere || !access.reduction || access.reduction != accesses.front().reduction)
      return std::nullopt;
    const std::optional<Sym> touched = when_touched(access);
    if (!touched) return std::nullopt;
    if (std::ranges::count(totals, access.element, &Reductions::Total::element) == 0)
      totals.push_back({access.element, *access.reduction, *touched});
  }
  return totals;
}

}  // namespace

std::vector<Container> totals_with_tree(const Nest& nest, const Program& program) {
  std::vector<Container> totals;
  for (const int position : program.strict ? pairwise_sums(nest) : std::vector<int>())
    totals.push_back(nest.body.ops()[position].as<Tasklet>()->target.container);
  return totals;
}

std::optional<Container> tallied_by(const Op& nest, const FlatSet<Container>& atomic,
                                    const Aliases& aliases) {
  const Footprint all = footprint(nest);
  for (const Access& access : all) {
    const Container& array = access.container();
    const auto only_adds = [&](const Access& other) {
      return other.container() == array ? other.reduction == Prim::add && !other.anywhere
                                        : !aliases.may_share(other.container(), array);
    };
    if (atomic.contains(array.root()) && array.layout().order && !is_complex(array.dtype()) &&
        size_of(array.dtype()) >= 4 && std::ranges::all_of(all, only_adds))
      return array;
  }
  return std::nullopt;
}

bool has_local_arrays(const Op& nest) {
  return holds(nest, [](const Op& part) {
    return std::ranges::any_of(part.regions(), [](const Region& region) {
      return !std::ranges::all_of(region.locals(), &Container::is_scalar);
    });
  });
}

std::optional<Reductions> reductions_of(const Op& nest, const Program& program,
                                        const Aliases& aliases, const FlatSet<Container>& settled) {
  Reductions found;
  if (!nest.as(Nest::Kind::reduce)) return found;
  const bool in_order = order_of(*nest.as<Nest>(), program) < Nest::Order::pairwise;
  const FlatSet<Container> trees(totals_with_tree(*nest.as<Nest>(), program));
  // The host could not bound their sizes over the range of a leaf.
  if (!trees.empty() && has_local_arrays(nest)) return std::nullopt;
  const Footprint all = footprint(nest);
  FlatSet<Container> seen;
  for (const Container& total : settled)
    if (!trees.contains(total)) seen.insert(total);
  for (const Access& access : all) {
    const Container& array = access.container();
    if (!access.reduction || !seen.insert(array)) continue;
    if (array.layout().order && is_divided_among(nest, array, aliases)) continue;

    Footprint own;
    bool alone = true;
    for (const Access& other : all) {
      if (other.container() == array) own.push_back(other);
      if (other.container() != array && aliases.may_share(other.container(), array)) alone = false;
    }
    const auto totals = alone ? totals_in(own) : std::nullopt;
    const bool registers = totals && found.totals.size() + totals->size() <= triode_gpu_most_totals;
    if (!registers && trees.contains(array)) return std::nullopt;
    for (const Access& other : own) {
      if (!other.reduction) continue;
      // A view that is made within the nest may have another type.
      const bool complex = is_complex(array.dtype()) || other.anywhere;
      if (in_order && (rounds(*other.reduction, array.dtype()) || other.anywhere))
        return std::nullopt;
      if (!registers && complex && other.reduction == Prim::mul) return std::nullopt;
    }
    if (registers) found.totals.insert(found.totals.end(), totals->begin(), totals->end());
    if (!registers) found.atomic.insert(array.root());
  }
  return found;
}

}  // namespace triode::cuda
