// The kernel of a matrix product, for loops that must add in their own order. Each element keeps
// its updates and their order, so the result is the same to the bit.
//
//   map (i) { loop (k) { map (j) { C[i, j] = C[i, j] + A[i, k] * B[k, j] } } }
//   =>   map (i by 3) { loop (k by 4) { map (j) { the update for each of 3 i and 4 k } } }
//
// Joining steps of k keeps an element of C in a register. Joining rows shares each load of B, and
// gives the processor sums that do not wait for one another.

#include <triode/analysis/order.hpp>

#include "jamming.hpp"
#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

Verdict is_moderate(int factor, const Span& where) {
  return factor > 64 ? refuse(where, "a factor above 64 would only bloat the code") : legal;
}

bool has_range_outside(const Nest& inner, const FlatSet<Symbol>& outside) {
  return std::ranges::all_of(inner.dims, [&](const Dim& dim) { return dim.is_fixed_by(outside); });
}

/// The element that an innermost map updates, if it does nothing else and that is cheap.
std::optional<Memlet> sole_target(const Op& op, int most_updates) {
  const Nest* map = op.as(Nest::Kind::map);
  if (!map || map->body.empty() || std::ssize(map->body.ops()) > most_updates) return std::nullopt;
  const auto* first = map->body.ops().front().as<Tasklet>();
  const auto updates = [&](const Op& one) {
    const auto* tasklet = one.as<Tasklet>();
    return tasklet && tasklet->target == first->target && distinct_cost(tasklet->value) <= 16 &&
           (tasklet->reduction || one.loads(tasklet->target.container));
  };
  return std::ranges::all_of(map->body.ops(), updates) ? std::optional(first->target)
                                                       : std::nullopt;
}

struct StepJamming {
  static constexpr auto name = "StepJamming";
  static constexpr auto help = "Runs several steps of a loop in one pass of the map inside it";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor loop, map;

    const Dim& dim() const { return loop.dims().front(); }
  };
  static auto pattern() { return match::loop(&Match::loop).ending_with(match::map(&Match::map)); }

  struct Params {
    int factor = 4;
  };
  static constexpr auto params =
      std::tuple{param("factor", &Params::factor, "steps that run together").at_least(2)};

  static Verdict check(const Match& m, const Params& p) {
    const Nest& map = m.map.get<Nest>();
    if (!has_range_outside(map, m.loop->effects().symbols))
      return refuse(m.map->span(), "its range changes from one step to the next");
    // What comes before the map overtakes the map of earlier steps.
    Footprint before = footprint(*m.loop);
    Footprint within = before;
    const auto is_within = [&](const Access& a) { return a.inner.contains(map.dims[0].index); };
    std::erase_if(before, is_within);
    std::erase_if(within, std::not_fn(is_within));
    const Symbol& step = m.dim().index;
    return is_moderate(p.factor, m.loop->span())
        .and_then([&] { return can_reorder_iterations(*m.loop); })
        .and_then([&] { return independent(within, before, m.loop, Sym(step) < step.twin()); })
        .and_then([&] { return stays_a_map(map, m.loop); });
  }

  /// It pays where each step streams a new row past one that it updates.
  static bool advise(const Match& m) {
    const std::optional<Memlet> target = sole_target(*m.map, 1);
    const Dim& columns = m.map.dims().back();
    if (!target || stride_along(*target, m.dim().index) != Stride::fixed ||
        m.map.region().ops().size() > 4 || is_shorter(m.map, columns, 16))
      return false;
    const bool streams = any_element(m.map.body(), [&](const Memlet& element) {
      return stride_along(element, columns.index) == Stride::unit &&
             stride_along(element, m.dim().index) != Stride::fixed;
    });
    return streams && !is_shorter(m.loop, m.dim(), Params{}.factor);
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const auto joins = [&](const Op& op, int) { return op.is(*m.map); };
    rw.replace(m.loop, unrolled_and_jammed(*m.loop, 0, p.factor, joins));
  }
};

/// The points of a map are independent, so their operations may alternate in any way.
struct RowJamming {
  static constexpr auto name = "RowJamming";
  static constexpr auto help = "Runs several points of a map side by side through its loops";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor map;

    const Nest& nest() const { return map.get<Nest>(); }
  };
  static auto pattern() { return match::map(&Match::map).that(has_rectangular_range); }

  struct Params {
    int factor = 4;
    int dimension = 0;
  };
  static constexpr auto params =
      std::tuple{param("factor", &Params::factor, "points that run together").at_least(2),
                 param("dimension", &Params::dimension, "along which they lie").at_least(0)};

  /// Whether every row runs a nest inside the map over one range, and to its end.
  static bool is_shared(const Match& m, const Op& op, std::size_t dimension) {
    FlatSet<Symbol> outside = m.map->effects().symbols;
    for (std::size_t k = 0; k < m.nest().dims.size(); ++k)
      if (k != dimension) outside.insert(m.nest().dims[k].index);
    return op.as<Nest>() && has_range_outside(*op.as<Nest>(), outside) &&
           op.as<Nest>()->body.effects().exits == 0;
  }

  static Verdict check(const Match& m, const Params& p) {
    const Span& where = m.map->span();
    if (p.dimension >= std::ssize(m.nest().dims))
      return refuse(where, "there is no dimension {} among {}", p.dimension, m.nest().dims.size());
    if (std::ranges::none_of(m.nest().body.ops(),
                             [&](auto& op) { return is_shared(m, op, p.dimension); }))
      return refuse(where, "its body has no nest whose range is the same for every row");
    return is_moderate(p.factor, where);
  }

  /// Whether the rows would read one stream while each updates its own.
  static bool shares_a_stream(const Match& m, const Op& sum, std::size_t dimension) {
    const Op& last = sum.as<Nest>()->body.ops().back();
    if (!sole_target(last, 8) || !is_shared(m, last, dimension)) return false;
    return any_element(last.as<Nest>()->body, [&](const Memlet& element) {
      return m.map->effects().reads.contains(element.container) &&
             stride_along(element, last.as<Nest>()->dims.back().index) == Stride::unit &&
             stride_along(element, sum.as<Nest>()->dims.back().index) != Stride::fixed &&
             stride_along(element, m.nest().dims[dimension].index) == Stride::fixed;
    });
  }

  static std::optional<Params> advise(const Match& m) {
    const std::vector<Op>& ops = m.nest().body.ops();
    const Program& program = m.map.program();
    if (ops.size() > 6 || m.map->effects().raises) return std::nullopt;
    for (int k = static_cast<int>(m.nest().dims.size()); k-- > 0;) {
      const auto gains = [&](const Op& op) {
        return is_shared(m, op, k) && !op.as<Nest>()->body.empty() && runs_in_order(op, program) &&
               (is_cheap_sum(op, program) || shares_a_stream(m, op, k));
      };
      const auto sum = std::ranges::find_if(ops, gains);
      if (sum == ops.end()) continue;
      // A row of a product keeps several factors in registers, and a plain sum only its total.
      const Params p{is_cheap_sum(*sum, program) ? 6 : 3, k};
      // Those are the rows that a step like this one has left over.
      if (is_shorter(m.map, m.nest().dims[k], p.factor)) break;
      return p;
    }
    return std::nullopt;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const auto joins = [&](const Op& op, int) { return is_shared(m, op, p.dimension); };
    rw.replace(m.map, unrolled_and_jammed(*m.map, p.dimension, p.factor, joins));
  }
};

TRIODE_PLUGIN(StepJamming)
TRIODE_PLUGIN(RowJamming)

}  // namespace
