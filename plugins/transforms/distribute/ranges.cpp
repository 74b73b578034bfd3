#include "ranges.hpp"

namespace triode::distribute {

using Reach = Operand::Reach;

Sym Draft::named(const std::string& name, const Sym& value) {
  const auto is_plain = [](const Term& term) {
    return term.factors.front().kind() == Atom::Kind::symbol;
  };
  if (std::ranges::all_of(value.terms(), is_plain)) return value;
  const Symbol symbol(name);
  add(Let{symbol, Expr(value)});
  return symbol;
}

std::vector<Dim> Draft::named(std::vector<Dim> box) {
  for (Dim& dim : box) dim = {dim.index, named("begin", dim.begin), named("end", dim.end)};
  return box;
}

std::vector<Dim> dims_of(const Box& box) {
  std::vector<Dim> dims;
  for (const auto& [begin, end] : box) dims.push_back({Symbol("e"), begin, end});
  return dims;
}

Ranges::Ranges(const Statement& statement, const Plan& plan, const Shards& shards, const Sym& rank,
               const Facts& facts, const Core& core, Draft& out)
    : statement_(statement), plan_(plan), shards_(shards), rank_(rank), facts_(facts) {
  for (const auto& [m, split] : plan.splits) {
    if (split.dim) {
      stretches_.emplace(m, stretch(m, out));
    } else {
      has_points_ = has_points_ && takes(m, split.position);
    }
  }
  if (core) leave_out(core, out);
}

void Ranges::leave_out(const Core& core, Draft& out) {
  Sym inside = 1;
  for (const auto& [m, split] : plan_.splits)
    if (const auto [begin, end] = core(m, rank_); !split.dim)
      inside = inside && begin <= split.position && split.position < end;
  if (stretches_.empty()) has_points_ = has_points_ && !inside;
  for (auto& [m, own] : stretches_) {
    const auto [begin, end] = core(m, rank_);
    own.core.begin =
        out.named("core_first", clamp(begin - lead(m), own.interior.begin, own.interior.end));
    own.core.end = out.named(
        "core_last",
        select(inside, clamp(end - lead(m), own.core.begin, own.interior.end), own.core.begin));
  }
}

Sym Ranges::takes(int m, const Sym& position) const {
  const Sym k = shards_.mesh.coordinate(rank_, m);
  const int side = shards_.mesh.sides()[m];
  const auto edge = [&](const Sym& block) {
    return floor_div(block * plan_.splits.at(m).reference, side);
  };
  return (k <= 0 || edge(k) <= position) && (k + 1 >= side || position < edge(k + 1));
}

/// How far the position is ahead of the index.
Sym Ranges::lead(int m) const {
  const Split& split = plan_.splits.at(m);
  return split.position - statement_.dims()[*split.dim].index;
}

Ranges::Stretch Ranges::stretch(int m, Draft& out) const {
  const Split& split = plan_.splits.at(m);
  const Dim& dim = statement_.dims()[*split.dim];
  const Mesh& mesh = shards_.mesh;
  const Sym k = mesh.coordinate(rank_, m);
  const Sym last = facts_.simplify(max(dim.begin, dim.end));
  const auto edge = [&](const Sym& block, const Sym& reference, const Sym& shift) {
    return mesh.edge(m, block, reference, shift - lead(m), dim.begin, last);
  };
  Sym begin = edge(k, split.reference, 0);
  Sym end = edge(k + 1, split.reference, 0);
  // It also runs the points that write its own elements of arrays which are cut elsewhere.
  for (const auto& [array, operand] : plan_.operands) {
    if (!operand.written || operand.reach == Reach::own || operand.reach == Reach::all) continue;
    const Cut& cut = *shards_.divisions.cut(array, m);
    const Sym shift = cut.shift - operand.offsets.at(m).front().distance;
    begin = min(begin, edge(k, cut.reference, shift));
    end = max(end, edge(k + 1, cut.reference, shift));
  }
  begin = out.named("first", begin);
  end = out.named("last", end);

  Stretch result{{begin, end}, {begin, end}};
  for (const auto& [array, operand] : plan_.operands) {
    if (operand.reach != Reach::near || !operand.strays.contains(m)) continue;
    const Division& division = shards_.divisions.at(array);
    const Dim held = mesh.owned(array, division, rank_)[division.at(m).axis];
    for (const Offset& offset : operand.offsets.at(m)) {
      result.interior.begin = max(result.interior.begin, held.begin - offset.distance - lead(m));
      result.interior.end = min(result.interior.end, held.end - offset.distance - lead(m));
    }
    result.peeled = true;
  }
  if (!result.peeled) return result;
  result.interior.begin = out.named("inner_first", min(result.interior.begin, end));
  result.interior.end = out.named("inner_last", max(result.interior.end, result.interior.begin));
  return result;
}

std::vector<int> Ranges::peeled_axes() const {
  std::vector<int> axes;
  for (const auto& [m, own] : stretches_)
    if (own.peeled) axes.push_back(m);
  return axes;
}

std::vector<int> Ranges::split_axes() const {
  std::vector<int> axes;
  for (const auto& [m, own] : stretches_) axes.push_back(m);
  return axes;
}

std::vector<Dim> Ranges::dims(const Part& part, Draft& out) const {
  using enum Part::Kind;
  std::vector<Dim> dims = statement_.dims();
  for (const auto& [m, own] : stretches_) {
    const Interval& outer = part.kind == all || part.kind == edge ? own.all : own.interior;
    const Interval& inner = part.kind == rim ? own.core : own.interior;
    Interval range = part.kind == all || m > part.m ? outer : inner;
    if ((part.kind == edge || part.kind == rim) && m == part.m)
      range = {out.named("edge_first", select(part.side <= 0, outer.begin, inner.end)),
               out.named("edge_last", select(part.side <= 0, inner.begin, outer.end))};
    Dim& dim = dims[*plan_.splits.at(m).dim];
    dim = {dim.index, range.begin, range.end};
  }
  return dims;
}

Box Ranges::box_of(const Container& array, const std::vector<Dim>& dims, bool writes) const {
  Footprint accesses = footprint(statement_.over(dims), array);
  if (writes) std::erase_if(accesses, [](const Access& access) { return !access.writes(); });
  return bounding_box(accesses, facts_);
}

std::vector<Dim> Ranges::touched(const Container& array, const Part& part, Draft& out) const {
  const Operand& operand = plan_.operands.at(array);
  const std::vector<Dim> points = operand.reach == Reach::all ? statement_.dims() : dims(part, out);
  Box box = box_of(array, points, false);
  Sym any = 1;
  if (operand.reach != Reach::all) {
    any = has_points_;
    for (const auto& [m, own] : stretches_)
      any = any && points[*plan_.splits.at(m).dim].extent() > 0;
  }
  for (const auto& [m, offsets] : operand.offsets) {
    if (operand.reach != Reach::near || std::ranges::none_of(offsets, &Offset::wraps)) continue;
    const Dim& dim = points[*plan_.splits.at(m).dim];
    Sym least = offsets.front().distance;
    Sym most = least;
    for (const Offset& offset : offsets)
      least = min(least, offset.distance), most = max(most, offset.distance);
    box[shards_.divisions.cut(array, m)->axis] = {dim.begin + lead(m) + least,
                                                  dim.end + lead(m) + most};
  }
  std::vector<Dim> result = dims_of(box);
  for (Dim& dim : result) dim = {dim.index, out.named("begin", dim.begin), dim.end};
  for (int axis = 0; axis < array.rank(); ++axis) {
    Dim& dim = result[axis];
    const Sym end = facts_.simplify(max(dim.begin, dim.end));
    const bool empties = axis == shards_.divisions.at(array).begin()->second.axis;
    dim.end = out.named("end", empties ? select(any, end, dim.begin) : end);
  }
  return result;
}

std::vector<Dim> Ranges::written(const Container& array, const Part& part, Draft& out) const {
  const bool all = plan_.operands.at(array).reach == Reach::all;
  return dims_of(box_of(array, all ? statement_.dims() : dims(part, out), true));
}

Index Ranges::unwrapped(const Container& array, Index element) const {
  const Operand& operand = plan_.operands.at(array);
  if (operand.reach != Reach::near) return element;
  const Footprint accesses = statement_.accesses(array);
  const auto access =
      std::ranges::find_if(accesses, [&](const Access& a) { return a.element.index == element; });
  for (const auto& [m, cut] : shards_.divisions.at(array)) {
    const Sym& position = plan_.splits.at(m).position;
    element[cut.axis] = position + offset_of(*access, cut.axis, position, facts_)->distance;
  }
  return element;
}

}  // namespace triode::distribute
