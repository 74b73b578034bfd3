// Substitution, as in a triangular solve, sums in each iteration over what the earlier ones wrote.
// Most of those terms are ready before a block of iterations begins. They are summed for the whole
// block first, by a map that gets threads and shares its loads.
//
//   loop (i in I) { reduce (r in 0:i) { s += L[i, r] * x[r] }; x[i] = f(s) }
//   =>   loop (block from b) {
//          map (i in block) { ready[i] = the sum over 0:b }
//          loop (i in block) { s += ready[i]; reduce (r in b:i) { ... }; x[i] = f(s) } }
//
// The range may as well grow at its beginning, as in back substitution.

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
    Cursor loop, sum;

    const Dim& steps() const { return loop.dims().front(); }
    const Dim& terms() const { return sum.dims().front(); }
    const Tasklet& update() const { return *sum.body().ops().front().as<Tasklet>(); }

    bool grows(const Sym& moving, int slope, const Sym& fixed) const {
      return moving.slope(steps().index) == Sym(slope) && !fixed.uses(steps().index);
    }
    bool grows_at_end() const { return grows(terms().end, 1, terms().begin); }
  };
  static auto pattern() {
    const auto adds_to_scalar = [](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      const auto* update = nest.body.ops().size() == 1 ? nest.body.ops()[0].as<Tasklet>() : nullptr;
      return nest.dims.size() == 1 && update && update->reduction == Prim::add &&
             update->target.container.is_scalar();
    };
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
    const Memlet slot{Container::temporary("ready", dtype, {size}), {block.index - first}};

    Nest early = m.sum.get<Nest>();
    Nest late = early;
    Dim& known = early.dims.front();
    known = {known.index, known.begin.substitute(block.index, first),
             known.end.substitute(block.index, first)};
    if (m.grows_at_end()) {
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

    Nest rest =
        *parent_with(m.sum,
                     Region({Op(Tasklet{total, Expr(slot), Prim::add}, span), m.sum->with(late)}))
             .as<Nest>();
    rest.dims = {block};
    Nest left_over = m.loop.get<Nest>();
    left_over.dims.front().begin = m.steps().begin + size * max(blocks.end, 0);
    const auto fresh = [](const Op& op) { return Remap().refresh_definitions()(op); };
    return {blocks, slot.container, fresh(m.sum->with(Nest{Nest::Kind::map, {block}, summing})),
            fresh(m.loop->with(rest)), m.loop->with(left_over)};
  }

  static Verdict check(const Match& m, const Params& p) {
    const Span& where = m.sum->span();
    if (!m.grows_at_end() && !m.grows(m.terms().begin, -1, m.terms().end))
      return refuse(where, "its range does not grow by one term in each iteration");
    if (m.loop->effects().raises) return refuse(where, "its terms may rely on a check");
    FlatSet<Symbol> known = m.loop->effects().symbols;
    known.insert(m.steps().index);
    const auto is_inner = [&](const Container& read) { return m.loop.body().owns(read); };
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
    if (!sweeps_matrix || !m.sum->effects().reads.intersects(m.loop->effects().writes) ||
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

TRIODE_PLUGIN(SumLookahead)

}  // namespace
