// Which data must be on the device.
//
// Containers that a carry may make the same storage form a family, which is resident as a whole.

#pragma once

#include <triode/analysis/aliases.hpp>

#include "device.hpp"

namespace triode::offload {

class Residence {
 public:
  /// With whatever the program's kernels and library nodes need.
  explicit Residence(const Program& program);

  /// Makes resident what the operation would need there. A scalar that it only reads can be passed
  /// by value instead. Returns whether anything is new.
  bool add(const Op& op);

  bool is_resident(const Container& c) const { return resident_.contains(family(c)); }
  /// It has a family to be carried in.
  bool is_carried(const Container& c) const { return parents_.contains(c.root()); }
  /// Its family is written, or was never on the host, so a copy there cannot be trusted.
  bool changes(const Container& c) const { return changing_.contains(family(c)); }
  /// It may overlap another of the host's arguments, which their copies would not. So it stays at
  /// home, and visits the device for one kernel at a time.
  bool visits(const Container& c) const { return visiting_.contains(family(c)); }

  /// Whether the operation writes what it also reaches through an overlapping argument in `place`.
  /// It then cannot run on copies.
  bool sees_overlap(const Op& op, const std::string& place) const;

  /// Results stay on the device if any argument came from there.
  bool returns_on_device(const Container& result) const;

 private:
  const Container& family(const Container& container) const;
  void find_families(const Region& body);
  void find_overlaps(const Program& program);

  Aliases aliases_;
  std::map<Container, Container> parents_;
  FlatSet<Container> resident_;
  FlatSet<Container> changing_;
  FlatSet<Container> visiting_;
  FlatSet<Container> overlapping_on_device_;
  bool has_device_argument_ = false;
};

}  // namespace triode::offload
