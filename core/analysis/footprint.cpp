#include <triode/analysis/footprint.hpp>

namespace triode {
namespace {

using Mode = Access::Mode;

/// What surrounds an access.
struct Context {
  std::vector<Dim> dims;
  FlatSet<Symbol> inner;
  Sym domain = 1;
  bool exact = true;

  void enter(const std::vector<Dim>& ranges) {
    for (const Dim& dim : ranges) {
      dims.push_back(dim);
      inner.insert(dim.index);
      domain = domain && dim.contains(dim.index);
    }
  }
};

class Collector {
 public:
  Collector(const Op& top, const Container* only) : outside_(top.effects()), only_(only) {}

  Footprint accesses;

  void collect(const Op& op, const Context& context) {
    if (only_ && !op.effects().touches(*only_)) return;
    for (const Expr& expr : op.expressions())
      expr.each_load([&](const Memlet& element) { add(op, element, Mode::read, context); });
    const auto whole = [&](const Container& c, Mode mode) { add(op, {c}, mode, context, true); };
    const auto window = [&](const Window& operand, Mode mode) {
      Context inside = context;
      inside.enter(operand.dims);
      add(op, operand.memlet, mode, inside);
    };
    std::visit(Overloaded{
                   [&](const Tasklet& t) {
                     add(op, t.target, t.reduction ? Mode::reduce : Mode::write, context);
                   },
                   [&](const Call& call) {
                     for (const Window& input : call.inputs) window(input, Mode::read);
                     for (const Window& output : call.outputs) window(output, Mode::write);
                   },
                   [&](const Invoke& invoke) {
                     for (const Invoke::Operand& operand : invoke.operands) {
                       if (operand.array) whole(*operand.array, Mode::read);
                       if (operand.is_written) whole(*operand.array, Mode::write);
                     }
                     for (const Memlet& result : invoke.results)
                       add(op, result, Mode::write, context);
                     note_raises(op);
                   },
                   [&](const Nest& nest) {
                     Context inside = context;
                     inside.enter(nest.dims);
                     collect(nest.body, std::move(inside));
                   },
                   [&](const Check&) { note_raises(op); },
                   [&](const While& loop) { collect(loop.body, context); },
                   [&](const Branch& branch) {
                     for (const bool taken : {true, false}) {
                       Context arm = context;
                       arm.exact = arm.exact && branch.condition == Expr::condition(taken ? 1 : 0);
                       arm.domain = arm.domain && implied_by(branch.condition, taken);
                       collect(taken ? branch.then : branch.otherwise, arm);
                     }
                   },
                   [&](const Carry& carry) {
                     for (const auto& [target, source] : carry.moves) {
                       whole(target, Mode::write);
                       whole(source, Mode::read);
                       whole(source, Mode::write);
                     }
                   },
                   [&](const Return& results) {
                     for (const Return::Item& item : results.items)
                       if (item.array) whole(*item.array, Mode::read);
                   },
                   [](const auto&) {},
               },
               op.what());
  }

 private:
  void note_raises(const Op& op) {
    if (accesses.exceptions.empty()) accesses.raise = op.span();
    accesses.exceptions.merge(op.effects().exceptions);
  }

  void collect(const Region& region, Context context) {
    context.exact = context.exact && region.effects().exits == 0;
    for (const Op& op : region.ops()) {
      collect(op, context);
      if (const auto* let = op.as<Let>()) context.inner.insert(let->symbol);
      if (const Sym fact = established_by(op); fact != 1) context.domain = context.domain && fact;
    }
  }

  void add(const Op& op, Memlet element, Mode mode, const Context& context, bool anywhere = false) {
    // A view that is owned inside moves from one execution to the next; blame its base.
    while (!outside_.touches(element.container) || (only_ && element.container != *only_)) {
      if (!element.container.base()) return;
      element = {*element.container.base()};
      anywhere = true;
    }
    accesses.push_back(
        {.element = std::move(element),
         .mode = mode,
         .span = op.span(),
         .reduction = mode == Mode::reduce ? op.as<Tasklet>()->reduction : std::nullopt,
         .dims = context.dims,
         .inner = context.inner,
         .domain = context.domain,
         .exact = context.exact && !anywhere,
         .anywhere = anywhere});
  }

  const Effects& outside_;
  const Container* only_;
};

/// Several transformations in a row ask about the same few operations, so each thread keeps some.
const Footprint& collect(const Op& op, const Container* only) {
  struct Entry {
    std::optional<Op> op;
    std::uint64_t only = 0;
    Footprint accesses;
  };
  thread_local std::vector<Entry> recent(32);
  const std::uint64_t id = only ? only->id() : 0;
  const std::uint64_t key = reinterpret_cast<std::uintptr_t>(&op.what()) + id;
  Entry& entry = recent[key * 0x9e3779b97f4a7c15ULL >> 59U];
  if (!entry.op || !entry.op->is(op) || entry.only != id) {
    Collector collector(op, only);
    collector.collect(op, {});
    entry = {op, id, std::move(collector.accesses)};
  }
  return entry.accesses;
}

}  // namespace

Footprint footprint(const Op& op) { return collect(op, nullptr); }
Footprint footprint(const Op& op, const Container& only) { return collect(op, &only); }

std::optional<std::vector<Sym>> invert(const std::vector<Dim>& dims, const Index& written,
                                       const Index& element) {
  std::vector<Sym> point;
  std::vector<bool> taken(written.size());
  for (const Dim& dim : dims) {
    const auto moves = [&](const Sym& subscript) { return subscript.uses(dim.index); };
    if (std::ranges::count_if(written, moves) != 1) return std::nullopt;
    const std::size_t axis = std::ranges::find_if(written, moves) - written.begin();
    const Sym step = written[axis].slope(dim.index).value_or(0);
    if (taken[axis] || (step != 1 && step != -1)) return std::nullopt;
    taken[axis] = true;
    point.push_back(step * (element[axis] - written[axis].substitute(dim.index, 0)));
  }
  return point;
}

bool covers(const Access& write, const Access& access, const Facts& facts) {
  if (write.mode != Mode::write || !write.exact || write.container() != access.container())
    return false;
  Index element = access.element.index;
  Sym domain = access.domain;
  if (access.anywhere) {
    element.clear();
    for (const Sym& extent : access.container().shape()) {
      element.emplace_back(Symbol("any"));
      domain = domain && 0 <= element.back() && element.back() < extent;
    }
  }
  const auto point = invert(write.dims, write.element.index, element);
  if (!point) return false;

  bool opaque = false;
  const auto at_point = [&](const Sym& value) {
    return value.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
      for (std::size_t k = 0; k < point->size(); ++k)
        if (write.dims[k].index == symbol) return (*point)[k];
      opaque = opaque || write.inner.contains(symbol);
      return std::nullopt;
    });
  };
  Sym goal = 1;
  for (const Dim& dim : write.dims) goal = goal && at_point(dim.contains(dim.index));
  for (std::size_t axis = 0; axis < element.size(); ++axis)
    goal = goal && equal(at_point(write.element.index[axis]), element[axis]);
  return !opaque && facts.with(domain).proves(goal);
}

Sym implied_by(const Expr& condition, bool outcome) {
  if (const Sym* known = condition.symbolic()) return outcome ? *known : !*known;
  if (condition.is(Prim::invert)) return implied_by(condition.operand(0), !outcome);
  if (!condition.is(outcome ? Prim::bit_and : Prim::bit_or)) return 1;
  return implied_by(condition.operand(0), outcome) && implied_by(condition.operand(1), outcome);
}

Sym established_by(const Op& op) {
  if (const auto* check = op.as<Check>()) return implied_by(check->condition, true);
  if (const auto* let = op.as<Let>())
    return let->value.symbolic() ? equal(let->symbol, *let->value.symbolic()) : 1;
  const auto* branch = op.as<Branch>();
  if (branch == nullptr) return 1;
  const auto leaves = [](const Region& arm) {
    return !arm.empty() && (arm.ops().back().as<Exit>() || arm.ops().back().as<Return>());
  };
  if (leaves(branch->then)) return implied_by(branch->condition, false);
  return leaves(branch->otherwise) ? implied_by(branch->condition, true) : 1;
}

}  // namespace triode
