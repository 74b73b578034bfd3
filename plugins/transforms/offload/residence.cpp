#include "residence.hpp"

#include <triode/analysis/footprint.hpp>

namespace triode::offload {

Residence::Residence(const Program& program) : aliases_(program) {
  find_families(program.body);
  const auto settle = [&](const Container& container) {
    if (!is_on_device(container)) return;
    resident_.insert(family(container));
    changing_.insert(family(container));
  };
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    has_device_argument_ = has_device_argument_ || (array && is_on_device(*array));
    if (array) settle(*array);
  }
  walk(program.body, [&](const Op& op) {
    if (!op.regions().empty()) return;
    for (const Container& read : op.effects().reads) settle(read);
    for (const Container& written : op.effects().writes) {
      settle(written);
      if (!op.as<Carry>()) changing_.insert(family(written));
    }
  });
  find_overlaps(program);
  walk(program.body, [&](const Op& op) {
    if (runs_on_device(op)) add(op);
    for (const Container& read : op.as<Return>() ? op.effects().exposed : FlatSet<Container>())
      if (returns_on_device(read)) resident_.insert(family(read));
  });
}

const Container& Residence::family(const Container& container) const {
  const auto found = parents_.find(container.root());
  if (found == parents_.end()) return container.root();
  return found->second == found->first ? found->second : family(found->second);
}

void Residence::find_families(const Region& body) {
  walk(body, [&](const Op& op) {
    if (!op.as<Carry>()) return;
    for (const auto& [target, source] : op.as<Carry>()->moves) {
      const Container first = family(target);
      const Container second = family(source);
      parents_.insert_or_assign(first, first);
      parents_.insert_or_assign(second, first);
    }
  });
}

void Residence::find_overlaps(const Program& program) {
  for (const auto& [a, b] : program.overlaps) {
    if (a.place() != b.place() || (!changes(a) && !changes(b))) continue;
    for (const Container& array : {a, b})
      (is_on_device(a) ? overlapping_on_device_ : visiting_).insert(family(array));
  }
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter);
        array && is_on_device(*array) && visits(*array))
      fail(
          "'{}' lies on the device, and shares a variable with overlapping arrays on the host; "
          "pass them all on one side",
          *array);
}

bool Residence::add(const Op& op) {
  bool grown = false;
  for (const Access& access : footprint(op)) {
    const Container& container = access.container();
    const bool by_value = container.rank() == 0 && !access.writes() && !op.as<Call>() &&
                          !op.effects().exposed.contains(container);
    if (!by_value) grown = resident_.insert(family(container)) || grown;
  }
  return grown;
}

bool Residence::sees_overlap(const Op& op, const std::string& place) const {
  const FlatSet<Container>& suspects = place.empty() ? visiting_ : overlapping_on_device_;
  if (suspects.empty()) return false;
  for (const Container& written : op.effects().writes)
    for (const Container& other : op.effects().touched())
      if (suspects.contains(family(written)) && other.root() != written.root() &&
          aliases_.may_share(written, other))
        return true;
  return false;
}

bool Residence::returns_on_device(const Container& result) const {
  const Container& root = result.root();
  const bool hosts_own = root.role() == Container::Role::argument && !is_on_device(root);
  return has_device_argument_ && !hosts_own && !visits(root);
}

}  // namespace triode::offload
