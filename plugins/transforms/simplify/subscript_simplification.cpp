// Drops from subscripts the wrapping and clamping that the facts settle.
//
//   map (i in 0:N) { y[i] = x[select(i >= 0, i, i + N)] }   =>   map (i in 0:N) { y[i] = x[i] }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct SubscriptSimplification {
  static constexpr auto name = "SubscriptSimplification";
  static constexpr auto help = "Removes the extrema, selections and remainders that cannot matter";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor op;

    Op simplified() const {
      return op->with_elements([&](Memlet element) {
        for (Sym& subscript : element.index) subscript = op.facts().simplify(subscript);
        return element;
      });
    }
  };

  static auto pattern() {
    return match::op<Tasklet>(&Match::op).where([](const Op& op) {
      bool involved = false;
      const auto look = [&](const Memlet& element) {
        for (const Sym& subscript : element.index)
          for (const Term& term : subscript.terms())
            for (const Atom& factor : term.factors)
              involved = involved || factor.kind() != Atom::Kind::symbol;
      };
      look(op.as<Tasklet>()->target);
      op.as<Tasklet>()->value.each_load(look);
      return involved;
    });
  }

  static Verdict check(const Match& m) {
    const Tasklet now = *m.simplified().as<Tasklet>();
    const auto& old = m.op.get<Tasklet>();
    return now.target == old.target && now.value == old.value
               ? refuse(m.op->span(), "the facts settle nothing in its subscripts")
               : legal;
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.op, {m.simplified()}); }
};

TRIODE_PLUGIN(SubscriptSimplification)

}  // namespace
