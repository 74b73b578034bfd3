// Finding a step's place, and applying it.

#include <triode/plugin/recipe.hpp>

#include <triode/support/log.hpp>

namespace triode {
namespace {

/// A cursor with its place, which is worth working out only once.
struct Anchor {
  Cursor at;
  std::string place;
};

/// The operation at `wanted`, or every one if that is empty.
void find_anchors(const std::vector<Cursor>& cursors, const std::string& wanted,
                  std::vector<Anchor>& found) {
  for (const Cursor& at : cursors) {
    if (!wanted.empty() && wanted.find(at->label()) == std::string::npos) continue;
    std::string place = at.place();
    const bool descend = wanted.empty() || wanted.starts_with(place + "/");
    if (wanted.empty() || wanted == place) found.push_back({at, std::move(place)});
    if (descend) find_anchors(at.children(), wanted, found);
  }
}

std::vector<Anchor> anchors(const Program& program, const std::string& wanted) {
  std::vector<Anchor> found;
  find_anchors(Cursor::roots(program), wanted, found);
  return found;
}

std::vector<Candidate> candidates_of(const Rule& rule, const Arguments& arguments,
                                     const std::vector<Anchor>& anchors) {
  std::vector<Candidate> found;
  for (const auto& [at, place] : anchors) {
    int ordinal = 0;
    for (const Site& site : rule.matches_at(at))
      found.push_back(
          {{rule.name(), arguments, place, ++ordinal}, at->span(), rule.check(site, arguments)});
  }
  return found;
}

Step apply_step(Program& program, const Step& step, const Registry& registry) {
  const Rule rule(step.transformation, registry);
  rule->validate(step.arguments);
  std::optional<Diagnostic> first_refusal;
  for (const auto& [at, place] : anchors(program, step.place)) {
    int ordinal = 0;
    for (const Site& site : rule.matches_at(at)) {
      if (++ordinal != step.ordinal && !step.place.empty()) continue;
      const Verdict verdict = rule.check(site, step.arguments);
      if (!verdict.refused()) {
        program = rule.rewrite(site, step.arguments);
        return {step.transformation, step.arguments, place, ordinal};
      }
      if (!first_refusal) first_refusal = verdict.reason();
    }
  }
  if (!first_refusal)
    fail("{} matches nothing{}", step.transformation,
         step.place.empty() ? "" : format(" at '{}'", step.place));
  first_refusal->message =
      format("cannot apply {}: {}", step.transformation, first_refusal->message);
  throw Error(*first_refusal);
}

}  // namespace

std::vector<Candidate> candidates(const Program& program, const Step& request,
                                  const Registry& registry) {
  const Rule rule(request.transformation, registry);
  rule->validate(request.arguments);
  return candidates_of(rule, request.arguments, anchors(program, request.place));
}

std::vector<Candidate> candidates(const Program& program, const Registry& registry) {
  const std::vector<Anchor> everywhere = anchors(program, "");
  std::vector<Candidate> all;
  for (const Rule& rule : Rule::all(registry)) {
    try {
      for (Candidate& found : candidates_of(rule, {}, everywhere)) all.push_back(std::move(found));
    } catch (const Error& error) {
      log::at(log::Level::warn, "{}", error.diagnostic().message);
    }
  }
  return all;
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
