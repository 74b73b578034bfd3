// Splits each dimension into tiles and the points within a tile. The last tile may be short.
//
//   map (i in 0:N) { S }
//   =>   map (i_tile in 0:(N + 31) // 32) { map (i in 32 * i_tile:min(32 * i_tile + 32, N)) { S } }

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct MapTiling {
  static constexpr auto name = "MapTiling";
  static constexpr auto help = "Splits a map or a reduction into tiles";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor map;
  };
  static auto pattern() { return match::unordered(&Match::map); }

  struct Params {
    std::vector<int> tile_sizes{128};
  };
  static constexpr auto params = std::tuple{
      param("tile_sizes", &Params::tile_sizes, "for each dimension; the last is repeated")
          .at_least(1)};

  static Verdict check(const Match& m, const Params& p) {
    const Nest& nest = m.map.get<Nest>();
    if (p.tile_sizes.empty() || p.tile_sizes.size() > nest.dims.size())
      return refuse(m.map->span(), "it needs from 1 to {} tile sizes, not {}", nest.dims.size(),
                    p.tile_sizes.size());
    if (nest.kind == Nest::Kind::reduce && nest.dims.size() > 1 && m.map.program().strict)
      return refuse(m.map->span(), "strict arithmetic keeps a reduction in order");
    return is_rectangular(nest.dims, m.map->span());
  }

  /// In a transposition, tiles let both sides use whole cache lines.
  static std::optional<Params> advise(const Match& m) {
    const Nest& nest = m.map.get<Nest>();
    const auto large = [](const Dim& dim) { return dim.begin.constant() && !dim.end.constant(); };
    if (nest.dims.size() != 2 || !std::ranges::all_of(nest.dims, large)) return std::nullopt;
    if (!std::ranges::all_of(nest.body.ops(), [](const Op& op) { return op.as<Tasklet>(); }))
      return std::nullopt;
    bool transposes = false;
    each_element(nest.body, [&](const Memlet& element) {
      transposes |= stride_along(element, nest.dims[0].index) == Stride::unit &&
                    stride_along(element, nest.dims[1].index) == Stride::scattered;
    });
    return transposes ? std::optional(Params{{32, 64}}) : std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest points = m.map.get<Nest>();
    Nest tiles = points;
    for (std::size_t k = 0; k < points.dims.size(); ++k)
      std::tie(tiles.dims[k], points.dims[k]) =
          strip_mine(points.dims[k], p.tile_sizes[std::min(k, p.tile_sizes.size() - 1)]);
    tiles.body = Region({m.map->with(points)});
    rw.replace(m.map, tiles);
  }
};

TRIODE_PLUGIN(MapTiling)

}  // namespace
