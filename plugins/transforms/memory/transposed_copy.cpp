// Reads a matrix from a transposed copy. Sums that must run in order along its rows can then
// advance side by side in a vector.
//
//   map (i, j) { loop (k) { s = s + A[i, k] * B[j, k] } }
//   =>   map (j, k) { T[j, k] = B[j, k] } with T column-major; map (i, j) { ... T[j, k] ... }

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/ir/nests.hpp>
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

  /// It pays if vectors go across the rows, and every point of the outermost dimension does so
  /// again.
  static std::optional<Params> advise(const Match& m) {
    const Dim& outermost = m.map.dims().front();
    if (outermost.has_fewer_than(4)) return std::nullopt;
    const bool is_in_order = m.map.program().strict && !outermost.has_fewer_than(32);
    FlatSet<Symbol> steps, lanes, innermost;
    walk(*m.map, [&](const Op& op) {
      const auto* nest = op.as<Nest>();
      if (!nest || nest->dims.back().has_fewer_than(16)) return;
      const Dim& last = nest->dims.back();
      if (nest->kind == Nest::Kind::loop && is_in_order) steps.insert(last.index);
      if (nest->kind == Nest::Kind::map) lanes.insert(last.index);
      if ((nest->kind == Nest::Kind::map || nest->order >= Nest::Order::pairwise) &&
          last.index != outermost.index && last.is_fixed_by(m.map->effects().symbols) &&
          is_straight(nest->body))
        innermost.insert(last.index);
    });
    if (steps.empty() && innermost.empty()) return std::nullopt;
    const Footprint accesses = footprint(*m.map);
    for (const Access& read : accesses) {
      if (read.anywhere || read.container().rank() != 2) continue;
      const Index& index = read.element.index;
      const auto across = (index[0] - index[0].offset()).symbol();
      const auto along = (index[1] - index[1].offset()).symbol();
      if (!across || across == outermost.index) continue;
      const bool loop_walks_rows = along && lanes.contains(*across) && steps.contains(*along) &&
                                   stride_along(read.element, *along) == Stride::unit;
      if (loop_walks_rows || (innermost.contains(*across) && has_short_rows(read, *across, m) &&
                              copies_no_more(read, accesses, m)))
        return Params{read.container().name()};
    }
    return std::nullopt;
  }

  /// As the coordinates of particles do.
  static bool has_short_rows(const Access& read, const Symbol& across, const Match& m) {
    const Sym& column = read.element.index[1];
    return read.container().shape()[1].constant().value_or(17) <= 16 &&
           !column.uses(m.map.dims().front().index) && !column.uses(across) &&
           stride_along(read.element, across) == Stride::scattered;
  }

  /// The copy spans all rows that are read. A block of a larger map must not copy those of others.
  static bool copies_no_more(const Access& read, const Footprint& accesses, const Match& m) {
    return !is_shared_out(m.map) || std::ranges::all_of(accesses, [&](const Access& other) {
      return other.container() != read.container() ||
             (!other.anywhere && other.element.index[0] == read.element.index[0]);
    });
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
