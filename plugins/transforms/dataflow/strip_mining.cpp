// Splits one dimension in two, and puts the new one outermost.
//
//   map (i in I, j in 0:N) { S }
//   =>   map (j_tile in 0:(N + 63) // 64) {
//          map (i in I, j in 64 * j_tile:min(64 * j_tile + 64, N)) { S } }
//
// The points stay the same, so a map has nothing to fear. Their order stays the same too if the
// first dimension is cut into runs, and that is all that a loop or a sum in order allows.

#include <triode/ir/exits.hpp>

#include "tiling.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct StripMining {
  static constexpr auto name = "StripMining";
  static constexpr auto help = "Splits one dimension of a map, reduction or loop into tiles";

  struct Match {
    Cursor nest;
  };
  static auto pattern() { return match::op<Nest>(&Match::nest); }

  struct Params {
    int dim_idx = -1;
    int tile_size = 64;
    int tile_stride = 0;
    std::string tiling_type = "Normal";
    bool strided = false;
    bool divides_evenly = false;

    bool counts_tiles() const { return tiling_type == "NumberOfTiles"; }
    int position(const Nest& nest) const {
      return dim_idx < 0 ? dim_idx + static_cast<int>(nest.dims.size()) : dim_idx;
    }
  };
  static constexpr auto params = std::tuple{
      param("dim_idx", &Params::dim_idx, "which dimension; a negative one counts from the last"),
      param("tile_size", &Params::tile_size, "points in a tile, or the number of tiles")
          .at_least(1),
      param("tile_stride", &Params::tile_stride, "must be the tile size, which 0 stands for")
          .at_least(0),
      param("tiling_type", &Params::tiling_type, "Normal, CeilRange (the same) or NumberOfTiles"),
      param("strided", &Params::strided, "deal the points out in turn to tile_size tiles"),
      param("divides_evenly", &Params::divides_evenly, "leave out the test for a short tile")};

  static Verdict check(const Match& m, const Params& p) {
    const Nest& nest = m.nest.get<Nest>();
    const Span& where = m.nest->span();
    const int position = p.position(nest);
    if (position < 0 || position >= std::ssize(nest.dims))
      return refuse(where, "there is no dimension {} among {}", p.dim_idx, nest.dims.size());
    if (!p.counts_tiles() && p.tiling_type != "Normal" && p.tiling_type != "CeilRange")
      return refuse(where, "tiling_type is Normal, CeilRange or NumberOfTiles, not '{}'",
                    p.tiling_type);
    const Dim& dim = nest.dims[position];
    for (const Dim& outer : nest.dims)
      if (dim.range_uses(outer.index))
        return refuse(where, "the range of '{}' depends on '{}'", dim.index, outer.index);
    const bool reorders = p.strided || position > 0;
    if (reorders && nest.kind == Nest::Kind::loop)
      return refuse(where, "a loop's iterations must stay in order");
    if (Verdict exact = reorders ? regroups(m.nest) : cuts(m.nest); exact.refused()) return exact;
    return tiles_abut(p.tile_size, p.tile_stride == 0 ? p.tile_size : p.tile_stride, where)
        .and_then([&] { return p.divides_evenly ? divides(p.tile_size, dim, m.nest) : legal; });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest points = m.nest.get<Nest>();
    const int position = p.position(points);
    const Dim old = points.dims[position];
    auto [tiles, tile] = strip_mine(old, p.tile_size);
    const Sym number = tiles.index;
    if (p.strided) {
      tiles.end = p.tile_size;
      tile = {Symbol(old.index.name()), 0, ceil_div(old.extent() - number, p.tile_size)};
      const Sym point = old.begin + number + p.tile_size * Sym(tile.index);
      points.dims[position] = tile;
      points = *Remap().set(old.index, point)(m.nest->with(points)).as<Nest>();
    } else if (p.counts_tiles()) {
      tiles.end = p.tile_size;
      tile.begin = old.begin + floor_div(number * old.extent(), p.tile_size);
      tile.end = old.begin + floor_div((number + 1) * old.extent(), p.tile_size);
    } else if (p.divides_evenly) {
      tile.end = tile.begin + p.tile_size;
    }
    points.dims[position] = tile;
    // The next point is the inner loop's business; every other exit has one more loop to leave.
    points.body = with_exits(points.body, [](Exit exit, int own) {
      const bool next_point = exit.kind == Exit::Kind::continue_ && exit.depth == own;
      return Exit{exit.kind, exit.depth + (next_point ? 0 : 1)};
    });
    rw.replace(
        m.nest,
        Nest{points.kind, {tiles}, Region({m.nest->with(points)}), points.schedule, points.order});
  }
};

TRIODE_PLUGIN(StripMining)

}  // namespace
