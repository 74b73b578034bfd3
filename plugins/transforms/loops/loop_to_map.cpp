// Frees a loop's iterations to run in any order, if none touches what another writes.
//
//   loop (i in I) { S }   =>   map (i in I) { S }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct LoopToMap {
  static constexpr auto name = "LoopToMap";
  static constexpr auto help = "Makes a loop with independent iterations parallel";
  static constexpr Phase phase = Phase::parallelise;

  struct Match {
    Cursor loop;
  };
  static auto pattern() { return match::loop(&Match::loop); }

  static Verdict check(const Match& m) { return iterations_independent(m.loop); }

  static void apply(const Match& m, Rewriter& rw) {
    const Nest& loop = m.loop.get<Nest>();
    rw.replace(m.loop, Nest{Nest::Kind::map, loop.dims, loop.body});
  }
};

TRIODE_PLUGIN(LoopToMap)

}  // namespace
