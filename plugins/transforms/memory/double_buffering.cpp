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
    Cursor loop;

    const Dim& dim() const { return loop.get<Nest>().dims.front(); }
    const Region& body() const { return loop.get<Nest>().body; }
    const Op& fill() const { return body().ops().front(); }
    const Container& buffer() const { return fill().effects().writes.back(); }
  };
  static auto pattern() {
    return match::loop(&Match::loop).where([](const Op& op) {
      const Region& body = op.as<Nest>()->body;
      return body.ops().size() > 1 && body.ops().front().effects().writes.size() == 1;
    });
  }

  static Verdict check(const Match& m) {
    const Cursor fill = *m.loop.first_child();
    if (!m.body().owns(m.buffer()) || !is_private(m.buffer(), fill))
      return refuse(fill->span(), "'{}' is not a buffer of this loop", m.buffer());
    if (m.buffer().symbols().contains(m.dim().index))
      return refuse(fill->span(), "the size of '{}' changes with '{}'", m.buffer(), m.dim().index);
    for (const Container& local : m.body().locals())
      if (local != m.buffer() && fill->effects().touches(local))
        return refuse(fill->span(), "'{}' exists only inside this loop", local);
    if (m.body().effects().exits > 0 || holds_check(*m.loop) || fill->effects().ordered)
      return refuse(m.loop->span(), "the next iteration may never come");
    Footprint ahead = footprint(Remap().set(m.dim().index, m.dim().index + Sym(1))(*fill));
    std::erase_if(ahead, [&](const Access& access) { return access.container() == m.buffer(); });
    for (const Op& op : m.body().ops())
      if (Verdict fresh = independent(ahead, footprint(op), fill); fresh.refused()) return fresh;
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Dim& dim = m.dim();
    Shape shape = m.buffer().shape();
    shape.insert(shape.begin(), 2);
    const Container both = Container::temporary(m.buffer().name(), m.buffer().dtype(), shape)
                               .placed(m.buffer().place());
    Remap to_half;
    to_half.set(m.buffer(), both, [&](Index index) {
      index.insert(index.begin(), mod(dim.index - dim.begin, 2));
      return index;
    });
    const auto fill_for = [&](const Sym& step) {
      return Remap().set(dim.index, step).refresh_definitions()(to_half(m.fill()));
    };

    const Span& span = m.loop->span();
    const Sym next = dim.index + Sym(1);
    std::vector<Op> ops{{Branch{Expr::condition(next < dim.end), Region({fill_for(next)})}, span}};
    for (const Op& op : std::span(m.body().ops()).subspan(1)) ops.push_back(to_half(op));
    const Op loop = m.loop->with_regions({Region(std::move(ops), m.body().locals())});
    const Region whole({fill_for(dim.begin), loop}, {both});
    rw.replace(m.loop, guarded(dim.extent() > 0, whole, m.loop.facts(), span));
  }
};

TRIODE_PLUGIN(DoubleBuffering)

}  // namespace
