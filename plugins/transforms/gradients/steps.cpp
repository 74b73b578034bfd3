// The steps: two that choose what a loop keeps for its reverse sweep, and the one that
// differentiates.

#include <triode/ir/labels.hpp>
#include <triode/plugin.hpp>
#include <triode/plugin/strategy.hpp>

#include "request.hpp"
#include "reverser.hpp"

namespace triode::gradients {
namespace {

struct Differentiate {
  static constexpr auto name = "Differentiate";
  static constexpr auto help = "Takes a derivative that the program asks for";
  static constexpr Phase phase{"differentiate", Phase::recognise, Phase::fuse};

  struct Match {
    Cursor end;
    const Registry* registry = nullptr;
  };
  static auto pattern() { return match::call(&Match::end, node::dependent); }

  static Verdict check(const Match& m) {
    try {
      differentiate(m.end, *m.registry);
      return legal;
    } catch (const Error& error) {
      return Verdict(error.diagnostic());
    }
  }

  static void apply(const Match& m, Rewriter& rw) {
    const auto result = differentiate(m.end, *m.registry);
    rw.replace_region(result->within, result->region);
    for (const Program& function : result->functions) rw.add_function(function);
  }

  /// Those that no other step has made.
  static std::vector<Decision> decisions(const Match& m) {
    std::vector<Decision> all;
    for (const LoopPlan& plan : differentiate(m.end, *m.registry)->plans) {
      if (plan.checkpoints && !plan.chose_checkpoints) all.push_back(*plan.checkpoints);
      if (!plan.chose_arrays) all.insert(all.end(), plan.arrays.begin(), plan.arrays.end());
    }
    return all;
  }
};

struct DropDerivative {
  static constexpr auto name = "DropDerivative";
  static constexpr auto help =
      "Drops the request for a derivative of a function that always raises";

  struct Match {
    Cursor start;
  };
  static auto pattern() { return match::call(&Match::start, node::independent); }

  static Verdict check(const Match& m) {
    const Call& call = m.start.get<Call>();
    if (call.outputs.empty() || call.outputs.size() > call.inputs.size() + 1)
      return refuse(m.start->span(), "its operands do not match");
    const Container& token = call.outputs[0].memlet.container;
    if (m.start.within_owner_of(token).region().users(token).size() > 1)
      return refuse(m.start->span(), "the function may return");
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Call& call = m.start.get<Call>();
    Draft out{m.start->span()};
    for (std::size_t k = 1; k < call.outputs.size(); ++k)
      out.copy(call.outputs[k], call.inputs[k - 1]);
    rw.replace(m.start, out.region());
  }
};

/// A step that writes a choice into the `tape_plan` node of a loop.
struct PlanningStep {
  static constexpr Phase phase{"checkpoint", Phase::recognise, Phase::fuse};

  struct Match {
    Cursor loop;
    const Registry* registry = nullptr;

    /// What would be done as the program stands.
    LoopPlan plan() const {
      const std::optional<Cursor> end = end_around(loop);
      if (!end || Differentiate::check({*end, registry}).refused()) return {};
      for (const LoopPlan& found : differentiate(*end, *registry)->plans)
        if (found.label == loop->label() && to_string(found.span) == to_string(loop->span()))
          return found;
      return {};
    }

    Op choosing(const Arguments& choices) const {
      Region body = loop->regions().front();
      Call plan{node::tape_plan, {}, {}, choices, true};
      if (const Call* old = body.empty() ? nullptr : as_node(body.ops().front(), node::tape_plan)) {
        plan.attributes.insert(old->attributes.begin(), old->attributes.end());
        body = body.without(0);
      }
      return loop->with_regions({concatenate(Region({Op(plan, loop->span())}), body)});
    }

    LoopPlan plan_after(const Arguments& choices) const {
      Rewriter rewriter(loop.program());
      rewriter.replace(loop, {choosing(choices)});
      const Program changed = loop.function().empty()
                                  ? rewriter.commit()
                                  : with_function(loop.whole_program(), rewriter.commit());
      return Match{find_place(changed, loop.place()), registry}.plan();
    }
  };

  static auto pattern() {
    return match::op<Nest, While>(&Match::loop).where(is_sequential).that([](const Cursor& loop) {
      if (is_shared_out(loop)) return refuse(loop->span(), "it stands in a map");
      return end_around(loop) ? legal : refuse(loop->span(), "no derivative is taken through it");
    });
  }
};

struct Checkpoint : PlanningStep {
  static constexpr auto name = "Checkpoint";
  static constexpr auto help =
      "Bounds the memory of a loop's reverse sweep, by running parts of it again";

  struct Params {
    int memory = default_memory;
  };
  static constexpr auto params = std::tuple{
      param("memory", &Params::memory, "in MiB; 0 stores every step instead").at_least(0)};

  static Arguments choices(const Params& p) { return {{"memory", std::to_string(p.memory)}}; }

  static Verdict check(const Match& m, const Params& p) {
    if (p.memory == 0 || m.plan().checkpoints || m.plan_after(choices(p)).checkpoints) return legal;
    return refuse(m.loop->span(), "it needs no tape, or cannot be run a second time");
  }

  static bool advise(const Match& m) {
    const LoopPlan plan = is_shared_out(m.loop) ? LoopPlan() : m.plan();
    return plan.checkpoints && !plan.chose_checkpoints;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace(m.loop, {m.choosing(choices(p))});
  }

  static std::vector<Decision> decisions(const Match& m, const Params& p) {
    const LoopPlan plan = m.plan_after(choices(p));
    return {plan.checkpoints.value_or(Decision{m.loop->span(), "stores every step"})};
  }
};

struct Recompute : PlanningStep {
  static constexpr auto name = "Recompute";
  static constexpr auto help = "Chooses which arrays of a loop its reverse sweep computes again";

  struct Params {
    std::vector<std::string> arrays;
    std::vector<std::string> store;
  };
  static constexpr auto params = std::tuple{
      param("arrays", &Params::arrays, "those to compute again, where that is possible"),
      param("store", &Params::store, "those to store; the rest are decided by their cost")};

  static Arguments choices(const Params& p) {
    return {{"recompute", join(p.arrays, " ")}, {"store", join(p.store, " ")}};
  }

  static Verdict check(const Match& m, const Params& p) {
    std::set<std::string> known;
    walk(*m.loop, [&](const Op& op) {
      for (const Container& used : op.effects().touched()) known.insert(used.name());
    });
    for (const auto* list : {&p.arrays, &p.store})
      for (const std::string& array : *list)
        if (!known.contains(array))
          return refuse(m.loop->span(), "the loop has no array '{}'{}", array,
                        suggestion(array, std::vector(known.begin(), known.end())));
    return legal;
  }

  /// Several arrays may have one name, and are then left to their costs unless they all agree.
  static std::optional<Params> advise(const Match& m) {
    const LoopPlan plan = is_shared_out(m.loop) ? LoopPlan() : m.plan();
    if (plan.arrays.empty() || plan.chose_arrays) return std::nullopt;
    Params p;
    std::ranges::set_difference(plan.recomputed, plan.stored, std::back_inserter(p.arrays));
    std::ranges::set_difference(plan.stored, plan.recomputed, std::back_inserter(p.store));
    return p;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    rw.replace(m.loop, {m.choosing(choices(p))});
  }

  static std::vector<Decision> decisions(const Match& m, const Params& p) {
    return m.plan_after(choices(p)).arrays;
  }
};

/// Under a strategy that has no such phase, and under none.
struct EveryDerivative final : Lowering {
  static constexpr auto name = "derivatives";
  static constexpr auto help = "Takes the derivatives that no step has taken";

  Recipe steps(const Program& program) const override {
    Recipe all;
    if (!program.body.effects().ordered) return all;
    walk(Cursor::roots_with_functions(program), [&](const Cursor& at) {
      if (as_node(*at, node::independent) && !DropDerivative::check({at}).refused())
        all.push_back({DropDerivative::name});
      if (!as_node(*at, node::dependent)) return;
      // The first has none inside it, so this reports what stands in its way in its own words.
      if (all.empty()) differentiate(at, *registry);
      all.push_back({Differentiate::name});
    });
    return all;
  }
};

TRIODE_PLUGIN(Differentiate)
TRIODE_PLUGIN(DropDerivative)
TRIODE_PLUGIN(Checkpoint)
TRIODE_PLUGIN(Recompute)
TRIODE_PLUGIN(EveryDerivative)

}  // namespace
}  // namespace triode::gradients
