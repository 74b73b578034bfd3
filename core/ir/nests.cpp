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

}  // namespace triode
