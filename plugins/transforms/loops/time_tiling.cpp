// Advances a stencil several time steps while its data is in cache.
//
//   loop (t in T) { map (i in I, ...) { S }; map (i in I, ...) { U } }
//   =>
//   loop (block of T) { loop (wave) { loop (t in block) { map (i in a slab of I, ...) { S }
//                                                         map (i in a slab of I, ...) { U } } } }
//
// A wave moves a slab along the rows, and time_skew.hpp says why each stage may follow the last.
// The maps stay maps, so threads share a slab.
//
// Threads that share a slab meet after every stage. With `bands`, each takes a band of rows
// instead, and does there all that needs no other band, which is less in each step. The wedges that
// this leaves around the cuts follow, so threads meet twice in a block.
//
// A slab of a 3-D grid is too large for a core's own cache, so such a grid is cut along two axes.
// A tile then waits only for tiles that are before it on both, and a wave is a map over a diagonal.
//
// A check that depends on the time alone, as in a source's `signal[t]`, is tried for all the steps
// of a block first. If it would fail, that block runs as it was.

#include <triode/analysis/machine.hpp>
#include <triode/plugin.hpp>

#include "time_skew.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

constexpr int most_steps = 16;

struct Sizes {
  int steps = 0;
  int rows = 0;
  int axes = 0;
  bool bands = false;
};

class Tiler {
 public:
  Tiler(const Cursor& loop, const Sizes& sizes) : loop_(loop), sizes_(sizes), step_(loop) {
    verdict = step_.verdict;
    for (int axis = 0; axis < (sizes.axes == 1 ? 1 : 2) && !verdict.refused(); ++axis) {
      Skew skew(loop, step_.stages, axis);
      if (axis == 0 || sizes.axes > 1) verdict = skew.verdict;
      if (!skew.verdict.refused()) skews_.push_back(std::move(skew));
    }
  }

  Verdict verdict;

  Region tiled() {
    const Op blocks = skews_.size() > 1 ? in_tiles() : sizes_.bands ? in_bands() : in_slabs();
    if (pays_ == 1 || step_.needs_foresight) {
      ops_.push_back(blocks);
      return Region(ops_, step_.arrays);
    }
    const Branch choice{Expr::condition(pays_), Region({blocks}, step_.arrays),
                        Region({Remap().refresh_definitions()(*loop_)})};
    ops_.push_back(loop_->with(choice));
    return Region(ops_);
  }

 private:
  /// The setup, with whatever `change` makes of each check.
  Region setup_with(const std::function<Op(const Op&)>& change) const {
    return Region(step_.setup).transform([&](const Op& op) {
      return op.as<Check>() ? change(op) : op;
    });
  }

  /// Runs `tiled` if no check fails in the steps of the block, and otherwise those steps in turn.
  Region foreseeing(const Dim& block, const Op& tiled) const {
    const Span& span = loop_->span();
    const Memlet passes{Container::temporary("passes", DType::b8)};
    const Region trial = setup_with([&](const Op& check) {
      const Region failure(
          {Op(Tasklet{passes, Expr::condition(0)}, span), Op(Exit{Exit::Kind::break_}, span)});
      return check.with(Branch{~check.as<Check>()->condition, failure});
    });
    const auto over_block = [&](const Region& body) {
      return Remap().refresh_definitions()(loop_->with(Nest{Nest::Kind::loop, {block}, body}));
    };
    return Region(
        {Op(Tasklet{passes, Expr::condition(pays_)}, span),
         over_block(Region(trial.ops(), step_.scalars)),
         Op(Branch{Expr(passes), Region({tiled}), Region({over_block(loop_.body())})}, span)},
        {passes.container});
  }

  /// A check that has been foreseen to pass stays for the facts that it gives, as a limit.
  std::vector<Op> setup() const {
    if (!step_.needs_foresight) return step_.setup;
    return setup_with([](const Op& op) {
             Check check = *op.as<Check>();
             if (!check.condition.symbolic()) check = {Expr::condition(1), "", ""};
             check.exception = Check::limit;
             return op.with(check);
           })
        .ops();
  }

  Sym let(const char* name, const Expr& value) {
    if (value.symbolic() && value.symbolic()->constant()) return *value.symbolic();
    return ops_.emplace_back(Let{Symbol(name), value}, loop_->span()).as<Let>()->symbol;
  }

  Op nest(Nest::Kind kind, const Dim& dim, const Op& body) const {
    return {Nest{kind, {dim}, Region({body})}, loop_->span()};
  }

  /// In all the grids together, for one position along so many axes.
  Sym bytes_across(std::size_t cuts) const {
    FlatSet<Container> grids;
    for (const Op& stage : step_.stages)
      for (const Access& access : footprint(stage))
        if (const Container& array = access.container();
            stage.as<Nest>() && !access.anywhere && long_axes(array).size() >= cuts &&
            access.element.index[long_axes(array)[0]].symbols().intersects(access.inner) &&
            loop_->effects().symbols.includes(array.symbols()))
          grids.insert(array);
    Sym total = 1;
    for (const Container& grid : grids) {
      Shape across = grid.shape();
      for (std::size_t k = 0; k < cuts; ++k) across[long_axes(grid)[k]] = 1;
      total = total + size_of(grid.dtype()) * product(across);
    }
    return total;
  }

  Sym is_large(const Sym& row_bytes) const {
    return (skews_[0].last - skews_[0].first) * row_bytes > machine().shared_cache;
  }

  /// The bounds for Skew::confine() in one step.
  struct Confines {
    Sym low, high;
  };

  /// The steps of a block on one tile, which starts so far along each axis.
  Op advance(const Dim& block, const std::vector<Sym>& starts, const Sym& size,
             const std::optional<Confines>& confines = {}) const {
    std::vector<Op> body = setup();
    const auto named = [&](const char* name, const Sym& value) {
      return body.emplace_back(Let{Symbol(name), Expr(value)}, loop_->span()).as<Let>()->symbol;
    };
    std::vector<Symbol> fronts;
    for (std::size_t axis = 0; axis < skews_.size(); ++axis) {
      const Skew& skew = skews_[axis];
      fronts.push_back(
          named("front", skew.first + starts[axis] - skew.lag * (block.index - block.begin)));
    }
    const Sym low = confines ? Sym(named("low", confines->low)) : 0;
    const Sym high = confines ? Sym(named("high", confines->high)) : 0;
    for (std::size_t k = 0; k < step_.stages.size(); ++k) {
      Op stage = step_.stages[k];
      Sym inside = 1;
      for (std::size_t axis = 0; axis < skews_.size(); ++axis)
        skews_[axis].restrict(k, fronts[axis], size, stage, inside);
      if (confines) skews_.front().confine(k, low, high, stage, inside);
      body.push_back(
          inside == 1 ? stage : Op(Branch{Expr::condition(inside), Region({stage})}, stage.span()));
    }
    return loop_->with(Nest{Nest::Kind::loop, {block}, Region(body, step_.scalars)});
  }

  Op in_blocks(const Sym& steps, const std::function<Op(const Dim&)>& make) const {
    const auto [blocks, block] = strip_mine(loop_.dims().front(), steps);
    const Op tiled = make(block);
    const Region body = step_.needs_foresight ? foreseeing(block, tiled) : Region({tiled});
    return loop_->with(Nest{Nest::Kind::loop, {blocks}, body});
  }

  /// The steps of a block: those that were asked for, or about as many as fit.
  Sym steps_for(const Sym& fitted) {
    return sizes_.steps > 0 ? sizes_.steps : let("steps", Expr(min(max(fitted, 2), most_steps)));
  }

  Op in_slabs() {
    const Skew& skew = skews_.front();
    const bool given = sizes_.steps > 0 && sizes_.rows > 0;
    const Sym bytes = given ? 1 : let("row_bytes", Expr(bytes_across(1)));
    const Sym fitted =
        floor_div(machine().shared_cache, bytes * std::max<std::int64_t>(skew.lag, 1));
    const Sym steps = steps_for(fitted);
    // Grids that fit in the cache as they are take a single wave.
    const Sym height =
        select(is_large(bytes), floor_div(machine().own_cache, bytes), skew.length(steps));
    const Sym rows = sizes_.rows > 0 ? sizes_.rows : let("rows", Expr(max(height, 4)));
    const Dim waves{Symbol("wave"), 0, ceil_div(skew.length(steps), rows)};
    return in_blocks(steps, [&](const Dim& block) {
      return nest(Nest::Kind::loop, waves, advance(block, {rows * waves.index}, rows));
    });
  }

  Op in_bands() {
    constexpr int wanted_bands = 16, most_bands = 256, least_band_bytes = 32 << 10;
    const Skew& skew = skews_.front();
    const Span& span = loop_->span();
    const Sym bytes = let("row_bytes", Expr(bytes_across(1)));
    const Sym extent = skew.last - skew.first;
    const Sym worthwhile = min(floor_div(extent * bytes, least_band_bytes), most_bands);
    const std::int64_t growth = std::max<std::int64_t>(skew.lag + skew.lag_backwards, 1);
    const Sym fitted = min(floor_div(extent, wanted_bands * growth),
                           floor_div(machine().shared_cache, bytes * growth));
    const Sym steps = steps_for(fitted);
    // Where there are rows enough, the wedges take a small part of them.
    const Sym possible = floor_div(extent, skew.wedge(steps));
    const Sym chosen =
        min(min(possible, max(floor_div(possible, 4), 2 * wanted_bands)), worthwhile);
    const Sym bands =
        let("bands", Expr(max(sizes_.rows > 0 ? possible : 2 * floor_div(chosen, 2), 1)));
    const Sym rows = sizes_.rows > 0
                         ? sizes_.rows
                         : let("rows", Expr(max(floor_div(machine().own_cache / 2, bytes), 4)));
    if (sizes_.rows == 0) pays_ = bands >= 4;

    const Dim passes{Symbol("pass"), 0, 2};
    const Dim each{Symbol("band"), passes.index, bands};
    const Sym is_wedge = passes.index > Sym(0);
    const Symbol cut("cut"), length("length"), size("size");
    const Sym next_cut =
        select(each.index + Sym(1) < bands, floor_div(extent * (each.index + Sym(1)), bands),
               skew.length(steps));
    const Dim waves{Symbol("wave"), 0, ceil_div(length, rows)};
    return in_blocks(steps, [&](const Dim& block) {
      const Sym edge = skew.first + cut + skew.lag_backwards * (block.index - block.begin);
      const Confines confines{select(is_wedge || each.index < Sym(1), skew.before_all(), edge),
                              select(is_wedge, edge, skew.last)};
      const Region slab({Op(Let{size, Expr(min(rows, length - rows * waves.index))}, span),
                         advance(block, {cut + rows * waves.index}, size, confines)});
      const Region band(
          {Op(Let{cut, Expr(floor_div(extent * each.index, bands))}, span),
           Op(Let{length, Expr(select(is_wedge, skew.wedge(steps), next_cut - cut))}, span),
           Op(Nest{Nest::Kind::loop, {waves}, slab}, span)});
      return nest(Nest::Kind::loop, passes, Op(Nest{Nest::Kind::map, {each}, band}, span));
    });
  }

  Op in_tiles() {
    const Sym steps = sizes_.steps > 0 ? sizes_.steps : most_steps;
    Sym side = sizes_.rows;
    if (sizes_.rows == 0) {
      pays_ = is_large(bytes_across(1));
      const Expr area = Expr(floor_div(machine().own_cache, bytes_across(2))).cast(DType::f64);
      side =
          let("rows", Expr(Prim::max, {Expr(Prim::sqrt, {area}).cast(DType::i64), Expr(Sym(16))}));
    }
    const Sym down = ceil_div(skews_[0].length(steps), side);
    const Sym across = ceil_div(skews_[1].length(steps), side);
    const Dim waves{Symbol("wave"), 0, down + across - 1};
    const Dim tiles{Symbol("tile"), max(waves.index - across + 1, 0),
                    min(waves.index + Sym(1), down)};
    return in_blocks(steps, [&](const Dim& block) {
      const Op tile =
          advance(block, {side * tiles.index, side * (waves.index - Sym(tiles.index))}, side);
      return nest(Nest::Kind::loop, waves, nest(Nest::Kind::map, tiles, tile));
    });
  }

  const Cursor& loop_;
  Sizes sizes_;
  TimeStep step_;
  std::vector<Skew> skews_;
  std::vector<Op> ops_;
  /// Where it does not hold, the original loop runs.
  Sym pays_ = 1;
};

struct TimeTiling {
  static constexpr auto name = "TimeTiling";
  static constexpr auto help = "Runs several steps of a stencil on each slab or tile of its grids";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor loop;
  };
  static auto pattern() { return match::loop(&Match::loop); }

  using Params = Sizes;
  static constexpr auto params = std::tuple{
      param("steps", &Params::steps, "time steps in a block; 0 fits them to a cache").at_least(0),
      param("rows", &Params::rows, "a slab's or a tile's side; 0 fits it to a cache").at_least(0),
      param("axes", &Params::axes, "how many to cut, 1 or 2; 0 cuts all but the last").at_least(0),
      param("bands", &Params::bands, "with one axis, gives each thread a band of rows")};

  static Verdict check(const Match& m, const Params& p) {
    return p.axes > 2 ? refuse(m.loop->span(), "at most two axes can be cut")
                      : Tiler(m.loop, p).verdict;
  }

  /// It pays for an outermost loop that sweeps the same grids in every step.
  static std::optional<Params> advise(const Match& m) {
    const Nest& loop = m.loop.get<Nest>();
    // On a rank, that loop has become one over blocks, each with a loop that shrinks from the cuts.
    const std::optional<Cursor> parent = m.loop.parent();
    const bool in_block = parent && (*parent)->effects().ordered && !m.loop->effects().ordered &&
                          is_distributed(m.loop.program());
    if ((parent && !in_block) || loop.body.ops().size() > 24) return std::nullopt;
    bool sweeps = false;
    for (const Op& op : loop.body.ops()) {
      if (!in_block && op.as<Nest>() && op.effects().symbols.contains(loop.dims.front().index))
        return std::nullopt;
      sweeps = sweeps || (op.as(Nest::Kind::map) && (op.as<Nest>()->dims.size() > 1 || in_block));
    }
    if (!sweeps) return std::nullopt;
    return Params{.bands = !in_block};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace(m.loop, Tiler(m.loop, p).tiled());
  }
};

TRIODE_PLUGIN(TimeTiling)

}  // namespace
