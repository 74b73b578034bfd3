// Two ways for a stencil to read each element from memory fewer times.

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "kernels.hpp"

namespace triode::offload {
namespace {

/// With this many reads of one array at a point, the cache's bandwidth is the limit.
constexpr std::size_t wide_stencil = 20;

struct Stencil {
  struct Match {
    Cursor map;

    const Nest& nest() const { return map.get<Nest>(); }

    /// For each array that the map leaves alone, the distinct elements that every point reads.
    std::map<Container, std::vector<Memlet>> reads() const {
      std::map<Container, std::vector<Memlet>> found;
      for (const Access& access : footprint(*map)) {
        const Container& array = access.container();
        const auto changes = [&](const Container& other) {
          return map.aliases().may_share(array, other);
        };
        if (array.rank() == 0 || !access.exact || access.inner.size() != nest().dims.size() ||
            std::ranges::any_of(map->effects().writes, changes))
          continue;
        if (std::ranges::count(found[array], access.element) == 0)
          found[array].push_back(access.element);
      }
      return found;
    }

    std::size_t widest() const {
      std::size_t most = 0;
      for (const auto& [array, elements] : reads()) most = std::max(most, elements.size());
      return most;
    }
  };
  static auto pattern() { return match::map(&Match::map).that(has_rectangular_range); }

  static bool is_plain_kernel(const Match& m) {
    const auto is_long = [](const Dim& dim) { return !dim.has_fewer_than(64); };
    return is_open(*m.map) && m.nest().dims.size() >= 2 && is_straight(m.nest().body) &&
           std::ranges::all_of(m.nest().dims, is_long) && !is_shared_out(m.map);
  }
};

// A block copies its tile and the halo into shared memory, and computes from there.
//
//   map (i, j) { B[i, j] = f(A[i - 1, j], ...) }
//   =>   map (tile) gpu_teams { a = A[tile and halo]; map (i, j in tile) { B[i, j] = f(a[...]) } }
struct GPUStencilTiling : Stencil {
  static constexpr auto name = "GPUStencilTiling";
  static constexpr auto help = "Keeps a stencil's tile and halo in a block's shared memory";
  static constexpr Phase phase = Phase::offload;

  struct Params {
    std::vector<int> tile_sizes{};
  };
  static constexpr auto params =
      std::tuple{param("tile_sizes", &Params::tile_sizes,
                       "for the last dimensions; about 1024 points by default")
                     .at_least(1)};

  static auto pattern() {
    return Stencil::pattern().that(is_outside_maps).that(is_outside_functions);
  }

  struct Plan {
    std::vector<Dim> tiles;
    Op points;
    std::vector<Buffer> buffers{};
  };

  static Plan plan(const Match& m, const Params& p) {
    const std::array<std::vector<int>, 3> usual{{{1024}, {32, 32}, {4, 8, 32}}};
    const std::size_t rank = std::min(m.nest().dims.size(), usual.size());
    const auto [tiles, points] =
        tiled(*m.map, p.tile_sizes.empty() ? usual[rank - 1] : p.tile_sizes);
    Plan made{tiles, points};
    const Facts facts = m.map.facts().with(tiles);
    std::int64_t bytes = 0;
    for (const auto& [array, elements] : m.reads()) {
      const Footprint accesses = footprint(points, array);
      if (elements.size() < 2 || std::ranges::any_of(accesses, &Access::anywhere)) continue;
      const Buffer buffer(array.name() + "_tile", array, bounding_box(accesses, facts), facts);
      const auto size = product(buffer.container().shape()).constant();
      if (!size || buffer.container().rank() == 0 ||
          bytes + *size * size_of(array.dtype()) > machine().block_bytes)
        continue;
      bytes += *size * size_of(array.dtype());
      made.buffers.push_back(buffer);
    }
    return made;
  }

  static Verdict check(const Match& m, const Params& p) {
    if (p.tile_sizes.size() > m.nest().dims.size())
      return refuse(m.map->span(), "it has only {} dimensions", m.nest().dims.size());
    if (holds_check(*m.map)) return refuse(m.map->span(), "its reads may rely on a check");
    return can_have_teams(m.map, machine().block_threads).and_then([&] {
      return plan(m, p).buffers.empty()
                 ? refuse(m.map->span(),
                          "it reads no array at several nearby elements that fit in shared memory")
                 : legal;
    });
  }

  static bool advise(const Match& m) {
    return is_plain_kernel(m) && m.widest() >= wide_stencil && !is_placed(m.map.program());
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Plan made = plan(m, p);
    std::vector<Op> ops;
    std::vector<Container> shared;
    Remap placed;
    for (const Buffer& buffer : made.buffers) {
      const auto load = [](const Memlet& from, const Memlet& to) {
        return Tasklet{to, Expr(from)};
      };
      ops.push_back(scheduled(buffer.each(load, m.map->span()), "gpu_threads"));
      made.points = buffer.redirect(made.points);
      placed.set(buffer.container(), shared.emplace_back(buffer.container().placed("shared")));
    }
    ops.push_back(made.points);
    for (Op& op : ops) op = placed(op);
    rw.replace(m.map, Nest{Nest::Kind::map, made.tiles, Region(ops, shared),
                           teams_of(machine().block_threads)});
  }
};

// A thread takes several neighbouring points of the first dimension, and loads what they share
// once.
//
//   map (i, j) { B[i, j] = A[i, j] + A[i + 1, j] }
//   =>   map (t, j) { a = A[2t, j]; b = A[2t + 1, j]; c = A[2t + 2, j]
//                     B[2t, j] = a + b; B[2t + 1, j] = b + c }
struct GPURegisterTiling : Stencil {
  static constexpr auto name = "GPURegisterTiling";
  static constexpr auto help = "Gives a thread several rows of a stencil, whose reads it shares";
  static constexpr Phase phase = Phase::offload;
  /// More would cost a kernel too many registers.
  static constexpr std::size_t most_loads = 32;

  struct Params {
    int rows = 4;
  };
  static constexpr auto params =
      std::tuple{param("rows", &Params::rows, "the points for each thread").at_least(2)};

  /// The distinct elements that so many rows read, starting at `first`.
  static std::vector<Memlet> loads(const Match& m, const Sym& first, int rows) {
    std::vector<Memlet> all;
    for (const auto& [array, elements] : m.reads()) {
      for (int row = 0; row < rows; ++row) {
        for (const Memlet& element : elements) {
          const Memlet moved = Remap().set(m.nest().dims.front().index, first + row)(element);
          if (std::ranges::count(all, moved) == 0) all.push_back(moved);
        }
      }
    }
    return all;
  }

  static Verdict check(const Match& m, const Params& p) {
    if (p.rows > 64) return refuse(m.map->span(), "a thread cannot keep more than 64 rows");
    if (!is_straight(m.nest().body))
      return refuse(m.map->span(), "its body holds a loop or a check");
    const Sym index = m.nest().dims.front().index;
    if (loads(m, index, p.rows).size() == p.rows * loads(m, index, 1).size())
      return refuse(m.map->span(), "neighbouring rows read no element in common");
    return legal;
  }

  static std::optional<Params> advise(const Match& m) {
    if (!is_plain_kernel(m) || m.widest() < 3) return std::nullopt;
    const Sym index = m.nest().dims.front().index;
    for (const int rows : {4, 2}) {
      const std::size_t together = loads(m, index, rows).size();
      if (together <= most_loads && 8 * together <= 7 * rows * loads(m, index, 1).size() &&
          m.widest() < wide_stencil && !is_placed(m.map.program()))
        return Params{rows};
    }
    return std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Span& span = m.map->span();
    Nest tiles = m.nest();
    const auto [tile, rows] = strip_mine(tiles.dims.front(), p.rows);
    const std::vector<Memlet> elements = loads(m, rows.begin, p.rows);
    std::vector<Container> scalars;
    std::vector<Op> ops;
    for (const Memlet& element : elements) {
      scalars.push_back(Container::temporary(element.container.name(), element.container.dtype()));
      ops.emplace_back(Tasklet{{scalars.back()}, Expr(element)}, span);
    }
    Remap loaded;
    for (const auto& read : m.reads()) {
      loaded.set_loads(read.first, [&, array = read.first](const Index& index) {
        const auto found = std::ranges::find(elements, Memlet{array, index});
        return Expr(found == elements.end() ? Memlet{array, index}
                                            : Memlet{scalars[found - elements.begin()]});
      });
    }
    const Op rest = m.map->with(Nest{Nest::Kind::map, {rows}, tiles.body, "sequential"});
    Region full(ops, scalars);
    for (int row = 0; row < p.rows; ++row)
      full = concatenate(full, loaded(iteration(rest, rows.begin + row)));
    const Expr is_full = Expr::condition(rows.begin + p.rows <= tiles.dims.front().end);
    tiles.dims.front() = tile;
    tiles.body = Region({Op(Branch{is_full, full, Region({rest})}, span)});
    rw.replace(m.map, tiles);
  }
};

TRIODE_PLUGIN(GPUStencilTiling)
TRIODE_PLUGIN(GPURegisterTiling)

}  // namespace
}  // namespace triode::offload
