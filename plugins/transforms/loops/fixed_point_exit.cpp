// Leaves a loop of masked updates once the mask is empty. The mask depends on nothing but what
// those updates change, so it would stay empty. Escape times and masked Newton iterations have this
// form.
//
//   loop (t) { map (j) { c = f(Z[j]); Z[j] = select(c, g(Z[j]), Z[j]) } }
//   =>   loop (t) { reduce (j) { ...; active |= c }; if active == 0 { break } }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct FixedPointExit {
  static constexpr auto name = "FixedPointExit";
  static constexpr auto help = "Leaves a loop of masked updates once its mask is empty";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor loop, map;

    /// The condition of every store, if they all leave their elements alone where it fails.
    std::optional<Expr> mask() const {
      std::optional<Expr> found;
      for (const Op& op : map.body().ops()) {
        const auto& [target, value, reduction] = *op.as<Tasklet>();
        if (map.body().owns(target.container)) continue;
        if (reduction || !value.is(Prim::select) || value.operand(2) != Expr(target) ||
            found.value_or(value.operand(0)) != value.operand(0))
          return std::nullopt;
        found = value.operand(0);
      }
      return found;
    }
  };
  static auto pattern() {
    return match::loop(&Match::loop)
        .only(match::map(&Match::map).that(holds_only("a tasklet", is_a<Tasklet>)));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.map->span();
    const std::optional<Expr> mask = m.mask();
    const Region& body = m.map.body();
    if (!mask || !mask->load() || !body.owns(mask->load()->container))
      return refuse(where, "its stores do not all stand under one named mask");
    const Container& named = mask->load()->container;
    const auto assigns_mask = [&](const Op& op) { return op.effects().writes.contains(named); };
    if (!std::ranges::all_of(body.locals(), &Container::is_scalar) ||
        std::ranges::count_if(body.ops(), assigns_mask) != 1 || body.exposes(named))
      return refuse(where, "its mask may change within a point");
    const Symbol& step = m.loop.dims().front().index;
    const auto uses_step = [&](const Op& op) { return op.effects().symbols.contains(step); };
    const auto after_mask = body.ops().begin() + body.users(named).front() + 1;
    if (std::any_of(body.ops().begin(), after_mask, uses_step) ||
        std::ranges::any_of(m.map.dims(), [&](const Dim& dim) { return dim.range_uses(step); }))
      return refuse(where, "its mask depends on '{}'", step);
    return legal;
  }

  static bool advise(const Match& m) { return !m.loop.dims().front().has_fewer_than(8); }

  static void apply(const Match& m, Rewriter& rw) {
    const Span& span = m.map->span();
    const Memlet active{Container::temporary("active", DType::i64)};
    Nest sweep = m.map.get<Nest>();
    sweep.kind = Nest::Kind::reduce;
    sweep.order = Nest::Order::open;
    sweep.body = concatenate(
        sweep.body,
        Region({Op(Tasklet{active, m.mask().value().cast(DType::i64), Prim::bit_or}, span)}));
    const Expr none(Sym(0));
    const Branch settled{Expr(Prim::eq, {Expr(active), none}),
                         Region({Op(Exit{Exit::Kind::break_}, span)})};
    rw.replace(m.map, {Op(Tasklet{active, none}, span), m.map->with(sweep), Op(settled, span)},
               {active.container});
  }
};

TRIODE_PLUGIN(FixedPointExit)

}  // namespace
