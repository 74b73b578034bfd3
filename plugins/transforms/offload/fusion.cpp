// Fusion as a GPU wants it. A cache rewards maps that share just their outer dimension; a grid
// needs every dimension, and does not mind a few idle threads at the edges.

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "kernels.hpp"

namespace triode::offload {
namespace {

//   map (i) { map (j, k) { S }; map (j, k) { T } }   =>   map (i, j, k) { S }; map (i, j, k) { T }
struct GPUMapDistribution {
  static constexpr auto name = "GPUMapDistribution";
  static constexpr auto help =
      "Makes each nest within a map a whole nest, with the map's dimensions";
  static constexpr Phase phase = Phase::offload;

  struct Match {
    Cursor map;
  };
  static auto pattern() {
    return match::map(&Match::map)
        .where([](const Op& op) { return op.as<Nest>()->body.ops().size() > 1; })
        .that(holds_only("a map", [](const Op& op) { return op.as(Nest::Kind::map) != nullptr; }))
        .that(has_no_locals);
  }

  static Verdict check(const Match&) { return legal; }

  /// A team is too small for a whole plane.
  static bool advise(const Match& m) {
    const std::vector<Op>& ops = m.map.body().ops();
    return is_open(*m.map) && std::ranges::all_of(ops, is_open) && depth_of(*m.map) >= 3 &&
           m.map.dims().size() == 1 && !is_shared_out(m.map) && !is_placed(m.map.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Op> ops;
    for (const Op& op : m.map.body().ops()) {
      const Op alone = m.map->with_regions({Region({op})}).with_label(op.label());
      ops.push_back(Remap().refresh_definitions()(collapsed(alone)));
    }
    rw.replace(m.map, ops);
  }
};

//   map (i in 0:N) { S }; map (i in 0:N - 1) { T }   =>   map (i in 0:N) { S; if i < N - 1 { T } }
struct GuardedMapFusion {
  static constexpr auto name = "GuardedMapFusion";
  static constexpr auto help = "Fuses neighbouring maps whose ranges differ by a few points";
  static constexpr Phase phase = Phase::offload;
  static constexpr std::int64_t most_difference = 8;
  /// A larger kernel would run short of registers.
  static constexpr std::size_t most_accesses = 48;

  struct Match {
    Cursor first, second;

    /// The least ranges that hold both, if they differ by constants.
    std::optional<std::vector<Dim>> hull() const {
      std::vector<Dim> dims = first.dims();
      const std::vector<Dim>& others = second.dims();
      if (dims.size() != others.size()) return std::nullopt;
      for (std::size_t k = 0; k < dims.size(); ++k) {
        const auto earlier = (dims[k].begin - others[k].begin).constant();
        const auto later = (others[k].end - dims[k].end).constant();
        if (!earlier || !later || std::max(std::abs(*earlier), std::abs(*later)) > most_difference)
          return std::nullopt;
        if (*earlier > 0) dims[k].begin = others[k].begin;
        if (*later > 0) dims[k].end = others[k].end;
      }
      return dims;
    }

    Op fused() const {
      const std::vector<Dim> dims = *hull();
      const Facts facts = first.facts().with(dims);
      Region body;
      for (const Cursor& map : {first, second}) {
        Remap renamed;
        renamed.refresh_definitions();
        Sym inside = 1;
        for (std::size_t k = 0; k < dims.size(); ++k) {
          const Dim& own = map.dims()[k];
          renamed.set(own.index, dims[k].index);
          if (own.begin != dims[k].begin) inside = inside && own.begin <= dims[k].index;
          if (own.end != dims[k].end) inside = inside && dims[k].index < own.end;
        }
        body = concatenate(body, guarded(inside, renamed(map.body()), facts, map->span()));
      }
      return first->with(Nest{Nest::Kind::map, dims, body, first.get<Nest>().schedule});
    }
  };
  static auto pattern() {
    return match::map(&Match::first)
        .that(has_rectangular_range)
        .just_before(match::map(&Match::second));
  }

  static Verdict check(const Match& m) {
    if (m.first.get<Nest>().schedule != m.second.get<Nest>().schedule)
      return refuse(m.second->span(), "their schedules differ");
    if (m.first->effects().raises || m.second->effects().raises)
      return refuse(m.first->span(), "a check may fail, on which the other may rely");
    if (!m.hull()) return refuse(m.second->span(), "their ranges differ by more than a few points");
    return iterations_independent(m.fused(), m.first);
  }

  static bool advise(const Match& m) {
    const auto is_flat = [](const Cursor& map) {
      return is_open(*map) && !holds(map.body(), is_a<Nest, While, Call, Invoke>);
    };
    return is_flat(m.first) && is_flat(m.second) && m.hull() &&
           footprint(*m.first).size() + footprint(*m.second).size() <= most_accesses &&
           !is_placed(m.first.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.first, {m.fused()});
    rw.erase(m.second);
  }
};

TRIODE_PLUGIN(GPUMapDistribution)
TRIODE_PLUGIN(GuardedMapFusion)

}  // namespace
}  // namespace triode::offload
