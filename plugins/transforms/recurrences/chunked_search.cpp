// A search for the first greatest or least element, in little more than one pass of vectors.
//
//   loop (k) { if beats(x[k], best) { best = x[k]; at = k } }
//   =>   map (c) { m[c] = the best x[k] of chunk c }
//        find the first best m[c]; if it beats best, find it in its chunk

#include <triode/ir/graph_builder.hpp>

#include "search.hpp"

namespace triode::recurrences {
namespace {

struct ChunkedSearch : SearchLoop {
  static constexpr auto name = "ChunkedSearch";
  static constexpr auto help =
      "Finds the chunk that holds a greatest or least element, and then the element";
  static constexpr Phase phase = in_chunks;
  static constexpr bool portable = false;

  /// A shorter range keeps its loop.
  static constexpr int shortest = Chunks::most + 1;

  /// A search across rows is better vectorised along them.
  static bool advise(const Match& m) {
    const Dim& dim = m.loop.dims().front();
    return m.search() && !(is_strided(m.loop) && is_shared_out(m.loop)) &&
           !m.loop.facts().proves(dim.extent() < shortest);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Search search = *m.search();
    const Span& span = m.loop->span();
    const DType dtype = search.best.container.dtype();
    const Chunks chunks(m.loop.dims().front(), 256);

    GraphBuilder g(span);
    g.emit(chunks.size);
    const auto tops = g.temporary("extremes", dtype, {Chunks::most});
    g.map("chunk", chunks.all.end, [&](const Sym& chunk) {
      const auto own = g.temporary("extreme", dtype);
      g.assign(own(), Expr(search.best));
      g.emit(
          reduced(chunks.points(chunk), {{own}, search.element, search.reduction()}, span).what());
      g.assign(tops(chunk), own());
    });
    const auto top = g.temporary("extreme", dtype), winner = g.temporary("winner", DType::i64);
    g.assign(top(), Expr(search.best));
    g.assign(winner(), 0);
    g.loop("chunk", chunks.all.end, [&](const Sym& chunk) {
      g.branch(search.beats_with(tops(chunk), top()), [&] {
        g.assign(top(), tops(chunk));
        g.assign(winner(), Expr(chunk));
      });
    });
    const Symbol found("chunk");
    g.emit(Let{found, winner()});
    g.emit(Branch{search.beats_with(top(), Expr(search.best)),
                  search.keep_first(chunks.points(found), top(), span)});
    const Sym is_short = chunks.whole.extent() < shortest;
    const std::optional<Cursor> rows = m.loop.parent();
    if (rows && searches_own_row(m, *rows) &&
        (*rows)->effects().symbols.includes(is_short.symbols()))
      return rw.replace(
          *rows, Branch{Expr::condition(is_short), Region({**rows}),
                        Remap().refresh_definitions()(Region({parent_with(m.loop, g.region())}))});
    rw.replace(m.loop, Branch{Expr::condition(is_short), Region({*m.loop}), g.region()});
  }

  /// Short rows that a map computes can lie side by side in vectors, so they get a map of their
  /// own.
  static bool searches_own_row(const Match& m, const Cursor& rows) {
    const auto is_own = [&](const Container& c) { return c.rank() == 0 || rows.body().owns(c); };
    return rows->as(Nest::Kind::map) && std::ranges::all_of(m.loop->effects().reads, is_own);
  }
};

TRIODE_PLUGIN(ChunkedSearch)

}  // namespace
}  // namespace triode::recurrences
