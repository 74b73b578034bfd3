// Binomial checkpointing (Griewank and Walther, 2000), over blocks of steps.
//
// The tape holds one block. The forward sweep takes snapshots of the state on its way, and tapes
// the last block. For each earlier one, the reverse sweep starts a copy of the state from the
// latest snapshot, advances it to the block, taking further snapshots, and tapes the block. If the
// whole tape is small there is one block, and nothing runs twice.

#include <triode/analysis/liveness.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/scalar_function.hpp>

#include "control.hpp"
#include "pruning.hpp"
#include "reverser.hpp"

namespace triode::gradients {
namespace {

// `most` is the number of blocks that s snapshots can reverse if none is advanced more than r
// times, which is the binomial coefficient (s + r, r).
#define TRIODE_ADVANCE                                                           \
  if (x1 <= 1 || x0 <= 2) return x0 - 1;                                         \
  double before = 0, most = 1, r = 0;                                            \
  for (; most < double(x0); most *= (double(x1) + r) / r) before = most, r += 1; \
  const double rest = double(x0) - before * double(x1) / (double(x1) + r - 1);   \
  const double steps = 0.5 + (before < rest ? before : rest);                    \
  return steps < 1 ? 1 : decltype(x0)(steps);
#define TRIODE_WORDS(...) #__VA_ARGS__
#define TRIODE_WORDS_OF(...) TRIODE_WORDS(__VA_ARGS__)

struct BinomialAdvance {
  static constexpr auto name = "binomial_advance";
  static constexpr auto help =
      "How many of so many steps to take before the next of so many snapshots";
  static constexpr int cost = 40;

  static std::optional<DType> type(std::span<const DType> x) {
    return x.size() == 2 && x[0] == DType::i64 && x[1] == DType::i64 ? std::optional(DType::i64)
                                                                     : std::nullopt;
  }
  static Scalar evaluate(std::span<const Scalar> x) {
    return Scalar::of(advance(x[0].integer, x[1].integer));
  }
  static std::string spelling(std::string_view) { return TRIODE_WORDS_OF(TRIODE_ADVANCE); }

 private:
  static std::int64_t advance(std::int64_t x0, std::int64_t x1) { TRIODE_ADVANCE }
};

TRIODE_PLUGIN(BinomialAdvance)

/// In f64, since the bytes of a whole tape need not fit an integer.
struct Budget {
  Expr steps, tape, state, memory;

  /// A tape that leaves the caches costs more than running a cheap loop again. So blocks are made
  /// as short as lets each have a snapshot, and take at most half of the memory.
  Expr block_length(bool is_cheap) const {
    const double cached = machine().shared_cache;
    const Expr balanced(Prim::sqrt, {steps * state / tape});
    const Expr length = least(most(balanced, cached / tape / 4), memory / 2 / tape);
    const Expr room = is_cheap ? least(memory, Expr::number(2 * cached, DType::f64)) : memory;
    return whole_number(select(Expr(Prim::le, {steps * tape, room}), steps, length));
  }

  Expr snapshots(const Expr& length) const {
    const Expr blocks(Prim::ceil, {steps / length});
    return whole_number(least((memory - length * tape) / state, blocks - 1));
  }

  static Expr least(const Expr& a, const Expr& b) { return {Prim::fmin, {a, b}}; }
  static Expr most(const Expr& a, const Expr& b) { return {Prim::fmax, {a, b}}; }
  static Expr whole_number(const Expr& x) {
    return most(x, Expr::number(1, DType::f64)).cast(DType::i64);
  }
};

Expr real(const Sym& size) { return Expr(size).cast(DType::f64); }

/// The snapshots, which are a stack, and the loops that fill it.
class Schedule {
 public:
  Schedule(const Dim& range, const Symbol& first, Sym length, Sym room, Draft& out)
      : range_(range),
        first_(first),
        length_(std::move(length)),
        room_(std::move(room)),
        blocks(out.let("blocks", integer(max(ceil_div(range.extent(), length_), 1)))),
        held_(out.variable("held", integer(0))),
        block_of_(out.temporary("block_of", DType::i64, {room_})) {}

  void add_state(const Container& state, Draft& out) {
    Shape shape = state.shape();
    shape.insert(shape.begin(), room_);
    std::vector<int> order{0};
    for (const int axis : state.layout().order.value_or(*Layout::dense(state.shape()).order))
      order.push_back(axis + 1);
    snapshots_.emplace_back(
        state, out.declare({Container::Role::temporary, "snapshots_" + state.name(), state.dtype(),
                            Layout::dense(shape, order)}));
  }

  /// The steps of the blocks from `begin` to `end`.
  void run(const Region& loop, const Sym& begin, const Sym& end, Draft& out) const {
    const Sym first = out.let("first", integer(range_.begin + begin * length_));
    const Sym last = out.let("last", integer(min(range_.begin + end * length_, range_.end)));
    for (const Op& op : loop.ops()) {
      Nest steps = *op.as<Nest>();
      steps.dims.front() = {steps.dims.front().index, max(first, range_.begin),
                            min(last, range_.end)};
      out.add(refreshed(Remap().set(first_, first)(Region({op.with(steps)}))));
    }
  }

  /// From the block `at` to the start of `goal`, with a snapshot wherever it sets out from. The
  /// first of those may have been taken before.
  void advance(const Region& loop, Remap& state, const Memlet& at, const Sym& goal, bool has_first,
               Draft& out) const {
    const Sym start = out.let("start", Expr(at));
    Draft leg{out.span};
    const Sym from = leg.let("from", Expr(at));
    leg.add(
        Branch{Expr::condition(from >= goal), Region({Op(Exit{Exit::Kind::break_}, out.span)})});
    Draft take{out.span};
    const Sym slot = take.let("slot", Expr(held_));
    for (const auto& [name, all] : snapshots_) take.copy(snapshot(all, slot), whole(state(name)));
    take.add(Tasklet{{block_of_, {slot}}, integer(from)});
    take.add(Tasklet{held_, integer(slot + 1)});
    has_first ? leg.add(Branch{Expr::condition(from > start), take.region()})
              : leg.add(take.region());
    const Expr free = integer(room_ + 1) - Expr(held_);
    const Sym to = leg.let("to", integer(from) + Expr(scalar_function<BinomialAdvance>,
                                                      {integer(goal + 1 - from), free}));
    run(loop, from, to, leg);
    leg.add(Tasklet{at, integer(to)});
    out.add(While{leg.region()});
  }

  /// Brings the state to the start of a block, from the latest snapshot.
  void return_to(const Sym& block, const Region& loop, Remap& state, Draft& out) const {
    const Sym slot = out.let("slot", Expr(held_) - integer(1));
    for (const auto& [name, all] : snapshots_) out.copy(whole(state(name)), snapshot(all, slot));
    const Memlet at = out.variable("at", Expr(Memlet{block_of_, {slot}}));
    const Expr is_spent(Prim::eq, {Expr(at), integer(block)});
    out.add(Tasklet{held_, Expr(held_) - is_spent.cast(DType::i64)});
    advance(loop, state, at, block, true, out);
  }

 private:
  static Window snapshot(const Container& all, const Sym& slot) {
    Window one = whole(all);
    one.dims.erase(one.dims.begin());
    one.memlet.index.front() = slot;
    return one;
  }

  Dim range_;
  Symbol first_;
  Sym length_;
  Sym room_;

 public:
  const Sym blocks;

 private:
  Memlet held_;
  Container block_of_;
  std::vector<std::pair<Container, Container>> snapshots_;
};

}  // namespace

Region Reverser::checkpoint(const Op& loop, std::int64_t budget, Sweep& backward) {
  /// In additions for each byte of tape.
  constexpr double cheap_step = 12;
  const Span& span = loop.span();
  const Dim& range = loop.as<Nest>()->dims.front();
  const Symbol first("first");
  const Symbol length("block_length");
  const Facts facts = tape_.facts().with({range});
  Reversed body = reverse_body(loop, loop.as<Nest>()->body, facts, Tape::Block{first, length});
  const Region taped({loop.with_regions({body.forward})});

  FlatSet<Container> wanted = body.backward.effects().reads;
  wanted.merge(body.frame.rewind.region().effects().reads);
  const Region retaped = needed_for(taped, wanted);
  FlatSet<Container> state;
  FlatSet<Container> changed;
  Sym state_bytes = size_of(DType::i64);
  for (const Container& root : retaped.effects().writes) {
    if (root.base() || !loop.effects().writes.contains(root)) continue;
    changed.insert(root);
    if (!live_on_entry(retaped.ops().front().as<Nest>()->body, root, facts)) continue;
    state.insert(root);
    state_bytes = state_bytes + bytes_of(root.shape(), root.dtype());
  }
  const Region advance = needed_for(Region({loop}), state);
  for (const Container& root : advance.effects().writes) changed.insert(root.root());

  // The height of a stack is not known beforehand, so it is taken to grow by the state in each
  // step.
  const Sym tape_bytes = body.frame.bytes + (body.frame.pushed == 0 ? 0 : state_bytes);
  const Budget sizes{real(range.extent()), real(max(tape_bytes, 1)), real(state_bytes),
                     real(budget)};
  const Expr block_length = sizes.block_length(
      tape_.typical_work(loop) <= cheap_step * tape_.typical(range.extent() * tape_bytes));
  const Expr snapshots = sizes.snapshots(block_length.cast(DType::f64));

  Draft forward{span};
  forward.add(Let{length, block_length});
  const Sym room = forward.let("snapshots", sizes.snapshots(real(length)));
  Schedule schedule(range, first, length, room, forward);
  for (const Container& root : state) schedule.add_state(root, forward);
  Remap in_place;
  schedule.advance(Region({loop}), in_place, forward.variable("at", integer(0)),
                   schedule.blocks - 1, false, forward);
  schedule.run(taped, schedule.blocks - 1, schedule.blocks, forward);

  const Dim count{Symbol("block"), 0, schedule.blocks};
  const Sym block = schedule.blocks - 1 - count.index;
  Draft again{span};
  const auto is_exempt = [&](const Container& root) {
    return changed.contains(root) || !loop.effects().touches(root);
  };
  const Region both = concatenate(retaped, advance);
  Remap copies = isolate(both, is_exempt, backward);
  for (const Container& root : changed) stand_in(root, both, copies, again);
  schedule.return_to(block, copies(advance), copies, again);
  again.add(body.frame.reset.region());
  schedule.run(copies(retaped), block, block + 1, again);

  Draft step{span};
  step.add(Branch{Expr::condition(count.index > Sym(0)), again.region()});
  step.add(body.frame.rewind.region());
  schedule.run(Region({Op(Nest{Nest::Kind::loop, {range}, body.backward}, span)}), block, block + 1,
               step);
  step.ops.back() = as_loops(step.ops.back(), true);
  backward.add(Nest{Nest::Kind::loop, {count}, step.region()});

  const Expr is_whole(Prim::le, {integer(range.extent()), block_length});
  const Expr kept = select(is_whole, integer(0), snapshots);
  body.frame.plan.checkpoints = {
      span,
      "keeps a tape of {} steps of {} bytes and {} snapshots of {} bytes: {} bytes in all",
      {block_length, integer(tape_bytes), kept, integer(state_bytes),
       block_length * integer(tape_bytes) + kept * integer(state_bytes)}};
  note_plan(loop, std::move(body.frame.plan));
  return forward.region();
}

}  // namespace triode::gradients
