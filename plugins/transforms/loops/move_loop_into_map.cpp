// Lets each point of a map run through all the steps of the loop around it. Threads then start
// once, and a point's data stays in cache from step to step.
//
//   loop (t in T) { map (i in I) { S } }   =>   map (i in I) { loop (t in T) { S } }
//
// The points must be apart not only within a step, but whichever steps they are at.
//
// While the map runs, its points are at different steps, so no signal handler may look at them.
// With `run_work`, the steps are cut into runs, between which one can:
//
//   loop (run) { map (i in I) { loop (t in the run's part of T) { S } } }

#include <cmath>

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// In additions: a run then takes some hundredths of a second.
constexpr int usual_run_work = 1 << 26;
/// What a run does for each point at least, to make up for fetching that from memory.
constexpr int least_point_work = 64;

struct MoveLoopIntoMap {
  static constexpr auto name = "MoveLoopIntoMap";
  static constexpr auto help = "Swaps a loop with the map that is its body";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor loop, map;

    Op swapped() const { return map->with_regions({Region({loop->with_regions({map.body()})})}); }
  };
  static auto pattern() { return match::loop(&Match::loop).only(match::map(&Match::map)); }

  struct Params {
    int run_work = 0;
  };
  static constexpr auto params = std::tuple{
      param("run_work", &Params::run_work,
            "additions after which all points meet at one step again; 0 for only at the end")
          .at_least(0)};

  static Verdict check(const Match& m, const Params&) {
    return is_rectangular_nest(m.loop, m.map).and_then([&] {
      return iterations_independent(m.swapped(), m.loop);
    });
  }

  /// The map can then fuse with its neighbours. A later phase moves a block of it back inside.
  static std::optional<Params> advise(const Match& m) {
    const Nest& map = m.map.get<Nest>();
    if (!is_straight(map.body) || map.dims.back().has_fewer_than(16) ||
        m.loop.dims().front().extent().constant())
      return std::nullopt;
    return Params{could_keep_a_handler_waiting(m) ? usual_run_work : 0};
  }

  /// A loop whose steps each read fresh elements for every point ends when their array does.
  static bool could_keep_a_handler_waiting(const Match& m) {
    if (is_shared_out(m.loop)) return false;
    const Symbol& step = m.loop.dims().front().index;
    const Nest& map = m.map.get<Nest>();
    const bool is_bounded = any_element(map.body, [&](const Memlet& element) {
      return element.uses(step) && element.uses(map.dims.back().index);
    });
    const auto is_argument = [](const Container& written) {
      return written.root().role() == Container::Role::argument;
    };
    return !is_bounded && std::ranges::any_of(m.loop.program().body.effects().writes, is_argument);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    if (p.run_work == 0) return rw.replace(m.loop, {m.swapped()});
    const Nest& map = m.map.get<Nest>();
    Sym points = 1;
    for (const Dim& dim : map.dims)
      if (!dim.extent().symbols().intersects(indices_of(map)))
        points = points * max(dim.extent(), 1);
    double point_work = 1;
    for (const Op& op : map.body.ops()) point_work += work(op).constant().value_or(Scalar()).real;
    const auto per_point = [&](int total) {
      return Sym(std::lround(std::ceil(total / point_work)));
    };

    Nest steps = m.loop.get<Nest>();
    const Dim all = steps.dims.front();
    const Symbol length("run_length");
    const Symbol run("run");
    const Sym first = all.begin + Sym(run) * length;
    steps.dims = {{all.index, first, min(first + length, all.end)}};
    steps.body = map.body;
    const Region one_run({m.map->with_regions({Region({m.loop->with(steps)})})});
    const Sym chosen = max(floor_div(per_point(p.run_work), points), per_point(least_point_work));
    rw.replace(
        m.loop,
        {Op(Let{length, Expr(chosen)}, m.loop->span()),
         Op(Nest{Nest::Kind::loop, {{run, 0, floor_div(all.extent() - 1, length) + 1}}, one_run},
            m.loop->span())});
  }

  static FlatSet<Symbol> indices_of(const Nest& nest) {
    FlatSet<Symbol> indices;
    for (const Dim& dim : nest.dims) indices.insert(dim.index);
    return indices;
  }
};

TRIODE_PLUGIN(MoveLoopIntoMap)

}  // namespace
