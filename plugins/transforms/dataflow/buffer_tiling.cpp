// Tiles a consumer, and computes for each tile just the part of a temporary that it reads. The
// temporary shrinks to a buffer that stays in cache, at the price of computing its halo twice.
//
//   map (i in 0:N + 1) { t[i] = f(i) }; map (i in 0:N) { B[i] = t[i] + t[i + 1] }
//   =>   map (tile) { temp t: f64[size + 1]; map (i in the tile and one more) { t[..] = f(i) }
//                     map (i in the tile) { B[i] = t[..] + t[..] } }

#include "overlapped_tiles.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct BufferTiling {
  static constexpr auto name = "BufferTiling";
  static constexpr auto help = "Tiles a producer and its consumer, so the array between shrinks";

  struct Match {
    Cursor producer, consumer;
  };
  static auto pattern() {
    return match::map(&Match::producer)
        .feeding(match::unordered(&Match::consumer).that(has_rectangular_range));
  }

  struct Params {
    std::vector<int> tile_sizes{128};
    std::vector<int> lower_overlap;
    std::vector<int> upper_overlap;
  };
  static constexpr auto params = std::tuple{
      param("tile_sizes", &Params::tile_sizes, "for each dimension; the last is repeated")
          .at_least(1),
      param("lower_overlap", &Params::lower_overlap, "the most halo to accept before a tile")
          .at_least(0),
      param("upper_overlap", &Params::upper_overlap, "the most halo to accept after a tile")
          .at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    return can_tile(m.consumer, p.tile_sizes).and_then([&] {
      const OverlappedTiles tiles(m.consumer, p.tile_sizes);
      return tiles.can_draw(m.producer).and_then([&] {
        return tiles.halo_within(m.producer, p.lower_overlap, p.upper_overlap);
      });
    });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    OverlappedTiles tiles(m.consumer, p.tile_sizes);
    tiles.draw(m.producer);
    tiles.commit(rw);
  }
};

/// The same for a whole chain, or any graph, of stencils that ends in one consumer.
struct StencilTiling {
  static constexpr auto name = "StencilTiling";
  static constexpr auto help = "Computes a chain of stencils tile by tile, in small buffers";

  struct Match {
    Cursor last;
  };
  static auto pattern() { return match::unordered(&Match::last).that(has_rectangular_range); }

  struct Params {
    std::vector<int> strides{128};
    std::string schedule = "Default";
  };
  static constexpr auto params = std::tuple{
      param("strides", &Params::strides, "the size of a tile; the last is repeated").at_least(1),
      param("schedule", &Params::schedule, "of the maps in a tile: Default or Sequential")};

  /// Draws in every producer that it can, or with `trial` just finds one. Legal if there is one.
  static Verdict draw_all(const Cursor& last, OverlappedTiles& tiles, bool trial) {
    Verdict outcome = refuse(last->span(), "no map computes a temporary for this");
    std::set<int> pending;
    const auto await_writers = [&](const Cursor& reader) {
      for (const Container& input : reader->effects().reads)
        if (last.region().owns(input)) pending.insert(last.region().users(input).front());
      pending.erase(pending.lower_bound(reader.position()), pending.end());
    };
    for (await_writers(last); !pending.empty();) {
      const Cursor producer = last.sibling(pending.extract(*pending.rbegin()).value());
      if (!producer->as(Nest::Kind::map)) continue;
      const Verdict verdict = tiles.can_draw(producer);
      if (outcome.refused()) outcome = verdict;
      if (verdict.refused()) continue;
      if (trial) break;
      tiles.draw(producer);
      await_writers(producer);
    }
    return outcome;
  }

  static Verdict check(const Match& m, const Params& p) {
    return is_schedule(p.schedule, m.last->span())
        .and_then([&] { return can_tile(m.last, p.strides); })
        .and_then([&] {
          OverlappedTiles tiles(m.last, p.strides);
          return draw_all(m.last, tiles, true);
        });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    OverlappedTiles tiles(m.last, p.strides);
    draw_all(m.last, tiles, false);
    tiles.commit(rw, *schedule_named(p.schedule));
  }
};

TRIODE_PLUGIN(BufferTiling)
TRIODE_ALIAS(MapTilingWithOverlap, BufferTiling)
TRIODE_PLUGIN(StencilTiling)

}  // namespace
