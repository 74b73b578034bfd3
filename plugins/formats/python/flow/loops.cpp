// Loops.
//
// A loop is traced on the guess that its variables keep their types and shapes, and traced again
// with wider slots until the guess holds. If a variable changes kind, as from None or a number to
// an array, the first iteration is taken out of the loop. A loop over unrelated values is unrolled,
// and so is a very short one that picks slices.

#include "../evaluator/budget.hpp"
#include "../host/callbacks.hpp"
#include "../host/stops.hpp"
#include "../numbers/number_slot.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/lists.hpp"
#include "exceptions.hpp"
#include "flow.hpp"
#include "generators.hpp"
#include "streams.hpp"

namespace triode::python {
namespace {

constexpr int peel_limit = 2;
constexpr std::int64_t unroll_limit = 1024;

const Node& body_of(const Node& loop) { return loop[loop.kind == Kind::for_ ? 2 : 1]; }

/// Whether the code stands for one of NumPy's functions, rather than for a user's or Python's own.
bool is_numpys(const Scope& scope) {
  if (scope.module) return scope.library && scope.module->source->name.starts_with("numpy");
  return scope.parent != nullptr && is_numpys(*scope.parent);
}

/// Says what a counted loop's number of iterations tells of its variables' types.
void sharpen(Bindings& after, const Join& join, const Expr& ran) {
  for (auto& [name, value] : after) {
    if (!value.as<Mixed>()) continue;
    std::vector<Value> last;
    for (std::size_t path = 1; path < join.arrivals(); ++path)
      last.push_back(join.values(path).at(name));
    const auto first = join.values(0).find(name);
    value = after_loop(
        value, first == join.values(0).end() ? make_object<Unbound>() : first->second, last, ran);
  }
}

/// How many iterations are worth unrolling to avoid a refusal.
std::int64_t patience(const NeedsUnrolling& refusal, bool constant) {
  const auto* growth = dynamic_cast<const NeedsGrowing*>(&refusal);
  if (growth && growth->list->mode == ListPlan::Mode::plain) return constant ? 16 : 0;
  // Sizes of tables are worth specialising on, and numbers of time steps are not.
  return constant ? unroll_limit : 32;
}

/// Whether a slice under `node` has a bound that is chosen, or that uses one of the names.
bool has_changing_slice(const Node& node, const NameSet& names) {
  const auto is_changing = [&](const Node& bound) {
    return holds(bound, Kind::logical) || holds(bound, Kind::conditional) ||
           std::ranges::any_of(read_names(bound),
                               [&](const auto& name) { return names.contains(name); });
  };
  if (node.kind == Kind::slice && std::ranges::any_of(node.children, is_changing)) return true;
  return std::ranges::any_of(node.children,
                             [&](const Node& child) { return has_changing_slice(child, names); });
}

/// A loop over the sides of a cell picks different slices in each iteration. Rolled, its arrays
/// would have lengths that are known only at run time, and nothing in it could fuse.
bool is_over_sides(const Node& loop, const Sym& length) {
  constexpr int most_sides = 3;
  return loop.kind == Kind::for_ && length.constant().value_or(most_sides + 1) <= most_sides &&
         !holds(body_of(loop), Kind::while_) &&
         has_changing_slice(body_of(loop), bound_names(body_of(loop)));
}

class Loops {
 public:
  explicit Loops(Evaluator& evaluator) : e_(evaluator) {}

  void loop_statement(const Node& loop);

 private:
  void breakable(const Node& loop, const std::function<void(Target*)>& run);
  void for_loop(const Node& loop, Iterable items, Target* on_break);
  void while_loop(const Node& loop, Target* on_break, int peeled = 0);
  void iteration(const Node& loop, const std::function<void()>& start, Target* on_break);
  void unroll(const Node& loop, const Iterable& items, std::int64_t count, Target* on_break);
  std::string roll(const Node& loop, const Iterable* items, Target* on_break, bool may_peel);

  Evaluator& e_;
};

void Loops::loop_statement(const Node& loop) {
  if (loop.kind != Kind::for_)
    return breakable(loop, [&](Target* on_break) {
      while_loop(loop, on_break), e_.execute(loop.children.back());
    });
  const Value given = e_.evaluate(loop[1]);
  if (is_generator(given))
    return breakable(loop, [&](Target*) { e_.generators().loop(loop, given); });
  const auto over = [&](Iterable items) {
    breakable(loop, [&](Target* on_break) {
      const std::function<void()> finish = items.finish;
      for_loop(loop, std::move(items), on_break);
      if (finish) finish();
      e_.execute(loop.children.back());
    });
  };
  if (const auto* bar = given.as<ProgressBar>()) return e_.callbacks().loop_under(*bar, over);
  over(e_.iterate(given));
}

void Loops::breakable(const Node& loop, const std::function<void(Target*)>& run) {
  if (!holds(body_of(loop), Kind::break_)) return run(nullptr);
  const NameSet names = e_.flow().changing(loop, [&](auto& name) {
    return e_.frame->liveness == nullptr || e_.frame->liveness->after(loop, name);
  });
  e_.flow().adopt(e_.flow().escapable([&] { return e_.flow().current(names); },
                                      [&](Target& out) { run(&out); }));
}

/// One iteration on its own.
void Loops::iteration(const Node& loop, const std::function<void()>& start, Target* on_break) {
  const Setting breaks(e_.frame->on_break, on_break);
  start();
  if (!holds(body_of(loop), Kind::continue_)) return e_.execute(body_of(loop));
  const NameSet names = bound_names(loop);
  e_.flow().adopt(e_.flow().escapable([&] { return e_.flow().current(names); },
                                      [&](Target& next) {
                                        const Setting continues(e_.frame->on_continue, &next);
                                        e_.execute(body_of(loop));
                                      }));
}

void Loops::unroll(const Node& loop, const Iterable& items, std::int64_t count, Target* on_break) {
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t before = e_.plan().statements;
    iteration(
        loop, [&] { e_.assign(loop[0], items.at(k)); }, on_break);
    // The first may differ from the others.
    if (k == 1) e_.budget().expect((e_.plan().statements - before) * (count - 2));
  }
}

void Loops::for_loop(const Node& loop, Iterable items, Target* on_break) {
  for (int peeled = 0;; ++peeled) {
    const Sym length = e_.simplify(items.length);
    const std::optional<bool> runs = e_.decide(length > 0);
    if (runs == false) return;
    if (items.unrolled || length == 1 || (is_over_sides(loop, length) && !e_.scope().library))
      return unroll(loop, items, e_.count_of(items), on_break);

    std::string conflict;
    const Bindings before = e_.scope().variables;
    try {
      conflict = roll(loop, &items, on_break, runs == true && peeled == 0);
    } catch (const NeedsUnrolling& refusal) {
      const std::int64_t limit = patience(refusal, length.constant().has_value());
      if (limit == unroll_limit && e_.example(length) > limit &&
          !dynamic_cast<const NeedsGrowing*>(&refusal))
        throw NeedsUnrolling(
            Diagnostic(refusal.diagnostic())
                .note(loop.span, "this loop is too long to unroll: the limit is {} iterations",
                      limit));
      if (e_.example(length).value_or(limit + 1) > limit) throw;
      e_.scope().variables = before;
      return unroll(loop, items, *e_.pin(length), on_break);
    }
    if (conflict.empty()) return;
    if (peeled == peel_limit || runs != true) e_.refuse_unless_unrolled(conflict);
    unroll(loop, items, 1, on_break);
    items.length = items.length - 1;
    items.first = items.first + 1;
    items.at = [rest = items.at](const Sym& k) { return rest(k + 1); };
  }
}

void Loops::while_loop(const Node& loop, Target* on_break, int peeled) {
  const std::string conflict = roll(loop, nullptr, on_break, false);
  if (conflict.empty()) return;
  if (peeled == peel_limit) e_.refuse("{}", conflict);
  const NameSet names = e_.flow().changing(loop, [&](auto& name) {
    return !e_.frame->liveness || e_.frame->liveness->after(loop, name) ||
           read_names(loop.children.back()).contains(name);
  });
  // If the test depends on data, so does the kind of the variable after the loop.
  const auto rest = [&](bool runs) {
    if (runs) {
      iteration(
          loop, [] {}, on_break);
      while_loop(loop, on_break, peeled + 1);
    }
    return e_.flow().current(names);
  };
  e_.flow().adopt(e_.flow().fork(e_.test(loop[0]), rest, true));
}

/// Emits the loop, over `items` or else while its test holds. If some variable cannot be carried,
/// emits nothing and says why. With `may_peel`, that goes for one that starts as None too.
std::string Loops::roll(const Node& loop, const Iterable* items, Target* on_break, bool may_peel) {
  const Liveness* liveness = e_.frame->liveness;
  const auto into = [&](const std::string& name) {
    return !liveness || liveness->into(loop, name);
  };
  NameSet carried = e_.flow().changing(loop, into);
  NameSet all = e_.flow().changing(loop, [&](auto& name) {
    return into(name) || liveness->after(loop, name) ||
           read_names(loop.children.back()).contains(name);
  });
  const bool runs = items && e_.decide(items->length > 0) == true;
  const Bindings before = e_.scope().variables;

  // A trace that is thrown away must leave nothing behind in the joins around it.
  std::vector<std::pair<Join*, std::size_t>> outer;
  for (const Target* target : {on_break, e_.frame->on_return, e_.exceptions().handler})
    if (target) outer.emplace_back(target->join, target->join->arrivals());
  e_.settle();
  Stop stop(e_, loop);
  Join join(e_, true);
  const Flow::Mark start = e_.flow().mark();
  const auto forget = [&] {
    for (const auto& [other, count] : outer) other->forget_after(count);
    e_.scope().variables = before;
    e_.lists().store_cells(join.cells);
  };

  const Block entry =
      e_.record(1, true, [&] { join.arrive(e_.flow().current(runs ? carried : all)); });
  join.widen();
  for (const std::string& name : carried) join.slots.at(name).expect_change(join.horizon, e_);
  for (const auto& [cell, value] : join.cells) {
    carried.insert(cell);
    all.insert(cell);
  }
  const std::string name = items && loop[0].kind == Kind::name ? loop[0].text : "step";

  while (true) {
    const Block storage = e_.record(1, true, [&] { join.declare(carried); });
    const Dim dim = items
                        ? Dim{Symbol(name), items->first, items->first + e_.simplify(items->length)}
                        : Dim{Symbol(name), 0, 0};
    bool ends = items != nullptr;
    Block body;
    const int precautions = e_.numbers().precautions;
    try {
      const Setting deeper(e_.numbers().loops, e_.numbers().loops + 1);
      body = e_.flow().diverge(items ? dim.contains(dim.index) : 1, runs, [&] {
        for (const std::string& variable : carried)
          e_.flow().adopt({{variable, join.load(variable)}});
        stop.offer();
        Target next{&join, e_.block(), Exit::Kind::continue_,
                    [&] { return e_.flow().current(all); }};
        Target done{&join, e_.block(), Exit::Kind::break_, next.values};
        const Setting breaks(e_.frame->on_break, on_break);
        const Setting continues(e_.frame->on_continue, &next);
        if (items) {
          e_.assign(loop[0], items->at(dim.index - dim.begin));
        } else {
          e_.flow().fork(e_.test(loop[0]), [&](bool holds) {
            ends = ends || !holds;
            if (!holds) e_.flow().jump(done);
            return Bindings{};
          });
        }
        e_.execute(body_of(loop));
        join.arrive(next.values());
      });
    } catch (const NeedsUnrolling&) {
      forget();
      throw;
    }

    const NameSet widened = join.widen();
    for (const std::string& variable : carried) {
      const Slot& slot = join.slots.at(variable);
      const bool starts = may_peel && slot.is_optional() && join.values(0).at(variable).is_none();
      const std::string why = starts ? "it starts as None" : slot.conflict();
      if (why.empty() || !(is_cell(variable) || read_names(loop).contains(variable))) continue;
      forget();
      return format("'{}' cannot be carried from one iteration to the next: {}",
                    variable.substr(0, variable.find('#')), why);
    }
    bool again =
        std::ranges::any_of(widened, [&](auto& variable) { return carried.contains(variable); });
    if (!again && e_.numbers().precautions != precautions)
      for (const std::string& variable : carried)
        again = join.slots.at(variable).tighten() || again;
    if (again) {
      forget();
      join.forget_after(1);
      // What was computed from a wrong guess says nothing about the other variables.
      std::erase_if(join.slots, [&](const auto& slot) { return !carried.contains(slot.first); });
      continue;
    }

    e_.flow().meet(start, join);
    e_.splice(storage);
    e_.splice(entry);
    join.declare(all);
    join.connect();
    const Nest::Order order =
        e_.program.strict && is_numpys(e_.scope()) ? Nest::Order::library : Nest::Order::fixed;
    e_.attach(items ? Op::Variant(Nest{Nest::Kind::loop, {dim}, Region(), items->schedule, order})
                    : While{Region()},
              {body});
    e_.scope().variables = before;
    if (!ends || (runs && join.arrivals() == 1)) throw Unreachable();
    Bindings after = join.load();
    if (items) sharpen(after, join, Expr::condition(runs ? 1 : dim.extent() > 0));
    e_.flow().adopt(after);
    return "";
  }
}

}  // namespace

void run_loop(Evaluator& evaluator, const Node& loop) { Loops(evaluator).loop_statement(loop); }

}  // namespace triode::python
