// Runs both arms of a branch and selects between their results, so that a vector can take both.
//
//   if c { A[i] = x; s += y }   =>   A[i] = select(c, x, A[i]); s += select(c, y, 0.0)
//
// Every element that an arm touches must exist without the test, and be this iteration's own.

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

constexpr int dearest_arms = 200;

/// An arm's stores wait in scalars until both arms have read what they need.
Region selections(const Op& op) {
  struct Store {
    Memlet target;
    std::array<Expr, 2> by_arm;
    Span span;
  };
  std::vector<Op> ops;
  std::vector<Container> locals;
  std::vector<Store> stores;
  const auto hold = [&](const std::string& name, const Expr& value, const Span& span) {
    const Memlet held{locals.emplace_back(Container::temporary(name, value.dtype()))};
    ops.emplace_back(Tasklet{held, value}, span);
    return Expr(held);
  };
  const Expr taken = hold("taken", op.as<Branch>()->condition, op.span());
  for (const int k : {0, 1}) {
    const Region arm = Remap().refresh_definitions()(op.regions()[k]);
    locals.insert(locals.end(), arm.locals().begin(), arm.locals().end());
    const auto latest = [&](const Expr& e) {
      const auto store =
          e.load() ? std::ranges::find(stores, *e.load(), &Store::target) : stores.end();
      return store == stores.end() ? e : store->by_arm.at(k);
    };
    for (const Op& step : arm.ops()) {
      const auto& [target, given, reduction] = *step.as<Tasklet>();
      const Expr value = given.transform(latest);
      if (arm.owns(target.container)) {
        ops.push_back(step.with(Tasklet{target, value, reduction}));
      } else if (reduction) {
        const Expr nothing = neutral(*reduction, value.dtype());
        ops.push_back(
            step.with(Tasklet{target, select(k == 0 ? taken : ~taken, value, nothing), reduction}));
      } else {
        auto store = std::ranges::find(stores, target, &Store::target);
        if (store == stores.end())
          store = stores.insert(store, {target, {Expr(target), Expr(target)}, step.span()});
        store->by_arm.at(k) = hold(target.container.name(), value, step.span());
      }
    }
  }
  for (const auto& [target, by_arm, span] : stores)
    ops.emplace_back(Tasklet{target, select(taken, by_arm[0], by_arm[1])}, span);
  return Region(std::move(ops), std::move(locals));
}

struct IfConversion {
  static constexpr auto name = "IfConversion";
  static constexpr auto help = "Replaces a branch by selections between the results of its arms";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor branch;
  };
  static auto pattern() {
    return match::op<Branch>(&Match::branch).that(holds_only("a tasklet", is_a<Tasklet>));
  }

  static Verdict check(const Match& m) {
    for (const Region& arm : m.branch->regions())
      for (const Container& local : arm.locals())
        if (!local.is_scalar()) return refuse(m.branch->span(), "an arm has its own '{}'", local);
    Footprint accesses = footprint(*m.branch);
    for (Access& access : accesses) access.domain = 1;
    std::vector<Memlet> tested;
    m.branch.get<Branch>().condition.each_load([&](const Memlet& e) { tested.push_back(e); });
    for (const Access& a : accesses) {
      if (std::ranges::count(tested, a.element) == 0 && !exists(a.element, m.branch.facts()))
        return refuse(a.span, "'{}' may exist only under the condition", a.element);
      if (a.reduction == Prim::mul && is_inexact(a.container().dtype()))
        return refuse(a.span, "even a neutral term could change '{}'", a.element);
      // Two accesses must be plainly to one element, or certainly to two.
      for (const Access& b : accesses)
        if (a.element != b.element || a.reduction != b.reduction)
          if (Verdict apart = independent({a}, {b}, m.branch, 1, Reductions::commute);
              apart.refused())
            return apart;
    }
    const Region converted = selections(*m.branch);
    for (const Container& container : m.branch->effects().touched())
      if (Verdict own = keeps_iterations_apart(m.branch, converted, container); own.refused())
        return own;
    // A sum that leaves its branch starts to follow the tree of a pairwise nest.
    const std::optional<Cursor> outer = m.branch.parent();
    const bool joins_tree = outer && (*outer)->as<Nest>() &&
                            outer->get<Nest>().order == Nest::Order::pairwise &&
                            std::ranges::any_of(accesses, [](const Access& a) {
                              return a.reduction && rounds(*a.reduction, a.container().dtype());
                            });
    return joins_tree ? regroups_terms(m.branch, order_of(outer->get<Nest>(), m.branch.program()))
                      : legal;
  }

  /// It pays in the innermost map or reduction, if that has nothing else to stop a vector.
  static bool advise(const Match& m) {
    std::optional<Cursor> outer = m.branch.parent();
    while (outer && (*outer)->as<Branch>()) outer = outer->parent();
    const std::optional<Scalar> cost = outer ? work(*m.branch).constant() : std::nullopt;
    return cost && cost->real <= dearest_arms && is_unordered(**outer) &&
           is_straight(outer->body());
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.branch, selections(*m.branch)); }
};

TRIODE_PLUGIN(IfConversion)

}  // namespace
