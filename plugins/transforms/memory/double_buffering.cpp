// Fills a loop's buffer one iteration ahead, in the other half of a buffer twice the size. Filling
// and using then no longer wait for each other, and MapFusionHorizontal can interleave them.
//
//   loop (k in 0:N) { temp b; fill(b, k); use(b, k) }
//   =>   temp b[2]; fill(b[0], 0)
//        loop (k in 0:N) { fill(b[(k + 1) % 2], k + 1); use(b[k % 2], k) }

#include <triode/analysis/isolation.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct DoubleBuffering {
  static constexpr auto name = "DoubleBuffering";
  static constexpr auto help = "Fills a loop's buffer for the next iteration during this one";

  struct Match {
    Cursor loop, fill;
    Containers buffer;

    const Dim& dim() const { return loop.dims().front(); }
  };
  static auto pattern() {
    const auto has_one_result = [](const Op& op) { return op.effects().writes.size() == 1; };
    return match::loop(&Match::loop)
        .where([](const Op& op) { return op.as<Nest>()->body.ops().size() > 1; })
        .that(runs_to_its_end)
        .starting_with(
            match::op(&Match::fill).where(has_one_result).writes(match::temporary(&Match::buffer)));
  }

  static Verdict check(const Match& m) {
    const Cursor& fill = m.fill;
    if (m.buffer->symbols().contains(m.dim().index))
      return refuse(fill->span(), "the size of '{}' changes with '{}'", *m.buffer, m.dim().index);
    for (const Container& local : m.loop.body().locals())
      if (local != *m.buffer && fill->effects().touches(local))
        return refuse(fill->span(), "'{}' exists only inside this loop", local);
    if (holds_check(*m.loop) || fill->effects().ordered)
      return refuse(m.loop->span(), "the next iteration may never come");

    Footprint ahead = footprint(Remap().set(m.dim().index, m.dim().index + Sym(1))(*fill));
    std::erase_if(ahead, [&](const Access& access) { return access.container() == *m.buffer; });
    for (const Op& op : m.loop.body().ops())
      if (Verdict fresh = independent(ahead, footprint(op), fill); fresh.refused()) return fresh;
    return m.buffer->is_scalar() ? moves_total(m.loop, *m.buffer) : legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Dim& dim = m.dim();
    Shape shape = m.buffer->shape();
    shape.insert(shape.begin(), 2);
    const Container both =
        Container::temporary(m.buffer->name(), m.buffer->dtype(), shape).placed(m.buffer->place());
    Remap to_half;
    to_half.set(*m.buffer, both, [&](Index index) {
      index.insert(index.begin(), mod(dim.index - dim.begin, 2));
      return index;
    });
    const auto fill_for = [&](const Sym& step) {
      return Remap().set(dim.index, step).refresh_definitions()(to_half(*m.fill));
    };

    const Span& span = m.loop->span();
    const Sym next = dim.index + Sym(1);
    std::vector<Op> ops{{Branch{Expr::condition(next < dim.end), Region({fill_for(next)})}, span}};
    for (const Op& op : std::span(m.loop.body().ops()).subspan(1)) ops.push_back(to_half(op));
    const Op loop = m.loop->with_regions({m.loop.body().with_ops(std::move(ops))});
    const Region whole({fill_for(dim.begin), loop}, {both});
    rw.replace(m.loop, guarded(dim.extent() > 0, whole, m.loop.facts(), span));
  }
};

TRIODE_PLUGIN(DoubleBuffering)

}  // namespace
