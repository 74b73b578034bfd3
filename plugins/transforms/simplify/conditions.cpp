// Merging branches, and moving them into maps.

#include <triode/analysis/box.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Legal if the branch's condition would come out the same anywhere within it, and after it.
Verdict condition_lasts(const Cursor& branch) {
  const Op test = branch->with(Branch{branch.get<Branch>().condition, {}});
  return independent(footprint(test), footprint(*branch), branch);
}

//   if c { A } else { B }; if c { C } else { D }   =>   if c { A; C } else { B; D }
//   if c { if d { A } }                            =>   if c and d { A }
struct ConditionFusion {
  static constexpr auto name = "ConditionFusion";
  static constexpr auto help = "Merges a branch with the next one, or with the one inside it";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor branch;

    const Branch& first() const { return branch.get<Branch>(); }
    Cursor next() const { return branch.sibling(branch.position() + 1); }

    /// The branch that follows, turned if need be so that it has the same condition.
    std::optional<Branch> twin() const {
      const bool last = branch.position() + 1 == std::ssize(branch.region().ops());
      const Branch* second = last ? nullptr : next()->as<Branch>();
      if (second == nullptr) return std::nullopt;
      const Expr& c = first().condition;
      if (second->condition == c) return *second;
      if (second->condition != ~c && ~second->condition != c) return std::nullopt;
      return Branch{c, second->otherwise, second->then};
    }

    const Branch* inner() const {
      const Region& then = first().then;
      const bool alone = then.ops().size() == 1 && then.locals().empty();
      const Branch* found = alone ? then.ops().front().as<Branch>() : nullptr;
      return found && found->otherwise.empty() && first().otherwise.empty() ? found : nullptr;
    }
    Op joined() const {
      return branch->with(Branch{first().condition & inner()->condition, inner()->then});
    }
  };
  static auto pattern() { return match::op<Branch>(&Match::branch); }

  static Verdict check(const Match& m) {
    if (m.twin()) return condition_lasts(m.branch);
    if (!m.inner())
      return refuse(m.branch->span(), "no branch on this condition follows, and none is its body");
    // Both sides of `and` are evaluated.
    Verdict safe;
    m.inner()->condition.each_load([&](const Memlet& element) {
      if (!exists(element, m.branch.facts()))
        safe = refuse(m.branch->span(), "'{}' may exist only under this condition", element);
      if (!safe.refused())
        safe = keeps_iterations_apart(m.branch, Region({m.joined()}), element.container);
    });
    return safe;
  }

  /// Groups are there to be apart.
  static bool advise(const Match& m) { return !m.first().condition.constant() && m.twin(); }

  static void apply(const Match& m, Rewriter& rw) {
    const std::optional<Branch> twin = m.twin();
    if (!twin) return rw.replace(m.branch, {m.joined()});
    const auto both = [](const Region& a, const Region& b) {
      return concatenate(a, Remap().refresh_definitions()(b));
    };
    rw.replace(m.branch, Branch{twin->condition, both(m.first().then, twin->then),
                                both(m.first().otherwise, twin->otherwise)});
    rw.erase(m.next());
  }
};

//   if c { map (i in I) { S } }   =>   map (i in I) { if c { S } }
//
// The maps can then fuse with their neighbours.
struct ConditionMapInterchange {
  static constexpr auto name = "ConditionMapInterchange";
  static constexpr auto help = "Moves a condition into the maps that it guards";

  struct Match {
    Cursor branch;
  };
  static auto pattern() {
    return match::op<Branch>(&Match::branch)
        .that(holds_only("a map or a reduction", is_unordered))
        .that(has_no_locals);
  }

  static Verdict check(const Match& m) {
    for (const Cursor& nest : m.branch.children())
      if (Verdict exact = cuts(nest); exact.refused()) return exact;
    return condition_lasts(m.branch);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Expr& condition = m.branch.get<Branch>().condition;
    std::vector<Op> ops;
    for (const Cursor& map : m.branch.children()) {
      const Branch test{map.arm() == 0 ? condition : ~condition, map.body()};
      ops.push_back(map->with_regions({Region({m.branch->with(test)})}));
    }
    rw.replace(m.branch, ops);
  }
};

TRIODE_PLUGIN(ConditionFusion)
TRIODE_PLUGIN(ConditionMapInterchange)

}  // namespace
