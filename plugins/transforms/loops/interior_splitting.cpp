// Gives the interior of a stencil its own loop, without the tests that only its edges need.
//
//   map (i, j in 0:N) { if i > 0 and j > 0 { S }; T }
//   =>   map (i) { let first = select(i > 0, 1, N); map (j in first:N) { S; T }
//                  map (j in 0:first) { if i > 0 and j > 0 { S }; T } }

#include <triode/analysis/cost.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// The points of a nest at which every bound on a single index holds.
class Interior {
 public:
  explicit Interior(const Cursor& nest) : nest_(nest), first_(last().begin), end_(last().end) {
    walk(nest.body(), [&](const Op& op) {
      for (const Expr& expr : op.expressions())
        expr.each_leaf([&](const Expr& leaf) {
          if (leaf.symbolic() && leaf.dtype() == DType::b8)
            for (const Sym& bound : conjuncts(*leaf.symbolic())) add(bound);
        });
    });
  }

  /// Whether a branch is always taken there.
  bool settles_a_branch() const {
    return holds(nest_.body(), [&](const Op& op) {
      const auto* branch = op.as<Branch>();
      return branch && !branch->condition.constant() &&
             settled(branch->condition) == Expr::condition(1);
    });
  }

  Region split() const {
    const Span& span = nest_->span();
    const Symbol first("first"), end("end");
    const Dim sides{Symbol("side"), 0, 2};
    const Sym is_before = equal(sides.index, 0);
    const auto part = [&](const Sym& from, const Sym& to, const Region& body,
                          const char* schedule) {
      const Nest& old = nest_.get<Nest>();
      const Dim range{last().index, max(from, last().begin), min(to, last().end)};
      return Remap().refresh_definitions()(
          nest_->with(Nest{old.kind, {range}, body, schedule, old.order}));
    };
    const Op edges = part(select(is_before, last().begin, end),
                          select(is_before, first, last().end), nest_.body(), "sequential");
    return Region({Op(Let{first, Expr(select(row_, min(first_, last().end), last().end))}, span),
                   Op(Let{end, Expr(max(end_, first))}, span),
                   part(first, end, without_tests(nest_.body()), ""),
                   Op(Nest{Nest::Kind::loop, {sides}, Region({edges})}, span)});
  }

 private:
  const Dim& last() const { return nest_.dims().back(); }

  void add(const Sym& bound) {
    const Atom* test = bound.atom();
    if (!test || test->kind() != Atom::Kind::non_negative || std::ranges::count(bounds_, bound) > 0)
      return;
    const Sym& margin = test->operands().front();
    for (const Dim& dim : nest_.dims()) {
      const Sym slope = margin.slope(dim.index).value_or(0);
      const Sym rest = margin.substitute(dim.index, 0);
      if ((slope != 1 && slope != -1) || !nest_->effects().symbols.includes(rest.symbols()))
        continue;
      bounds_.push_back(bound);
      if (&dim != &last()) {
        row_ = row_ && bound;
      } else if (slope == 1) {
        first_ = max(first_, -rest);
      } else {
        end_ = min(end_, rest + 1);
      }
    }
  }

  Expr settled(const Expr& expr) const {
    return expr.transform([&](const Expr& part) {
      if (!part.symbolic() || part.dtype() != DType::b8) return part;
      Sym open = 1;
      for (const Sym& bound : conjuncts(*part.symbolic()))
        if (std::ranges::count(bounds_, bound) == 0) open = open && bound;
      return Expr::condition(open);
    });
  }

  /// The branches that are now always taken are left for the next simplification.
  Region without_tests(const Region& body) const {
    return body.transform([&](const Op& op) {
      return op.with_expressions([&](const Expr& e) { return settled(e); });
    });
  }

  const Cursor& nest_;
  std::vector<Sym> bounds_;
  /// Of the indices before the last.
  Sym row_ = 1;
  Sym first_;
  Sym end_;
};

struct InteriorSplitting {
  static constexpr auto name = "InteriorSplitting";
  static constexpr auto help =
      "Gives the interior of a stencil a loop without the tests of its edges";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::unordered(&Match::nest).where([](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      return nest.schedule.empty() && is_straight(nest.body) && holds(nest.body, is_a<Branch>);
    });
  }

  static Verdict check(const Match& m) {
    if (!Interior(m.nest).settles_a_branch())
      return refuse(m.nest->span(), "no branch only bounds its indices");
    return m.nest->as(Nest::Kind::map) ? legal : regroups(m.nest);
  }

  static bool advise(const Match& m) { return !m.nest.dims().back().has_fewer_than(32); }

  static void apply(const Match& m, Rewriter& rw) {
    Nest outer = m.nest.get<Nest>();
    outer.dims.pop_back();
    outer.body = Interior(m.nest).split();
    outer.dims.empty() ? rw.replace(m.nest, outer.body) : rw.replace(m.nest, outer);
  }
};

TRIODE_PLUGIN(InteriorSplitting)

}  // namespace
