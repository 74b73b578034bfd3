// Runs an innermost map in vectors of a fixed length, and the points that are left one by one.
//
//   map (i in 0:N) { S }
//   =>   map (i_tile in 0:N // 4) { map (i in 4 * i_tile:4 * i_tile + 4) vector { S } }
//        map (i in 4 * (N // 4):N) { S }

#include "tiling.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct Vectorization {
  static constexpr auto name = "Vectorization";
  static constexpr auto help = "Makes the last dimension of an innermost map work on vectors";

  struct Match {
    Cursor map;
  };
  static auto pattern() {
    const auto fits = [](const Op& op) {
      return !holds(op, std::not_fn(is_a<Tasklet, Let, Branch>));
    };
    return match::map(&Match::map).that(holds_only("straight-line code", fits));
  }

  struct Params {
    int vector_len = 4;
    bool preamble = false;
    bool postamble = true;
  };
  static constexpr auto params = std::tuple{
      param("vector_len", &Params::vector_len, "points in a vector").at_least(2),
      param("preamble", &Params::preamble, "start the vectors at a multiple of their length"),
      param("postamble", &Params::postamble, "allow points to be left over at the end")};

  /// The last dimension from its first vector on.
  static Dim aligned(const Match& m, const Params& p) {
    Dim dim = m.map.dims().back();
    if (p.preamble) dim.begin = p.vector_len * ceil_div(dim.begin, p.vector_len);
    return dim;
  }

  static Verdict check(const Match& m, const Params& p) {
    if (m.map.get<Nest>().schedule == "vector") return refuse(m.map->span(), "it is a vector");
    return p.postamble ? legal : divides(p.vector_len, aligned(m, p), m.map);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Nest& map = m.map.get<Nest>();
    const Facts facts = m.map.facts().with({map.dims.begin(), map.dims.end() - 1});
    std::vector<Op> ops;
    const auto add = [&](const Dim& last, const Region& body) {
      if (facts.proves(last.extent() <= 0)) return;
      Nest part{map.kind, map.dims, body, map.schedule};
      part.dims.back() = {last.index, facts.simplify(last.begin), facts.simplify(last.end)};
      ops.push_back(Remap().refresh_definitions()(m.map->with(part)));
    };

    const Dim dim = aligned(m, p);
    auto [vectors, lanes] = strip_mine(dim, p.vector_len);
    vectors.end = floor_div(dim.extent(), p.vector_len);
    lanes.end = lanes.begin + p.vector_len;
    add({dim.index, map.dims.back().begin, min(dim.begin, dim.end)}, map.body);
    add(vectors, Region({m.map->with(Nest{map.kind, {lanes}, map.body, "vector"})}));
    add({dim.index, dim.begin + p.vector_len * max(vectors.end, 0), dim.end}, map.body);
    rw.replace(m.map, ops);
  }
};

TRIODE_PLUGIN(Vectorization)

}  // namespace
