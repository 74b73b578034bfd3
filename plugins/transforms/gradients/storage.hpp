// Carried containers in reverse.
//
// Mostly a Carry could as well be a copy, and its adjoint is then that of a copy. Where a write
// through one name is read through another, or the size of the storage varies, the names are
// *tracked*: the forward sweep numbers each storage, and notes at each *release* which other name
// still holds what a name lets go of. The reverse sweep then gives both the same adjoint.

#pragma once

#include <set>

#include <triode/analysis/aliases.hpp>

#include "activity.hpp"
#include "shadows.hpp"
#include "slopes.hpp"

namespace triode::gradients {

/// A view keeps its storage when its base is handed another. Each such view gets a carried name of
/// its own as its base.
Region with_steady_views(const Region& region);

class Storage {
 public:
  /// Of a structured region. Throws Error if active memory has aliases that the region cannot see
  /// through.
  Storage(const Region& region, const Aliases& aliases, const Activity& active);

  /// Whether copies of the container and its aliases might behave otherwise.
  bool is_entangled(const Container& container) const {
    return entangled_.contains(container.root());
  }

  void share(const Container& copy, const Container& original) {
    if (is_entangled(original)) entangled_.insert(copy.root());
  }

  /// The region with the numbering and the releases of active storage, whose shadows become
  /// carried.
  Region tracked(const Region& region, const Activity& active, Shadows& shadows);

  static bool is_release(const Op& op);
  void reverse(const Op& release, Shadows& shadows, const Recall& recall, Draft& out) const;

  struct Release {
    std::vector<Container> names;
    std::vector<Container> survivors;
    /// For each name, those that may hold its storage: positions among the survivors and then the
    /// names.
    std::vector<std::vector<std::int64_t>> holders;
  };

 private:
  std::set<Container> entangled_;
  std::vector<Release> releases_;
};

}  // namespace triode::gradients
