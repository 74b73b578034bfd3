// Unrolling one dimension of a nest, and joining the copies of the nests inside it.

#pragma once

#include <triode/plugin.hpp>

namespace triode::transforms {

/// Says of a nest, at some depth below the one that is unrolled, whether its copies are joined.
using Joins = std::function<bool(const Op&, int depth)>;

/// Between two nests that are joined, each copy's operations stay together. `model` is what they
/// are copies of.
inline Region jammed(const Region& model, const std::vector<Region>& copies, const Joins& joins,
                     int depth = 1) {
  std::vector<Op> ops;
  std::vector<Container> locals;
  for (const Region& copy : copies)
    locals.insert(locals.end(), copy.locals().begin(), copy.locals().end());
  const int size = static_cast<int>(model.ops().size());
  for (int begin = 0, end = 0; end <= size; ++end) {
    if (end < size && !(model.ops()[end].as<Nest>() && joins(model.ops()[end], depth))) continue;
    for (const Region& copy : copies)
      ops.insert(ops.end(), copy.ops().begin() + begin, copy.ops().begin() + end);
    begin = end + 1;
    if (end == size) break;
    Nest joint = *copies.front().ops()[end].as<Nest>();
    std::vector<Region> bodies;
    for (const Region& copy : copies) {
      const Nest& inner = *copy.ops()[end].as<Nest>();
      Remap same_point;
      for (std::size_t d = 0; d < joint.dims.size(); ++d)
        same_point.set(inner.dims[d].index, joint.dims[d].index);
      bodies.push_back(same_point(inner.body));
    }
    joint.body = jammed(model.ops()[end].as<Nest>()->body, bodies, joins, depth + 1);
    ops.push_back(model.ops()[end].with(std::move(joint)));
  }
  return Region(std::move(ops), std::move(locals));
}

/// The nest over groups of `factor` points of one dimension, and the original over those left over.
inline std::vector<Op> unrolled_and_jammed(const Op& op, std::size_t position, int factor,
                                           const Joins& joins) {
  const Nest& nest = *op.as<Nest>();
  const Dim& dim = nest.dims[position];
  const Dim groups{Symbol(dim.index.name() + "_group"), 0, floor_div(dim.extent(), factor)};
  std::vector<Region> copies;
  for (int k = 0; k < factor; ++k)
    copies.push_back(Remap()
                         .set(dim.index, dim.begin + factor * Sym(groups.index) + k)
                         .refresh_definitions()(nest.body));
  Nest most = nest;
  most.dims[position] = groups;
  most.body = jammed(nest.body, copies, joins);
  Nest rest = nest;
  rest.dims[position].begin = dim.begin + factor * max(groups.end, 0);
  return {op.with(most), Remap().refresh_definitions()(op.with(rest))};
}

/// Legal if the points of `inner`, a map somewhere in `outer`, are apart whichever points of
/// `outer` they are for. It then stays a map when its copies are joined.
inline Verdict stays_a_map(const Nest& inner, const Cursor& outer) {
  Sym apart = 0;
  for (const Dim& dim : inner.dims) apart = apart || !equal(dim.index, dim.index.twin());
  Footprint accesses = footprint(*outer);
  std::erase_if(accesses, [&](const Access& a) { return !a.inner.contains(inner.dims[0].index); });
  return independent(accesses, accesses, outer, apart);
}

}  // namespace triode::transforms
