// Making a Compiler, and what it does to a graph short of building it.

#include <triode/runtime.h>
#include <triode/ir/labels.hpp>
#include <triode/plugin/blame.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/strategy.hpp>
#include <triode/support/interruption.hpp>
#include <triode/support/log.hpp>
#include <triode/triode.hpp>

#include "../call/sources.hpp"
#include "../verify/step_verifier.hpp"

namespace triode {
namespace {

/// Before format 3, some functions of NumPy and Python were traced into other operations. So a step
/// that Triode saved then may have lost its place although the source has not changed.
bool may_be_outdated(const Step& step) {
  if (!step.origin || step.place.find('@') == std::string::npos) return false;
  return step.origin.file->text.find("triode recipe 2") != std::string::npos;
}

/// The default strategy is a plugin like any other, and programs must run without it.
const Strategy* choose_strategy(const CompileOptions& options, const Registry& registry) {
  std::string name = options.strategy;
  if (name.empty()) return nullptr;
  if (name != CompileOptions{}.strategy) return &registry.get<Strategy>(name);
  if (const auto* backend = registry.find<Backend>(options.backend)) name = backend->strategy();
  const auto* strategy = registry.find<Strategy>(name);
  if (strategy == nullptr) log::at(log::Level::info, "no plugin provides the strategy '{}'", name);
  return strategy;
}

/// At its first legal match in the function, if it has one.
void apply_within(const std::string& function, Program& program, const Step& step,
                  const Registry& registry) {
  const std::vector<Candidate> all = candidates(program, step, registry);
  const auto found = std::ranges::find_if(all, [&](const Candidate& one) {
    return one.step.place.starts_with(function + "()/") && !one.verdict.refused();
  });
  if (found != all.end()) apply(program, found->step, registry);
}

std::vector<Candidate> with_sources(std::vector<Candidate> found, const Program& program) {
  detail::Sources sources(program);
  for (Candidate& candidate : found) sources.complete(candidate);
  return found;
}

}  // namespace

const char* version() { return TRIODE_VERSION; }

Compiler::Compiler(Settings settings) : settings_(std::move(settings)) {
  const ForkGuard guard;
  // First, because discovery logs what it skips.
  log::set_level(settings_.log_level);
  registry_ = std::make_shared<const Registry>(settings_);
}

Recipe Compiler::optimize(Program& program, const CompileOptions& options,
                          const Observer& observer) const {
  const ForkGuard guard;
  const Strategy* strategy = choose_strategy(options, registry());
  Program result = program;
  Recipe taken;
  detail::showing_source(program, [&] {
    std::optional<detail::StepVerifier> verifier;
    Observer all = observer;
    if (options.verify) {
      if (!mesh_of(program).empty())
        fail("a sharded program cannot be verified; verify it on whole arrays");
      verifier.emplace(*this, program, *options.verify);
      all.applied = [&](const Step& step, const Span& span, const Program& after) {
        verifier->after(step, span, after);
        if (observer.applied) observer.applied(step, span, after);
      };
    }
    std::vector<Diagnostic> outdated;
    for (const Step& step : options.recipe) {
      const Program before = result;
      try {
        taken.push_back(apply(result, step, registry()));
      } catch (const Error& error) {
        if (!may_be_outdated(step)) throw;
        outdated.push_back(error.diagnostic());
        continue;
      }
      if (!options.departures && before.strict)
        if (const auto why = departure(before, taken.back(), Licence::open_sums, registry()))
          fail(why->where, "{} is not strict: {}", taken.back(), why->message);
      if (all.applied)
        all.applied(taken.back(), find_place(before, taken.back().place)->span(), result);
    }
    if (!outdated.empty()) {
      // Tags cannot tell a statement that is traced anew from one of another function.
      const char* doubt = taken.empty() ? " Was it saved for another function?" : "";
      log::at(log::Level::warn,
              "{} of the {} steps of a recipe of an earlier release no longer apply, and "
              "are left out.{} The first: {}",
              outdated.size(), options.recipe.size(), doubt, outdated.front().message);
    }
    if (strategy == nullptr) return;
    const auto run = [&] { return strategy->optimize(result, registry(), all); };
    for (Step& step : on_behalf_of(Strategy::kind, options.strategy, run))
      taken.push_back(std::move(step));
  });
  program = std::move(result);
  return taken;
}

std::vector<Candidate> Compiler::matches(const Program& program) const {
  const ForkGuard guard;
  const int threads = settings_.threads > 0 ? settings_.threads : triode_processors();
  return with_sources(candidates(program, registry(), threads), program);
}

std::vector<Candidate> Compiler::matches(const Program& program, const Step& step) const {
  const ForkGuard guard;
  return detail::showing_source(
      program, [&] { return with_sources(candidates(program, step, registry()), program); });
}

Program Compiler::lower(const Program& program, const std::string& backend) const {
  const ForkGuard guard;
  return detail::showing_source(program, [&] {
    Program result = program;
    const bool is_sharded = !mesh_of(result).empty();
    // A step needs an operation as its place.
    if (is_sharded && result.body.empty()) result.body = Region({Op(Return{{{}}}, {})});
    for (const std::string& name : registry().names<Lowering>()) {
      const auto* lowering = registry().find<Lowering>(name);
      const auto steps = [&] { return lowering ? lowering->steps(result) : Recipe(); };
      for (const Step& step : on_behalf_of(Lowering::kind, name, steps))
        apply(result, step, registry());
    }
    if (is_sharded && !is_distributed(result))
      fail("this program has sharded arguments, and no plugin distributes it");
    result = expand_library_nodes(result, backend, registry());
    for (const std::string& step : registry().get<Backend>(backend).lowering()) {
      const Step wanted = parse_step(step);
      if (!result.body.empty()) apply(result, wanted, registry());
      for (const Program& function : program.functions)
        apply_within(function.name, result, wanted, registry());
      result = expand_library_nodes(result, backend, registry());
    }
    return result;
  });
}

std::string Compiler::source(const Program& program, const std::string& backend) const {
  const ForkGuard guard;
  const auto& target = registry().get<Backend>(backend);
  const auto print = [&] { return target.source(lower(program, backend)); };
  return detail::showing_source(program,
                                [&] { return on_behalf_of(Backend::kind, backend, print); });
}

}  // namespace triode
