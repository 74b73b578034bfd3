// The top-level statements, of a script and its neighbours, that bear on a function.
//
// A script is full of things that have no bearing on the function being compiled and could not be
// compiled themselves, so only the slice is run. Leaving out a statement that changes something
// needed would give a wrong answer, so one that might is always in.

#pragma once

#include "effects.hpp"

namespace triode::python {

class Slice {
 public:
  using Variable = std::pair<Module*, std::string>;

  /// What a statement may change, of all that is needed.
  struct Changes {
    std::set<Variable> rebound;
    /// Those through which a changed array, list or object can be reached.
    std::set<Variable> holders;
    /// A setting or a function of a library's.
    bool library = false;
  };

  /// The first root is the entry function.
  Slice(EffectAnalysis::Finder finder, const std::vector<Variable>& roots);

  bool contains(const Node& statement) const { return chosen_.contains(&statement); }
  /// Whether it has every statement that may bind the variable.
  bool covers(const Module& module, const std::string& name) const;
  /// With those of the modules that it may be the first to import.
  Changes changes(const Node& statement) const;

 private:
  void need(const Place& place);
  void need_reads(const Effects& effects, const std::set<Place>& shallow = {});
  bool is_needed(const Place& place) const;
  bool matters(const Node& statement, Thing* module) const;
  void add_writes(const Node& statement, std::set<Place>& writes, Things& imported) const;

  EffectAnalysis analysis_;
  /// The fields of modules, classes and libraries are needed one by one, and other things whole.
  std::set<Place> places_;
  Things things_;
  std::set<const Node*> chosen_;
};

bool is_star_import(const Node& statement);

}  // namespace triode::python
