#include <triode/pattern/shapes.hpp>

#include <triode/analysis/dependence.hpp>
#include <triode/ir/nests.hpp>

namespace triode {

Verdict has_no_locals(const Cursor& op) {
  for (const Region& region : op->regions())
    if (!region.locals().empty())
      return refuse(op->span(), "'{}' exists only inside this", region.locals().front());
  return legal;
}

Verdict runs_to_its_end(const Cursor& op) {
  for (const Region& region : op->regions())
    if (region.effects().exits > 0) return refuse(op->span(), "control may leave it early");
  return legal;
}

Verdict has_one_arm(const Cursor& op) {
  return op.get<Branch>().otherwise.empty() ? legal : refuse(op->span(), "it has a second arm");
}

Verdict has_rectangular_range(const Cursor& op) { return is_rectangular(op.dims(), op->span()); }

Verdict is_outside_maps(const Cursor& op) {
  return is_shared_out(op) ? refuse(op->span(), "it is within a map or a reduction") : legal;
}

Verdict is_outside_functions(const Cursor& op) {
  return op.function().empty() ? legal : refuse(op->span(), "it is within a function");
}

Requirement holds_only(std::string noun, std::function<bool(const Op&)> test) {
  return [noun = std::move(noun), test = std::move(test)](const Cursor& op) {
    for (const Region& region : op->regions())
      for (const Op& inner : region.ops())
        if (!test(inner)) return refuse(inner.span(), "this is not {}", noun);
    return legal;
  };
}

}  // namespace triode
