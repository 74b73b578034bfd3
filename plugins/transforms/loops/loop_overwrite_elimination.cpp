// Keeps only the last iteration of a loop, if that overwrites all that the others wrote and reads
// none of it.
//
//   loop (i in 0:N) { s = A[i] }   =>   if N >= 1 { s = A[N - 1] }

#include <triode/analysis/isolation.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct LoopOverwriteElimination {
  static constexpr auto name = "LoopOverwriteElimination";
  static constexpr auto help = "Keeps only the last iteration if it overwrites all the others";

  struct Match {
    Cursor loop;

    const Dim& dim() const { return loop.dims().front(); }
    Region last() const { return iteration(*loop, dim().end - 1); }
  };
  static auto pattern() { return match::loop(&Match::loop).that(runs_to_its_end); }

  static Verdict check(const Match& m) {
    const Effects& body = m.loop.body().effects();
    if (body.raises || body.ordered)
      return refuse(m.loop->span(), "any iteration may raise or be observed");
    const Region last = m.last();
    const Facts facts = m.loop.facts().with(m.dim().extent() > 0);
    for (const Access& write : footprint(*m.loop)) {
      if (!write.writes()) continue;
      const Container& array = write.container();
      if (Verdict named = reached_by_name(m.loop, array); named.refused()) return named;
      if (live_on_entry(last, array, facts))
        return refuse(write.span, "the last iteration may read this value of '{}'", array);
      const auto overwrites = [&](const Op& op) {
        return std::ranges::any_of(footprint(op, array),
                                   [&](const Access& a) { return covers(a, write, facts); });
      };
      if (std::ranges::none_of(last.ops(), overwrites))
        return refuse(write.span, "the last iteration may not overwrite '{}'", write.element);
    }
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.loop, guarded(m.dim().extent() > 0, m.last(), m.loop.facts(), m.loop->span()));
  }
};

TRIODE_PLUGIN(LoopOverwriteElimination)

}  // namespace
