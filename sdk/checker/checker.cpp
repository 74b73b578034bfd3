#include <set>

#include <triode/ir/labels.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin_check.hpp>

#include <triode/trials/standard.hpp>
#include "corpus.hpp"
#include "shrinker.hpp"
#include "variations.hpp"

namespace triode {
namespace {

using detail::is_expandable;
using detail::Random;
using detail::Standard;

constexpr double work_for_a_call = 4'000;
constexpr int varied_arguments = 3;
/// A sequence ends once unrolling and the like have made a program this long.
constexpr std::size_t most_operations = 120;
/// An expansion that the interpreter cannot run takes a host compiler's time for each rewrite.
constexpr std::size_t most_compilations = 8;

struct Attempt {
  const Rule* rule;
  Site site;
  Arguments arguments;

  /// Whether it declares that it may change a bit.
  bool departs() const { return rule->departure(site, arguments, Licence::none).has_value(); }
};

struct Rewrite {
  Program result;
  bool departs;
};

std::vector<Site> sites_of(const Rule& rule, const Program& program) {
  std::vector<Site> sites;
  walk(Cursor::roots_with_functions(program), [&](const Cursor& at) {
    for (Site& site : rule.matches_at(at)) sites.push_back(std::move(site));
  });
  return sites;
}

std::size_t length_of(const Program& program) {
  std::size_t count = 0;
  walk(program, [&](const Op&) { ++count; });
  return count;
}

/// The program as the driver would read it from a file without annotations.
Program reread(const Program& program) {
  return tag_labels(parse(std::make_shared<const SourceFile>(
      SourceFile{"counterexample.tir", print(program, Annotations::omit)})));
}

class Checker {
 public:
  Checker(const Compiler& compiler, const std::vector<std::string>& names,
          const PluginCheckOptions& options)
      : compiler_(compiler), options_(options), helpers_(Rule::all(compiler.registry())) {
    for (const std::string& name : names) {
      tested_.emplace_back(name, compiler.registry());
      findings.push_back({name});
    }
    // A sequence goes on from what a library node expands to, as well.
    for (const Rule& rule : Rule::expansions(compiler.registry()))
      if (rule.name().ends_with(".pure")) helpers_.push_back(rule);
    std::erase_if(helpers_, [&](const Rule& rule) {
      return std::ranges::count(options.excluded, rule.name()) > 0;
    });
  }

  std::vector<Finding> findings;

  bool is_done() {
    return std::ranges::all_of(tested_, [&](const Rule& rule) { return has_failed(rule); });
  }

  /// Every match in the program, then some in each program along a random sequence of steps.
  void examine(const Program& start, std::uint64_t seed) {
    random_ = Random(seed);
    sampling_ = {seed, work_for_a_call, 1};
    announce("the interpreter", start);
    Standard standard = standard_for(start, sampling_);
    if (standard.reference(false).calls() == 0) return;
    seen_.clear();
    for (const Rule& rule : tested_) try_rule(rule, start, standard, SIZE_MAX);

    const std::size_t share = std::max<std::size_t>(8 / tested_.size(), 1);
    std::optional<Program> program = start;
    constexpr int sequence_length = 6;
    for (int step = 0; step < sequence_length; ++step) {
      program = advance(*program, standard);
      if (!program || length_of(*program) > most_operations) return;
      std::vector<const Rule*> rules = shuffled(tested_);
      rules.resize(std::min<std::size_t>(rules.size(), 8));
      for (const Rule* rule : rules) try_rule(*rule, *program, standard, share);
    }
  }

 private:
  Finding& finding(const Rule& rule) {
    if (const auto found = std::ranges::find(findings, rule.name(), &Finding::name);
        found != findings.end())
      return *found;
    return findings.emplace_back(Finding{rule.name()});
  }

  Standard standard_for(const Program& program, const Sampling& sampling) const {
    return {program,
            [this, sampling](const Program& p) { return Reference(compiler_, p, sampling); }};
  }

  bool has_failed(const Rule& rule) { return finding(rule).counterexample.has_value(); }

  void announce(const std::string& name, const Program& program) const {
    if (options_.before) options_.before(name, print(program, Annotations::omit));
  }

  std::vector<const Rule*> shuffled(const std::vector<Rule>& rules) {
    std::vector<const Rule*> order;
    for (const Rule& rule : rules) order.push_back(&rule);
    random_.shuffle(order);
    return order;
  }

  /// One legal step, by a transformation under test or any other.
  std::optional<Program> advance(const Program& program, Standard& standard) {
    std::vector<const Rule*> rules = shuffled(helpers_);
    if (random_.percent(25)) rules.insert(rules.begin(), shuffled(tested_).front());
    seen_.clear();
    for (const Rule* rule : rules) {
      const std::optional<Rewrite> made = try_rule(*rule, program, standard, 1);
      if (!made) continue;
      if (made->departs) standard.move_to(made->result);
      return made->result;
    }
    return std::nullopt;
  }

  /// Makes up to `quota` different rewrites and tests each. Returns the last, if all were right.
  std::optional<Rewrite> try_rule(const Rule& rule, const Program& program, Standard& standard,
                                  std::size_t quota) {
    if (has_failed(rule)) return std::nullopt;
    announce(rule.name(), program);
    std::optional<Rewrite> last;
    Attempt attempt{&rule, {}, {}};
    try {
      std::vector<Site> sites = sites_of(rule, program);
      random_.shuffle(sites);
      for (const Site& site : sites) {
        ++finding(rule).matches;
        attempt = {&rule, site, {}};
        std::vector<Arguments> choices = detail::variations(rule, site, varied_arguments, random_);
        if (quota != SIZE_MAX) random_.shuffle(choices);
        for (const Arguments& arguments : choices) {
          attempt.arguments = arguments;
          if (rule.check(site, arguments).refused()) continue;
          const Program result = rule.rewrite(site, arguments);
          if (!seen_.insert(rule.name() + print(result, Annotations::omit)).second) continue;
          if (const std::string backend = backend_for(attempt);
              !backend.empty() &&
              (!can_run(backend) || ++compilations_[rule.name()] > most_compilations))
            continue;
          ++finding(rule).rewrites;
          const bool departs = attempt.departs();
          if (const auto difference = compare(attempt, result, standard.reference(departs))) {
            convict({program, rule.step_at(site, arguments), result, *difference}, rule);
            return std::nullopt;
          }
          last = {result, departs};
          if (--quota == 0) return last;
        }
      }
    } catch (const Error& error) {
      const Step step =
          attempt.site.empty() ? Step{rule.name()} : rule.step_at(attempt.site, attempt.arguments);
      convict({program, step, std::nullopt, {error.diagnostic(), {}}}, rule);
      return std::nullopt;
    }
    return last;
  }

  /// An expansion for a device that this machine lacks is untested, not wrong.
  bool can_run(const std::string& backend) const try {
    compiler_.registry().get<Backend>(backend).fingerprint(compiler_.settings());
    return true;
  } catch (const Error&) {
    return false;
  }

  /// Empty for the interpreter, which runs all but some expansions.
  std::string backend_for(const Attempt& attempt) const {
    const Registry& registry = compiler_.registry();
    const auto* expansion = registry.find<Expansion>(attempt.rule->name());
    if (expansion == nullptr) return "";
    const Call& call = attempt.site.front().get<Call>();
    if (expansion->rank(call, capabilities_of("interpreter", registry))) return "";
    for (const std::string& backend : registry.names<Backend>())
      if (expansion->rank(call, capabilities_of(backend, registry))) return backend;
    return "";
  }

  std::optional<Difference> compare(const Attempt& attempt, const Program& result,
                                    const Reference& reference) const {
    // A portable expansion is what the reference itself runs, so its faults show there.
    if (attempt.rule->name().ends_with(".pure") && reference.flaw()) return reference.flaw();
    return reference.compare(result, backend_for(attempt));
  }

  /// The first match at which the arguments go wrong, provided that the program is well defined.
  std::optional<Counterexample> refute(const Program& program, const Rule& rule,
                                       const Arguments& arguments, const Sampling& sampling) const {
    Standard standard = standard_for(program, sampling);
    Step step{rule.name(), arguments};
    try {
      for (const Site& site : sites_of(rule, program)) {
        step = rule.step_at(site, arguments);
        if (arguments.empty()) rule.advise(site);
        if (rule.check(site, arguments).refused()) continue;
        const Attempt attempt{&rule, site, arguments};
        const Reference& reference = standard.reference(attempt.departs());
        if (reference.flaw()) return std::nullopt;
        const Program result = rule.rewrite(site, arguments);
        if (const auto difference = compare(attempt, result, reference))
          return Counterexample{program, step, result, *difference};
      }
    } catch (const Error& error) {
      return Counterexample{program, step, std::nullopt, {error.diagnostic(), {}}};
    }
    return std::nullopt;
  }

  Program shrunken(const Counterexample& found, const Rule& rule, const Sampling& sampling) {
    int evaluations = compilations_[rule.name()] > 0 ? 2 * most_compilations : INT32_MAX;
    return reread(detail::shrink(found.program, [&](const Program& candidate) {
      if (evaluations-- <= 0) return false;
      announce(rule.name(), candidate);
      const auto again = refute(candidate, rule, found.step.arguments, sampling);
      return again && again->result.has_value() == found.result.has_value();
    }));
  }

  /// It prefers a program that fails on the inputs of `--verify`, which the user can repeat.
  void convict(const Counterexample& found, const Rule& rule) {
    const Arguments& arguments = found.step.arguments;
    const Program small = shrunken(found, rule, sampling_);
    std::optional<Counterexample> best = refute(small, rule, arguments, {});
    if (!best && refute(found.program, rule, arguments, {}))
      best = refute(shrunken(found, rule, {}), rule, arguments, {});
    if (!best) best = refute(small, rule, arguments, sampling_);
    finding(rule).counterexample = best.value_or(found);
  }

  const Compiler& compiler_;
  const PluginCheckOptions& options_;
  std::vector<Rule> tested_;
  std::vector<Rule> helpers_;
  Random random_{0};
  Sampling sampling_;
  /// Rewrites of the present program that have been compared.
  std::set<std::string> seen_;
  std::map<std::string, std::size_t> compilations_;
};

}  // namespace

std::vector<Finding> check_plugins(const Compiler& compiler, const std::vector<std::string>& names,
                                   const PluginCheckOptions& options) {
  const Registry& registry = compiler.registry();
  if (names.empty()) return {};
  Checker checker(compiler, names, options);
  Random seeds(options.seed);
  const auto examine = [&](const Program& program) {
    const std::uint64_t seed = seeds.bits();
    if (!checker.is_done() && is_expandable(program, registry)) checker.examine(program, seed);
  };
  for (const Program& program : options.programs) checker.examine(program, seeds.bits());
  std::set<std::string> nodes;
  for (const std::string& name : names)
    if (registry.find<Expansion>(name) != nullptr) nodes.insert(name.substr(0, name.rfind('.')));
  for (const std::string& node : nodes)
    for (const Program& program : detail::programs_calling(node, registry)) examine(program);
  for (const Program& program : detail::bundled_programs()) {
    examine(program);
    const std::optional<Program> variant = detail::with_overlaps(program);
    if (variant && is_expandable(program, registry) &&
        !Reference(compiler, *variant, Sampling{1, work_for_a_call}).flaw())
      examine(*variant);
  }
  for (int k = 0; k < options.random_programs; ++k) examine(random_program(seeds.bits()));

  std::vector<Finding>& findings = checker.findings;
  const auto blameless = [](const Finding& finding) { return !finding.counterexample; };
  findings.erase(std::remove_if(findings.begin() + std::ssize(names), findings.end(), blameless),
                 findings.end());
  return findings;
}

}  // namespace triode
