#include "regrouping.hpp"

#include <triode/plugin.hpp>

namespace triode::offload {
namespace {

bool is_freed(const Op& op, bool trees) {
  const auto* nest = op.as<Nest>();
  return nest && !has_rounding_products(op) &&
         (nest->order == Nest::Order::library || (trees && nest->order == Nest::Order::pairwise));
}

/// The scalars of single precision that a reduce only adds to.
FlatSet<Container> narrow_totals(const Op& op) {
  FlatSet<Container> totals;
  if (!op.as(Nest::Kind::reduce)) return totals;
  for (const Container& total : op.effects().writes) {
    const auto adds = [](const Access& access) { return access.reduction == Prim::add; };
    if (total.is_scalar() && real_type(total.dtype()) == DType::f32 &&
        std::ranges::all_of(footprint(op, total), adds))
      totals.insert(total);
  }
  return totals;
}

Op adding_to(const Op& op, const Container& total, const Memlet& wide) {
  return Region({op})
      .transform([&](const Op& part) {
        const auto* sum = part.as<Tasklet>();
        if (!sum || sum->target.container != total) return part;
        return part.with(Tasklet{wide, sum->value.cast(wide.container.dtype()), Prim::add});
      })
      .ops()
      .front();
}

struct RegroupSums : Pass {
  static constexpr auto name = "RegroupSums";
  static constexpr auto help = "Lets the library's sums and scans be regrouped, for a GPU or ranks";
  static constexpr Phase phase = Phase::regroup;

  struct Params {
    bool pairwise = true;
  };
  static constexpr auto params =
      std::tuple{param("pairwise", &Params::pairwise, "pairwise sums as well as those in order")};

  static Verdict check(const Match& m, const Params& p) {
    const Verdict declared = opens_sums(m.first.under(Licence::none), p.pairwise);
    if (!declared.refused()) return refuse(m.first->span(), "no sum keeps NumPy's order");
    return m.first.licence() == Licence::any ? legal : declared;
  }

  /// Each rank can sum its own part pairwise.
  static std::optional<Params> advise(const Match& m) {
    return Params{mesh_of(m.program()).empty()};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace_region(m.first, with_open_sums(m.first.region(), p.pairwise));
  }
};

TRIODE_PLUGIN(RegroupSums)

}  // namespace

Region with_open_sums(const Region& region, bool trees) {
  std::vector<Op> ops;
  std::vector<Container> locals = region.locals();
  for (Op op : region.ops()) {
    std::vector<Op> merges;
    if (is_freed(op, trees)) {
      for (const Container& total : narrow_totals(op)) {
        const DType dtype = promote(total.dtype(), DType::f64);
        const Memlet wide{locals.emplace_back(Container::temporary("wide_sum", dtype))};
        ops.emplace_back(Tasklet{wide, neutral(Prim::add, dtype)}, op.span());
        merges.emplace_back(Tasklet{{total}, Expr(wide).cast(total.dtype()), Prim::add}, op.span());
        op = adding_to(op, total, wide);
      }
      Nest nest = *op.as<Nest>();
      nest.order = Nest::Order::open;
      op = op.with(std::move(nest));
    }
    ops.push_back(
        op.with_each_region([&](const Region& inner) { return with_open_sums(inner, trees); }));
    ops.insert(ops.end(), merges.begin(), merges.end());
  }
  return Region(std::move(ops), std::move(locals));
}

Verdict opens_sums(const Cursor& first, bool trees) {
  const bool any = holds(first.program().body, [&](const Op& op) { return is_freed(op, trees); });
  return any ? changes_rounding(first, "the library's sums and scans may be regrouped") : legal;
}

}  // namespace triode::offload
