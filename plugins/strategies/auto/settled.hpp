// Remembers the operations in which a phase found nothing to do, so that the optimiser's work
// follows its changes and not the size of the program.
//
// A change unsettles what it makes, and whatever shares data with what it makes or removes. That is
// a guess at what it may open up: a wrong guess misses a step, and cannot cause a wrong one.

#pragma once

#include <unordered_map>

#include <triode/plugin/transformation.hpp>

namespace triode::strategies {

class Settled {
 public:
  /// With everything inside it. Phases are given by number, and nothing is remembered past 64.
  bool contains(const Op& op, int phase) const;
  void insert(const Op& op, int phase);
  void update(const Region& before, const Region& after);

 private:
  struct Entry {
    Op op;  ///< Held so that no other takes its address.
    std::uint64_t phases;
  };
  struct Change {
    FlatSet<Container> containers;
    FlatSet<Symbol> symbols;
  };

  void update(const Region& before, const Region& after, Change& change);
  void erase(const Op& op) { entries_.erase(&op.what()); }
  /// The operation, and the first or last few inside it that use the container.
  void erase_users(const Op& op, const Container& container, bool last);

  std::unordered_map<const void*, Entry> entries_;
};

}  // namespace triode::strategies
