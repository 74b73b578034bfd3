// Counts in 16 bits, so that a vector holds four times as many counts.
//
//   reduce (i) { n += i64(x[i]) }
//   =>   reduce (block) { c = u16(0); reduce (i in block) { c += u16(x[i]) }; n += i64(c) }

#include <triode/analysis/cost.hpp>
#include <triode/ir/graph_builder.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct NarrowCounting {
  static constexpr auto name = "NarrowCounting";
  static constexpr auto help = "Sums truth values in blocks, each with a narrow counter";
  static constexpr Phase phase = Phase::finish;

  static constexpr int block_points = 1 << 14;

  struct Match {
    Cursor reduce, update;

    const Tasklet& tasklet() const { return update.get<Tasklet>(); }
  };
  static auto pattern() {
    return match::reduce(&Match::reduce)
        .that(has_no_locals)
        .only(match::accumulation(&Match::update).where([](const Op& op) {
          const auto& [target, value, reduction] = *op.as<Tasklet>();
          return reduction == Prim::add && value.dtype() == DType::i64 && value.is(Prim::cast) &&
                 value.operand(0).dtype() == DType::b8 && target.container.is_scalar();
        }));
  }

  static Verdict check(const Match&) { return legal; }

  /// Wider operands would limit the vector anyway.
  static bool advise(const Match& m) {
    const Dim& dim = m.reduce.dims().back();
    return !dim.has_fewer_than(64) && !any_element(m.reduce.body(), [&](const Memlet& element) {
      return element.uses(dim.index) && (size_of(element.container.dtype()) > 2 ||
                                         stride_along(element, dim.index) != Stride::unit);
    });
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest outer = m.reduce.get<Nest>();
    const auto [blocks, points] = strip_mine(outer.dims.back(), block_points);
    const Span& span = m.update->span();
    GraphBuilder g(span);
    const auto count = g.temporary("count", DType::u16);
    g.assign(count(), 0);
    const Tasklet step{{count}, m.tasklet().value.operand(0).cast(DType::u16), Prim::add};
    g.emit(Nest{Nest::Kind::reduce, {points}, Region({Op(step, span)})});
    g.accumulate(Expr(m.tasklet().target), count().cast(DType::i64));
    outer.dims.back() = blocks;
    outer.body = g.region();
    rw.replace(m.reduce, outer);
  }
};

TRIODE_PLUGIN(NarrowCounting)

}  // namespace
