// Transformations that look right and are not, for `plugins check` and `--verify` to find out.

#include <csignal>

#include <triode/plugin.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

struct OneNest {
  Cursor nest;
};

/// It tests each write against later iterations, and forgets that a later write may meet a read.
struct HastyLoopToMap {
  static constexpr auto name = "HastyLoopToMap";
  static constexpr auto help = "Misses anti-dependences";
  static constexpr Phase phase = Phase::parallelise;

  using Match = OneNest;
  static auto pattern() { return match::loop(&Match::nest); }

  static Verdict check(const Match& m) {
    const Nest& loop = m.nest.get<Nest>();
    const Effects& body = loop.body.effects();
    if (body.exits > 0 || body.carries || body.ordered) return refuse(m.nest->span(), "control");
    const Footprint all = footprint(*m.nest);
    Footprint writes = all;
    std::erase_if(writes, [](const Access& access) { return !access.writes(); });
    return independent(writes, all, m.nest, Sym(loop.dims[0].index) < loop.dims[0].index.twin());
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest map = m.nest.get<Nest>();
    map.kind = Nest::Kind::map;
    rw.replace(m.nest, map);
  }
};

/// It is right with its default factor: the remainder loses an iteration only if it has three.
struct SloppyUnroll {
  static constexpr auto name = "SloppyUnroll";
  static constexpr auto help = "Cuts the remainder short";

  using Match = OneNest;
  static auto pattern() { return match::loop(&Match::nest); }

  struct Params {
    int factor = 2;
  };
  static constexpr auto params = std::tuple{param("factor", &Params::factor, "copies").at_least(2)};

  static Verdict check(const Match& m, const Params&) {
    return m.nest.get<Nest>().body.effects().exits > 0 ? refuse(m.nest->span(), "control") : legal;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest rest = m.nest.get<Nest>();
    Dim& dim = rest.dims[0];
    const Dim groups{Symbol("group"), 0, floor_div(max(dim.extent(), 0), p.factor)};
    Region copies;
    for (int k = 0; k < p.factor; ++k) {
      Remap copy;
      copy.refresh_definitions().set(dim.index, dim.begin + p.factor * Sym(groups.index) + k);
      copies = concatenate(copies, copy(rest.body));
    }
    dim.begin = dim.begin + p.factor * groups.end;
    dim.end = min(dim.end, dim.begin + 2);
    rw.replace(m.nest,
               {m.nest->with(Nest{Nest::Kind::loop, {groups}, copies}), m.nest->with(rest)});
  }
};

/// It tells containers apart by their names, so arguments that overlap look distinct.
struct BlindSwap {
  static constexpr auto name = "BlindSwap";
  static constexpr auto help = "Ignores aliasing";

  struct Match {
    Cursor first, second;
  };
  static auto pattern() {
    return match::map(&Match::first).followed_by(match::map(&Match::second));
  }

  static Verdict check(const Match& m) {
    const Effects& a = m.first->effects();
    const Effects& b = m.second->effects();
    const bool apart = m.second.position() == m.first.position() + 1 && !a.raises && !b.raises &&
                       !a.writes.intersects(b.reads) && !a.writes.intersects(b.writes) &&
                       !a.reads.intersects(b.writes);
    return apart ? legal : refuse(m.second->span(), "they share data");
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.first, {*m.second});
    rw.replace(m.second, {*m.first});
  }
};

/// No order of iterations shows this one; only threads would.
struct SharedScratch {
  static constexpr auto name = "SharedScratch";
  static constexpr auto help = "Moves a map's scalars out of it";

  using Match = OneNest;
  static auto pattern() { return match::map(&Match::nest); }

  static Verdict check(const Match& m) {
    const std::vector<Container>& locals = m.nest.get<Nest>().body.locals();
    const bool scalars = std::ranges::all_of(locals, &Container::is_scalar);
    return scalars && !locals.empty() ? legal : refuse(m.nest->span(), "it has no scalars");
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Region& body = m.nest.get<Nest>().body;
    rw.replace(m.nest, {m.nest->with_regions({Region(body.ops())})}, body.locals());
  }
};

struct Choosy {
  static constexpr auto name = "Choosy";
  static constexpr auto help = "Matches a schedule that no program has";

  using Match = OneNest;
  static auto pattern() {
    return match::map(&Match::nest).where([](auto& op) {
      return op.template as<Nest>()->schedule == "rare";
    });
  }
  static Verdict check(const Match&) { return legal; }
  static void apply(const Match&, Rewriter&) { std::raise(SIGSEGV); }
};

/// Adds to the output without clearing it first.
struct Uncleared final : Expansion {
  static constexpr auto name = "matmul.uncleared";
  static constexpr auto help = "Reads uninitialised memory";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return -1; }

  Region expand(const Call& call, const Span& span) const override {
    const Dim i{Symbol("i"), 0, call.outputs[0].shape()[0]};
    const Dim j{Symbol("j"), 0, call.outputs[0].shape()[1]};
    const Dim k{Symbol("k"), 0, call.inputs[0].shape()[1]};
    const Expr term =
        Expr(call.inputs[0].at({i.index, k.index})) * Expr(call.inputs[1].at({k.index, j.index}));
    const Op add(Tasklet{call.outputs[0].at({i.index, j.index}), term, Prim::add}, span);
    return Region({Op(Nest{Nest::Kind::reduce, {i, j, k}, Region({add})}, span)});
  }
};

TRIODE_PLUGIN(HastyLoopToMap)
TRIODE_PLUGIN(SloppyUnroll)
TRIODE_PLUGIN(BlindSwap)
TRIODE_PLUGIN(SharedScratch)
TRIODE_PLUGIN(Choosy)
TRIODE_PLUGIN(Uncleared)

}  // namespace
