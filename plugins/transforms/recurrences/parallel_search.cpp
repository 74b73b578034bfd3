// A search for the first greatest or least element, as two reductions, which suit a GPU.
//
//   loop (k) { if beats(x[k], best) { best = x[k]; at = k } }
//   =>   m = the best x[k]
//        if beats(m, best) { at = the least k at which x[k] is m; best = x[at] }

#include "search.hpp"

namespace triode::recurrences {
namespace {

struct ParallelSearch : SearchLoop {
  static constexpr auto name = "ParallelSearch";
  static constexpr auto help = "Finds the position of a greatest or least element by reductions";
  static constexpr Phase phase = Phase::offload;

  /// Within a map, the other points keep the device busy.
  static bool advise(const Match& m) {
    return !m.loop.dims()[0].has_fewer_than(64) && !is_shared_out(m.loop) && m.search() &&
           !has_transfers(m.loop.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Search search = *m.search();
    const Span& span = m.loop->span();
    const Dim& dim = m.loop.dims().front();
    const Memlet top{Container::temporary("extreme", search.best.container.dtype())};
    rw.replace(m.loop,
               {Op(Tasklet{top, Expr(search.best)}, span),
                reduced(dim, {top, search.element, search.reduction()}, span),
                Op(Branch{search.beats_with(Expr(top), Expr(search.best)),
                          search.keep_first(dim, Expr(top), span)},
                   span)},
               {top.container});
  }
};

TRIODE_PLUGIN(ParallelSearch)

}  // namespace
}  // namespace triode::recurrences
