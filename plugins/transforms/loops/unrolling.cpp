// Writes iterations out, one after another. They keep their order, so only a break or a continue,
// which would lose its loop, stands in the way.

#include <triode/ir/exits.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

constexpr std::int64_t most_operations = 4096;

struct Place {
  Cursor nest;

  const Dim& dim() const { return nest.dims().front(); }

  Verdict can_copy(std::int64_t copies) const {
    const Region& body = nest.body();
    if (exits_own_loop(body))
      return refuse(nest->span(), "a break or a continue refers to this loop");
    std::int64_t size = 1;
    walk(body, [&](const Op&) { ++size; });
    if (copies > most_operations / size)
      return refuse(nest->span(), "{} copies of this would only bloat the code", copies);
    return legal;
  }

  /// The nest over another range of its first dimension.
  Region over(const Sym& begin, const Sym& end) const {
    if (nest.facts().proves(end <= begin)) return {};
    Nest part = nest.get<Nest>();
    part.dims.front() = {dim().index, nest.facts().simplify(begin), nest.facts().simplify(end)};
    return Region({nest->with(part)});
  }
};

Region run_of(const Op& nest, const Sym& first, std::int64_t count) {
  Region run;
  for (std::int64_t k = 0; k < count; ++k) run = concatenate(run, iteration(nest, first + k));
  return run;
}

//   loop (i in 0:2) { S(i) }   =>   S(0); S(1)
//   loop (i in 0:N) { S(i) }   =>   loop (g in 0:N // 2) { S(2 * g); S(2 * g + 1) } and the rest
struct LoopUnroll {
  static constexpr auto name = "LoopUnroll";
  static constexpr auto help = "Writes out the iterations of a loop, all or several at a time";

  using Match = Place;
  static auto pattern() { return match::loop(&Match::nest); }

  struct Params {
    int count = 0;
  };
  static constexpr auto params = std::tuple{
      param("count", &Params::count, "iterations in each pass; 0 leaves no loop").at_least(0)};

  static Verdict check(const Match& m, const Params& p) {
    const std::optional<std::int64_t> extent = m.dim().extent().constant();
    if (p.count == 0 && !extent)
      return refuse(m.nest->span(), "the extent of '{}' is not a constant", m.dim().index);
    return m.can_copy(p.count == 0 ? *extent : p.count);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Dim& dim = m.dim();
    if (p.count == 0)
      return rw.replace(m.nest, without_loop(run_of(*m.nest, dim.begin, dim.extent().offset())));
    const Dim groups{Symbol(dim.index.name() + "_group"), 0, floor_div(dim.extent(), p.count)};
    const Region group = run_of(*m.nest, dim.begin + p.count * Sym(groups.index), p.count);
    rw.replace(m.nest, concatenate(Region({m.nest->with(Nest{Nest::Kind::loop, {groups}, group})}),
                                   m.over(dim.begin + p.count * max(groups.end, 0), dim.end)));
  }
};

struct MapUnroll {
  static constexpr auto name = "MapUnroll";
  static constexpr auto help = "Writes out the points of a map or reduction of constant size";

  using Match = Place;
  static auto pattern() { return match::unordered(&Match::nest); }

  static Verdict check(const Match& m) {
    std::int64_t points = 1;
    for (const Dim& dim : m.nest.dims()) {
      const std::optional<std::int64_t> extent = dim.extent().constant();
      if (!extent) return refuse(m.nest->span(), "the extent of '{}' is not a constant", dim.index);
      if (Verdict small = m.can_copy(*extent); small.refused()) return small;
      points *= std::max<std::int64_t>(*extent, 1);
      if (points > most_operations) break;
    }
    return m.can_copy(points).and_then([&] { return cuts(m.nest); });
  }

  static Region unrolled(const Op& nest) {
    const std::vector<Dim>& dims = nest.as<Nest>()->dims;
    Region run = run_of(nest, dims.front().begin, dims.front().extent().offset());
    if (dims.size() == 1) return run;
    Region all;
    for (const Op& row : run.ops()) all = concatenate(all, unrolled(row));
    return all;
  }

  static void apply(const Match& m, Rewriter& rw) { rw.replace(m.nest, unrolled(*m.nest)); }
};

//   loop (i in 0:N) { S(i) }   =>   if N >= 1 { S(0) }; loop (i in 1:N) { S(i) }
//
// A test for the boundary is then settled in both parts.
struct LoopPeeling {
  static constexpr auto name = "LoopPeeling";
  static constexpr auto help = "Separates the first or last iterations of a loop, map or reduction";

  using Match = Place;
  static auto pattern() { return match::op<Nest>(&Match::nest); }

  struct Params {
    bool begin = true;
    int count = 1;
  };
  static constexpr auto params =
      std::tuple{param("begin", &Params::begin, "the first iterations, rather than the last"),
                 param("count", &Params::count, "how many").at_least(1)};

  static Verdict check(const Match& m, const Params& p) {
    return m.can_copy(p.count).and_then([&] { return cuts(m.nest); });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Dim& dim = m.dim();
    const Sym first = p.begin ? dim.begin : dim.end - p.count;
    Region peeled;
    for (int k = 0; k < p.count; ++k) {
      const Region one = without_loop(iteration(*m.nest, first + k));
      peeled = concatenate(peeled,
                           guarded(dim.contains(first + k), one, m.nest.facts(), m.nest->span()));
    }
    rw.replace(m.nest, p.begin ? concatenate(peeled, m.over(first + p.count, dim.end))
                               : concatenate(m.over(dim.begin, first), peeled));
  }
};

TRIODE_PLUGIN(LoopUnroll)
TRIODE_PLUGIN(MapUnroll)
TRIODE_PLUGIN(LoopPeeling)

}  // namespace
