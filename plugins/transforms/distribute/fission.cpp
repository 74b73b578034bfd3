#include "fission.hpp"

#include <triode/analysis/dependence.hpp>
#include <triode/ir/remap.hpp>

namespace triode::distribute {
namespace {

/// Branches on symbols go inside the nests that they guard.
Region with_guards_inside(const Region& body) {
  std::vector<Op> ops;
  std::vector<Container> locals = body.locals();
  for (const Op& op : body.ops()) {
    const auto* branch = op.as<Branch>();
    const auto defines = [](const Op& part) { return part.as<Let>() || part.as<Check>(); };
    if (!branch || !branch->condition.symbolic() || !branch->otherwise.empty() ||
        std::ranges::none_of(branch->then.ops(), is_unordered) ||
        std::ranges::any_of(branch->then.ops(), defines)) {
      ops.push_back(op);
      continue;
    }
    const auto guard = [&](const Region& part) { return op.with(Branch{branch->condition, part}); };
    for (const Op& part : branch->then.ops())
      ops.push_back(is_unordered(part) ? part.with_regions({Region({guard(part.as<Nest>()->body)})})
                                       : guard(Region({part})));
    locals.insert(locals.end(), branch->then.locals().begin(), branch->then.locals().end());
  }
  return Region(std::move(ops), std::move(locals));
}

Op joined(const Op& outer, const Region& body) {
  Nest nest = *outer.as<Nest>();
  nest.body = body;
  if (body.ops().size() == 1 && body.locals().empty() && is_unordered(body.ops().front())) {
    const Nest& inner = *body.ops().front().as<Nest>();
    if (inner.kind == Nest::Kind::reduce)
      nest.order = nest.kind == Nest::Kind::map ? inner.order : std::min(nest.order, inner.order);
    nest.kind = std::max(nest.kind, inner.kind);
    nest.dims.insert(nest.dims.end(), inner.dims.begin(), inner.dims.end());
    nest.body = inner.body;
  }
  return Remap().refresh_definitions()(outer.with(std::move(nest)));
}

}  // namespace

std::optional<Region> taken_apart(const Op& op, bool finely) {
  if (!is_unordered(op)) return std::nullopt;
  const std::vector<Dim>& dims = op.as<Nest>()->dims;
  const Region body = with_guards_inside(op.as<Nest>()->body);
  const bool has_nests = std::ranges::any_of(body.ops(), is_unordered);
  std::vector<std::vector<Op>> groups;
  for (const Op& part : body.ops()) {
    // What follows relies on these.
    if (part.as<Let>() || part.as<Check>() || part.effects().carries) return std::nullopt;
    if (groups.empty() || is_unordered(part) || is_unordered(groups.back().back()) || !has_nests)
      groups.emplace_back();
    groups.back().push_back(part);
  }
  if (!has_nests && (!finely || groups.size() < 2)) return std::nullopt;

  Shape points;
  Index point;
  for (const Dim& dim : dims) {
    points.push_back(max(dim.extent(), 0));
    point.push_back(dim.index - dim.begin);
  }
  Remap expanded;
  std::vector<Container> arrays;
  for (const Container& local : body.locals()) {
    if (local.role() != Container::Role::temporary || body.exposes(local) ||
        !op.effects().symbols.includes(local.symbols()) ||
        is_rectangular(dims, op.span()).refused())
      return std::nullopt;
    Shape shape = points;
    shape.insert(shape.end(), local.shape().begin(), local.shape().end());
    arrays.push_back(Container::temporary(local.name(), local.dtype(), shape));
    expanded.set(local, arrays.back(), [&](const Index& own) {
      Index index = point;
      index.insert(index.end(), own.begin(), own.end());
      return index;
    });
  }
  std::vector<Op> ops;
  for (const std::vector<Op>& group : groups) ops.push_back(joined(op, expanded(Region(group))));
  return Region(std::move(ops), std::move(arrays));
}

}  // namespace triode::distribute
