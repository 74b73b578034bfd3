#include "adjoint_nests.hpp"

#include "gathers.hpp"
#include "overwrites.hpp"

namespace triode::gradients {
namespace {

/// A proof for each pair of so many accesses would take too long.
constexpr std::size_t most_compared = 12;

/// Whether some subscript is the same in all of them, and moves with the first index alone.
bool is_divided(const Footprint& accesses, const Symbol& index) {
  const Access& first = accesses.front();
  for (std::size_t axis = 0; axis < first.element.index.size(); ++axis) {
    const Sym& subscript = first.element.index[axis];
    const Sym step = subscript.slope(index).value_or(0);
    const auto agrees = [&](const Access& other) {
      return !other.anywhere && other.container() == first.container() &&
             other.element.index[axis] == subscript;
    };
    if (step.constant().value_or(0) != 0 &&
        !(subscript - step * index).symbols().intersects(first.inner) &&
        std::ranges::all_of(accesses, agrees))
      return true;
  }
  return false;
}

/// For its first dimension. The original's iterations were independent, so only sums can meet.
Nest::Kind kind_for(const Op& nest, const Facts& facts) {
  const Symbol& index = nest.as<Nest>()->dims.front().index;
  std::map<Container, Footprint> by_root;
  for (const Access& access : footprint(nest)) by_root[access.container().root()].push_back(access);
  const auto is_sum = [](const Access& access) { return access.reduction.has_value(); };
  Nest::Kind kind = Nest::Kind::map;
  for (const auto& entry : by_root) {
    const Footprint& accesses = entry.second;
    if (std::ranges::none_of(accesses, is_sum) || is_divided(accesses, index)) continue;
    const auto meets_another = [&](const Access& sum) {
      return is_sum(sum) && std::ranges::any_of(accesses, [&](const Access& other) {
               return !facts.refutes(!equal(index, index.twin()) && meeting(sum, other));
             });
    };
    if (accesses.size() <= most_compared && std::ranges::none_of(accesses, meets_another)) continue;
    if (!std::ranges::all_of(accesses, is_sum)) return Nest::Kind::loop;
    kind = Nest::Kind::reduce;
  }
  return kind;
}

Op with_kinds(const Op& nest, const Facts& facts) {
  const Nest& old = *nest.as<Nest>();
  const Nest::Kind kind = kind_for(nest, facts);
  Nest result{kind, {old.dims.front()}, old.body};
  if (kind != Nest::Kind::map) result.order = Nest::Order::open;
  if (old.dims.size() == 1) return nest.with(result);
  const Op inner = with_kinds(inside(nest, 1).ops().front(), facts.with(result.dims));
  const Nest& rest = *inner.as<Nest>();
  const bool joins = rest.kind == kind && kind != Nest::Kind::loop;
  if (joins) result.dims.insert(result.dims.end(), rest.dims.begin(), rest.dims.end());
  result.body = joins ? rest.body : Region({inner});
  return nest.with(result);
}

/// `shared` are the containers that a reduce around the region may write.
Region with_plain_sums(const Region& region, const FlatSet<Container>& shared) {
  return region.with_each_op([&](const Op& op) {
    const auto* sum = op.as<Tasklet>();
    if (sum && sum->reduction == Prim::add && !shared.contains(sum->target.container.root()))
      return op.with(Tasklet{sum->target, Expr(sum->target) + sum->value});
    FlatSet<Container> inside = shared;
    if (op.as(Nest::Kind::reduce)) inside.merge(op.effects().writes);
    return op.with_each_region([&](const Region& body) { return with_plain_sums(body, inside); });
  });
}

}  // namespace

Region parallel_adjoint(const Op& nest, const Facts& facts) {
  const Gathered parts = gathered(nest, facts);
  Draft out;
  out.add(parts.before);
  if (!parts.rest.effects().writes.empty()) out.add(with_kinds(parts.rest, facts));
  out.add(parts.after);
  out.locals.insert(out.locals.end(), parts.between.begin(), parts.between.end());
  return out.region();
}

Region with_plain_sums(const Region& region) { return with_plain_sums(region, {}); }

}  // namespace triode::gradients
