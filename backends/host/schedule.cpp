#include <triode/host/schedule.hpp>

#include <triode/analysis/dependence.hpp>
#include <triode/analysis/strictness.hpp>

namespace triode::host {

Schedule::Schedule(const Op& nest) {
  const std::array<std::pair<std::string_view, int*>, 6> known{{{"threads", &threads},
                                                                {"dynamic", &dynamic},
                                                                {"chunks", &chunks},
                                                                {"vector", &vector},
                                                                {"lanes", &lanes},
                                                                {"stream", &stream}}};
  for (const auto& [key, value] : nest.as<Nest>()->options) {
    const auto* found = std::ranges::find(known, key, &std::pair<std::string_view, int*>::first);
    if (found == known.end())
      fail(nest.span(), "a nest on the host has no option '{}'; it has {}", key,
           join(known, ", ", [](const auto& option) { return option.first; }));
    *found->second = value;
  }
}

bool is_variable(const Container& local, const Region& owner) {
  return local.role() == Container::Role::temporary && local.rank() == 0 && !owner.exposes(local);
}

std::optional<Accumulators> accumulators_of(
    const Op& nest, const Program& program, const Aliases& aliases,
    const std::function<bool(const Container&)>& is_variable) {
  const bool in_order = order_of(*nest.as<Nest>(), program) < Nest::Order::pairwise;
  const Footprint accesses = nest.as(Nest::Kind::map) ? Footprint() : footprint(nest);
  Accumulators found;
  for (const Access& access : accesses)
    if (access.reduction) found.emplace(access.container(), *access.reduction);
  std::erase_if(found, [&](const auto& total) {
    return total.first.layout().order && is_divided_among(nest, total.first, aliases);
  });
  for (const Access& access : accesses) {
    const auto total = found.find(access.container());
    if (total == found.end()) continue;
    const auto& [target, prim] = *total;
    // With a single point, the body may legally look at the total, and then it cannot be split.
    if (access.reduction != prim || !is_variable(target) ||
        (in_order && rounds(prim, target.dtype())))
      return std::nullopt;
  }
  // A variable that just one iteration assigns cannot be handed to a thread.
  for (const Container& written : nest.effects().writes)
    if (!found.contains(written) && is_variable(written)) return std::nullopt;
  return found;
}

int divisible_dims(const Op& nest) {
  const std::vector<Dim>& dims = nest.as<Nest>()->dims;
  if (nest.effects().carries) return 0;
  return dims.size() > 1 && !dims[1].range_uses(dims[0].index) ? 2 : 1;
}

}  // namespace triode::host
