// Moves out of a loop or a nest an operation that gives the same result in every iteration, with
// those that prepare its operands or finish its result.
//
//   loop (t in T) { s = 0; reduce (i) { s += x[i] }; S }
//   =>   s = 0; reduce (i) { s += x[i] }; loop (t in T) { S }
//
// They may then run although the nest does not. Arithmetic cannot fail, but an element may not
// exist, so whatever reads one stays behind a test of the range.

#include <set>

#include <triode/analysis/box.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

bool reads_elements(const Op& op) {
  const auto is_array = [](const Container& c) { return c.rank() > 0; };
  return std::ranges::any_of(op.effects().reads, is_array) || !is_a<Tasklet, Let>(op);
}

/// An operation, and all others of its region that have to move with it.
class Invariants {
 public:
  Invariants(const Cursor& nest, const Cursor& op) : nest_(nest), op_(op), body_(op.region()) {
    verdict = admit(op.position()).and_then([&] { return are_complete_when_read(); });
  }

  Verdict verdict;
  std::set<int> positions;
  FlatSet<Container> locals;

  std::vector<Op> ops(bool moved) const {
    std::vector<Op> some;
    for (int k = 0; k < std::ssize(body_.ops()); ++k)
      if (positions.contains(k) == moved) some.push_back(body_.ops()[k]);
    return some;
  }

 private:
  Verdict admit(int position) {
    if (!positions.insert(position).second) return legal;
    const Op& op = body_.ops()[position];
    const Effects& effects = op.effects();
    if (effects.exits > 0 || effects.ordered || effects.carries || holds_check(op) ||
        holds(op, is_a<Invoke>))
      return refuse(op.span(), "it may raise, leave early or be observed");
    std::vector<int> needed;
    for (const Symbol& symbol : effects.symbols) {
      if (nest_->effects().symbols.contains(symbol)) continue;
      const auto definition = std::ranges::find_if(body_.ops(), [&](const Op& other) {
        return other.as<Let>() && other.as<Let>()->symbol == symbol;
      });
      if (definition == body_.ops().end()) return refuse(op.span(), "it depends on '{}'", symbol);
      needed.push_back(static_cast<int>(definition - body_.ops().begin()));
    }
    if (op_.aliases().may_share(effects.reads, nest_->effects().writes))
      return refuse(op.span(), "the nest may change what it reads");
    for (const Container& container : effects.touched()) {
      if (!body_.owns(container)) {
        if (!effects.writes.contains(container)) continue;
        return refuse(op.span(), "'{}' outlives an iteration", container);
      }
      if (!container.base() &&
          (container.role() != Container::Role::temporary || body_.exposes(container)))
        return refuse(op.span(), "each iteration needs its own '{}'", container);
      locals.insert(container);
      for (const int user : body_.users(container))
        if (body_.ops()[user].effects().writes.contains(container)) needed.push_back(user);
    }
    for (const int other : needed)
      if (Verdict admitted = admit(other); admitted.refused()) return admitted;
    return legal;
  }

  Verdict are_complete_when_read() const {
    for (const Container& local : locals) {
      bool was_read = false;
      for (const int user : body_.users(local)) {
        if (was_read && body_.ops()[user].effects().writes.contains(local))
          return refuse(body_.ops()[user].span(), "'{}' is read before this changes it", local);
        was_read = was_read || !positions.contains(user);
      }
    }
    return legal;
  }

  const Cursor &nest_, &op_;
  const Region& body_;
};

struct LoopInvariantCodeMotion {
  static constexpr auto name = "LoopInvariantCodeMotion";
  static constexpr auto help = "Moves an operation that every iteration repeats out of its nest";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor nest, op;

    Sym runs() const {
      Sym all = 1;
      if (nest->as<Nest>())
        for (const Dim& dim : nest.dims()) all = all && dim.extent() > 0;
      return all;
    }
    bool needs_test(const std::vector<Op>& moved) const {
      return std::ranges::any_of(moved, reads_elements) && !nest.facts().proves(runs());
    }
  };
  static auto pattern() {
    return match::op<Nest, While>(&Match::nest).containing(match::op<Tasklet, Nest>(&Match::op));
  }

  static Verdict check(const Match& m) {
    const Invariants group(m.nest, m.op);
    if (group.verdict.refused()) return group.verdict;
    if (!m.nest->effects().symbols.includes(m.runs().symbols()))
      return refuse(m.op->span(), "one range of the nest depends on another");
    if (std::ranges::any_of(group.ops(true), is_a<Let>) && m.needs_test(group.ops(true)))
      return refuse(m.op->span(), "it defines a symbol, and the nest may not run");
    // An earlier check or exit may be what keeps it within bounds.
    const std::vector<Op>& ops = m.op.region().ops();
    const auto test = std::ranges::find_if(
        ops, [](const Op& op) { return op.effects().exits > 0 || holds_check(op); });
    for (const int k : group.positions)
      if (k > test - ops.begin() && reads_elements(ops[k]) && !is_harmless(ops[k], m))
        return refuse(ops[k].span(), "it may rely on a test")
            .note(test->span(), "the test is here");
    return legal;
  }

  /// It takes no memory, and no longer than a pass over elements that exist before the nest.
  static bool is_harmless(const Op& op, const Match& m) {
    const auto* nest = op.as<Nest>();
    if (!nest || !std::ranges::all_of(nest->body.ops(), is_a<Tasklet>) ||
        !std::ranges::all_of(nest->body.locals(), &Container::is_scalar) ||
        !std::ranges::all_of(op.effects().writes, &Container::is_scalar))
      return false;
    const Facts facts = m.nest.facts().with(m.runs()).with(nest->dims);
    FlatSet<Symbol> subscripts;
    for (const Access& access : footprint(op)) {
      if (!exists(access.element, facts)) return false;
      for (const Sym& subscript : access.element.index)
        if (const auto index = (subscript - subscript.offset()).symbol()) subscripts.insert(*index);
    }
    return std::ranges::all_of(nest->dims,
                               [&](const Dim& dim) { return subscripts.contains(dim.index); });
  }

  /// A loop that can end early may be waiting for a signal handler or a thread to change an
  /// argument.
  static bool may_poll(const Invariants& group, const Match& m) {
    if (m.op.region().effects().exits == 0) return false;
    FlatSet<Symbol> given;
    for (const Parameter& parameter : m.op.program().parameters)
      if (const auto* symbol = std::get_if<Symbol>(&parameter)) given.insert(*symbol);
    bool reads_argument = false;
    for (const Op& op : group.ops(true)) {
      for (const Access& access : footprint(op)) {
        if (access.container().root().role() != Container::Role::argument) continue;
        if (op.as<Tasklet>() && access.element.is_fixed_by(given)) return true;
        reads_argument = true;
      }
    }
    return reads_argument && decides_exit(group, m);
  }

  /// Whether its results reach an exit other than through a sweep over the loop's own arrays.
  static bool decides_exit(const Invariants& group, const Match& m) {
    const Region& body = m.op.region();
    FlatSet<Container> derived = group.locals;
    FlatSet<Symbol> defined;
    const auto is_own_array = [&](const Container& c) {
      return c.rank() > 0 && !derived.contains(c) &&
             (body.owns(c) || m.nest->effects().writes.contains(c));
    };
    // The second round follows what one iteration leaves for the next.
    for (int round = 0; round < 2; ++round) {
      for (const Op& op : body.ops()) {
        const Effects& effects = op.effects();
        if (!effects.reads.intersects(derived) && !effects.symbols.intersects(defined)) continue;
        if (effects.exits > 0) return true;
        if (is_a<Nest, Call>(op) && std::ranges::any_of(effects.reads, is_own_array)) continue;
        for (const Container& written : effects.writes) derived.insert(written);
        if (const auto* let = op.as<Let>()) defined.insert(let->symbol);
      }
    }
    return false;
  }

  /// The host compiler would hoist a scalar too, but here it may stand between two nests. Most
  /// operations are turned away by the first tests, which are quick.
  static bool advise(const Match& m) {
    const Effects& effects = m.op->effects();
    const auto is_local = [&](const Container& c) { return m.op.region().owns(c); };
    const auto is_index = [&](const Dim& dim) { return effects.symbols.contains(dim.index); };
    if ((m.nest->as<Nest>() && std::ranges::any_of(m.nest.dims(), is_index)) ||
        !std::ranges::all_of(effects.writes, is_local) ||
        effects.reads.intersects(m.nest->effects().writes) ||
        (m.op->as<Tasklet>() && m.op.get<Tasklet>().value.constant()))
      return false;
    const Invariants group(m.nest, m.op);
    if (group.verdict.refused()) return false;
    const std::vector<Op> moved = group.ops(true);
    return (m.op->as<Call>() || std::ranges::none_of(moved, is_a<Call>)) && !may_poll(group, m) &&
           !m.needs_test(moved);
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Invariants group(m.nest, m.op);
    std::vector<Container> locals = m.op.region().locals();
    std::erase_if(locals, [&](const Container& local) { return group.locals.contains(local); });
    std::vector<Op> ops = group.ops(true);
    if (m.needs_test(ops)) ops = {Op(Branch{Expr::condition(m.runs()), Region(ops)}, m.op->span())};
    ops.push_back(m.nest->with_regions({Region(group.ops(false), std::move(locals))}));
    rw.replace(m.nest, ops, {group.locals.begin(), group.locals.end()});
  }
};

/// A library node waits for the steps that may dissolve it into its neighbours.
struct InvariantCallMotion : LoopInvariantCodeMotion {
  static constexpr auto name = "InvariantCallMotion";
  static constexpr auto help = "Moves a library node that every iteration repeats out of its nest";
  static constexpr Phase phase = Phase::recognise;

  static auto pattern() {
    return match::op<Nest, While>(&Match::nest).containing(match::op<Call>(&Match::op));
  }
};

TRIODE_PLUGIN(LoopInvariantCodeMotion)
TRIODE_PLUGIN(InvariantCallMotion)
TRIODE_ALIAS(HoistState, LoopInvariantCodeMotion)

}  // namespace
