#include "sweep.hpp"

#include <triode/analysis/footprint.hpp>

namespace triode::gradients {
namespace {

/// Whether the subscripts are the indices of the dimensions, which run over the whole array.
bool spans(const std::vector<Dim>& dims, const Memlet& element) {
  const auto is_axis = [&](const Dim& dim) {
    const auto axis = std::ranges::find(element.index, Sym(dim.index));
    return axis != element.index.end() && dim.begin == 0 &&
           dim.end == element.container.shape()[axis - element.index.begin()];
  };
  return dims.size() == element.index.size() && std::ranges::all_of(dims, is_axis);
}

/// `op` as it would be if `element`, its only way to its container, were zero on entry.
std::optional<Region> from_zero(const Op& op, const Memlet& element, std::vector<Dim> dims) {
  if (spans(dims, element)) {
    const auto* sum = op.as<Tasklet>();
    if (sum && sum->reduction == Prim::add && !op.loads(element.container))
      return Region({op.with(Tasklet{element, sum->value})});
    return Region({Op(Tasklet{element, zero(element.container.dtype())}, op.span()), op});
  }
  const Nest* map = op.as(Nest::Kind::map);
  if (map == nullptr || map->body.users(element.container).empty()) return std::nullopt;
  dims.insert(dims.end(), map->dims.begin(), map->dims.end());
  const int first = map->body.users(element.container).front();
  const std::optional<Region> start = from_zero(map->body.ops()[first], element, dims);
  if (!start) return std::nullopt;
  std::vector<Op> ops = map->body.ops();
  ops.insert(ops.erase(ops.begin() + first), start->ops().begin(), start->ops().end());
  return Region({op.with_regions({map->body.with_ops(std::move(ops))})});
}

}  // namespace

bool Sweep::prepare(const Region& preparation,
                    const std::function<bool(const Effects&)>& needs_it) {
  const auto first =
      std::ranges::find_if(ops, [&](const Op& op) { return needs_it(op.effects()); });
  if (first == ops.end()) return false;
  ops.insert(first, preparation.ops().begin(), preparation.ops().end());
  locals.insert(locals.end(), preparation.locals().begin(), preparation.locals().end());
  return true;
}

bool Sweep::prepare(const Region& preparation, const Container& container) {
  return prepare(preparation, [&](const Effects& effects) { return effects.touches(container); });
}

bool Sweep::touches(const Container& container) const {
  return std::ranges::any_of(ops, [&](const Op& op) { return op.effects().touches(container); });
}

bool Sweep::clear_before_use(const Container& container, std::size_t from) {
  const auto user = std::find_if(ops.begin() + static_cast<std::ptrdiff_t>(from), ops.end(),
                                 [&](const Op& op) { return op.effects().touches(container); });
  if (user == ops.end()) return false;
  const Footprint accesses = footprint(*user, container);
  const auto is_like_first = [&](const Access& access) {
    return !access.anywhere && access.element == accesses.front().element;
  };
  std::optional<Region> both;
  if (std::ranges::all_of(accesses, is_like_first))
    both = from_zero(*user, accesses.front().element, {});
  if (!both) {
    Draft plain{user->span()};
    plain.clear(whole(container));
    plain.add(*user);
    both = plain.region();
  }
  ops.insert(ops.erase(user), both->ops().begin(), both->ops().end());
  return true;
}

void Sweep::place_clears() {
  for (; !clears_.empty(); clears_.pop_back())
    if (const auto& [from, container] = clears_.back(); !clear_before_use(container, from))
      clear(whole(container));
}

}  // namespace triode::gradients
