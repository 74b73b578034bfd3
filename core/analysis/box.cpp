#include <triode/analysis/box.hpp>

#include <triode/ir/remap.hpp>

namespace triode {
namespace {

using Kind = Atom::Kind;
using Bound = std::optional<Sym>;

/// A larger bound on an extent may be far above it, and would waste memory.
constexpr std::int64_t widest_fixed = 4096;

Bound bound(const Sym& value, const Dim& dim, bool upper, const Facts& facts);

Bound bound(const Atom& atom, const Dim& dim, bool upper, const Facts& facts) {
  const auto x = atom.operands();
  if (atom.kind() == Kind::min || atom.kind() == Kind::max) {
    const Bound a = bound(x[0], dim, upper, facts);
    const Bound b = bound(x[1], dim, upper, facts);
    return a && b ? Bound(combine(atom.kind(), std::vector{*a, *b})) : std::nullopt;
  }
  if (atom.kind() != Kind::floor_div && atom.kind() != Kind::mod) return std::nullopt;
  if (x[1].uses(dim.index) || !facts.proves(x[1] > 0)) return std::nullopt;
  if (atom.kind() == Kind::mod) return upper ? x[1] - 1 : 0;
  const Bound dividend = bound(x[0], dim, upper, facts);
  return dividend ? Bound(floor_div(*dividend, x[1])) : std::nullopt;
}

/// What `value` stays above or below while the index of `dim` runs through its range.
Bound bound(const Sym& value, const Dim& dim, bool upper, const Facts& facts) {
  if (!value.uses(dim.index)) return value;
  if (const std::optional<Sym> slope = value.slope(dim.index)) {
    const bool rising = facts.proves(*slope >= 0);
    if (!rising && !facts.proves(*slope <= 0)) return std::nullopt;
    return value.substitute(dim.index, rising == upper ? dim.end - 1 : dim.begin);
  }
  Sym total = value.offset();
  for (const Term& term : value.terms()) {
    const Sym part = Sym::sum(0, {term});
    if (!part.uses(dim.index) || part.slope(dim.index)) {
      const Bound linear = bound(part, dim, upper, facts);
      if (!linear) return std::nullopt;
      total = total + *linear;
    } else {
      const Bound atom = bound(term.factors.front(), dim, upper == (term.coefficient > 0), facts);
      if (!atom || term.factors.size() > 1) return std::nullopt;
      total = total + term.coefficient * *atom;
    }
  }
  return total;
}

/// The least or the greatest subscript of any access along an axis.
Bound extreme(const Footprint& accesses, int axis, bool upper, const Facts& facts) {
  Bound all;
  for (const Access& access : accesses) {
    if (access.anywhere) return std::nullopt;
    Bound one = access.element.index[axis];
    for (auto dim = access.dims.rbegin(); one && dim != access.dims.rend(); ++dim)
      one = bound(*one, *dim, upper, facts);
    if (!one || one->symbols().intersects(access.inner)) return std::nullopt;
    all = !all ? *one : facts.simplify(upper ? max(*all, *one) : min(*all, *one));
  }
  return all;
}

/// A constant that `value` never exceeds, found by choosing among the operands of its extrema.
std::optional<std::int64_t> ceiling(const Sym& value) {
  for (const Term& term : value.terms()) {
    const Atom& atom = term.factors.front();
    if (term.factors.size() > 1 || (atom.kind() != Kind::min && atom.kind() != Kind::max)) continue;
    const auto a = ceiling(value + term.coefficient * (atom.operands()[0] - atom.value()));
    const auto b = ceiling(value + term.coefficient * (atom.operands()[1] - atom.value()));
    const bool either_will_do = (atom.kind() == Kind::min) == (term.coefficient > 0);
    if (a && b) return either_will_do ? std::min(*a, *b) : std::max(*a, *b);
    return either_will_do ? (a ? a : b) : std::nullopt;
  }
  return value.constant();
}

std::vector<int> wide_axes(const Box& box) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(box); ++axis)
    if (ceiling(box[axis].end - box[axis].begin) != 1) axes.push_back(axis);
  return axes;
}

Shape room_for(const Box& box, const std::vector<int>& axes, const Facts& facts) {
  Shape shape;
  for (const int axis : axes) {
    const Sym extent = box[axis].end - box[axis].begin;
    const std::optional<std::int64_t> most = ceiling(extent);
    shape.push_back(facts.simplify(max(most && *most <= widest_fixed ? Sym(*most) : extent, 0)));
  }
  return shape;
}

}  // namespace

Box bounding_box(const Footprint& accesses, const Facts& facts) {
  const Container& array = accesses.front().container();
  Box box;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const Sym& extent = array.shape()[axis];
    const Sym first = extreme(accesses, axis, false, facts).value_or(0);
    const Sym last = extreme(accesses, axis, true, facts).value_or(extent - 1);
    box.push_back({facts.simplify(max(first, 0)), facts.simplify(min(last + 1, extent))});
  }
  return box;
}

Sym in_bounds(const Memlet& element) {
  Sym within = 1;
  for (int axis = 0; axis < element.container.rank(); ++axis)
    within =
        within && 0 <= element.index[axis] && element.index[axis] < element.container.shape()[axis];
  return within;
}

bool exists(const Memlet& element, const Facts& facts) {
  // A carried container has no storage until it is handed some.
  return facts.proves(Sym::truth(element.container.root().role() != Container::Role::carried) &&
                      in_bounds(element));
}

std::optional<Sym> largest(Sym value, std::span<const Dim> dims) {
  if (dims.empty()) return value;
  const Dim& last = dims.back();
  const auto outer = dims.first(dims.size() - 1);
  if (!value.uses(last.index)) return largest(std::move(value), outer);
  const std::optional<Sym> slope = value.slope(last.index);
  if (!slope) return std::nullopt;
  const auto at_start = largest(value.substitute(last.index, last.begin), outer);
  auto at_end = largest(value.substitute(last.index, last.end - 1), outer);
  if (slope->constant()) return *slope->constant() > 0 ? at_end : at_start;
  return at_start && at_end ? std::optional(max(*at_start, *at_end)) : std::nullopt;
}

Buffer::Buffer(std::string name, Container array, Box box, const Facts& facts)
    : array_(std::move(array)),
      box_(std::move(box)),
      axes_(wide_axes(box_)),
      buffer_(Container::temporary(std::move(name), array_.dtype(), room_for(box_, axes_, facts))) {
}

Index Buffer::place(const Index& element) const {
  Index index;
  for (const int axis : axes_) index.push_back(element[axis] - box_[axis].begin);
  return index;
}

Op Buffer::redirect(const Op& op) const {
  return Remap().set(array_, buffer_, [&](const Index& element) { return place(element); })(op);
}

Op Buffer::each(const std::function<Tasklet(const Memlet&, const Memlet&)>& make,
                const Span& span) const {
  std::vector<Dim> dims;
  Index element;
  for (const auto& [begin, end] : box_) {
    const bool single = end - begin == 1;
    if (!single) dims.push_back({Symbol(format("e{}", element.size())), begin, end});
    element.push_back(single ? begin : dims.back().index);
  }
  Op one(make({array_, element}, {buffer_, place(element)}), span);
  return dims.empty() ? one : Op(Nest{Nest::Kind::map, dims, Region({one})}, span);
}

}  // namespace triode
