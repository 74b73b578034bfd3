// Reads a matrix from a transposed copy. Sums that must run in order along its rows can then
// advance side by side in a vector.
//
//   map (i, j) { loop (k) { s = s + A[i, k] * B[j, k] } }
//   =>   map (j, k) { T[j, k] = B[j, k] } with T column-major; map (i, j) { ... T[j, k] ... }

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct TransposedCopy {
  static constexpr auto name = "TransposedCopy";
  static constexpr auto help = "Lets a map read a matrix from a column-major copy";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor map;
    Containers matrices;
  };
  static auto pattern() {
    const auto is_matrix = [](const Container& c) { return c.rank() == 2; };
    return match::map(&Match::map)
        .reads(match::container(&Match::matrices).where("matrix", is_matrix));
  }

  struct Params {
    std::string array;
  };
  static constexpr auto params =
      std::tuple{param("array", &Params::array, "its name; by default the first that is read")};

  static Verdict check(const Match& m, const Params& p) {
    const std::optional<Container> matrix = m.matrices.named(p.array);
    const Span& where = m.map->span();
    if (!matrix) return refuse(where, "it reads no matrix of that name");
    if (m.map.aliases().may_share(FlatSet(std::vector{*matrix}), m.map->effects().writes) ||
        written_in_parallel(m.map, *matrix))
      return refuse(where, "'{}' may change meanwhile", *matrix);
    if (m.map->effects().exposed.contains(*matrix) || calls_touch(*m.map, *matrix))
      return refuse(where, "'{}' is needed as it lies", *matrix);
    return legal;
  }

  /// It pays if vectors go across rows that are short or that a loop walks along, and every
  /// point of the outermost dimension does so again.
  static std::optional<Params> advise(const Match& m) {
    const Dim& outermost = m.map.dims().front();
    if (outermost.has_fewer_than(4)) return std::nullopt;
    const bool is_in_order = m.map.program().strict && !outermost.has_fewer_than(32);
    FlatSet<Symbol> steps, lanes, innermost;
    walk(*m.map, [&](const Op& op) {
      const auto* nest = op.as<Nest>();
      if (!nest || nest->dims.back().has_fewer_than(16)) return;
      const Symbol& index = nest->dims.back().index;
      if (nest->kind == Nest::Kind::loop && is_in_order) steps.insert(index);
      if (nest->kind == Nest::Kind::map) lanes.insert(index);
      const bool has_lanes = nest->kind == Nest::Kind::map || nest->order >= Nest::Order::pairwise;
      if (has_lanes && is_straight(nest->body)) innermost.insert(index);
    });
    if (steps.empty() && innermost.empty()) return std::nullopt;
    for (const Access& read : footprint(*m.map)) {
      if (read.anywhere || read.container().rank() != 2) continue;
      const Index& index = read.element.index;
      const auto across = (index[0] - index[0].offset()).symbol();
      const auto along = (index[1] - index[1].offset()).symbol();
      if (!across || across == outermost.index) continue;
      const bool by_loop = along && lanes.contains(*across) && steps.contains(*along) &&
                           stride_along(read.element, *along) == Stride::unit;
      const bool is_narrow = read.container().shape()[1].constant().value_or(17) <= 16 &&
                             (index[1].constant() ||
                              (along && read.inner.contains(*along) && along != outermost.index));
      const bool by_short_rows = is_narrow && innermost.contains(*across) &&
                                 !read.dims.back().range_uses(outermost.index) &&
                                 stride_along(read.element, *across) == Stride::scattered;
      if (by_loop || by_short_rows) return Params{read.container().name()};
    }
    return std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Container matrix = *m.matrices.named(p.array);
    const Box box = bounding_box(footprint(*m.map, matrix), m.map.facts());
    const Buffer buffer(matrix.name() + "_transposed", matrix, box, m.map.facts());
    const Container& rows = buffer.container();
    std::vector<int> order = *rows.layout().order;
    std::ranges::reverse(order);
    const Container columns(rows.role(), rows.name(), rows.dtype(),
                            Layout::dense(rows.shape(), order));
    const auto copy = [](const Memlet& from, const Memlet& to) { return Tasklet{to, Expr(from)}; };
    Remap transposed;
    transposed.set(rows, columns);
    rw.replace(m.map,
               {transposed(buffer.each(copy, m.map->span())), transposed(buffer.redirect(*m.map))},
               {columns});
  }
};

TRIODE_PLUGIN(TransposedCopy)

}  // namespace
