// The top-level statements of a module that bear on a name.
//
// A script is full of things that have no bearing on the function being compiled and could not be
// compiled themselves, so only the slice is run. Leaving out a statement that changes a needed
// array would give a wrong answer, so one that might is always in.

#pragma once

#include "scopes.hpp"

namespace triode::python {

class ModuleSlice {
 public:
  /// Calls to `entry` are the script's own runs of what is being compiled, and do not count.
  ModuleSlice(const Node& module, const std::string& name, std::string entry);

  /// In order, since they lie in one array.
  const std::set<const Node*>& statements() const { return chosen_; }

  /// The variables that a statement binds, or whose contents it may change.
  const NameSet& changes(const Node& statement) const { return changes_.at(&statement); }

 private:
  using Visited = std::set<const Node*>;

  NameSet sources(const Node& value) const;
  void find_aliases(const Node& node);
  bool runs_entry(const Node& function) const;
  void mutations(const Node& node, NameSet& names, Visited& visited) const;
  void call_mutations(const Node& call, bool for_effect, NameSet& names, Visited& visited) const;
  NameSet find_changes(const Node& statement) const;
  void consider(const Node& statement);

  std::string entry_;
  NameSet needed_;
  NameSet imported_;
  std::map<std::string, const Node*> functions_;
  /// For each variable, those with which it may share an array or a list.
  std::map<std::string, NameSet> aliases_;
  std::map<const Node*, NameSet> changes_;
  std::set<const Node*> chosen_;
};

}  // namespace triode::python
