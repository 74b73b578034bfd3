// Joins two maps or reductions along as many leading dimensions as it can.
//
//   map (i in I, j in J) { S }; map (i in I) { T }   =>   map (i in I) { map (j in J) { S }; T }
//
// The result is right if whatever the two have in common, they have at the same point of the
// joined dimensions. Softmax thus becomes one pass over each row.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/order.hpp>
#include <triode/ir/nests.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/plugin.hpp>

#include "elementary_calls.hpp"

namespace {
using namespace triode;

struct Pair {
  Cursor first, second;

  /// The second's indices in terms of the first's, for the leading dimensions.
  Remap align(std::size_t depth) const {
    Remap remap;
    for (std::size_t k = 0; k < depth; ++k) {
      const Dim& a = first.dims()[k];
      const Dim& b = second.dims()[k];
      remap.set(b.index, a.index - a.begin + remap(b.begin));
    }
    return remap;
  }

  std::size_t equal_extents() const {
    const std::vector<Dim>& a = first.dims();
    const std::vector<Dim>& b = second.dims();
    std::size_t depth = 0;
    while (depth < std::min(a.size(), b.size()) &&
           second.facts().proves_equal(a[depth].extent(), align(depth)(b[depth].extent())))
      ++depth;
    return depth;
  }

  /// How many dimensions can be joined. If none, `why` says why not.
  std::size_t depth(Verdict& why) const {
    const std::size_t most = equal_extents();
    if (most == 0) {
      why = refuse(second->span(), "the ranges differ")
                .note(first->span(), "the first range is here");
      return 0;
    }
    const Footprint before = footprint(*first);
    const Footprint after = footprint(*second);
    for (std::size_t k = 0; k < most; ++k) {
      const Symbol& index = second.dims()[k].index;
      why = independent(before, after, first, !equal(index.twin(), align(k + 1)(index)));
      if (why.refused()) return k;
    }
    return most;
  }

  /// Nothing for a nest whose points meet in no sum that rounds.
  static std::optional<Nest::Order> order_in(const Cursor& nest) {
    const Nest& sums = nest.get<Nest>();
    if (!has_rounding_sums(*nest)) return std::nullopt;
    const bool idle = sums.order == Nest::Order::pairwise && pairwise_sums(sums).empty();
    return idle ? Nest::Order::open : sums.order;
  }

  /// The order that serves the sums of both when `depth` dimensions are joined, if one does.
  std::optional<Nest::Order> joint_order(std::size_t depth) const {
    using enum Nest::Order;
    FlatSet<std::size_t> trees;
    for (const Cursor& at : {first, second}) {
      const Nest& nest = at.get<Nest>();
      for (const int position : pairwise_sums(nest)) {
        if (depth < nest.dims.size()) return std::nullopt;
        trees.insert(pairwise_lanes(nest.body.ops()[position].as<Tasklet>()->value.dtype()));
      }
    }
    const Nest::Order order =
        std::min(order_in(first).value_or(open), order_in(second).value_or(open));
    if (trees.size() == 1 && order < pairwise) return std::nullopt;
    // An open sum would gain a tree.
    for (const Cursor& at : {first, second}) {
      Nest nest = at.get<Nest>();
      nest.order = order;
      for (const int position : pairwise_sums(nest))
        trees.insert(pairwise_lanes(nest.body.ops()[position].as<Tasklet>()->value.dtype()));
    }
    return trees.size() > 1 ? std::nullopt : std::optional(order);
  }

  Verdict keeps_rounding(std::size_t depth) const {
    if (first.licence() == Licence::any) return legal;
    const std::optional<Nest::Order> order = joint_order(depth);
    if (!order) return regroups_terms(second, Nest::Order::pairwise);
    const bool gains_tree =
        order == Nest::Order::pairwise &&
        (order_in(first) == Nest::Order::open || order_in(second) == Nest::Order::open);
    return gains_tree ? regroups_terms(second, Nest::Order::open) : legal;
  }
};

struct Fusion {
  using Match = Pair;
  static constexpr Phase phase = Phase::fuse;

  struct Params {
    bool only_toplevel_maps = false;
    bool only_inner_maps = false;
    bool only_if_common_ancestor = false;
  };
  static constexpr auto params =
      std::tuple{param("only_toplevel_maps", &Params::only_toplevel_maps, "not within another map"),
                 param("only_inner_maps", &Params::only_inner_maps, "only within another map"),
                 param("only_if_common_ancestor", &Params::only_if_common_ancestor,
                       "only if the two read something in common")};

  static Verdict check(const Match& m, const Params& p) {
    if (is_shared_out(m.first) ? p.only_toplevel_maps : p.only_inner_maps)
      return refuse(m.first->span(), "maps at this level were ruled out");
    if (p.only_if_common_ancestor &&
        !m.first->effects().reads.intersects(m.second->effects().reads))
      return refuse(m.second->span(), "the two read nothing in common");
    if (m.first.get<Nest>().schedule != m.second.get<Nest>().schedule)
      return refuse(m.second->span(), "the schedules differ");
    Verdict why;
    const std::size_t depth = m.depth(why);
    if (depth == 0) return why;
    return Gathering(m.first, m.second).verdict.and_then([&] { return m.keeps_rounding(depth); });
  }

  /// A longer body saves little more traffic, and is slow to analyse and to compile.
  static bool advise(const Match& m) {
    int size = 0;
    for (const Cursor& nest : {m.first, m.second}) walk(*nest, [&](const Op&) { ++size; });
    return size <= 96 && !holds_back(m.first, m.second) && !holds_back(m.second, m.first) &&
           !loses_vectors(m);
  }

  static bool loses_vectors(const Match& m) {
    return m.first.program().strict &&
           ElementaryCalls(*m.first).clash_with(ElementaryCalls(*m.second));
  }

  /// A sum in order would cost the other nest its threads and vectors. A tree shares out only
  /// hundreds of points at a time, which is too many if each is a nest of its own.
  static bool holds_back(const Cursor& sum, const Cursor& other) {
    if (!sum.program().strict) return false;
    const auto in_order = [](const Cursor& at) {
      return Pair::order_in(at).value_or(Nest::Order::open) < Nest::Order::pairwise;
    };
    if (in_order(sum)) return !in_order(other);
    const Nest& nest = other.get<Nest>();
    // A tree cannot be cut into an interior and edges.
    const auto is_edge = [](const Op& op) {
      return op.as<Branch>() && op.as<Branch>()->condition.symbolic();
    };
    return !pairwise_sums(sum.get<Nest>()).empty() &&
           (nest.dims.size() > sum.dims().size() || !is_straight(nest.body) ||
            holds(nest.body, is_edge));
  }

  static void apply(const Match& m, const Params&, Rewriter& rw) {
    Verdict unused;
    const std::size_t depth = m.depth(unused);
    const Region head = inside(*m.first, depth);
    const Region tail = m.align(depth).refresh_definitions()(inside(*m.second, depth));
    Nest fused = m.first.get<Nest>();
    fused.dims.erase(fused.dims.begin() + depth, fused.dims.end());
    if (m.second->as(Nest::Kind::reduce)) fused.kind = Nest::Kind::reduce;
    fused.body = concatenate(head, tail);
    if (Pair::order_in(m.first) || Pair::order_in(m.second))
      fused.order = m.joint_order(depth).value_or(Nest::Order::open);

    std::vector<Op> ops{m.second->with(fused)};
    for (const int position : Gathering(m.first, m.second).displaced) {
      ops.push_back(*m.first.sibling(position));
      rw.erase(m.first.sibling(position));
    }
    rw.replace(m.second, ops);
    rw.erase(m.first);
  }
};

struct MapFusion : Fusion {
  static constexpr auto name = "MapFusion";
  static constexpr auto help = "Joins a map or a reduction with one that reads its result";

  static auto pattern() {
    return match::unordered(&Pair::first).feeding(match::unordered(&Pair::second));
  }
};

struct MapFusionHorizontal : Fusion {
  static constexpr auto name = "MapFusionHorizontal";
  static constexpr auto help = "Joins a map or a reduction with the next one";

  static auto pattern() {
    return match::unordered(&Pair::first).followed_by(match::unordered(&Pair::second));
  }

  /// It pays if an array is then fetched once instead of twice.
  static bool advise(const Match& m) {
    return Fusion::advise(m) &&
           std::ranges::any_of(m.first->effects().reads, [&](const Container& c) {
             return c.rank() > 0 && m.second->effects().touches(c);
           });
  }
};

struct SweepFusion : MapFusionHorizontal {
  static constexpr auto name = "SweepFusion";
  static constexpr auto help =
      "Joins a pass over a matrix with the next, across passes over vectors";

  static auto pattern() {
    const auto is_deep = [](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      return nest.dims.size() > 1 || std::ranges::any_of(nest.body.ops(), is_a<Nest>);
    };
    return match::unordered(&Pair::first)
        .where(is_deep)
        .followed_by(match::unordered(&Pair::second).where(is_deep));
  }

  static bool advise(const Match& m) {
    return m.second.position() > m.first.position() + 1 && MapFusionHorizontal::advise(m);
  }
};

/// Both of them until neither applies, in the region where the match stands and in those inside it.
struct FullMapFusion {
  static constexpr auto name = "FullMapFusion";
  static constexpr auto help = "Joins all the maps and reductions of a region that can be joined";
  static constexpr auto alias_of = MapFusion::name;

  struct Match {
    Cursor any;
  };
  static auto pattern() { return match::op<Nest, While, Branch>(&Match::any); }

  struct Params : Fusion::Params {
    bool vertical = true;
    bool horizontal = true;
  };
  static constexpr auto params = std::tuple_cat(
      Fusion::params,
      std::tuple{
          param("perform_vertical_map_fusion", &Params::vertical, "as MapFusion"),
          param("perform_horizontal_map_fusion", &Params::horizontal, "as MapFusionHorizontal")});

  static std::optional<Pair> next(const Program& program, const Match& m, const Params& p) {
    // Here a function is the program, so its name is no part of a place.
    const std::string place =
        m.any.place().substr(m.any.function().empty() ? 0 : m.any.place().find('/') + 1);
    const std::string region = place.substr(0, place.size() - m.any->label().size());
    std::vector<Pattern<Pair>> patterns;
    if (p.vertical) patterns.push_back(MapFusion::pattern());
    if (p.horizontal) patterns.push_back(MapFusionHorizontal::pattern());
    for (const Pattern<Pair>& pattern : patterns)
      for (const Site& site : pattern.graph().matches(program))
        if (site.front().place().starts_with(region) &&
            !Fusion::check(*pattern.bind(site), p).refused())
          return *pattern.bind(site);
    return std::nullopt;
  }

  static Verdict check(const Match& m, const Params& p) {
    return next(m.any.program(), m, p) ? legal
                                       : refuse(m.any->span(), "nothing here can be joined");
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Program program = m.any.program();
    while (const std::optional<Pair> pair = next(program, m, p)) {
      Rewriter step(program);
      Fusion::apply(*pair, p, step);
      program = step.commit();
    }
    rw.replace_region(*Cursor::first(m.any.program()), program.body);
  }
};

TRIODE_PLUGIN(MapFusion)
TRIODE_PLUGIN(MapFusionHorizontal)
TRIODE_PLUGIN(SweepFusion)
TRIODE_PLUGIN(FullMapFusion)
TRIODE_ALIAS(MapFusionVertical, MapFusion)
TRIODE_ALIAS(MapReduceFusion, MapFusion)
TRIODE_ALIAS(MapWCRFusion, MapFusion)
TRIODE_ALIAS(SubgraphFusion, FullMapFusion)
TRIODE_ALIAS(CompositeFusion, FullMapFusion)

}  // namespace
