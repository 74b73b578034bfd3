// Boxes: one interval for each axis of an array, and buffers that stand in for them.
//
// A bounding box may hold elements that no access touches. That is safe for "might touch" and
// wrong for "overwrites", so a rewrite that copies a box back must also copy it in, unless covers()
// says otherwise. A box never reaches outside its array, even if the accesses are guarded or their
// ranges are empty; it may then be empty itself, with an end before its beginning.

#pragma once

#include <triode/analysis/footprint.hpp>

namespace triode {

/// Half-open.
struct Interval {
  Sym begin;
  Sym end;
};

using Box = std::vector<Interval>;

/// Around one or more accesses to one container, in the symbols that are defined outside them.
Box bounding_box(const Footprint& accesses, const Facts& facts);

/// The condition that each subscript lies within its axis.
Sym in_bounds(const Memlet& element);

/// Whether the facts show that the element exists, so that it may be read unasked.
bool exists(const Memlet& element, const Facts& facts);

/// A bound on `value` as the indices of `dims` run through their ranges, if it is linear in each.
std::optional<Sym> largest(Sym value, std::span<const Dim> dims);

/// A dense temporary that holds a box of an array. Its extents are constants where a small one
/// bounds the box, and axes of one element are left out.
class Buffer {
 public:
  Buffer(std::string name, Container array, Box box, const Facts& facts);

  const Container& container() const { return buffer_; }

  /// `op` with its accesses to the array, which must lie in the box, going to the buffer.
  Op redirect(const Op& op) const;

  /// A map over the box. `make` is given an element of the array and its place in the buffer.
  Op each(const std::function<Tasklet(const Memlet&, const Memlet&)>& make, const Span& span) const;

 private:
  Index place(const Index& element) const;

  Container array_;
  Box box_;
  std::vector<int> axes_;
  Container buffer_;
};

}  // namespace triode
