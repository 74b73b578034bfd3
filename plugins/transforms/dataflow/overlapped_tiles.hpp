// Tiles of a consumer that compute for themselves the parts of temporaries which they read.
//
// A producer may run later, in part and more than once if the temporary is all that it changes,
// each of its points has its own elements of that, and its inputs last until the consumer ends.

#pragma once

#include <triode/analysis/box.hpp>
#include <triode/analysis/isolation.hpp>

#include "tiling.hpp"

namespace triode::transforms {

/// Producers are drawn in one by one, the last first.
class OverlappedTiles {
 public:
  OverlappedTiles(const Cursor& consumer, const std::vector<int>& sizes)
      : consumer_(consumer), tiles_(consumer.get<Nest>()), points_(tiles_) {
    for (std::size_t k = 0; k < tiles_.dims.size(); ++k)
      std::tie(tiles_.dims[k], points_.dims[k]) =
          strip_mine(consumer.dims()[k], for_dimension(sizes, k));
    facts_ = consumer.facts().with(tiles_.dims);
    ops_.push_back(consumer->with(points_));
  }

  Verdict can_draw(const Cursor& producer) const {
    const Effects& effects = producer->effects();
    const Span& where = producer->span();
    if (effects.writes.size() != 1) return refuse(where, "this must write one array and no more");
    const Container& array = effects.writes.back();
    if (!producer.region().owns(array) || !is_private(array, producer))
      return refuse(where, "'{}' is needed as a whole", array);
    if (holds_check(*producer)) return refuse(where, "every point of this must run its checks");
    for (const int user : producer.region().users(array)) {
      const Op& op = *producer.sibling(user);
      const bool within = user == consumer_.position() || drawn_.contains(user);
      if (user != producer.position() && (!within || op.effects().writes.contains(array)))
        return refuse(op.span(), "this needs all of '{}'", array);
    }
    if (producer.region().users(array).size() < 2)
      return refuse(where, "nothing reads '{}'", array);
    const Footprint own = footprint(*producer, array);
    const std::vector<Dim>& dims = producer.dims();
    for (const Access& access : own)
      if (!invert(dims, access.element.index, access.element.index) ||
          !std::ranges::all_of(dims, [&](const Dim& dim) { return follows(access, own[0], dim); }))
        return refuse(access.span, "'{}' does not follow the map's indices", access.element);
    if (!shrinks(needed(producer))) return refuse(where, "each tile would need all of '{}'", array);
    return is_rectangular(dims, where).and_then([&] {
      return inputs_unchanged(producer, consumer_.position() + 1);
    });
  }

  /// What a tile reads, and the whole of each axis that the producer's points do not divide.
  Box needed(const Cursor& producer) const {
    const Container& array = producer->effects().writes.back();
    Footprint reads;
    for (const Op& op : ops_) std::ranges::copy(footprint(op, array), std::back_inserter(reads));
    const Box read = bounding_box(reads, facts_);
    const Access write = footprint(*producer, array).front();
    Box box;
    for (const Sym& extent : array.shape()) box.push_back({0, extent});
    for (const Dim& dim : producer.dims()) box[axis(write, dim)] = read[axis(write, dim)];
    return box;
  }

  /// The points of the producer that lie in the box.
  std::vector<Dim> points_in(const Box& box, const Cursor& producer) const {
    const Access write = footprint(*producer, producer->effects().writes.back()).front();
    std::vector<Dim> dims = producer.dims();
    for (Dim& dim : dims) {
      const Sym& subscript = write.element.index[axis(write, dim)];
      const Sym origin = subscript.substitute(dim.index, 0);
      const Interval& part = box[axis(write, dim)];
      const bool rising = subscript.slope(dim.index) == Sym(1);
      dim.begin =
          facts_.simplify(max(dim.begin, rising ? part.begin - origin : origin - part.end + 1));
      dim.end = facts_.simplify(min(dim.end, rising ? part.end - origin : origin - part.begin + 1));
    }
    return dims;
  }

  void draw(const Cursor& producer) {
    const Container& array = producer->effects().writes.back();
    const Box box = needed(producer);
    Nest part = producer.get<Nest>();
    part.dims = points_in(box, producer);
    ops_.insert(ops_.begin(), producer->with(part));
    const Buffer buffer(array.name(), array, box, facts_);
    for (Op& op : ops_) op = buffer.redirect(op);
    buffers_.push_back(buffer.container());
    drawn_.insert(producer.position());
  }

  /// Legal if the producer's points for a tile lie within these distances of the tile's own.
  Verdict halo_within(const Cursor& producer, const std::vector<int>& lower,
                      const std::vector<int>& upper) const {
    if (lower.empty() && upper.empty()) return legal;
    const std::vector<Dim> dims = points_in(needed(producer), producer);
    for (std::size_t k = 0; k < std::min(dims.size(), points_.dims.size()); ++k) {
      const Dim& tile = points_.dims[k];
      if (!lower.empty() && !facts_.proves(dims[k].begin >= tile.begin - for_dimension(lower, k)))
        return refuse(producer->span(), "'{}' needs more than the lower overlap", dims[k].index);
      if (!upper.empty() && !facts_.proves(dims[k].end <= tile.end + for_dimension(upper, k)))
        return refuse(producer->span(), "'{}' needs more than the upper overlap", dims[k].index);
    }
    return legal;
  }

  void commit(Rewriter& rw, const std::string& schedule = "") {
    for (Op& op : ops_) {
      Nest nest = *op.as<Nest>();
      if (!schedule.empty()) nest.schedule = schedule;
      op = op.with(nest);
    }
    tiles_.body = Region(ops_, buffers_);
    rw.replace(consumer_, tiles_);
    for (const int position : drawn_) rw.erase(consumer_.sibling(position));
  }

 private:
  static std::size_t axis(const Access& access, const Dim& dim) {
    const Index& index = access.element.index;
    return std::ranges::find_if(index, [&](const Sym& s) { return s.uses(dim.index); }) -
           index.begin();
  }

  /// Whether the subscript that moves with `dim` is the model's, and moves with nothing else.
  static bool follows(const Access& access, const Access& model, const Dim& dim) {
    const Sym& subscript = access.element.index[axis(access, dim)];
    return subscript == model.element.index[axis(access, dim)] &&
           !subscript.substitute(dim.index, 0).symbols().intersects(access.inner);
  }

  bool shrinks(const Box& box) const {
    for (const Interval& part : box)
      for (const Dim& dim : tiles_.dims)
        if (part.begin.uses(dim.index)) return true;
    return false;
  }

  Cursor consumer_;
  Nest tiles_;
  Nest points_;
  Facts facts_;
  std::vector<Op> ops_;
  std::vector<Container> buffers_;
  FlatSet<int> drawn_;
};

}  // namespace triode::transforms
