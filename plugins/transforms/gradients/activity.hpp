// Activity: which memory has a derivative that matters.
//
// Memory is active if it may depend on a source and a sink may depend on it. The analysis ignores
// the order of operations, and takes containers that hand storage to each other as one.

#pragma once

#include <map>
#include <set>

#include <triode/ir/op.hpp>

namespace triode::gradients {

class Activity {
 public:
  /// Throws Error if the bits of a varying number are read as another type.
  Activity(const Region& region, const std::vector<Container>& sources,
           const std::vector<Container>& sinks, int level);

  bool operator()(const Container& container) const { return active_.contains(container.root()); }
  bool operator()(const Window& window) const { return (*this)(window.memlet.container); }
  /// Whether a derivative reaches it from active memory.
  bool operator()(const Expr& expr) const;
  /// Whether it, or anything inside it, writes active memory or hands it on.
  bool operator()(const Op& op) const;

  const std::set<Container>& roots() const { return active_; }
  /// For a root that stands in for an active one.
  void add(const Container& root) { active_.insert(root); }

 private:
  int level_;
  std::set<Container> active_;
};

}  // namespace triode::gradients
