#include "kept_pointers.hpp"

#include <triode/ir/nests.hpp>

namespace triode::python {
namespace {

bool keeps_pointers(const Op& op) {
  return op.as<Call>() && op.as<Call>()->attributes.contains("keeps_pointers");
}

class Exposure {
 public:
  explicit Exposure(const FlatSet<Container>& read_only) : read_only_(read_only) {}

  /// `exposed` gains what the region hands over of the arrays that outlast it.
  Region widened(const Region& region, FlatSet<Container>& exposed) const {
    Region result = region.with_each_op([&](const Op& op) {
      if (!holds(op, keeps_pointers)) return op;
      if (keeps_pointers(op)) return widened(op, exposed);
      const auto inside = [&](const Region& body) { return widened(body, exposed); };
      // An iteration also follows the later calls of the one before.
      if (!op.as<Branch>()) op.with_each_region(inside);
      return op.with_each_region(inside);
    });
    for (const Container& local : region.locals()) exposed.erase(local);
    return result;
  }

 private:
  /// Any result stays the last output.
  Op widened(const Op& op, FlatSet<Container>& exposed) const {
    Call call = *op.as<Call>();
    const bool has_result = !call.outputs.empty() && call.outputs.back().dims.empty();
    for (const Container& array : exposed) {
      call.inputs.push_back(whole(array));
      if (!read_only_.contains(array))
        call.outputs.insert(call.outputs.end() - (has_result ? 1 : 0), whole(array));
    }
    for (const Window& operand : op.as<Call>()->inputs)
      if (!operand.dims.empty()) exposed.insert(operand.memlet.container.root());
    return op.with(std::move(call));
  }

  const FlatSet<Container>& read_only_;
};

}  // namespace

Program with_kept_pointers(Program program, const FlatSet<Container>& read_only) {
  for (const Program& function : program.functions)
    if (holds(function.body, keeps_pointers))
      fail(function.body.ops().front().span(),
           "a C function cannot be called in a recursion; write that as a loop");
  if (!holds(program.body, keeps_pointers)) return program;
  FlatSet<Container> exposed;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter);
        array && array->rank() > 0 && array->place().empty() && !array->sharding())
      exposed.insert(*array);
  program.body = Exposure(read_only).widened(program.body, exposed);
  return program;
}

}  // namespace triode::python
