// Finding a step's place, and applying it.

#include <triode/plugin/recipe.hpp>

namespace triode {
namespace {

struct Placed {
  Step step;
  Site site;
};

std::vector<Placed> locate(const Program& program, const Step& request, const Transformation& t) {
  std::vector<Placed> found;
  walk(Cursor::roots(program), [&](const Cursor& anchor) {
    if (!request.place.empty() && anchor.place() != request.place) return;
    int ordinal = 0;
    for (Site& site : t.pattern().matches_at(anchor))
      found.push_back({{request.transformation, request.arguments, anchor.place(), ++ordinal},
                       std::move(site)});
  });
  return found;
}

Step apply_step(Program& program, const Step& step, const Registry& registry) {
  const auto& transformation = registry.get<Transformation>(step.transformation);
  detail::refuse_unknown(step.transformation.c_str(), step.arguments, transformation.parameters());
  std::optional<Diagnostic> first_refusal;
  for (const auto& [placed, site] : locate(program, step, transformation)) {
    if (!step.place.empty() && placed.ordinal != step.ordinal) continue;
    const Verdict verdict = transformation.check(site, step.arguments);
    if (!verdict.refused()) {
      program = rewrite(step.transformation, transformation, site, step.arguments);
      return placed;
    }
    if (!first_refusal) first_refusal = verdict.reason();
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
  const auto& transformation = registry.get<Transformation>(request.transformation);
  std::vector<Candidate> result;
  for (const auto& [step, site] : locate(program, request, transformation))
    result.push_back({step, site.front()->span(), transformation.check(site, step.arguments)});
  return result;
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

Program rewrite(const std::string& name, const Transformation& transformation, const Site& site,
                const Arguments& arguments) {
  const auto blame = [&](const std::string& cause) {
    fail(site.front()->span(), "the transformation {} failed, and changed nothing: {}", name,
         cause);
  };
  Rewriter rewriter(site.front().program());
  try {
    transformation.apply(site, arguments, rewriter);
    return rewriter.commit();
  } catch (const Error& error) {
    blame(error.diagnostic().message);
  } catch (const std::exception& error) {
    blame(error.what());
  }
  return site.front().program();
}

}  // namespace triode
