// Advances a stencil several time steps while its data is in cache.
//
//   loop (t in T) { map (i in I, ...) { S }; map (i in I, ...) { U } }
//   =>
//   loop (block of T) { loop (wave) { loop (t in block) { map (i in a slab of I, ...) { S }
//                                                         map (i in a slab of I, ...) { U } } } }
//
// Each operation of the body is a stage, and each of its points has a position: the row that it
// writes. A wave moves a slab along the rows, and each stage lags behind the one before it by the
// reach. That is right if points that meet are never further apart than the reach, because the
// later one then runs in the same wave or a later one. The maps stay maps, so threads share a slab.

#include <triode/analysis/order.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

constexpr int longest_reach = 8;
constexpr int most_steps = 16;
/// In bytes: what a stage should touch at a time, and what a wave may keep in the shared cache.
constexpr int slab_bytes = 1 << 19;
constexpr int cache_bytes = 12 << 20;

struct Stage {
  Op op;
  Sym position;
  /// The dimension that moves the position, unless that is fixed.
  std::optional<std::size_t> moving{};

  const Dim& dim() const { return op.as<Nest>()->dims[*moving]; }
  Sym at(const Sym& index) const { return position.substitute(dim().index, index); }
  Sym begin() const { return moving ? at(dim().begin) : position; }
  Sym end() const { return moving ? at(dim().end) : position + 1; }

  Op within(const Sym& from, const Sym& to) const {
    if (!moving)
      return {Branch{Expr::condition(from <= position && position < to), Region({op})}, op.span()};
    Nest map = *op.as<Nest>();
    Dim& part = map.dims[*moving];
    part = {part.index, max(part.begin, from - at(0)), min(part.end, to - at(0))};
    return op.with(map);
  }
};

/// The first axis that is not just a few components.
int row_axis(const Container& array) {
  const std::vector<int> order = array.layout().order.value_or(*Layout::dense(array.shape()).order);
  const auto found = std::ranges::find_if(
      order, [&](int axis) { return array.shape()[axis].constant().value_or(16) >= 16; });
  return found == order.end() ? order.front() : *found;
}

std::optional<Stage> as_stage(const Op& op, const FlatSet<Symbol>& outside) {
  const Footprint accesses = footprint(op);
  const auto write = std::ranges::find_if(accesses, &Access::writes);
  if (write == accesses.end() || write->element.index.empty()) return std::nullopt;
  const Sym& row = write->element.index[row_axis(write->container())];
  if (outside.includes(row.symbols())) return Stage{op, row};
  const Nest* map = op.as(Nest::Kind::map);
  for (std::size_t k = 0; map && k < map->dims.size(); ++k) {
    const Stage stage{op, row, k};
    if (row.slope(map->dims[k].index) == Sym(1) && outside.includes(stage.begin().symbols()) &&
        outside.includes(stage.end().symbols()))
      return stage;
  }
  return std::nullopt;
}

struct Plan {
  std::vector<Op> setup;  ///< Scalars that depend on the time alone. Every wave repeats them.
  std::vector<Stage> stages;
  std::vector<Container> scalars;
  std::vector<Container> arrays;  ///< They must now outlast a time step.
  int reach = 0;
  Verdict verdict;

  explicit Plan(const Cursor& loop) {
    verdict = can_reorder_iterations(*loop).and_then([&] { return classify(loop); }).and_then([&] {
      return find_reach(loop);
    });
  }

 private:
  Verdict classify(const Cursor& loop) {
    const Region& body = loop.get<Nest>().body;
    const Effects& whole = loop->effects();
    for (const Container& local : body.locals()) {
      (local.is_scalar() ? scalars : arrays).push_back(local);
      if (local.role() != Container::Role::temporary || body.exposes(local) ||
          !whole.symbols.includes(local.symbols()))
        return refuse(loop->span(), "'{}' cannot be kept from one step to the next", local);
    }
    const FlatSet<Container> own(scalars);
    FlatSet<Container> changing(arrays);
    changing.merge(whole.writes);
    for (const Op& op : body.ops()) {
      if (own.includes(op.effects().writes)) {
        if (loop.aliases().may_share(op.effects().reads, changing) ||
            (op.as<Check>() && !stages.empty()) ||
            std::ranges::any_of(stages, [&](const Stage& stage) {
              return stage.op.effects().reads.intersects(op.effects().writes);
            }))
          return refuse(op.span(), "this needs a whole time step to be complete");
        setup.push_back(op);
      } else if (auto stage = as_stage(op, whole.symbols);
                 stage && !own.intersects(op.effects().writes)) {
        stages.push_back(std::move(*stage));
      } else {
        return refuse(op.span(), "this does not write an array row by row");
      }
    }
    return std::ranges::any_of(stages, [](const Stage& s) { return s.moving.has_value(); })
               ? legal
               : refuse(loop->span(), "its body has no map over rows");
  }

  Verdict find_reach(const Cursor& loop) {
    std::vector<Footprint> accesses;
    for (const Stage& stage : stages)
      accesses.push_back(
          footprint(loop->with(Nest{Nest::Kind::loop, loop.get<Nest>().dims, Region({stage.op})})));
    for (std::size_t a = 0; a < stages.size(); ++a) {
      for (std::size_t b = a; b < stages.size(); ++b) {
        const Stage& other = stages[b];
        const Sym distance = stages[a].position -
                             (other.moving ? other.at(other.dim().index.twin()) : other.position);
        const auto beyond = [&](int bound) {
          return independent(accesses[a], accesses[b], loop, distance > bound || distance < -bound);
        };
        if (!beyond(reach).refused()) continue;
        if (Verdict far = beyond(longest_reach); far.refused()) return far;
        while (beyond(++reach).refused()) {
        }
      }
    }
    return legal;
  }
};

/// The bytes in one row of each array that is swept.
Sym row_bytes(const Cursor& loop, const Plan& plan) {
  FlatSet<Container> swept;
  for (const Stage& stage : plan.stages)
    for (const Access& access : footprint(stage.op))
      if (stage.moving && !access.element.index.empty() &&
          access.element.index[row_axis(access.container())].uses(stage.dim().index) &&
          loop->effects().symbols.includes(access.container().symbols()))
        swept.insert(access.container());
  Sym total = 1;
  for (const Container& array : swept) {
    Shape row = array.shape();
    row[row_axis(array)] = size_of(array.dtype());
    total = total + product(row);
  }
  return total;
}

struct TimeTiling {
  static constexpr auto name = "TimeTiling";
  static constexpr auto help = "Runs several steps of a stencil on each slab of its rows";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor loop;
  };
  static auto pattern() { return match::loop(&Match::loop); }

  struct Params {
    int steps = 0;
    int rows = 0;
  };
  static constexpr auto params = std::tuple{
      param("steps", &Params::steps, "time steps in a block; 0 fits them to a cache").at_least(0),
      param("rows", &Params::rows, "rows in a slab; 0 fits them to a cache").at_least(0)};

  static Verdict check(const Match& m, const Params&) { return Plan(m.loop).verdict; }

  /// It pays for an outermost loop that sweeps the same grids in every step.
  static bool advise(const Match& m) {
    const Nest& loop = m.loop.get<Nest>();
    if (m.loop.parent() || loop.body.ops().size() > 24) return false;
    bool sweeps = false;
    for (const Op& op : loop.body.ops()) {
      if (op.as<Nest>() && op.effects().symbols.contains(loop.dims.front().index)) return false;
      sweeps = sweeps || (op.as(Nest::Kind::map) && op.as<Nest>()->dims.size() > 1);
    }
    return sweeps;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Plan plan(m.loop);
    const Span& span = m.loop->span();
    const Facts& facts = m.loop.facts();
    Sym first = plan.stages.front().begin();
    Sym last = plan.stages.front().end();
    for (const Stage& stage : plan.stages) {
      first = facts.simplify(min(first, stage.begin()));
      last = facts.simplify(max(last, stage.end()));
    }

    std::vector<Op> ops;
    const auto let = [&](const char* called, const Sym& value) -> Sym {
      if (value.constant()) return value;
      ops.emplace_back(Let{Symbol(called), Expr(value)}, span);
      return ops.back().as<Let>()->symbol;
    };
    const std::int64_t lag = plan.reach * std::ssize(plan.stages);
    const Sym bytes = p.steps > 0 && p.rows > 0 ? 1 : let("row_bytes", row_bytes(m.loop, plan));
    const Sym fitted = floor_div(cache_bytes, bytes * std::max<std::int64_t>(lag, 1));
    const Sym steps = let("steps", p.steps > 0 ? p.steps : min(max(fitted, 2), most_steps));
    // Grids that fit in the cache as they are take a single wave.
    const Sym length = last - first + lag * steps - plan.reach;
    const Sym rows = let("rows", p.rows > 0 ? p.rows
                                            : max(select((last - first) * bytes > cache_bytes,
                                                         floor_div(slab_bytes, bytes), length),
                                                  1));

    const auto [blocks, block] = strip_mine(m.loop.get<Nest>().dims.front(), steps);
    const Dim waves{Symbol("wave"), 0, ceil_div(length, rows)};
    const Symbol front("front");
    std::vector<Op> body = plan.setup;
    body.emplace_back(
        Let{front, Expr(first + rows * waves.index - lag * (block.index - block.begin))}, span);
    Sym from = front;
    for (const Stage& stage : plan.stages) {
      body.push_back(stage.within(from, from + rows));
      from = from - plan.reach;
    }
    const Op time = m.loop->with(Nest{Nest::Kind::loop, {block}, Region(body, plan.scalars)});
    const Op wave(Nest{Nest::Kind::loop, {waves}, Region({time})}, span);
    ops.push_back(m.loop->with(Nest{Nest::Kind::loop, {blocks}, Region({wave})}));
    rw.replace(m.loop, ops, plan.arrays);
  }
};

TRIODE_PLUGIN(TimeTiling)

}  // namespace
