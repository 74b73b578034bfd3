#include <triode/analysis/cost.hpp>

namespace triode {
namespace {

constexpr int unknown_trips = 16;

class Estimator {
 public:
  Sym of(const Op& op) {
    Sym total = 1;
    for (const Expr& expr : op.expressions()) total = total + expr.cost();
    if (const auto* let = op.as<Let>()) unknown_.insert(let->symbol);
    if (op.as<While>()) return unknown_trips * of(op.as<While>()->body);
    if (const auto* nest = op.as<Nest>()) {
      const Sym trips = size(nest->dims);
      return trips * of(nest->body);
    }
    if (const auto* call = op.as<Call>())
      for (const Window& input : call->inputs) total = total + unknown_trips * size(input.dims);
    for (const Region& region : op.regions()) total = total + of(region);
    return total;
  }

 private:
  Sym of(const Region& region) {
    Sym total = 0;
    for (const Op& op : region.ops()) total = total + of(op);
    return total;
  }

  /// An inner range is measured halfway along the ones around it.
  Sym size(const std::vector<Dim>& dims) {
    Sym points = 1;
    for (const Dim& dim : dims) {
      const auto typical = [&](const Symbol& symbol) -> std::optional<Sym> {
        const auto found = middle_.find(symbol);
        return found == middle_.end() ? std::nullopt : std::optional(found->second);
      };
      const Sym begin = dim.begin.substitute(typical);
      const Sym end = dim.end.substitute(typical);
      middle_.insert_or_assign(dim.index, floor_div(begin + end, 2));
      const Sym extent = end - begin;
      points = points * (extent.symbols().intersects(unknown_) ? unknown_trips : extent);
    }
    return points;
  }

  std::map<Symbol, Sym> middle_;
  FlatSet<Symbol> unknown_;
};

}  // namespace

Sym work(const Op& op) { return Estimator().of(op); }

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
    if (op.as<While>() || op.as<Exit>()) even = false;
    const auto* inner = op.as<Nest>();
    if (inner == nullptr) return;
    for (const Dim& dim : inner->dims) {
      // A tile ends at a minimum, and all but the last are the same size.
      if (dim.end.atom() && dim.end.atom()->kind() == Atom::Kind::min) continue;
      const Sym extent = dim.extent();
      for (const Symbol& symbol : extent.symbols())
        even = even && nest.effects().symbols.contains(symbol);
    }
  });
  return even;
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

}  // namespace triode
