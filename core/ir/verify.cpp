// The verifier. A program is well formed when:
//
//  - every symbol and container is defined once in its scope, before its first use;
//  - a memlet has one subscript for each axis, and both sides of a tasklet have one type;
//  - a reduction has an identity;
//  - an exit has as many loops around it as it leaves, and neither an exit, a return nor an
//    ordered effect crosses a map or a reduce;
//  - only carried containers receive storage, and a map does not hand any to one outside it;
//  - temporaries are dense, and regions own no arguments.
//
// That a map's iterations are independent is not checked: it is a promise by whoever made the
// map, often for reasons that no analysis sees. The interpreter's shuffled order tests it.

#include <triode/ir/program.hpp>

namespace triode {
namespace {

class Verifier {
 public:
  void program(const Program& program) {
    for (const Parameter& parameter : program.parameters)
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) define(*symbol);
    for (const Parameter& parameter : program.parameters) {
      const auto* container = std::get_if<Container>(&parameter);
      if (container == nullptr) continue;
      require(container->role() == Container::Role::argument, "'{}' is not an argument",
              *container);
      require(containers_.insert(*container), "'{}' is defined twice", *container);
      defined(container->symbols());
    }
    for (const Sym& requirement : program.requirements) defined(requirement.symbols());
    region(program.body);
  }

  void operator()(const Tasklet& tasklet) {
    element(tasklet.target);
    const DType type = tasklet.target.container.dtype();
    require(tasklet.value.dtype() == type, "'{}' holds {}, but is given {}",
            tasklet.target.container, type, tasklet.value.dtype());
    if (tasklet.reduction)
      require(identity(*tasklet.reduction, type).has_value(), "'{}' is not a reduction of {}",
              *tasklet.reduction, type);
  }

  void operator()(const Let& let) {
    require(let.value.dtype() == DType::i64, "a symbol is an i64, not {}", let.value.dtype());
    define(let.symbol);
  }

  void operator()(const Check& check) { condition(check.condition); }

  void operator()(const Call& call) {
    for (const Window& input : call.inputs) element(input.memlet);
    for (const Window& output : call.outputs) element(output.memlet);
  }

  void operator()(const Nest& nest) {
    const bool loop = nest.kind == Nest::Kind::loop;
    require(loop ? nest.dims.size() == 1 : !nest.dims.empty(), "a {} cannot have {} dimensions",
            nest.kind, nest.dims.size());
    if (!loop) {
      const Effects& effects = nest.body.effects();
      require(effects.exits == 0, "control cannot leave a {} early", nest.kind);
      require(!effects.ordered, "an ordered effect cannot stand in a {}", nest.kind);
    }
    for (const Dim& dim : nest.dims) define(dim.index);
    const FlatSet<Container> outer = shared_;
    if (!loop && nest.body.effects().carries) shared_ = containers_;
    body(nest.body, loop);
    shared_ = outer;
    for (const Dim& dim : nest.dims) symbols_.erase(dim.index);
  }

  void operator()(const While& loop) { body(loop.body, true); }

  void operator()(const Branch& branch) {
    condition(branch.condition);
    region(branch.then);
    region(branch.otherwise);
  }

  void operator()(const Exit& exit) {
    require(exit.depth >= 1 && exit.depth <= loops_, "there are not {} loops to leave", exit.depth);
  }

  void operator()(const Carry& carry) {
    for (const auto& [target, source] : carry.moves) {
      require(target.role() == Container::Role::carried, "'{}' is not carried", target);
      require(!shared_.contains(target), "'{}' is shared by a map's iterations", target);
      require(target.dtype() == source.dtype(), "'{}' and '{}' differ in type", target, source);
    }
  }

  void operator()(const Return& results) {
    std::int64_t missing = 1;
    for (const Return::Item& item : results.items) {
      require(missing > 0, "a return has one result, which may be a tuple");
      missing += item.length - 1;
    }
    require(missing == 0, "a result is missing");
  }

 private:
  template <class... Args>
  void require(bool holds, std::string_view pattern, const Args&... args) const {
    if (!holds) fail(where_ ? *where_ : Span{}, pattern, args...);
  }

  void define(const Symbol& symbol) {
    require(symbols_.insert(symbol), "'{}' is defined twice", symbol);
  }

  void defined(const FlatSet<Symbol>& used) const {
    for (const Symbol& symbol : used)
      require(symbols_.contains(symbol), "'{}' is not defined here", symbol);
  }

  void defined(const FlatSet<Container>& used) const {
    for (const Container& container : used)
      require(containers_.contains(container), "'{}' is not defined here", container);
  }

  void element(const Memlet& memlet) const {
    require(std::ssize(memlet.index) == memlet.container.rank(), "'{}' has {} axes, not {}",
            memlet.container, memlet.container.rank(), memlet.index.size());
  }

  void condition(const Expr& expr) const {
    require(expr.dtype() == DType::b8, "a condition is a bool, not {}", expr.dtype());
  }

  void body(const Region& inner, bool loop) {
    loops_ += loop ? 1 : 0;
    region(inner);
    loops_ -= loop ? 1 : 0;
  }

  void region(const Region& region) {
    for (const Container& local : region.locals()) {
      require(local.role() != Container::Role::argument, "a region cannot own the argument '{}'",
              local);
      require(local.role() != Container::Role::temporary || local.layout().order,
              "the temporary '{}' is not dense", local);
      require(containers_.insert(local), "'{}' is defined twice", local);
    }
    for (const Op& op : region.ops()) {
      where_ = &op.span();
      defined(op.effects().symbols);
      defined(op.effects().reads);
      defined(op.effects().writes);
      for (const Expr& expr : op.expressions()) expr.each_load([&](auto& m) { element(m); });
      std::visit(*this, op.what());
    }
    for (const Op& op : region.ops())
      if (const auto* let = op.as<Let>()) symbols_.erase(let->symbol);
    for (const Container& local : region.locals()) containers_.erase(local);
  }

  FlatSet<Symbol> symbols_;
  FlatSet<Container> containers_;
  FlatSet<Container> shared_;
  const Span* where_ = nullptr;
  int loops_ = 0;
};

}  // namespace

const std::string& name_of(const Parameter& parameter) {
  return std::visit([](const auto& p) -> const std::string& { return p.name(); }, parameter);
}

void verify(const Program& program) { Verifier().program(program); }

}  // namespace triode
