// Computes the terms of a sum in order a block at a time, apart from the sum itself. The terms then
// get vectors and threads, and every addition stays as it was.
//
//   loop (i in I) { s = s + exp(A[i]) }
//   =>   loop (block) { map (i in block) { t[i] = exp(A[i]) }; loop (i in block) { s = s + t[i] } }
//
// An iteration that skips its update contributes a neutral term.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/order.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "updates.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

class Splitter {
 public:
  Splitter(const Cursor& nest, int size) : nest_(nest), size_(size) {
    std::tie(blocks_, block_) = strip_mine(nest.dims().front(), size);
    const Region rest = without_updates(nest.body());
    terms_ = concatenate(Region(defaults_), rest);
  }

  bool splits() const { return !sums_.empty(); }
  Op terms() const { return nest_->with(Nest{Nest::Kind::map, {block_}, terms_}); }

  Op result() const {
    const Op sums = nest_->with(Nest{Nest::Kind::loop, {block_}, Region(sums_)});
    const Region body({Remap().refresh_definitions()(terms()), Remap().refresh_definitions()(sums)},
                      buffers_);
    return nest_->with(Nest{Nest::Kind::loop, {blocks_}, body});
  }

 private:
  Region without_updates(const Region& region, bool always = true) {
    return region.with_each_op([&](const Op& op) {
      if (op.as<Branch>())
        return op.with_each_region([&](auto& arm) { return without_updates(arm, false); });
      const std::optional<Tasklet> update = as_update(op);
      return update ? set_aside(op, *update, always) : op;
    });
  }

  /// The operation as a reduction, if it combines one term with a total that nothing else touches.
  std::optional<Tasklet> as_update(const Op& op) const {
    const auto* tasklet = op.as<Tasklet>();
    if (!tasklet || !is_one_place(tasklet->target, *nest_)) return std::nullopt;
    const Container& total = tasklet->target.container;
    const auto touches = footprint(*nest_, total).size();
    if (tasklet->reduction) return touches == 1 ? std::optional(*tasklet) : std::nullopt;
    const bool direct = std::ranges::count(tasklet->value.operands(), Expr(tasklet->target)) == 1;
    return direct && touches == 2 ? as_reduction(*tasklet) : std::nullopt;
  }

  Op set_aside(const Op& op, const Tasklet& update, bool always) {
    const auto& [total, term, prim] = update;
    // The total may not exist where the update is skipped, and a complex 1 is not quite neutral.
    if (!always &&
        (!total.container.is_scalar() || (prim == Prim::mul && is_complex(term.dtype()))))
      return op;
    const Memlet slot{buffers_.emplace_back(Container::temporary("terms", term.dtype(), {size_})),
                      {block_.index - block_.begin}};
    if (!always) defaults_.emplace_back(Tasklet{slot, neutral(*prim, term.dtype())}, op.span());
    const bool marked = op.as<Tasklet>()->reduction.has_value();
    sums_.push_back(op.with(marked ? Tasklet{total, Expr(slot), prim}
                                   : Tasklet{total, Expr(*prim, {Expr(total), Expr(slot)})}));
    return op.with(Tasklet{slot, term});
  }

  const Cursor& nest_;
  int size_;
  Dim blocks_{Symbol(""), 0, 0};
  Dim block_ = blocks_;
  Region terms_;
  std::vector<Op> defaults_;
  std::vector<Op> sums_;
  std::vector<Container> buffers_;
};

/// As do all the updates that this step leaves, however many they are.
bool has_its_term_ready(const Op& op) {
  const auto* update = op.as<Tasklet>();
  if (update == nullptr) return false;
  const std::optional<Tasklet> marked = update->reduction ? *update : as_reduction(*update);
  return marked && marked->value.load();
}

struct TermSplitting {
  static constexpr auto name = "TermSplitting";
  static constexpr auto help = "Computes the terms of a sum in order apart from the sum, in blocks";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest).where([](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      return nest.kind != Nest::Kind::map && nest.dims.size() == 1;
    });
  }

  struct Params {
    int block = 256;
  };
  static constexpr auto params =
      std::tuple{param("block", &Params::block, "terms that are computed together").at_least(1)};

  static Verdict check(const Match& m, const Params& p) {
    if (Verdict plain = can_reorder_iterations(*m.nest); plain.refused()) return plain;
    const Splitter split(m.nest, p.block);
    if (!split.splits()) return refuse(m.nest->span(), "it accumulates nothing term by term");
    // The totals now change later, so the terms must not see them under another name.
    const Op terms = split.terms();
    Footprint totals = footprint(*m.nest);
    std::erase_if(totals, [&](const Access& a) { return terms.effects().touches(a.container()); });
    return iterations_independent(terms, m.nest)
        .and_then([&] { return independent(totals, footprint(terms), m.nest); })
        .and_then([&] { return cuts(m.nest); });
  }

  /// It pays where a term takes longer than the addition that waits for it. Threads need long
  /// blocks.
  static std::optional<Params> advise(const Match& m) {
    const Nest& nest = m.nest.get<Nest>();
    if (order_of(nest, m.nest.program()) >= Nest::Order::pairwise || !nest.schedule.empty() ||
        (nest.kind == Nest::Kind::reduce && !has_rounding_sums(*m.nest)))
      return std::nullopt;
    if (std::ranges::all_of(nest.body.ops(), has_its_term_ready)) return std::nullopt;
    const int cost = distinct_cost(nest.body);
    const bool deep = holds(nest.body, is_a<Nest, While, Call, Invoke>);
    const bool shared = is_shared_out(m.nest);
    if (deep ? shared : cost < 12 || (shared && !is_straight(nest.body))) return std::nullopt;
    if (is_shorter(m.nest, nest.dims.front(), 32)) return std::nullopt;
    return Params{shared ? 256 : 16384};
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace(m.nest, {Splitter(m.nest, p.block).result()});
  }
};

TRIODE_PLUGIN(TermSplitting)

}  // namespace
