// Lets each point of a map run through all the steps of the loop around it. Threads then start
// once, and a point's data stays in cache from step to step.
//
//   loop (t in T) { map (i in I) { S } }   =>   map (i in I) { loop (t in T) { S } }
//
// The points must be apart not only within a step, but whichever steps they are at.

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct MoveLoopIntoMap {
  static constexpr auto name = "MoveLoopIntoMap";
  static constexpr auto help = "Swaps a loop with the map that is its body";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor loop, map;

    Op swapped() const {
      return map->with_regions({Region({loop->with_regions({map.get<Nest>().body})})});
    }
  };
  static auto pattern() { return match::loop(&Match::loop).only(match::map(&Match::map)); }

  static Verdict check(const Match& m) {
    return is_rectangular_nest(m.loop, m.map).and_then([&] {
      return iterations_independent(m.swapped(), m.loop);
    });
  }

  /// The map can then fuse with its neighbours. A later phase moves a block of it back inside.
  static bool advise(const Match& m) {
    const Nest& map = m.map.get<Nest>();
    return is_straight(map.body) && map.dims.back().extent().constant().value_or(16) >= 16 &&
           !m.loop.get<Nest>().dims.front().extent().constant();
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.loop, {m.swapped()}); }
};

TRIODE_PLUGIN(MoveLoopIntoMap)

}  // namespace
