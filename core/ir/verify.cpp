// The verifier. A program is well formed when:
//
//  - every symbol and container is defined once in its scope, before its first use;
//  - a memlet has one subscript for each axis, and both sides of a tasklet have one type;
//  - a reduction has an identity;
//  - an exit has as many loops around it as it leaves, and neither an exit, a return nor an
//    ordered effect crosses a map or a reduce;
//  - only carried containers receive storage, and a map does not hand any to one outside it;
//  - temporaries are dense, and regions own no arguments;
//  - a function is as program.hpp describes, and its calls fit it and declare its effects.
//
// That a map's iterations are independent is not checked: it is a promise by whoever made the
// map, often for reasons that no analysis sees. The interpreter's shuffled order tests it.

#include <triode/ir/nests.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/ir/program.hpp>

namespace triode {
namespace {

class Verifier {
 public:
  /// `whole` has the functions.
  explicit Verifier(const Program& whole) : whole_(whole) {}

  void function(const Program& function, const Region& before) {
    const std::string& name = function.name;
    const Effects& effects = function.body.effects();
    if (!function.body.empty()) where_ = &function.body.ops().front().span();
    require(whole_.function(name) == &function, "the function '{}' is defined twice", name);
    require(
        function.requirements.empty() && function.functions.empty() && mesh_of(function).empty(),
        "the function '{}' cannot have requirements, functions or shards of its own", name);
    for (const Container& used : effects.touched())
      require(used.rank() > 0 || !(effects.writes.contains(used) || effects.exposed.contains(used)),
              "'{}' is passed by value, so it cannot be written or viewed", used);
    returned_ = result_types(function);
    program(function, before);
  }

  void program(const Program& program, const Region& before) {
    for (const Parameter& parameter : program.parameters)
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) define(*symbol);
    for (const Parameter& parameter : program.parameters) {
      const auto* container = std::get_if<Container>(&parameter);
      if (container == nullptr) continue;
      require(container->role() == Container::Role::argument, "'{}' is not an argument",
              *container);
      define(*container);
      defined(container->symbols());
    }
    for (const Sym& requirement : program.requirements) defined(requirement.symbols());
    region(program.body, before);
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

  void operator()(const Invoke& invoke) {
    const Program* function = whole_.function(invoke.function);
    require(function != nullptr, "there is no function '{}'", invoke.function);
    require(invoke.operands.size() == function->parameters.size(), "'{}' takes {} operands, not {}",
            invoke.function, function->parameters.size(), invoke.operands.size());
    const Effects& effects = function->body.effects();
    bool declared =
        invoke.exceptions.includes(effects.exceptions) && invoke.ordered >= effects.ordered;
    for (std::size_t k = 0; k < invoke.operands.size(); ++k) {
      const auto& [value, array, is_written] = invoke.operands[k];
      const auto* wanted = std::get_if<Container>(&function->parameters[k]);
      const DType dtype = wanted ? wanted->dtype() : DType::i64;
      const bool by_value = !wanted || wanted->rank() == 0;
      require(by_value ? value && !array && !is_written && value->dtype() == dtype
                       : array && !value && array->dtype() == dtype,
              "'{}' takes {} of {} as '{}'", invoke.function, by_value ? "a value" : "an array",
              dtype, name_of(function->parameters[k]));
      for (std::size_t other = 0; is_written && other < invoke.operands.size(); ++other) {
        const auto* second = std::get_if<Container>(&function->parameters[other]);
        require(other == k || !second || invoke.operands[other].array != array ||
                    function->allows_overlap(*wanted, *second),
                "'{}' is passed twice and written, so '{}' needs an overlap clause", *array,
                invoke.function);
      }
      declared = declared && (is_written || !wanted || !effects.writes.contains(*wanted));
    }
    require(declared, "this does not say all that '{}' may do; link() the program",
            invoke.function);
    std::vector<DType> types;
    for (const Memlet& result : invoke.results)
      element(result), types.push_back(result.container.dtype());
    require(types == result_types(*function), "'{}' returns ({}), not ({})", invoke.function,
            join(result_types(*function)), join(types));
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
    FlatSet<std::size_t> trees;
    for (const int position : pairwise_sums(nest))
      trees.insert(pairwise_lanes(nest.body.ops()[position].as<Tasklet>()->value.dtype()));
    require(trees.size() <= 1, "real and complex sums cannot share a pairwise reduce");
    for (const Dim& dim : trees.empty() ? std::vector<Dim>() : nest.dims)
      for (const Dim& outer : nest.dims)
        require(!dim.range_uses(outer.index),
                "the ranges of a pairwise reduce must be rectangular");
    for (const Dim& dim : nest.dims) define(dim.index);
    const Ids outer = shared_;
    if (!loop && nest.body.effects().carries) shared_ = containers_;
    body(nest.body, loop);
    shared_ = outer;
    for (const Dim& dim : nest.dims) symbols_.erase(dim.index);
  }

  void operator()(const While& loop) { body(loop.body, true); }

  void operator()(const Branch& branch) {
    condition(branch.condition);
    const std::vector<Region> before = std::move(before_);
    region(branch.then, before.empty() ? Region() : before[0]);
    region(branch.otherwise, before.empty() ? Region() : before[1]);
  }

  void operator()(const Exit& exit) {
    require(exit.depth >= 1 && exit.depth <= loops_, "there are not {} loops to leave", exit.depth);
  }

  void operator()(const Carry& carry) {
    for (const auto& [target, source] : carry.moves) {
      require(target.role() == Container::Role::carried, "'{}' is not carried", target);
      require(!shared_.contains(target.id()), "'{}' is shared by a map's iterations", target);
      require(target.dtype() == source.dtype(), "'{}' and '{}' differ in type", target, source);
    }
  }

  void operator()(const Return& results) {
    std::int64_t missing = 1;
    for (const Return::Item& item : results.items) {
      require(missing > 0, "a return has one result, which may be a tuple");
      require(!returned_ || !item.array, "a function returns scalars, and writes to its arrays");
      missing += item.length - 1;
    }
    require(missing == 0, "a result is missing");
    require(!returned_ || result_types(results) == returned_,
            "each return of a function must give the same types");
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
      require(containers_.contains(container.id()), "'{}' is not defined here", container);
  }

  void define(const Container& container) {
    require(containers_.insert(container.id()), "'{}' is defined twice", container);
    require(!returned_ || container.place().empty(),
            "'{}' must lie on the host, as all the data of a function does", container);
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
    region(inner, before_.empty() ? Region() : Region(before_[0]));
    loops_ -= loop ? 1 : 0;
  }

  /// An operation that also stands at the start or the end of `before` is sound within itself.
  void region(const Region& region, const Region& before) {
    for (const Container& local : region.locals()) {
      require(local.role() != Container::Role::argument, "a region cannot own the argument '{}'",
              local);
      require(local.role() != Container::Role::temporary || local.layout().order,
              "the temporary '{}' is not dense", local);
      define(local);
    }
    const std::vector<Op>& ops = region.ops();
    const std::vector<Op>& old = before.ops();
    const auto same = [](const Op& a, const Op& b) { return a.is(b); };
    const auto [first, old_first] =
        std::mismatch(ops.begin(), ops.end(), old.begin(), old.end(), same);
    const auto last = std::mismatch(ops.rbegin(), std::reverse_iterator(first), old.rbegin(),
                                    std::reverse_iterator(old_first), same)
                          .first.base();
    for (auto op = ops.begin(); op != ops.end(); ++op) {
      where_ = &op->span();
      defined(op->effects().symbols);
      defined(op->effects().reads);
      defined(op->effects().writes);
      if ((op < first || op >= last) && !op->as<Let>()) continue;
      const bool edited = op == first && old_first != old.end() && same_scope(*op, *old_first);
      before_ = edited ? old_first->regions() : std::vector<Region>();
      for (const Expr& expr : op->expressions()) expr.each_load([&](auto& m) { element(m); });
      std::visit(*this, op->what());
    }
    for (auto op = ops.rbegin(); op != ops.rend(); ++op)
      if (const auto* let = op->as<Let>()) symbols_.erase(let->symbol);
    for (auto local = region.locals().rbegin(); local != region.locals().rend(); ++local)
      containers_.erase(local->id());
  }

  using Ids = FlatSet<std::uint64_t>;

  const Program& whole_;
  /// Within a function, the types of its results.
  std::optional<std::vector<DType>> returned_;
  FlatSet<Symbol> symbols_;
  Ids containers_;
  Ids shared_;
  /// The regions of the operation that the current one has taken the place of.
  std::vector<Region> before_;
  const Span* where_ = nullptr;
  int loops_ = 0;
};

}  // namespace

const std::string& name_of(const Parameter& parameter) {
  return std::visit([](const auto& p) -> const std::string& { return p.name(); }, parameter);
}

void verify(const Program& program) { verify(program, Program()); }

void verify(const Program& program, const Program& before) {
  for (const Program& function : program.functions) {
    const Program* old = before.function(function.name);
    if (!old || old->body.ops().data() != function.body.ops().data())
      Verifier(program).function(function, old ? old->body : Region());
  }
  Verifier(program).program(program, before.body);
}

}  // namespace triode
