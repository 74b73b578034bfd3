#include "digraph.hpp"

#include <algorithm>
#include <utility>

namespace triode::sdfg {

Digraph::Digraph(const Json& region) : out_(field(region, "nodes").size()), in_(out_.size()) {
  if (out_.empty()) return;
  std::vector<int> entries(out_.size());
  for (const Json& edge : field(region, "edges")) {
    out_.at(id_in(field(edge, "src"))).push_back(static_cast<int>(targets_.size()));
    ++entries.at(targets_.emplace_back(id_in(field(edge, "dst"))));
  }
  const int named =
      id_in(field(region, region.contains("start_block") ? "start_block" : "start_state"));
  const auto source = std::ranges::find(entries, 0);
  const bool is_clear =
      std::ranges::count(entries, 0) == 1 || (named < 0 && source != entries.end());
  number_from(is_clear ? static_cast<int>(source - entries.begin()) : std::max(named, 0));
  for (const int node : order_)
    for (const int edge : out_[node]) in_[target(edge)].push_back(node);
  find_dominators();
}

/// In reverse postorder.
void Digraph::number_from(int start) {
  position_.assign(out_.size(), -1);
  position_.at(start) = 0;
  for (std::vector<std::pair<int, std::size_t>> path{{start, 0}}; !path.empty();) {
    const int node = path.back().first;
    if (path.back().second == out_[node].size()) {
      order_.push_back(node);
      path.pop_back();
    } else if (const int next = target(out_[node][path.back().second++]); position_[next] < 0) {
      position_[next] = 0;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order_);
  for (int k = 0; k < std::ssize(order_); ++k) position_[order_[k]] = k;
}

/// By Cooper, Harvey and Kennedy's iteration.
void Digraph::find_dominators() {
  dominator_.assign(out_.size(), -1);
  dominator_[start()] = start();
  for (bool changed = true; std::exchange(changed, false);) {
    for (const int node : order_) {
      int common = -1;
      for (int other : node == start() ? std::vector<int>() : in_[node]) {
        if (dominator_[other] < 0) continue;
        while (common >= 0 && common != other) {
          int& later = position_[common] > position_[other] ? common : other;
          later = dominator_[later];
        }
        common = other;
      }
      if (common >= 0) changed |= std::exchange(dominator_[node], common) != common;
    }
  }
}

bool Digraph::dominates(int a, int b) const {
  while (position_[b] > position_[a]) b = dominator_[b];
  return a == b;
}

bool Digraph::is_reducible() const {
  return std::ranges::all_of(order_, [&](int node) {
    return std::ranges::all_of(in_[node], [&](int from) {
      return position_[from] < position_[node] || dominates(node, from);
    });
  });
}

bool Digraph::is_header(int node) const {
  return std::ranges::any_of(in_[node],
                             [&](int from) { return position_[from] >= position_[node]; });
}

bool Digraph::is_merge(int node) const {
  return std::ranges::count_if(in_[node],
                               [&](int from) { return position_[from] < position_[node]; }) > 1;
}

std::vector<int> Digraph::children(int node) const {
  std::vector<int> found = order_;
  std::erase_if(found, [&](int other) { return other == node || dominator_[other] != node; });
  return found;
}

std::vector<int> Digraph::merges_under(int node) const {
  std::vector<int> found = children(node);
  std::erase_if(found, [&](int child) { return !is_merge(child); });
  return found;
}

std::vector<bool> Digraph::loop_of(int header) const {
  std::vector<bool> inside(out_.size());
  inside[header] = true;
  std::vector<int> pending = in_[header];
  std::erase_if(pending, [&](int from) { return position_[from] < position_[header]; });
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (!inside[node]) pending.insert(pending.end(), in_[node].begin(), in_[node].end());
    inside[node] = true;
  }
  return inside;
}

}  // namespace triode::sdfg
