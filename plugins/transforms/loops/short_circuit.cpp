// Stops `any` or `all` once its answer is known. The stretches double in length, so the long ones
// still get threads and at most half of the work is wasted.
//
//   reduce (i in 0:N) { t bit_or= x[i] }
//   =>   from = 0; while not t and from < N { to = min(2 * from + 2048, N); reduce (i in from:to) {
//   ... }; from = to }

#include <triode/analysis/cost.hpp>
#include <triode/ir/graph_builder.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct ShortCircuit {
  static constexpr auto name = "ShortCircuit";
  static constexpr auto help = "Leaves a reduction of truth values once its answer is known";
  static constexpr Phase phase = Phase::finish;

  static constexpr int first_stretch = 2048;

  struct Match {
    Cursor reduce, update;

    const Tasklet& tasklet() const { return update.get<Tasklet>(); }
  };
  static auto pattern() {
    return match::reduce(&Match::reduce)
        .ending_with(match::accumulation(&Match::update).where([](const Op& op) {
          const Tasklet& update = *op.as<Tasklet>();
          return update.value.dtype() == DType::b8 &&
                 (update.reduction == Prim::bit_or || update.reduction == Prim::bit_and);
        }));
  }

  static Verdict check(const Match& m) {
    const Container& total = m.tasklet().target.container;
    const Effects& effects = m.reduce->effects();
    if (effects.raises || effects.ordered || effects.writes != FlatSet<Container>({total}) ||
        m.reduce.body().users(total).size() > 1)
      return refuse(m.reduce->span(), "it does more than find '{}'", total);
    if (!total.is_scalar() || !is_alone(m))
      return refuse(m.reduce->span(), "'{}' is not a scalar that it alone reduces into", total);
    return legal;
  }

  /// A range that starts at a symbol is a stretch already, or a tile.
  static bool advise(const Match& m) {
    const Dim& dim = m.reduce.dims().front();
    return dim.begin.constant() &&
           !m.reduce.facts().proves(dim.extent() * width(m) <= first_stretch);
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest part = m.reduce.get<Nest>();
    const Dim whole = part.dims.front();
    const Expr total(m.tasklet().target);
    const Symbol from("from"), to("to");
    part.dims.front() = {whole.index, from, to};

    GraphBuilder outer(m.reduce->span()), g(m.reduce->span());
    const auto next = outer.temporary("next", DType::i64);
    outer.assign(next(), Expr(whole.begin));
    g.emit(Let{from, next()});
    g.branch((m.tasklet().reduction == Prim::bit_or ? total : ~total) |
                 Expr::condition(from >= whole.end),
             [&] { g.emit(Exit{Exit::Kind::break_}); });
    const Sym least = ceil_div(first_stretch, max(width(m), 1));
    g.emit(Let{to, Expr(min(2 * Sym(from) - whole.begin + least, whole.end))});
    g.emit(part);
    g.assign(next(), Expr(Sym(to)));
    outer.emit(While{g.region()});
    rw.replace(m.reduce, outer.region());
  }

 private:
  /// The points of one step of the first dimension, as far as the ranges say.
  static Sym width(const Match& m) {
    Sym points = 1;
    for (const Dim& dim : std::span(m.reduce.dims()).subspan(1))
      if (dim.is_fixed_by(m.reduce->effects().symbols)) points = points * dim.extent();
    return points;
  }

  /// No reduce around it adds to the total, which could then not be read.
  static bool is_alone(const Match& m) {
    const Container& total = m.tasklet().target.container;
    for (auto outer = m.reduce.parent(); outer && (*outer)->effects().writes.contains(total);
         outer = outer->parent())
      if (is_unordered(**outer)) return false;
    return true;
  }
};

TRIODE_PLUGIN(ShortCircuit)

}  // namespace
