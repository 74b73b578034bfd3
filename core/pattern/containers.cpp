#include <triode/pattern/containers.hpp>

#include <triode/analysis/liveness.hpp>

namespace triode {
namespace {

using enum ContainerNode::Condition;

/// Null if the condition holds. Otherwise it completes a sentence about the container.
const char* objection(ContainerNode::Condition condition, const Container& c, const Cursor& op,
                      const Cursor& partner) {
  const Region& region = op.region();
  const auto another = [&](const auto& test) {
    return std::ranges::any_of(region.users(c), [&](int position) {
      return position != op.position() && test(region.ops()[position]);
    });
  };
  const auto writes = [&](const Op& user) { return user.effects().writes.contains(c); };
  switch (condition) {
    case temporary:
      if (!region.owns(c)) return "is needed outside this region";
      return is_private(c, op) ? nullptr : "is returned, carried or viewed";
    case starts: return region.users(c).front() < op.position() ? "is used before this" : nullptr;
    case ends: return region.users(c).back() > op.position() ? "is needed afterwards" : nullptr;
    case one_way:
      return op->effects().reads.contains(c) && writes(*op) ? "is updated in place" : nullptr;
    case fixed_elsewhere: return another(writes) ? "is changed elsewhere" : nullptr;
    case by_element: {
      const auto takes = [&](const Op& user) { return calls_touch(user, c); };
      return takes(*op) || another(takes) ? "is an operand of a library node" : nullptr;
    }
    case handed_over:
      if (region.users(c).size() > 2) return "has other users";
      return partner->effects().touches(c) && writes(*op) != writes(*partner)
                 ? nullptr
                 : "does not just pass from one to the other";
  }
  return nullptr;
}

/// Calls `visit` with each candidate and the number of conditions that it meets before one fails.
template <class Visit>
void try_each(const ContainerNode& node, const Site& site, Visit visit) {
  const Cursor& op = site.at(node.op);
  for (const Container& c : node.is_written ? op->effects().writes : op->effects().reads) {
    if (node.accepts && !node.accepts(c)) continue;
    std::size_t met = 0;
    while (met < node.conditions.size() &&
           objection(node.conditions[met], c, op, site.at(node.partner)) == nullptr)
      ++met;
    visit(c, met);
  }
}

}  // namespace

std::optional<Container> Containers::named(const std::string& name) const {
  const auto found = name.empty() ? begin() : std::ranges::find(*this, name, &Container::name);
  return found == end() ? std::nullopt : std::optional(*found);
}

std::optional<Containers> ContainerNode::find(const Site& site) const {
  Containers found;
  try_each(*this, site, [&](const Container& c, std::size_t met) {
    if (met == conditions.size()) found.push_back(c);
  });
  const bool enough =
      is_exhaustive ? found.size() == site.at(op)->effects().writes.size() : !found.empty();
  return enough ? std::optional(std::move(found)) : std::nullopt;
}

Verdict ContainerNode::check(const Site& site) const {
  if (find(site)) return legal;
  const Container* nearest = nullptr;
  std::size_t most = 0;
  try_each(*this, site, [&](const Container& c, std::size_t met) {
    if (met < conditions.size() && (nearest == nullptr || met > most))
      std::tie(nearest, most) = std::pair(&c, met);
  });
  const Cursor& at = site.at(op);
  if (nearest == nullptr)
    return refuse(at->span(), "it {} no {}",
                  is_exhaustive ? "writes what is"
                  : is_written  ? "writes"
                                : "reads",
                  noun);
  return refuse(at->span(), "'{}' {}", *nearest,
                objection(conditions[most], *nearest, at, site.at(partner)));
}

std::vector<Cursor> other_users(const Cursor& op, const Container& container) {
  std::vector<Cursor> users;
  for (const int position : op.region().users(container))
    if (position != op.position()) users.push_back(op.sibling(position));
  return users;
}

}  // namespace triode
