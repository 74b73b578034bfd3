// Runs the first dimension of a map or a reduction in order, which is one of the orders it allows.
//
//   map (i in I, j in J) { S }   =>   loop (i in I) { map (j in J) { S } }

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct MapToForLoop {
  static constexpr auto name = "MapToForLoop";
  static constexpr auto help = "Makes a loop of the first dimension of a map or reduction";

  struct Match {
    Cursor map;
  };
  static auto pattern() { return match::unordered(&Match::map); }

  static Verdict check(const Match& m) { return cuts(m.map); }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.map, Nest{Nest::Kind::loop, {m.map.dims().front()}, inside(*m.map, 1)});
  }
};

TRIODE_PLUGIN(MapToForLoop)

}  // namespace
