#include "contraction.hpp"

#include <triode/analysis/box.hpp>

namespace triode::transforms {
namespace {

Effects effects_of(const Expr& value) {
  return Op(Tasklet{{Container::temporary("value", value.dtype())}, value}, {}).effects();
}

bool uses(const Expr& value, const Dim& dim) {
  return effects_of(value).symbols.contains(dim.index);
}

/// The least or greatest that a linear bound can be over the hulls.
std::optional<Sym> extreme(Sym bound, const std::vector<Dim>& hulls, bool greatest) {
  for (const Dim& dim : hulls) {
    const std::optional<Sym> slope = bound.slope(dim.index);
    if (!slope || !slope->constant()) return std::nullopt;
    bound =
        bound.substitute(dim.index, (slope->offset() > 0) == greatest ? dim.end - 1 : dim.begin);
  }
  return bound;
}

}  // namespace

Contraction::Contraction(const Cursor& reduce) : outermost(reduce) {
  verdict = descend(reduce).and_then([&] {
    widen(reduce);
    return divide(reduce);
  });
}

std::optional<Expr> Contraction::each_product(
    const Expr& value, const std::function<Expr(const Expr&)>& change) const {
  if (value.kind() != Expr::Kind::apply || !is_inexact(value.operand(0).dtype()))
    return std::nullopt;
  const auto varies = [&](const Expr& e) {
    return std::ranges::any_of(depth, [&](const Dim& dim) { return uses(e, dim); });
  };
  const bool scales = value.is(Prim::mul) || (value.is(Prim::div) && !varies(value.operand(1)));
  if (value.is(Prim::mul) && std::ranges::all_of(value.operands(), varies)) return change(value);
  if (!scales && !value.is(Prim::add) && !value.is(Prim::sub) && !value.is(Prim::neg) &&
      !(value.is(Prim::cast) && is_inexact(value.dtype())))
    return std::nullopt;
  std::vector<Expr> operands;
  for (const Expr& operand : value.operands()) {
    const bool factor = scales && !varies(operand) && varies(value);
    const std::optional<Expr> changed = factor ? operand : each_product(operand, change);
    if (!changed) return std::nullopt;
    operands.push_back(*changed);
  }
  return value.with_operands(operands);
}

Expr Contraction::total(const std::vector<Expr>& sums) const {
  auto next = sums.begin();
  return *each_product(update->as<Tasklet>()->value, [&](const Expr&) { return *next++; });
}

Verdict Contraction::descend(const Cursor& reduce) {
  depth = reduce.dims();
  Remap scalars;
  for (Region body = reduce.body(); !update;) {
    if (body.empty()) return refuse(reduce->span(), "it adds nothing up");
    for (const Op& op : std::span(body.ops()).first(body.ops().size() - 1)) {
      const auto* step = op.as<Tasklet>();
      if (!step || step->reduction || !step->target.container.is_scalar() ||
          !body.owns(step->target.container))
        return refuse(op.span(), "the reduction also does this");
      scalars.set_loads(step->target.container,
                        [value = scalars(step->value)](const Index&) { return value; });
    }
    const Op last = body.ops().back();
    if (const Nest* map = last.as(Nest::Kind::map)) {
      maps.push_back(last);
      free_.insert(free_.end(), map->dims.begin(), map->dims.end());
      body = map->body;
    } else if (last.as<Tasklet>() && last.as<Tasklet>()->reduction == Prim::add) {
      update = scalars(last);
    } else {
      return refuse(last.span(), "this is not a sum");
    }
  }
  const Tasklet& sum = *update->as<Tasklet>();
  const Effects read = effects_of(sum.value);
  for (const Dim& dim : depth)
    if (uses(Expr(sum.target), dim) ||
        std::ranges::any_of(free_, [&](const Dim& inner) { return inner.range_uses(dim.index); }))
      return refuse(update->span(), "what it adds to changes with '{}'", dim.index);
  if (!reduce->effects().reads.includes(update->effects().reads) ||
      reduce.aliases().may_share(read.reads, reduce->effects().writes))
    return refuse(update->span(), "its terms may change while it runs");
  const auto note = [&](const Expr& product) {
    products.push_back({product.operand(0), product.operand(1)});
    return product;
  };
  if (!each_product(sum.value, note))
    return refuse(update->span(), "this is not a sum of products of floats");
  return is_rectangular(depth, reduce->span());
}

bool Contraction::can_pass(const Cursor& nest, const Dim& dim) const {
  const Effects& whole = nest->effects();
  FlatSet<Symbol> known = whole.symbols;
  for (const auto* dims : {&nest.dims(), &free_, &depth})
    for (const Dim& each : *dims) known.insert(each.index);
  const auto is_known = [&](const Dim& d) { return d.is_fixed_by(known); };
  const auto moves_out = [&](const Expr& operand) {
    const Effects needs = effects_of(operand);
    return known.includes(needs.symbols) && whole.reads.includes(needs.reads) &&
           !nest.aliases().may_share(needs.reads, whole.writes);
  };
  return whole.exits == 0 && !whole.carries && std::ranges::all_of(free_, is_known) &&
         std::ranges::all_of(depth,
                             [&](auto& d) { return is_known(d) && !d.range_uses(dim.index); }) &&
         std::ranges::all_of(products, [&](const Product& p) {
           return !(uses(p.left, dim) && uses(p.right, dim)) && moves_out(p.left) &&
                  moves_out(p.right);
         });
}

// Where an operand has several dimensions to gather, the outermost stays outside. Each of its
// points then packs a part that fits in a cache.
void Contraction::widen(const Cursor& reduce) {
  struct Cut {
    Cursor nest;
    std::size_t outside;
  };
  std::vector<Cut> cuts{{reduce, 0}};
  bool open = true;
  for (auto nest = reduce.parent(); open && nest && (*nest)->as<Nest>(); nest = nest->parent()) {
    const std::vector<Dim>& dims = nest->dims();
    for (std::size_t k = dims.size(); k-- > 0 && (open = can_pass(*nest, dims[k]));) {
      free_.insert(free_.begin(), dims[k]);
      cuts.push_back({*nest, k});
    }
  }
  const auto drop_outermost = [&] {
    cuts.pop_back();
    free_.erase(free_.begin());
  };
  const auto users = [&](const Expr& operand) {
    return std::ranges::count_if(free_, [&](const Dim& dim) { return uses(operand, dim); });
  };
  const Product& first = products.front();
  while (cuts.size() > 1 && !uses(first.left * first.right, free_.front())) drop_outermost();
  if (cuts.size() > 1 && users(uses(first.left, free_.front()) ? first.left : first.right) > 1)
    drop_outermost();
  outermost = cuts.back().nest;
  outside = cuts.back().outside;
}

Verdict Contraction::divide(const Cursor& reduce) {
  std::vector<Dim> hulls;
  for (const Dim& dim : free_) {
    const std::optional<Sym> begin = extreme(dim.begin, hulls, false);
    const std::optional<Sym> end = extreme(dim.end, hulls, true);
    if (!begin || !end) return refuse(reduce->span(), "the range of '{}' is not linear", dim.index);
    dense = dense && (*begin == dim.begin || *end == dim.end);
    hulls.push_back({dim.index, *begin, *end});
  }
  const std::vector<Dim>& around = outermost.dims();
  const Facts facts =
      outermost.facts().with(std::vector(around.begin(), around.begin() + outside)).with(depth);
  Verdict found;
  for (Product& p : products) {
    for (const Dim& dim : hulls) {
      if (uses(p.left, dim) && uses(p.right, dim))
        return refuse(update->span(), "both factors change with '{}'", dim.index);
      if (uses(p.left, dim)) p.rows.push_back(dim);
      if (uses(p.right, dim)) p.columns.push_back(dim);
    }
    if (p.rows.empty() || p.columns.empty())
      return refuse(update->span(), "one factor is a vector, as far out as both stay unchanged");
    // The product is read row by row.
    if (p.rows.back().index > p.columns.back().index) p = {p.right, p.left, p.columns, p.rows};
    for (const bool left : {true, false})
      (left ? p.left : p.right).each_load([&](const Memlet& element) {
        if (!exists(element, facts.with(left ? p.rows : p.columns)))
          found = refuse(update->span(), "'{}' may not exist over the whole rectangle", element);
      });
  }
  return found;
}

}  // namespace triode::transforms
