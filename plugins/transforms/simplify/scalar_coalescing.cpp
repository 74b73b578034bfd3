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

    const Container& original() const { return write_back.get<Tasklet>().target.container; }
    const Container& copy() const { return write_back.get<Tasklet>().value.load()->container; }
  };

  static auto pattern() {
    return match::op<Tasklet>(&Match::write_back).where([](const Op& op) {
      const Tasklet& t = *op.as<Tasklet>();
      return !t.reduction && t.target.container.is_scalar() && t.value.load() &&
             t.value.load()->container.is_scalar() && *t.value.load() != t.target;
    });
  }

  static Verdict check(const Match& m) {
    const Cursor& at = m.write_back;
    const Region& region = at.region();
    if (!region.owns(m.copy()) || region.users(m.copy()).back() != at.position() ||
        !is_private(m.copy(), at) || !is_private(m.original(), at))
      return refuse(at->span(), "'{}' is needed afterwards", m.copy());
    bool differ = false;
    for (int k = region.users(m.copy()).front(); k < at.position(); ++k)
      if (const Op* use = Interference{m.original(), m.copy()}.find(region.ops()[k], differ))
        return refuse(use->span(), "the old value of '{}' may be needed here", m.original());
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Cursor& at = m.write_back;
    Remap rename;
    rename.set(m.copy(), m.original());
    for (const int position : at.region().users(m.copy()))
      if (position != at.position())
        rw.replace(at.sibling(position), {rename(*at.sibling(position))});
    rw.erase(at);
  }
};

TRIODE_PLUGIN(ScalarCoalescing)

}  // namespace
