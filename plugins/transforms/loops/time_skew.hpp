// The shape of a time loop over grids, and how far each of its sweeps must trail the one before.
//
// Each operation of the body is a stage. Along an axis of the grids, each point of a stage has a
// position: the subscript that it writes. Add to that the stage's delay, and the lag once for each
// step. The delays and the lag are the least for which, of two points that meet, the later one
// never has the smaller sum. Points may therefore run in order of their sums, a slab at a time.
// The same holds backwards, with other delays and another lag, which are subtracted.

#pragma once

#include <triode/analysis/dependence.hpp>
#include <triode/analysis/order.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/remap.hpp>

namespace triode::transforms {

struct TimeStep {
  std::vector<Op> setup;  ///< Scalars that depend on the time alone. Every slab repeats them.
  std::vector<Op> stages;
  std::vector<Container> scalars;
  std::vector<Container> arrays;  ///< They must now outlast a step.
  /// A check of the setup must raise between whole sweeps, so steps may be tiled only once it is
  /// known to pass in them.
  bool needs_foresight = false;
  Verdict verdict;

  explicit TimeStep(const Cursor& loop) {
    verdict = can_reorder_iterations(*loop).and_then([&] { return classify(loop); });
  }

 private:
  /// Sweeps of planes that were fused plane by plane are taken apart, to show all their axes.
  void add_stage(const Op& op) {
    const auto sweeps = [](const Op& part) {
      return part.as(Nest::Kind::map) && part.as<Nest>()->dims.size() > 1;
    };
    const Nest* map = op.as(Nest::Kind::map);
    if (!map || !map->body.locals().empty() || !std::ranges::all_of(map->body.ops(), sweeps))
      return stages.push_back(op);
    for (const Op& part : map->body.ops()) {
      Nest whole = *part.as<Nest>();
      whole.dims.insert(whole.dims.begin(), map->dims.begin(), map->dims.end());
      stages.push_back(Remap().refresh_definitions()(part.with(whole)));
    }
  }

  Verdict classify(const Cursor& loop) {
    const Region& body = loop.body();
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
      if (!own.includes(op.effects().writes)) {
        if (own.intersects(op.effects().writes))
          return refuse(op.span(), "this does not write an array row by row");
        add_stage(op);
        continue;
      }
      const auto needs_old_value = [&](const Op& stage) {
        return stage.effects().reads.intersects(op.effects().writes);
      };
      if (loop.aliases().may_share(op.effects().reads, changing) ||
          std::ranges::any_of(stages, needs_old_value))
        return refuse(op.span(), "this needs a whole time step to be complete");
      // Whatever may raise does so in the first slab, ahead of the stages and of all other slabs.
      const bool raises_at_start = stages.empty() && !own.intersects(op.effects().reads) &&
                                   whole.symbols.includes(op.effects().symbols);
      needs_foresight = needs_foresight || (op.as<Check>() && !stages.empty()) ||
                        (!op.effects().exceptions.empty() && !raises_at_start &&
                         reorders_raises(footprint(op), footprint(*loop), loop).refused());
      setup.push_back(op);
    }
    for (const Op& op : setup)
      if (needs_foresight && op.effects().raises && holds(op, is_a<Nest, While, Call, Invoke>))
        return refuse(op.span(), "this may raise, and must do so between whole sweeps");
    return legal;
  }
};

/// From the slowest to the fastest, leaving out those that are just a few components.
inline std::vector<int> long_axes(const Container& array) {
  const std::vector<int> order = array.layout().order.value_or(*Layout::dense(array.shape()).order);
  std::vector<int> axes = order;
  std::erase_if(axes, [&](int axis) { return array.shape()[axis].constant().value_or(16) < 16; });
  return axes.empty() ? order : axes;
}

class Skew {
 public:
  /// Along the long axis with this number.
  Skew(const Cursor& loop, const std::vector<Op>& stages, std::size_t axis) {
    verdict = place(loop, stages, axis).and_then([&] { return find_delays(loop, stages); });
  }

  Verdict verdict;
  /// The range of all positions.
  Sym first, last;
  std::int64_t lag = 0, lag_backwards = 0;

  /// The positions around a cut that so many steps leave undone on its two sides, and enough more
  /// that those of two cuts cannot meet.
  Sym wedge(const Sym& steps) const {
    return (lag + lag_backwards) * (steps - 1) + longest(&Track::delay) +
           longest(&Track::delay_backwards) + reach_ + 1;
  }
  /// A bound for confine() that keeps every position.
  Sym before_all() const { return first - longest(&Track::delay_backwards); }

  /// The extent of the sums in so many steps.
  Sym length(const Sym& steps) const {
    return last - first + lag * (steps - 1) + longest(&Track::delay);
  }

  /// Restricts a stage to the slab whose positions, with their delay, start at `front`. One whose
  /// position is fixed gains a condition instead.
  void restrict(std::size_t stage, const Sym& front, const Sym& size, Op& op,
                Sym& condition) const {
    const Sym from = front - tracks_[stage].delay;
    clip(tracks_[stage], from, from + size, op, condition);
  }

  /// The same for the positions that lie in a range once their backward delay is taken off.
  void confine(std::size_t stage, const Sym& low, const Sym& high, Op& op, Sym& condition) const {
    const Track& track = tracks_[stage];
    clip(track, low + track.delay_backwards, high + track.delay_backwards, op, condition);
  }

 private:
  static constexpr int longest_reach = 8;

  /// A stage's position is its origin, plus the index of the dimension that moves it, if any.
  struct Track {
    Sym origin;
    std::optional<std::size_t> moving{};
    std::int64_t delay = 0, delay_backwards = 0;
  };

  std::int64_t longest(std::int64_t Track::*delay) const {
    return std::ranges::max(tracks_, {}, delay).*delay;
  }

  static void clip(const Track& track, const Sym& from, const Sym& to, Op& op, Sym& condition) {
    if (!track.moving) {
      condition = condition && from <= track.origin && track.origin < to;
      return;
    }
    Nest map = *op.as<Nest>();
    Dim& dim = map.dims[*track.moving];
    dim = {dim.index, max(dim.begin, from - track.origin), min(dim.end, to - track.origin)};
    op = op.with(map);
  }

  static std::optional<Track> track_of(const Op& op, std::size_t axis,
                                       const FlatSet<Symbol>& outside) {
    const Footprint accesses = footprint(op);
    const auto write = std::ranges::find_if(accesses, &Access::writes);
    if (write == accesses.end() || write->element.index.empty()) return std::nullopt;
    const std::vector<int> axes = long_axes(write->container());
    // Beyond the first, the last axis is left whole for vectors.
    if (axis > 0 && axis + 1 >= axes.size()) return std::nullopt;
    const Sym& position = write->element.index[axes[axis]];
    const auto is_fixed = [&](const Sym& value) { return outside.includes(value.symbols()); };
    if (is_fixed(position)) return Track{position};
    const Nest* map = op.as(Nest::Kind::map);
    for (std::size_t k = 0; map && k < map->dims.size(); ++k)
      if (is_fixed(position - map->dims[k].index)) return Track{position - map->dims[k].index, k};
    return std::nullopt;
  }

  /// A range that holds those of all steps: it is the same in each, or else shrinks from the first.
  static std::optional<Dim> widest(const Cursor& loop, const Dim& dim) {
    const Dim& time = loop.dims().front();
    const Dim start{dim.index, dim.begin.substitute(time.index, time.begin),
                    dim.end.substitute(time.index, time.begin)};
    const FlatSet<Symbol>& outside = loop->effects().symbols;
    const bool holds =
        outside.includes(start.begin.symbols()) && outside.includes(start.end.symbols()) &&
        loop.facts().with({time}).proves(start.begin <= dim.begin && dim.end <= start.end);
    return holds ? std::optional(start) : std::nullopt;
  }

  Verdict place(const Cursor& loop, const std::vector<Op>& stages, std::size_t axis) {
    for (const Op& stage : stages) {
      const std::optional<Track> track = track_of(stage, axis, loop->effects().symbols);
      if (!track) return refuse(stage.span(), "this does not write an array row by row");
      const auto dim =
          track->moving ? widest(loop, stage.as<Nest>()->dims[*track->moving]) : std::nullopt;
      if (track->moving && !dim) return refuse(stage.span(), "its rows vary from step to step");
      const Sym begin = track->origin + (dim ? dim->begin : 0);
      const Sym end = track->origin + (dim ? dim->end : 1);
      first = tracks_.empty() ? begin : loop.facts().simplify(min(first, begin));
      last = tracks_.empty() ? end : loop.facts().simplify(max(last, end));
      tracks_.push_back(*track);
    }
    return std::ranges::any_of(tracks_, [](const Track& t) { return t.moving.has_value(); })
               ? legal
               : refuse(loop->span(), "its body has no map over rows");
  }

  Verdict find_delays(const Cursor& loop, const std::vector<Op>& stages) {
    const std::size_t count = stages.size();
    std::vector<Footprint> accesses;
    for (const Op& stage : stages)
      accesses.push_back(
          footprint(loop->with(Nest{Nest::Kind::loop, loop.dims(), Region({stage})})));
    const auto position = [&](std::size_t k, bool twin) {
      if (!tracks_[k].moving) return tracks_[k].origin;
      const Symbol& index = stages[k].as<Nest>()->dims[*tracks_[k].moving].index;
      return tracks_[k].origin + (twin ? index.twin() : index);
    };

    // How far a point of one stage may lie beyond a point of another that it meets.
    std::vector<std::vector<int>> reach(count, std::vector<int>(count));
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b < count; ++b) {
        const auto beyond = [&](int bound) {
          return independent(accesses[a], accesses[b], loop,
                             position(a, false) - position(b, true) > bound);
        };
        if (!beyond(0).refused()) continue;
        if (Verdict far = beyond(longest_reach); far.refused()) return far;
        while (beyond(++reach[a][b]).refused()) {
        }
      }
    }
    const auto settle = [&](std::int64_t Track::*delay, std::int64_t& per_step,
                            const auto& beyond) {
      for (std::size_t b = 0; b < count; ++b)
        for (std::size_t a = 0; a < b; ++a)
          tracks_[b].*delay = std::max(tracks_[b].*delay, tracks_[a].*delay + beyond(a, b));
      for (std::size_t b = 0; b < count; ++b)
        for (std::size_t a = 0; a < count; ++a)
          per_step = std::max(per_step, tracks_[a].*delay + beyond(a, b) - tracks_[b].*delay);
    };
    settle(&Track::delay, lag, [&](std::size_t a, std::size_t b) { return reach[a][b]; });
    settle(&Track::delay_backwards, lag_backwards,
           [&](std::size_t a, std::size_t b) { return reach[b][a]; });
    for (const std::vector<int>& row : reach) reach_ = std::max(reach_, std::ranges::max(row));
    return legal;
  }

  std::vector<Track> tracks_;
  int reach_ = 0;
};

}  // namespace triode::transforms
