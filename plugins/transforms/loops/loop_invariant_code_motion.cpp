// Moves out of a nest an operation that gives the same result in every iteration.
//
//   loop (t in T) { c = exp(x); S }   =>   c = exp(x); loop (t in T) { S }
//
// It may then run although the nest does not. Arithmetic cannot fail, but an element may not exist,
// so whatever reads one stays behind a test of the range.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct LoopInvariantCodeMotion {
  static constexpr auto name = "LoopInvariantCodeMotion";
  static constexpr auto help = "Moves an operation that every iteration repeats out of its nest";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor nest, op;
    Containers results;

    Sym runs() const {
      Sym all = 1;
      for (const Dim& dim : nest.dims()) all = all && dim.extent() > 0;
      return all;
    }
  };
  static auto pattern() {
    const auto own = match::temporary(&Match::results).not_changed_elsewhere();
    return match::op<Nest>(&Match::nest)
        .containing(match::op<Tasklet, Nest>(&Match::op).writes_only(own));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.op->span();
    const Effects& effects = m.op->effects();
    const Effects& whole = m.nest->effects();
    const Region& body = m.op.region();
    for (const Symbol& symbol : effects.symbols)
      if (!whole.symbols.contains(symbol)) return refuse(where, "it depends on '{}'", symbol);
    if (!whole.symbols.includes(m.runs().symbols()))
      return refuse(where, "one range of the nest depends on another");
    if (effects.exits > 0 || effects.ordered || effects.carries || effects.raises)
      return refuse(where, "it may raise, leave early or be observed");
    for (const Container& read : effects.reads)
      if (!effects.writes.contains(read) && body.owns(read))
        return refuse(where, "each iteration has its own '{}'", read);
    if (m.op.aliases().may_share(effects.reads, whole.writes))
      return refuse(where, "the nest may change what it reads");
    // An earlier check or exit may be what keeps it within bounds.
    for (int k = 0; k < m.op.position() && reads_elements(m); ++k)
      if (const Op& before = body.ops()[k]; before.effects().raises || before.effects().exits > 0)
        return refuse(where, "it may rely on a test").note(before.span(), "the test is here");
    return legal;
  }

  static bool reads_elements(const Match& m) {
    const auto is_array = [](const Container& c) { return c.rank() > 0; };
    return std::ranges::any_of(m.op->effects().reads, is_array) || !m.op->as<Tasklet>();
  }

  /// A loop that can end early may be waiting for a signal handler to set an argument's element.
  static bool may_poll_flag(const Match& m) {
    const auto* tasklet = m.op->as<Tasklet>();
    if (tasklet == nullptr || m.op.region().effects().exits == 0) return false;
    FlatSet<Symbol> given;
    for (const Parameter& parameter : m.op.program().parameters)
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) given.insert(*symbol);
    return tasklet->value.holds([&](const Expr& part) {
      const Memlet* element = part.load();
      return element && element->container.root().role() == Container::Role::argument &&
             !element->index.empty() && element->is_fixed_by(given);
    });
  }

  /// The host compiler would hoist a scalar too, but here it may stand between two nests.
  static bool advise(const Match& m) {
    return m.nest->effects().symbols.includes(m.op->effects().symbols) && !may_poll_flag(m) &&
           (!reads_elements(m) || m.nest.facts().proves(m.runs())) &&
           !(m.op->as<Tasklet>() && m.op.get<Tasklet>().value.constant());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Cursor& nest = m.nest;
    std::vector<Op> ops = m.op.region().ops();
    std::vector<Container> locals = m.op.region().locals();
    ops.erase(ops.begin() + m.op.position());
    std::erase_if(locals,
                  [&](const Container& local) { return m.op->effects().writes.contains(local); });
    const bool safe = !reads_elements(m) || nest.facts().proves(m.runs());
    const Op moved =
        safe ? *m.op : Op(Branch{Expr::condition(m.runs()), Region({*m.op})}, m.op->span());
    rw.replace(nest, {moved, nest->with_regions({Region(std::move(ops), std::move(locals))})},
               m.results);
  }
};

TRIODE_PLUGIN(LoopInvariantCodeMotion)
TRIODE_ALIAS(HoistState, LoopInvariantCodeMotion)

}  // namespace
