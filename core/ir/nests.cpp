#include <triode/ir/nests.hpp>

#include <triode/ir/remap.hpp>

namespace triode {

Region inside(const Op& nest, std::size_t depth) {
  Nest rest = *nest.as<Nest>();
  rest.dims.erase(rest.dims.begin(), rest.dims.begin() + depth);
  return rest.dims.empty() ? rest.body : Region({nest.with(rest)});
}

Region iteration(const Op& nest, const Sym& value) {
  const Symbol& index = nest.as<Nest>()->dims.front().index;
  return Remap().set(index, value).refresh_definitions()(inside(nest, 1));
}

Region guarded(const Sym& condition, const Region& body, const Facts& facts, const Span& span) {
  if (facts.proves(condition)) return body;
  if (facts.refutes(condition)) return {};
  return Region({Op(Branch{Expr::condition(condition), body}, span)});
}

Op parent_with(const Cursor& op, const Region& replacement) {
  std::vector<Op> ops = op.region().ops();
  ops.insert(ops.erase(ops.begin() + op.position()), replacement.ops().begin(),
             replacement.ops().end());
  std::vector<Container> locals = op.region().locals();
  locals.insert(locals.end(), replacement.locals().begin(), replacement.locals().end());
  std::vector<Region> regions = (*op.parent())->regions();
  regions[op.arm()] = Region(std::move(ops), std::move(locals));
  return (*op.parent())->with_regions(std::move(regions));
}

bool same_scope(const Op& a, const Op& b) {
  const auto* nest = a.as<Nest>();
  const auto* other = b.as<Nest>();
  if (a.what().index() != b.what().index()) return false;
  return !nest || (nest->kind == other->kind &&
                   std::ranges::equal(nest->dims, other->dims, {}, &Dim::index, &Dim::index));
}

Window whole(const Container& array) {
  Window all{{}, {array}};
  for (const Sym& extent : array.shape()) {
    all.dims.push_back({Symbol("i"), 0, extent});
    all.memlet.index.emplace_back(all.dims.back().index);
  }
  return all;
}

Op over(const std::vector<Dim>& dims, const Tasklet& tasklet, const Span& span) {
  if (dims.empty()) return {tasklet, span};
  const Op map(Nest{Nest::Kind::map, dims, Region({Op(tasklet, span)})}, span);
  return Remap().refresh_definitions()(map);
}

bool is_shared_out(const Cursor& op) {
  const std::optional<Cursor> up = op.parent();
  return up && (is_unordered(**up) || is_shared_out(*up));
}

}  // namespace triode
