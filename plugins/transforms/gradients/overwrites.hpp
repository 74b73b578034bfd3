// Whether an operation may change a value that something has read.

#pragma once

#include <map>
#include <set>

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/footprint.hpp>

namespace triode::gradients {

/// The condition under which the two touch one element. The inner symbols of `other` appear in it
/// as their twins, and so do those in `varying`.
Sym meeting(const Access& one, const Access& other, const FlatSet<Symbol>& varying = {});

class Overwrites {
 public:
  /// `outside` has the aliases that arise outside the region.
  Overwrites(const Region& region, const Aliases& outside);

  /// At any of its iterations, or with `when`, at those for whose twins that holds.
  bool operator()(const Op& op, const Access& use, const Facts& facts, const Sym& when = 1);
  /// The same for any element of a container.
  bool operator()(const Op& op, const Container& container);

 private:
  /// To the effects, a Carry writes its source. Here it changes only what its target stands for.
  struct Changes {
    Op op;
    FlatSet<Container> stored;
    FlatSet<Container> rebound;
  };

  const Changes& changes_of(const Op& op);
  bool changes_otherwise(const Changes& changes, const Container& root) const;
  void find_fresh(const Region& region, std::set<Container>& handed);

  const Aliases& outside_;
  Aliases inside_;
  /// The temporaries that are complete before any other name gets their storage.
  std::set<Container> fresh_;
  std::set<Container> written_late_;
  std::map<const void*, Changes> changes_;
};

}  // namespace triode::gradients
