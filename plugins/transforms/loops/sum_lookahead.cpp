// Substitution, as in a triangular solve, sums in each iteration over what the earlier ones wrote.
// Most of those terms are ready before a block of iterations begins. They are summed for the whole
// block first, by a map that gets threads and shares its loads.
//
//   loop (i in I) { reduce (r in 0:i) { s += L[i, r] * x[r] }; x[i] = f(s) }
//   =>   loop (block from b) {
//          map (i in block) { ready[i] = the sum over 0:b }
//          loop (i in block) { s += ready[i]; reduce (r in b:i) { ... }; x[i] = f(s) } }
//
// Either end of the range may move, and either way, as in back substitution or a triangular
// product.

#include <triode/analysis/order.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct SumLookahead {
  static constexpr auto name = "SumLookahead";
  static constexpr auto help = "Sums first what is ready before a block of a loop's iterations";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor loop, map, sum;

    const Dim& steps() const { return loop.dims().front(); }
    const Dim& terms() const { return sum.dims().front(); }
    const Tasklet& update() const { return *sum.body().ops().front().as<Tasklet>(); }

    /// The range of a map between the loop and the sum.
    std::vector<Dim> columns() const {
      return (*sum.parent())->is(*loop) ? std::vector<Dim>() : sum.parent()->dims();
    }

    bool moves(const Sym& moving, const Sym& fixed) const {
      const std::optional<Sym> slope = moving.slope(steps().index);
      return (slope == Sym(1) || slope == Sym(-1)) && !fixed.uses(steps().index);
    }
    bool moves_at_end() const { return moves(terms().end, terms().begin); }
    bool grows() const { return terms().extent().slope(steps().index) == Sym(1); }
  };
  static bool adds_to_scalar(const Op& op) {
    const Nest& nest = *op.as<Nest>();
    const auto* update = nest.body.ops().size() == 1 ? nest.body.ops()[0].as<Tasklet>() : nullptr;
    return nest.dims.size() == 1 && update && update->reduction == Prim::add &&
           update->target.container.is_scalar();
  }
  static auto pattern() {
    return match::loop(&Match::loop).containing(match::reduce(&Match::sum).where(adds_to_scalar));
  }

  struct Params {
    int block = 8;
  };
  static constexpr auto params =
      std::tuple{param("block", &Params::block, "iterations that look ahead together").at_least(2)};

  /// Whole blocks, and then the original loop over the iterations that are left.
  struct Blocked {
    Dim blocks;
    Container ready;
    Op ahead, rest, left_over;

    Op whole() const {
      return rest.with(Nest{Nest::Kind::loop, {blocks}, Region({ahead, rest}, {ready})});
    }
  };

  static Blocked blocked(const Match& m, int size) {
    const Span& span = m.sum->span();
    const Dim blocks{Symbol(m.steps().index.name() + "_block"), 0,
                     floor_div(m.steps().extent(), size)};
    const Sym first = m.steps().begin + size * Sym(blocks.index);
    const Dim block{m.steps().index, first, first + size};
    const Memlet& total = m.update().target;
    const DType dtype = total.container.dtype();
    std::vector<Dim> points{block};
    std::ranges::copy(m.columns(), std::back_inserter(points));
    Shape shape;
    Index place;
    for (const Dim& dim : points) {
      shape.push_back(m.loop.facts().simplify(max(dim.extent(), 0)));
      place.push_back(dim.index - dim.begin);
    }
    const Memlet slot{Container::temporary("ready", dtype, shape), place};

    Nest early = m.sum.get<Nest>();
    Nest late = early;
    Dim& known = early.dims.front();
    const Sym shortest = m.grows() ? first : block.end - 1;
    known = {known.index, known.begin.substitute(block.index, shortest),
             known.end.substitute(block.index, shortest)};
    if (m.moves_at_end()) {
      late.dims.front().begin = max(known.begin, known.end);
    } else {
      late.dims.front().end = min(known.begin, known.end);
    }
    late = {Nest::Kind::loop, late.dims, late.body, "", Nest::Order::library};
    const Memlet part{Container::temporary(total.container.name(), dtype)};
    early.body = Region({Op(Tasklet{part, m.update().value, Prim::add}, span)});
    const Region summing({Op(Tasklet{part, neutral(Prim::add, dtype)}, span), m.sum->with(early),
                          Op(Tasklet{slot, Expr(part)}, span)},
                         {part.container});

    Op around = parent_with(
        m.sum, Region({Op(Tasklet{total, Expr(slot), Prim::add}, span), m.sum->with(late)}));
    if (points.size() > 1) around = parent_with(*m.sum.parent(), Region({around}));
    Nest rest = *around.as<Nest>();
    rest.dims = {block};
    Nest left_over = m.loop.get<Nest>();
    left_over.dims.front().begin = m.steps().begin + size * max(blocks.end, 0);
    const auto fresh = [](const Op& op) { return Remap().refresh_definitions()(op); };
    return {blocks, slot.container, fresh(m.sum->with(Nest{Nest::Kind::map, points, summing})),
            fresh(m.loop->with(rest)), m.loop->with(left_over)};
  }

  static Verdict check(const Match& m, const Params& p) {
    const Span& where = m.sum->span();
    if (!m.moves_at_end() && !m.moves(m.terms().begin, m.terms().end))
      return refuse(where, "its range does not change by one term in each iteration");
    if (m.loop->effects().raises) return refuse(where, "its terms may rely on a check");
    FlatSet<Symbol> known = m.loop->effects().symbols;
    for (const Dim& dim : m.columns()) {
      if (!dim.is_fixed_by(m.loop->effects().symbols))
        return refuse(where, "the range of '{}' changes from one iteration to the next", dim.index);
      known.insert(dim.index);
    }
    known.insert(m.steps().index);
    const auto is_inner = [&](const Container& read) { return !m.loop->effects().touches(read); };
    FlatSet<Container> inputs;
    m.update().value.each_load([&](const Memlet& element) { inputs.insert(element.container); });
    if (!known.includes(m.sum->effects().symbols) || std::ranges::any_of(inputs, is_inner))
      return refuse(where, "its terms use what the iteration itself has computed");
    return can_reorder_iterations(*m.loop).and_then([&] { return regroups(m.sum); }).and_then([&] {
      return terms_are_ready(m, p);
    });
  }

  static Verdict terms_are_ready(const Match& m, const Params& p) {
    const Blocked made = blocked(m, p.block);
    const auto accesses_of = [&](const Op& part) {
      Footprint all = footprint(part.with(Nest{Nest::Kind::loop, {made.blocks}, Region({part})}));
      std::erase_if(all, [&](const Access& a) { return a.container() == made.ready; });
      return all;
    };
    const Symbol& block = made.blocks.index;
    return independent(accesses_of(made.ahead), accesses_of(made.rest), m.loop,
                       equal(block, block.twin()));
  }

  /// It pays where a row of a matrix meets what the loop writes. Threads need longer blocks.
  static std::optional<Params> advise(const Match& m) {
    const bool sweeps_matrix = any_element(m.sum.body(), [&](const Memlet& element) {
      return element.uses(m.steps().index) && element.uses(m.terms().index);
    });
    if (!sweeps_matrix || !m.grows() ||
        !m.sum->effects().reads.intersects(m.loop->effects().writes) ||
        is_shorter(m.loop, m.steps(), 32))
      return std::nullopt;
    const bool reads_rows = !any_element(m.sum.body(), [&](const Memlet& element) {
      return stride_along(element, m.terms().index) == Stride::scattered;
    });
    return Params{reads_rows && m.loop.parent() ? 8 : 16};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Blocked made = blocked(m, p.block);
    rw.replace(m.loop, {made.whole(), made.left_over});
  }
};

/// With a map between the loop and the sum, what is ready is a product of two matrices.
struct ProductLookahead : SumLookahead {
  static constexpr auto name = "ProductLookahead";
  static constexpr auto help = "As SumLookahead, for a sum in a map in the loop";
  static constexpr Phase phase = Phase::recognise;

  static auto pattern() {
    return match::loop(&Match::loop)
        .containing(
            match::map(&Match::map).containing(match::reduce(&Match::sum).where(adds_to_scalar)));
  }

  static std::optional<Params> advise(const Match& m) {
    const Expr& term = m.update().value;
    const Dim& columns = m.map.dims().back();
    const auto is_matrix = [&](const Expr& factor, const Dim& own, const Dim& other) {
      const Memlet* element = factor.load();
      return element && element->uses(m.terms().index) && element->uses(own.index) &&
             !element->uses(other.index);
    };
    if (!term.is(Prim::mul) || !is_inexact(term.dtype()) || m.map.dims().size() > 1)
      return std::nullopt;
    for (const int k : {0, 1})
      if (is_matrix(term.operand(k), m.steps(), columns) &&
          is_matrix(term.operand(1 - k), columns, m.steps()) &&
          !is_shorter(m.loop, m.steps(), 32) && !is_shorter(m.loop, columns, 16))
        return Params{16};
    return std::nullopt;
  }
};

TRIODE_PLUGIN(SumLookahead)
TRIODE_PLUGIN(ProductLookahead)

}  // namespace
