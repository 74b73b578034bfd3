// Calling a transformation, and blaming it for what goes wrong there.

#include <triode/plugin/recipe.hpp>

#include <utility>

#include <triode/plugin/library.hpp>

#include "expansion_step.hpp"
#include "failure.hpp"

namespace triode {
namespace {

template <class Action>
auto blaming(const std::string& name, const Cursor& at, Action action) {
  interruption_point();
  try {
    return action();
  } catch (const Interrupted&) {
    throw;
  } catch (...) {
    fail(at->span(), "the transformation {} failed, and changed nothing: {}", name,
         detail::current_cause());
  }
}

std::shared_ptr<const Transformation> look_up(const std::string& name, const Registry& registry) {
  // Only expansions have a dot in their names, so the registry suggests the right kind.
  if (name.find('.') != std::string::npos && registry.find<Transformation>(name) == nullptr)
    return detail::expansion_step(name, registry);
  return {std::shared_ptr<void>(), &registry.get<Transformation>(name)};
}

}  // namespace

Site under(Licence licence, Site site) {
  for (Cursor& at : site) at = at.under(licence);
  return site;
}

Rule::Rule(std::string name, const Registry& registry)
    : name_(std::move(name)), transformation_(look_up(name_, registry)) {}

std::vector<Rule> Rule::all(const Registry& registry) {
  std::vector<Rule> rules;
  // The registry itself reports a library that does not load.
  for (const std::string& name : registry.names<Transformation>())
    if (const auto* found = registry.find<Transformation>(name); found && found->alias_of().empty())
      rules.emplace_back(name, registry);
  return rules;
}

std::vector<Rule> Rule::expansions(const Registry& registry) {
  std::vector<Rule> rules;
  for (const std::string& name : registry.names<Expansion>())
    if (name.find('.') != std::string::npos && registry.find<Expansion>(name) != nullptr)
      rules.emplace_back(name, registry);
  return rules;
}

Step Rule::step_at(const Site& site, const Arguments& arguments) const {
  Step step{name_, arguments, site.front().place()};
  const std::size_t around = step.place.size() - site.front()->label().size();
  for (std::size_t k = 1; k < site.size(); ++k)
    if (transformation_->pattern().nodes[k].is_one_of_several())
      step.partners.push_back(site[k].place().substr(around));
  return step;
}

std::vector<Site> Rule::matches_at(const Cursor& anchor) const {
  return blaming(name_, anchor, [&] { return transformation_->pattern().matches_at(anchor); });
}

std::optional<Arguments> Rule::advise(const Site& site) const {
  return blaming(name_, site.front(), [&] { return transformation_->advise(site); });
}

Verdict Rule::check(const Site& site, const Arguments& arguments) const {
  return blaming(name_, site.front(), [&] { return transformation_->check(site, arguments); });
}

Candidate Rule::offer(const Site& site, const Arguments& arguments) const {
  Candidate found{step_at(site, arguments), site.front()->span(), check(site, arguments)};
  if (!found.verdict.refused() || site.front().licence() == Licence::any) return found;
  const Verdict strict = std::exchange(found.verdict, check(under(Licence::any, site), arguments));
  if (!found.verdict.refused()) found.departure = strict.reason();
  return found;
}

std::optional<Diagnostic> Rule::departure(const Site& site, const Arguments& arguments,
                                          Licence licence) const {
  const Site narrowed = under(licence, site);
  if (const Verdict verdict = check(narrowed, arguments); verdict.refused())
    return verdict.reason();
  if (site.front().program().strict) return std::nullopt;
  // A step that is legal in a strict program may yet take liberties in one that is not.
  Program relaxed = rewrite(site, arguments);
  relaxed.strict = narrowed.front().program().strict;
  if (print(relaxed, Annotations::omit) == print(rewrite(narrowed, arguments), Annotations::omit))
    return std::nullopt;
  return Diagnostic{site.front()->span(), "it does otherwise in a strict program"};
}

Program Rule::rewrite(const Site& site, const Arguments& arguments) const {
  return blaming(name_, site.front(), [&] {
    Rewriter rewriter(site.front().program());
    transformation_->apply(site, arguments, rewriter);
    if (site.front().function().empty()) return rewriter.commit();
    return with_function(site.front().whole_program(), rewriter.commit());
  });
}

}  // namespace triode
