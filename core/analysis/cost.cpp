#include <triode/analysis/cost.hpp>

#include <triode/ir/remap.hpp>

namespace triode {
namespace {

constexpr int unknown_trips = 16;

/// A tile ends at a minimum, and all but the last are the same size.
bool is_tile(const Dim& dim) { return dim.end.atom() && dim.end.atom()->kind() == Atom::Kind::min; }

Expr count(const Sym& n) { return Expr(n).cast(DType::f64); }

class Estimator {
 public:
  Expr of(const Op& op) {
    int own = 1;
    for (const Expr& expr : op.expressions()) own += expr.cost();
    if (const auto* let = op.as<Let>()) unknown_.insert(let->symbol);
    if (op.as<Invoke>()) return count(unknown_trips * unknown_trips);
    if (op.as<While>()) return count(unknown_trips) * of(op.as<While>()->body);
    if (const auto* nest = op.as<Nest>()) {
      const Expr trips = size(nest->dims);
      return trips * of(nest->body);
    }
    Expr total = count(own);
    if (const auto* call = op.as<Call>())
      for (const Window& input : call->inputs)
        total = total + count(unknown_trips) * size(input.dims);
    for (const Region& region : op.regions()) total = total + of(region);
    return total;
  }

 private:
  Expr of(const Region& region) {
    Expr fixed = count(0);
    std::optional<Expr> varying;
    for (const Op& op : region.ops()) {
      const Expr part = of(op);
      if (part.constant()) {
        fixed = fixed + part;
      } else {
        varying = varying ? *varying + part : part;
      }
    }
    if (!varying) return fixed;
    return fixed == count(0) ? *varying : *varying + fixed;
  }

  /// An inner range is measured halfway along the ones around it, and a tile at its first.
  Expr size(const std::vector<Dim>& dims) {
    Expr points = count(1);
    for (const Dim& dim : dims) {
      Remap& where = is_tile(dim) ? first_ : middle_;
      const Sym begin = where(widest(dim.begin));
      const Sym end = where(widest(dim.end));
      first_.set(dim.index, first_(dim.begin));
      middle_.set(dim.index, floor_div(begin + end, 2));
      const Sym extent = end - begin;
      points = points * count(extent.symbols().intersects(unknown_) ? unknown_trips : extent);
    }
    return points;
  }

  /// A bound that depends on data is taken at the limit that it is clamped to, if there is one.
  Sym widest(const Sym& bound) const {
    const Atom* atom = bound.atom();
    if (!atom || (atom->kind() != Atom::Kind::min && atom->kind() != Atom::Kind::max) ||
        !bound.symbols().intersects(unknown_))
      return bound;
    const std::span<const Sym> x = atom->operands();
    return x[0].symbols().intersects(unknown_) ? x[1] : x[0];
  }

  Remap first_;
  Remap middle_;
  FlatSet<Symbol> unknown_;
};

}  // namespace

Expr work(const Op& op) { return Estimator().of(op); }

int distinct_cost(const Expr& expr) {
  std::vector<const Expr*> seen;
  const auto visit = [&](const Expr& part, const auto& self) -> int {
    if (part.cost() == 0 || std::ranges::any_of(seen, [&](const Expr* e) { return *e == part; }))
      return 0;
    seen.push_back(&part);
    int total = part.cost();
    for (const Expr& operand : part.operands()) total += self(operand, self) - operand.cost();
    return total;
  };
  return visit(expr, visit);
}

bool is_even(const Op& nest) {
  bool even = true;
  walk(nest, [&](const Op& op) {
    if (is_a<While, Exit, Invoke>(op)) even = false;
    const auto* inner = op.as<Nest>();
    if (inner == nullptr) return;
    for (const Dim& dim : inner->dims) {
      if (is_tile(dim)) continue;
      const Sym extent = dim.extent();
      for (const Symbol& symbol : extent.symbols())
        even = even && nest.effects().symbols.contains(symbol);
    }
  });
  return even;
}

bool is_straight(const Region& body) {
  if (!std::ranges::all_of(body.locals(), &Container::is_scalar)) return false;
  return std::ranges::all_of(body.ops(), [](const Op& op) {
    return op.as<Tasklet>() || op.as<Let>() ||
           (op.as<Branch>() && std::ranges::all_of(op.regions(), is_straight));
  });
}

Stride stride_along(const Memlet& element, const Symbol& index) {
  const std::optional<Sym> step = element.container.address(element.index).slope(index);
  if (step == Sym(0)) return Stride::fixed;
  return step == Sym(1) || step == Sym(-1) ? Stride::unit : Stride::scattered;
}

void each_element(const Region& region, const std::function<void(const Memlet&)>& visit) {
  walk(region, [&](const Op& op) {
    for (const Expr& expr : op.expressions()) expr.each_load(visit);
    if (const auto* tasklet = op.as<Tasklet>()) visit(tasklet->target);
  });
}

bool any_element(const Region& region, const std::function<bool(const Memlet&)>& test) {
  bool found = false;
  each_element(region, [&](const Memlet& element) { found = found || test(element); });
  return found;
}

int distinct_cost(const Region& region) {
  int total = 0;
  walk(region, [&](const Op& op) {
    for (const Expr& value : op.expressions()) total += distinct_cost(value);
  });
  return total;
}

}  // namespace triode
