// Writes out as many steps of a loop as it takes for its buffers to come round again. Each array
// then keeps its name, so that the steps can be analysed, and tiled, together.
//
//   loop (t in 0:T) { S(u, v); carry u = v, v = u }
//   =>   loop (round in 0:T // 2) { S(u, v); S(v, u) }   and the original for the steps left over

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

constexpr int longest_period = 4;

struct RotationUnrolling {
  static constexpr auto name = "RotationUnrolling";
  static constexpr auto help = "Unrolls a loop that swaps buffers until the swaps cancel";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor loop, carry;

    const Dim& time() const { return loop.dims().front(); }
    const std::vector<Carry::Move>& moves() const { return carry.get<Carry>().moves; }
    Region step() const { return loop.body().without(carry.position()); }

    /// Whose storage a container holds after so many steps.
    Container after(int steps, Container name) const {
      for (; steps > 0; --steps)
        if (const auto move = std::ranges::find(moves(), name, &Carry::Move::target);
            move != moves().end())
          name = move->source;
      return name;
    }

    /// Zero if they do not come round soon.
    int period() const {
      for (int steps = 1; steps <= longest_period; ++steps)
        if (std::ranges::all_of(moves(), [&](const Carry::Move& move) {
              return after(steps, move.target) == move.target;
            }))
          return steps;
      return 0;
    }
  };
  static auto pattern() {
    return match::loop(&Match::loop)
        .that(runs_to_its_end)
        .ending_with(match::op<Carry>(&Match::carry));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.carry->span();
    if (m.period() == 0) return refuse(where, "the buffers do not come round again");
    const Region step = m.step();
    for (const auto& [target, source] : m.moves()) {
      if (target.layout() != source.layout())
        return refuse(where, "'{}' and '{}' differ in layout", target, source);
      if (m.loop.body().owns(target) || step.effects().exposed.contains(target))
        return refuse(where, "the storage of '{}' is also used whole", target);
    }
    return legal;
  }

  /// It pays where TimeTiling can follow: for an outermost loop of a few maps over grids.
  static bool advise(const Match& m) {
    const Region step = m.step();
    const auto sweeps = [](const Op& op) {
      return op.as(Nest::Kind::map) && op.as<Nest>()->dims.size() > 1;
    };
    const auto is_other = [](const Op& op) { return !op.as<Tasklet>() && !op.as(Nest::Kind::map); };
    const bool plain =
        step.ops().size() <= 6 && std::ranges::any_of(step.ops(), sweeps) && !holds(step, is_other);
    return plain && !m.loop.parent() && !m.loop.facts().proves(m.time().extent() < m.period());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Dim& time = m.time();
    const Dim rounds{Symbol("round"), 0, floor_div(time.extent(), m.period())};
    Region round;
    for (int k = 0; k < m.period(); ++k) {
      Remap remap;
      remap.set(time.index, time.begin + m.period() * Sym(rounds.index) + k).refresh_definitions();
      for (const Carry::Move& move : m.moves()) remap.set(move.target, m.after(k, move.target));
      round = concatenate(round, remap(m.step()));
    }
    Nest rest = m.loop.get<Nest>();
    rest.dims.front().begin = time.begin + m.period() * max(rounds.end, 0);
    rw.replace(m.loop, {m.loop->with(Nest{Nest::Kind::loop, {rounds}, round}), m.loop->with(rest)});
  }
};

TRIODE_PLUGIN(RotationUnrolling)

}  // namespace
