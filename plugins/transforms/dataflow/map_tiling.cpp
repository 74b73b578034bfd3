// Splits each dimension into tiles and the points within a tile. The last tile may be short.
//
//   map (i in 0:N) { S }
//   =>   map (i_tile in 0:(N + 31) // 32) { map (i in 32 * i_tile:min(32 * i_tile + 32, N)) { S } }

#include <triode/analysis/cost.hpp>

#include "tiling.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct MapTiling {
  static constexpr auto name = "MapTiling";
  static constexpr auto help = "Splits a map or a reduction into tiles";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor map;
  };
  static auto pattern() { return match::unordered(&Match::map).that(has_rectangular_range); }

  struct Params {
    std::vector<int> tile_sizes{128};
    std::vector<int> strides{};
    std::string prefix{};
    bool divides_evenly = false;
    bool tile_trivial = false;
  };
  static constexpr auto params = std::tuple{
      param("tile_sizes", &Params::tile_sizes, "for each dimension; the last is repeated")
          .at_least(1),
      param("strides", &Params::strides, "if given, they must be the tile sizes"),
      param("prefix", &Params::prefix, "names the tiles of i PREFIX_i rather than i_tile"),
      param("divides_evenly", &Params::divides_evenly, "leave out the test for a short tile"),
      param("tile_trivial", &Params::tile_trivial, "keep dimensions of one point or one tile")};

  static Verdict check(const Match& m, const Params& p) {
    Verdict verdict = can_tile(m.map, p.tile_sizes);
    const std::vector<Dim>& dims = m.map.dims();
    for (std::size_t k = 0; k < dims.size() && !verdict.refused(); ++k) {
      const int size = for_dimension(p.tile_sizes, k);
      if (!p.strides.empty())
        verdict = tiles_abut(size, for_dimension(p.strides, k), m.map->span());
      if (p.divides_evenly && !verdict.refused()) verdict = divides(size, dims[k], m.map);
    }
    return verdict;
  }

  /// In a transposition, tiles let both sides use whole cache lines.
  static std::optional<Params> advise(const Match& m) {
    const Nest& nest = m.map.get<Nest>();
    const auto large = [](const Dim& dim) { return dim.begin.constant() && !dim.end.constant(); };
    if (nest.dims.size() != 2 || !std::ranges::all_of(nest.dims, large)) return std::nullopt;
    if (!std::ranges::all_of(nest.body.ops(), is_a<Tasklet>)) return std::nullopt;
    const bool transposes = any_element(nest.body, [&](const Memlet& element) {
      return stride_along(element, nest.dims[0].index) == Stride::unit &&
             stride_along(element, nest.dims[1].index) == Stride::scattered;
    });
    return transposes ? std::optional(Params{{32, 64}}) : std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Nest& old = m.map.get<Nest>();
    Nest tiles{old.kind, {}, old.body, old.schedule, old.order};
    Nest points = tiles;
    for (std::size_t k = 0; k < old.dims.size(); ++k) {
      const Dim& dim = old.dims[k];
      const int size = for_dimension(p.tile_sizes, k);
      if (!p.tile_trivial && (size == 1 || dim.extent() == size)) {
        (size == 1 ? tiles : points).dims.push_back(dim);
        continue;
      }
      Dim across = strip_mine(dim, size).first;
      if (!p.prefix.empty()) across.index = Symbol(p.prefix + "_" + dim.index.name());
      const Sym first = dim.begin + size * Sym(across.index);
      tiles.dims.push_back(across);
      points.dims.push_back(
          {dim.index, first, p.divides_evenly ? first + size : min(first + size, dim.end)});
    }
    if (!points.dims.empty()) tiles.body = Region({m.map->with(points)});
    rw.replace(m.map, tiles.dims.empty() ? points : tiles);
  }
};

TRIODE_PLUGIN(MapTiling)

}  // namespace
