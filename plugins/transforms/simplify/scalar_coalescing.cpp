// Works on a scalar in place instead of on a copy that is written back.
//
//   t = s; loop { t = t + x }; s = t   =>   loop { s = s + x }
//
// A variable that passes through nested loops and branches has a scalar for each. With one, the
// whole nest can be seen to be a reduction.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Follows control from the copy's first use, and finds any look at the original once the two
/// may differ.
struct Interference {
  Container original, copy;

  const Op* find(const Op& op, bool& differ) const {
    const Effects& effects = op.effects();
    if (effects.writes.contains(original)) return &op;
    const auto* tasklet = op.as<Tasklet>();
    if (!op.as<Branch>()) {
      // In a loop, a write comes before the reads of the next iteration.
      const bool writes = effects.writes.contains(copy);
      const bool seen = effects.reads.contains(original) || (effects.exits > 0 && !op.as<Return>());
      if (seen && (differ || (writes && !tasklet))) return &op;
      differ =
          differ ||
          (writes && !(tasklet && !tasklet->reduction && tasklet->value == Expr(Memlet{original})));
      return nullptr;
    }
    if (differ && op.loads(original)) return &op;
    const bool before = differ;
    for (const Region& arm : op.regions()) {
      bool now = before;
      for (const Op& inner : arm.ops())
        if (const Op* found = find(inner, now)) return found;
      differ = differ || now;
    }
    return nullptr;
  }
};

struct ScalarCoalescing {
  static constexpr auto name = "ScalarCoalescing";
  static constexpr auto help = "Updates a scalar in place rather than through a copy";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor write_back;
    Containers copy;
    std::vector<Cursor> users;

    const Container& original() const { return write_back.get<Tasklet>().target.container; }
  };

  static auto pattern() {
    const auto joins_scalars = [](const Op& op) {
      const Tasklet& t = *op.as<Tasklet>();
      const Memlet& source = *t.value.load();
      return t.target.container.is_scalar() && source.container.is_scalar() && source != t.target;
    };
    return match::copy(&Match::write_back)
        .where(joins_scalars)
        .reads(match::temporary(&Match::copy).ending_here().used_by(&Match::users));
  }

  static Verdict check(const Match& m) {
    const Cursor& at = m.write_back;
    const Region& region = at.region();
    if (!is_private(m.original(), at))
      return refuse(at->span(), "'{}' is also used as an array", m.original());
    bool differ = false;
    for (int k = region.users(*m.copy).front(); k < at.position(); ++k)
      if (const Op* use = Interference{m.original(), *m.copy}.find(region.ops()[k], differ))
        return refuse(use->span(), "the old value of '{}' may be needed here", m.original());
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace_each(m.users, Remap().set(*m.copy, m.original()));
    rw.erase(m.write_back);
  }
};

TRIODE_PLUGIN(ScalarCoalescing)

}  // namespace
