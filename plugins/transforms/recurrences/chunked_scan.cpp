// Running totals on the host's threads.
//
//   loop (k) { s += g(k); R(k, s) }
//   =>   map (c) { t[c] = the total of chunk c }
//        loop (c) { start[c] = s; s += t[c] }
//        map (c) { r = start[c]; loop (k in chunk c) { r += g(k); R(k, r) } }
//
// The first pass is in vectors, and so takes a fraction of the time of the last.

#include <triode/ir/graph_builder.hpp>

#include "scan.hpp"

namespace triode::recurrences {
namespace {

struct ChunkedScan : ScanLoop {
  static constexpr auto name = "ChunkedScan";
  static constexpr auto help = "Cuts a running total into chunks that the host's threads can share";
  static constexpr Phase phase = in_chunks;
  static constexpr bool portable = false;

  static constexpr int chunk_points = 1 << 15;

  /// Its terms must be cheap, since they are computed twice.
  static bool advise(const Match& m) {
    constexpr int dearest_term = 8;
    const std::optional<Scan> scan = m.scan();
    return scan && !scan->rest.empty() && scan->step.value.cost() <= dearest_term &&
           is_straight(m.nest().body) && !is_shared_out(m.loop) &&
           !m.loop.facts().proves(scan->dim.extent() <= chunk_points);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Scan scan = *m.scan();
    const Memlet& total = scan.step.target;
    const DType dtype = total.container.dtype();
    const Prim prim = *scan.step.reduction;
    const Chunks chunks(scan.dim, chunk_points);
    const Sym& count = chunks.all.end;

    GraphBuilder g(scan.span);
    g.emit(chunks.size);
    // The last chunk's total is not needed before its turn.
    const auto totals = g.temporary("totals", dtype, {Chunks::most + 1});
    g.map("chunk", count - 1, [&](const Sym& chunk) {
      const auto own = g.temporary("total", dtype);
      g.assign(own(), neutral(prim, dtype));
      g.emit(reduced(chunks.points(chunk), {{own}, scan.step.value, prim}, scan.span).what());
      g.assign(totals(chunk + 1), own());
    });
    g.assign(totals(0), Expr(total));
    g.loop("chunk", count - 1, [&](const Sym& chunk) {
      g.assign(totals(chunk + 1), Expr(prim, {totals(chunk), totals(chunk + 1)}));
    });
    g.map("chunk", count, [&](const Sym& chunk) {
      const auto own = g.temporary("running", dtype);
      g.assign(own(), totals(chunk));
      g.emit(scan.loop(chunks.points(chunk), own, "sequential").what());
      g.assign(totals(chunk), own());
    });
    g.assign(Expr(total), totals(max(count - 1, 0)));
    m.replace_by(scan, g.region(), rw);
  }
};

TRIODE_PLUGIN(ChunkedScan)

}  // namespace
}  // namespace triode::recurrences
