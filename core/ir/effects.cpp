#include "effects.hpp"

namespace triode::detail {
namespace {

void merge_flags(Effects& into, const Effects& part) {
  into.exits = std::max(into.exits, part.exits);
  into.raises |= part.raises;
  into.exceptions.merge(part.exceptions);
  into.carries |= part.carries;
  into.ordered |= part.ordered;
}

class Collector {
 public:
  Effects effects;

  void expression(const Expr& expr) {
    expr.each_leaf([&](const Expr& leaf) {
      if (leaf.symbolic()) effects.symbols.merge(leaf.symbolic()->symbols());
      if (leaf.load()) element(*leaf.load(), effects.reads);
    });
  }

  void region(const Region& body) {
    effects.reads.merge(body.effects().reads);
    effects.writes.merge(body.effects().writes);
    effects.exposed.merge(body.effects().exposed);
    effects.symbols.merge(body.effects().symbols);
    merge_flags(effects, body.effects());
  }

  void operator()(const Tasklet& tasklet) {
    element(tasklet.target, effects.writes);
    if (tasklet.reduction) element(tasklet.target, effects.reads);
  }

  void operator()(const Call& call) {
    for (const Window& input : call.inputs) window(input, effects.reads);
    for (const Window& output : call.outputs) window(output, effects.writes);
    effects.raises = true;
    effects.ordered = call.ordered;
  }

  // Any call may find the stack too short.
  void operator()(const Invoke& invoke) {
    for (const Invoke::Operand& operand : invoke.operands) {
      if (operand.array) whole(*operand.array, effects.reads);
      if (operand.is_written) whole(*operand.array, effects.writes);
    }
    for (const Memlet& result : invoke.results) element(result, effects.writes);
    effects.raises = true;
    effects.exceptions = invoke.exceptions;
    effects.ordered = invoke.ordered;
  }

  void operator()(const Nest& nest) {
    bind(nest.dims);
    if (nest.kind == Nest::Kind::loop) leave_loop();
  }

  // Whoever receives the storage may read and write it, so the source counts as both.
  void operator()(const Carry& carry) {
    for (const auto& [target, source] : carry.moves) {
      whole(target, effects.writes);
      whole(source, effects.reads);
      whole(source, effects.writes);
    }
    effects.carries = true;
  }

  void operator()(const Return& results) {
    for (const Return::Item& item : results.items)
      if (item.array) whole(*item.array, effects.reads);
    effects.exits = Effects::returns;
  }

  void operator()(const Check& check) {
    effects.raises = true;
    if (check.exception != Check::limit) effects.exceptions.insert(check.exception);
  }

  void operator()(const While&) { leave_loop(); }
  void operator()(const Exit& exit) { effects.exits = exit.depth; }
  void operator()(const Let&) {}
  void operator()(const Branch&) {}

 private:
  void use(const Container& container, FlatSet<Container>& set) {
    set.insert(container);
    effects.symbols.merge(container.symbols());
    if (container.base()) whole(*container.base(), set);
  }

  void whole(const Container& container, FlatSet<Container>& set) {
    use(container, set);
    effects.exposed.insert(container);
  }

  void element(const Memlet& memlet, FlatSet<Container>& set) {
    use(memlet.container, set);
    for (const Sym& subscript : memlet.index) effects.symbols.merge(subscript.symbols());
  }

  void window(const Window& operand, FlatSet<Container>& set) {
    element(operand.memlet, set);
    bind(operand.dims);
  }

  void bind(const std::vector<Dim>& dims) {
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
      effects.symbols.erase(dim->index);
      effects.symbols.merge(dim->begin.symbols());
      effects.symbols.merge(dim->end.symbols());
    }
  }

  void leave_loop() {
    if (effects.exits > 0 && effects.exits != Effects::returns) --effects.exits;
  }
};

}  // namespace

Effects derive_effects(const Op& op) {
  Collector collector;
  for (const Expr& expr : op.expressions()) collector.expression(expr);
  for (const Region& region : op.regions()) collector.region(region);
  std::visit(collector, op.what());
  return std::move(collector.effects);
}

Effects derive_effects(const std::vector<Op>& ops, const std::vector<Container>& locals) {
  std::vector<std::uint64_t> ids;
  ids.reserve(locals.size());
  for (const Container& local : locals) ids.push_back(local.id());
  const FlatSet<std::uint64_t> owned(std::move(ids));
  const auto merge_outer = [&](FlatSet<Container>& into, const FlatSet<Container>& part) {
    for (const Container& container : part)
      if (!owned.contains(container.id())) into.insert(container);
  };
  Effects effects;
  FlatSet<Symbol> defined;
  for (const Op& op : ops) {
    merge_outer(effects.reads, op.effects().reads);
    merge_outer(effects.writes, op.effects().writes);
    merge_outer(effects.exposed, op.effects().exposed);
    for (const Symbol& symbol : op.effects().symbols)
      if (!defined.contains(symbol)) effects.symbols.insert(symbol);
    if (const auto* let = op.as<Let>()) defined.insert(let->symbol);
    merge_flags(effects, op.effects());
  }
  return effects;
}

}  // namespace triode::detail
