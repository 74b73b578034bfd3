// Finding a step's place, and applying it.

#include <triode/plugin/recipe.hpp>

#include <triode/ir/labels.hpp>

namespace triode {
namespace {

std::vector<Cursor> every_operation(const Program& program) {
  std::vector<Cursor> found;
  walk(Cursor::roots_with_functions(program), [&](const Cursor& at) { found.push_back(at); });
  return found;
}

Cursor anchor_of(const Program& program, const std::string& place, const Rule& rule) {
  return find_place(program, place, [&](const Cursor& at) { return !rule.matches_at(at).empty(); });
}

/// The one match that a step with a place means.
Site site_of(const Program& program, const Step& step, const Rule& rule) {
  const Cursor anchor = anchor_of(program, step.place, rule);
  const std::vector<Site> all = rule.matches_at(anchor);
  std::vector<Site> sites = all;
  const std::string around =
      anchor.place().substr(0, anchor.place().size() - anchor->label().size());
  for (const std::string& partner : step.partners) {
    const auto holds = [](const Site& site, const Cursor& wanted) {
      return std::any_of(site.begin() + 1, site.end(),
                         [&](const Cursor& at) { return at.place() == wanted.place(); });
    };
    const Cursor found = find_place(program, around + partner, [&](const Cursor& at) {
      return std::ranges::any_of(sites, [&](const Site& site) { return holds(site, at); });
    });
    std::erase_if(sites, [&](const Site& site) { return !holds(site, found); });
  }
  if (step.ordinal >= 1 && step.ordinal <= std::ssize(sites)) return sites[step.ordinal - 1];

  Diagnostic problem{anchor->span(),
                     format("{} matches nothing at '{}'", step.transformation, place_of(step))};
  for (const Site& site : all)
    problem.note(site.back()->span(), "did you mean '{}'?", place_of(rule.step_at(site, {})));
  throw Error(problem);
}

Step apply_step(Program& program, const Step& step, const Registry& registry) {
  const Rule rule(step.transformation, registry);
  rule->validate(step.arguments);
  std::optional<Diagnostic> first_refusal;
  const auto attempt = [&](const Site& site) {
    const Candidate offered = rule.offer(site, step.arguments);
    if (offered.verdict.refused()) {
      if (!first_refusal) first_refusal = offered.verdict.reason();
      return false;
    }
    const bool strict = program.strict;
    program = rule.rewrite(offered.departure ? under(Licence::any, site) : site, step.arguments);
    program.strict = strict;
    return true;
  };
  if (!step.place.empty()) {
    if (const Site site = site_of(program, step, rule); attempt(site))
      return rule.step_at(site, step.arguments);
  } else {
    for (const Cursor& at : every_operation(program))
      for (const Site& site : rule.matches_at(at))
        if (attempt(site)) return rule.step_at(site, step.arguments);
  }
  if (!first_refusal) fail("{} matches nothing", step.transformation);
  first_refusal->message =
      format("cannot apply {}: {}", step.transformation, first_refusal->message);
  throw Error(*first_refusal);
}

}  // namespace

std::vector<Candidate> candidates(const Program& program, const Step& request,
                                  const Registry& registry) {
  const Rule rule(request.transformation, registry);
  rule->validate(request.arguments);
  std::vector<Candidate> found;
  for (const Cursor& at : request.place.empty()
                              ? every_operation(program)
                              : std::vector{anchor_of(program, request.place, rule)})
    for (const Site& site : rule.matches_at(at))
      found.push_back(rule.offer(site, request.arguments));
  return found;
}

std::optional<Diagnostic> departure(const Program& program, const Step& step, Licence licence,
                                    const Registry& registry) {
  const Rule rule(step.transformation, registry);
  return rule.departure(site_of(program, step, rule), step.arguments, licence);
}

std::vector<Decision> decisions(const Program& program, const Step& step,
                                const Registry& registry) {
  const Rule rule(step.transformation, registry);
  return rule->decisions(site_of(program, step, rule), step.arguments);
}

Step apply(Program& program, const Step& step, const Registry& registry) {
  try {
    return apply_step(program, step, registry);
  } catch (const Error& error) {
    if (!step.origin) throw;
    Diagnostic diagnostic = error.diagnostic();
    throw Error(
        diagnostic.note(step.origin, "requested by this step; the program was not changed"));
  }
}

}  // namespace triode
