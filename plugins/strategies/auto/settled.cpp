#include "settled.hpp"

#include <triode/ir/nests.hpp>

namespace triode::strategies {
namespace {

/// A container may have any number of users, and only this many on each side are likely to care.
constexpr std::size_t nearest = 6;

std::uint64_t bit(int phase) {
  return phase < 64 ? std::uint64_t{1} << static_cast<unsigned>(phase) : 0;
}

bool holds(std::span<const Op> ops, const Op& op) {
  return std::ranges::any_of(ops, [&](const Op& other) { return other.is(op); });
}

}  // namespace

bool Settled::contains(const Op& op, int phase) const {
  const auto found = entries_.find(&op.what());
  return found != entries_.end() && (found->second.phases & bit(phase)) != 0;
}

void Settled::insert(const Op& op, int phase) {
  entries_.try_emplace(&op.what(), Entry{op, 0}).first->second.phases |= bit(phase);
}

void Settled::update(const Region& before, const Region& after) {
  Change change;
  update(before, after, change);
}

void Settled::erase_users(const Op& op, const Container& container, bool last) {
  erase(op);
  for (const Region& region : op.regions()) {
    const std::span<const int> users = region.users(container);
    const std::size_t count = std::min(users.size(), op.as<Branch>() ? 2 : nearest);
    for (const int position : last ? users.last(count) : users.first(count))
      erase_users(region.ops()[position], container, last);
  }
}

void Settled::update(const Region& before, const Region& after, Change& change) {
  std::span<const Op> old = before.ops();
  std::span<const Op> now = after.ops();
  while (!old.empty() && !now.empty() && old.front().is(now.front()))
    old = old.subspan(1), now = now.subspan(1);
  while (!old.empty() && !now.empty() && old.back().is(now.back()))
    old = old.first(old.size() - 1), now = now.first(now.size() - 1);
  if (old.empty() && now.empty()) return;

  const bool descended = old.size() == 1 && now.size() == 1 && !old.front().regions().empty() &&
                         same_scope(old.front(), now.front()) &&
                         old.front().expressions() == now.front().expressions();
  if (descended) {
    erase(old.front());
    for (std::size_t arm = 0; arm < old.front().regions().size(); ++arm)
      update(old.front().regions()[arm], now.front().regions()[arm], change);
  } else {
    for (const auto& [ops, others] : {std::pair(old, now), std::pair(now, old)}) {
      for (const Op& op : ops) {
        if (holds(others, op)) continue;
        walk(op, [&](const Op& part) { erase(part); });
        change.containers.merge(op.effects().reads);
        change.containers.merge(op.effects().writes);
        change.symbols.merge(op.effects().symbols);
      }
    }
  }

  const auto first = static_cast<int>(now.data() - after.ops().data());
  if (first > 0) erase(after.ops()[first - 1]);
  for (const Container& container : change.containers) {
    const std::span<const int> users = after.users(container);
    const std::size_t next = std::ranges::lower_bound(users, first) - users.begin();
    // Nothing is gained or lost by an argument's later users.
    const bool temporary = container.role() != Container::Role::argument;
    const std::size_t end = std::min(users.size(), next + (temporary ? nearest : 0));
    for (std::size_t k = next - std::min(next, temporary ? nearest : 1); k < end; ++k)
      if (users[k] != first || !descended) erase_users(after.ops()[users[k]], container, k < next);
  }
  for (const Op& op : std::span(after.ops()).first(first))
    if (op.as<Let>() && change.symbols.contains(op.as<Let>()->symbol)) erase(op);
}

}  // namespace triode::strategies
