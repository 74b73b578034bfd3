#include "lowering.hpp"

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>
#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>
#include <triode/plugin/library.hpp>

namespace triode::sdfg {
namespace {

bool runs_along(const Window& window, int first_axis) {
  const Index& index = window.memlet.index;
  if (index.size() != 2 || window.dims.size() != 2) return false;
  for (const int dim : {0, 1})
    for (const int axis : {0, 1})
      if (index[axis].slope(window.dims[dim].index) != Sym(axis == (dim ^ first_axis) ? 1 : 0))
        return false;
  // DaCe drops the axes of one element, and then takes the node for another kind of product.
  return std::ranges::count(window.shape(), Sym(1)) == 0;
}

bool is_gemm(const Call& call) {
  const auto is_box = [](const Window& window) {
    return runs_along(window, 0) || runs_along(window, 1);
  };
  return call.kind == "matmul" && call.outputs.size() == 1 && runs_along(call.outputs[0], 0) &&
         is_float(call.outputs[0].memlet.container.dtype()) &&
         std::ranges::all_of(call.inputs, is_box);
}

Op copy(const Window& from, const Container& to, const Span& span) {
  const Window all = whole(to);
  return over(all.dims, {all.memlet, Expr(from.at(all.memlet.index))}, span);
}

void stage_operands(const Cursor& at, Rewriter& rewriter) {
  Call call = at.get<Call>();
  std::vector<Op> before;
  std::vector<Op> after;
  std::vector<Container> staged;
  for (std::vector<Window>* operands : {&call.inputs, &call.outputs}) {
    for (Window& operand : *operands) {
      const Container& array = operand.memlet.container;
      const Window dense = whole(
          staged.emplace_back(Container::temporary(array.name(), array.dtype(), operand.shape())));
      if (operands == &call.inputs) {
        before.push_back(copy(operand, staged.back(), at->span()));
      } else {
        after.push_back(
            over(dense.dims, {operand.at(dense.memlet.index), Expr(dense.memlet)}, at->span()));
      }
      operand = dense;
    }
  }
  before.push_back(at->with(std::move(call)));
  before.insert(before.end(), after.begin(), after.end());
  rewriter.replace(at, std::move(before), staged);
}

Program with_known_calls(const Program& program, const Registry& registry) {
  Rewriter rewriter(program);
  walk(Cursor::roots(program), [&](const Cursor& at) {
    const auto* call = at->as<Call>();
    if (call == nullptr) return;
    if (is_gemm(*call))
      return rewriter.replace(at,
                              Call{Call::foreign, call->inputs, call->outputs, {{gemm_mark, ""}}});
    if (call->attributes.contains("source")) return stage_operands(at, rewriter);
    if (call->kind == Call::foreign || !registry.find<Expansion>(call->kind + ".pure"))
      fail(at->span(), "an SDFG cannot hold this call of '{}'; save the program as .tir",
           call->kind);
  });
  return expand_library_nodes(rewriter.commit(), "sdfg", registry);
}

class Results {
 public:
  explicit Results(const Program& program) : program_(program), rewriter_(program) {
    for (const Parameter& parameter : program.parameters)
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) known_.insert(*symbol);
  }

  Program as_arguments() {
    walk(Cursor::roots(program_), [&](const Cursor& at) { returns_ += at->as<Return>() ? 1 : 0; });
    walk(Cursor::roots(program_), [&](const Cursor& at) {
      if (at->as<Return>()) replace(at);
    });
    Program program = rewriter_.commit();
    Remap remap;
    for (const auto& [temporary, result] : in_place_) remap.set(temporary, result);
    std::vector<Container> locals = program.body.locals();
    std::erase_if(locals, [&](const Container& local) { return in_place_.contains(local); });
    program.body = remap(Region(program.body.ops(), std::move(locals)));
    return program;
  }

 private:
  Container result(const std::string& name, DType dtype, const Shape& shape, const Span& span) {
    const Container wanted(Container::Role::argument, name, dtype, Layout::dense(shape));
    if (!known_.includes(wanted.symbols()))
      fail(span,
           "the caller of an SDFG makes its results, so their shapes cannot depend on data; save "
           "the program as .tir");
    const auto [entry, added] = results_.try_emplace(name, wanted);
    if (added) rewriter_.add_parameter(wanted);
    if (entry->second.dtype() != dtype || entry->second.shape() != shape)
      fail(span,
           "every return of an SDFG gives the same types and shapes; save the program as .tir");
    return entry->second;
  }

  void replace(const Cursor& at) {
    const std::vector<Return::Item>& items = at.get<Return>().items;
    const auto is_sequence = [](const Return::Item& item) {
      return item.kind == ResultKind::tuple || item.kind == ResultKind::list;
    };
    std::vector<Op> ops;
    int position = 0;
    for (const Return::Item& item : items) {
      if (is_sequence(item)) continue;
      const std::string name =
          is_sequence(items.front()) ? format("__return_{}", position++) : "__return";
      if (item.kind == ResultKind::none) continue;
      if (item.scalar || item.array->rank() == 0) {
        const Expr value =
            item.scalar.value_or(item.array ? Expr(Memlet{*item.array}) : Expr(Sym()));
        ops.emplace_back(Tasklet{{result(name, value.dtype(), {1}, at->span()), {0}}, value},
                         at->span());
        continue;
      }
      const Container& array = *item.array;
      const Container target = result(name, array.dtype(), array.shape(), at->span());
      const bool can_stay = returns_ == 1 && array.role() == Container::Role::temporary &&
                            program_.body.owns(array) && array.layout() == target.layout();
      if (!can_stay || !in_place_.try_emplace(array, target).second)
        ops.push_back(copy(whole(array), target, at->span()));
    }
    if (at.parent() || at.position() + 1 < std::ssize(at.region().ops()))
      ops.push_back(at->with(Return{{{}}}));
    rewriter_.replace(at, std::move(ops));
  }

  const Program& program_;
  Rewriter rewriter_;
  FlatSet<Symbol> known_;
  int returns_ = 0;
  std::map<std::string, Container> results_;
  /// Temporaries that are computed where the caller wants them.
  std::map<Container, Container> in_place_;
};

Program with_requirements_checked(Program program) {
  Facts extents;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter))
      for (const Sym& extent : array->shape()) extents = extents.with(extent >= 0);
  std::vector<Op> checks;
  for (const Sym& requirement : program.requirements)
    if (!extents.bounds_prove(requirement))
      checks.emplace_back(
          Check{Expr::condition(requirement), "ValueError",
                format("'{}' requires {}", program.name, print_condition(requirement, {}))},
          Span());
  program.requirements.clear();
  program.body = concatenate(Region(std::move(checks)), program.body);
  return program;
}

}  // namespace

bool is_transposed(const Window& window) { return runs_along(window, 1); }

Program lowered(const Program& program, const Registry& registry) {
  if (!mesh_of(program).empty())
    fail("a sharded program cannot be written as an SDFG; save it as .tir");
  const Program expanded = with_known_calls(program, registry);
  return with_requirements_checked(Results(expanded).as_arguments());
}

}  // namespace triode::sdfg
