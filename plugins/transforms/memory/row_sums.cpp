// Lets a reduction into arrays run in vectors along its last dimension. What stays put within a row
// is summed in a scalar, and what moves along it then belongs to one point of the row each.
//
//   reduce (i, j) { F[i] += x; F[j] += y }
//   =>   reduce (i) { t = -0.0; reduce (j) { t += x; F[j] += y }; F[i] += t }

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/dependence.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct RowSums {
  static constexpr auto name = "RowSums";
  static constexpr auto help =
      "Sums in scalars what stays put along a row of a reduction into arrays";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor reduce;

    const Dim& row() const { return reduce.dims().back(); }

    /// Null unless it is a sum into one element for the whole row.
    const Tasklet* fixed_sum(const Op& op) const {
      FlatSet<Symbol> known = reduce->effects().symbols;
      for (const Dim& dim : reduce.dims())
        if (&dim != &row()) known.insert(dim.index);
      const auto* sum = op.as<Tasklet>();
      const bool is_fixed = sum && sum->reduction == Prim::add && sum->target.is_fixed_by(known) &&
                            reduce->effects().writes.contains(sum->target.container);
      return is_fixed ? sum : nullptr;
    }
  };
  static auto pattern() {
    return match::reduce(&Match::reduce).where([](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      return nest.dims.size() > 1 && is_straight(nest.body);
    });
  }

  static Verdict check(const Match& m) {
    const std::vector<Dim>& dims = m.reduce.dims();
    const Facts facts = m.reduce.facts().with(std::vector(dims.begin(), dims.end() - 1));
    bool has_any = false;
    for (const Op& op : m.reduce.body().ops()) {
      const Tasklet* sum = m.fixed_sum(op);
      if (sum == nullptr) continue;
      has_any = true;
      if (!exists(sum->target, facts))
        return refuse(op.span(), "'{}' may exist only where the row has points", sum->target);
      for (const Access& other : footprint(*m.reduce))
        if (other.reduction != Prim::add &&
            m.reduce.aliases().may_share(other.container(), sum->target.container))
          return refuse(other.span, "'{}' is also used otherwise", sum->target.container);
    }
    return has_any ? regroups(m.reduce)
                   : refuse(m.reduce->span(), "no sum stays put along its rows");
  }

  /// It pays if points meet in an array, but only those of different rows.
  static bool advise(const Match& m) {
    bool meets = false;
    for (const Op& op : m.reduce.body().ops()) {
      const auto* sum = op.as<Tasklet>();
      if (!sum || !sum->reduction || sum->target.index.empty()) continue;
      const auto moves = [&](const Sym& subscript) {
        return subscript.slope(m.row().index) == Sym(1);
      };
      if (!m.fixed_sum(op) && std::ranges::none_of(sum->target.index, moves)) return false;
      meets = meets || !is_divided_among(*m.reduce, sum->target.container, m.reduce.aliases());
    }
    return meets && !m.row().has_fewer_than(16);
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Op> before, after;
    std::vector<Container> parts;
    Nest outer = m.reduce.get<Nest>();
    const Region body = outer.body.with_each_op([&](const Op& op) {
      const Tasklet* sum = m.fixed_sum(op);
      if (sum == nullptr) return op;
      const DType dtype = sum->value.dtype();
      const Memlet part{
          parts.emplace_back(Container::temporary(sum->target.container.name(), dtype))};
      before.emplace_back(Tasklet{part, neutral(Prim::add, dtype)}, op.span());
      after.emplace_back(Tasklet{sum->target, Expr(part), Prim::add}, op.span());
      return op.with(Tasklet{part, sum->value, Prim::add});
    });
    before.push_back(m.reduce->with(Nest{outer.kind, {m.row()}, body, "", outer.order}));
    before.insert(before.end(), after.begin(), after.end());
    outer.dims.pop_back();
    outer.body = Region(before, parts);
    rw.replace(m.reduce, outer);
  }
};

TRIODE_PLUGIN(RowSums)

}  // namespace
