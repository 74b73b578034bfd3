#include "neighbours.hpp"

#include <triode/support/log.hpp>

#include <triode/trials/random.hpp>

namespace triode::detail {
namespace {

/// Zero asks a transformation to choose, so fixed values are the alternatives to it.
std::vector<std::string> nearby(const ParamInfo& parameter, const std::string& text) {
  if (parameter.type != "int" && parameter.type != "int list") return {};
  std::vector<int> values;
  read_param(parameter.name.c_str(), text, INT64_MIN, values);
  if (values == std::vector{0}) return {"4", "32"};
  std::vector<std::string> found;
  for (const double factor : {0.25, 0.5, 2.0, 4.0}) {
    const auto scaled = [&](int value) {
      return text_of(static_cast<std::int64_t>(value * factor));
    };
    const std::string items = join(values, ", ", scaled);
    if (!values.empty()) found.push_back(parameter.type == "int" ? items : format("[{}]", items));
  }
  return found;
}

std::vector<Step> variants(const Step& step, const Rule& rule) {
  std::vector<Step> found;
  for (const ParamInfo& parameter : rule->parameters()) {
    const auto given = step.arguments.find(parameter.name);
    for (const std::string& value : nearby(
             parameter, given == step.arguments.end() ? parameter.default_value : given->second)) {
      found.push_back(step);
      found.back().arguments[parameter.name] = value;
    }
  }
  return found;
}

}  // namespace

std::vector<Change> changes_to(const Recipe& recipe, const Program& result,
                               const Compiler& compiler) {
  std::vector<Change> edits;
  for (std::size_t k = 0; k < recipe.size(); ++k) {
    const Rule rule(recipe[k].transformation, compiler.registry());
    if (rule->phase() <= Phase::simplify) continue;
    edits.push_back({k, std::nullopt, format("without {}", recipe[k])});
    for (const Step& step : variants(recipe[k], rule)) edits.push_back({k, step, to_string(step)});
  }
  for (const Candidate& match : compiler.matches(result)) {
    const Rule rule(match.step.transformation, compiler.registry());
    if (match.verdict.refused() || match.departure || rule->phase() < Phase::schedule ||
        rule->phase() >= Phase::offload)
      continue;
    std::vector<Step> steps = variants(match.step, rule);
    steps.push_back(match.step);
    for (const Step& step : steps) edits.push_back({recipe.size(), step, format("and {}", step)});
  }
  // What `auto` chose is likelier to matter than what it passed over.
  Random(recipe.size()).shuffle(edits);
  std::stable_partition(edits.begin(), edits.end(),
                        [&](const Change& change) { return change.position < recipe.size(); });
  return edits;
}

Recipe replay(const Recipe& recipe, const Change& change, Program& program,
              const Compiler& compiler) {
  Recipe taken;
  for (std::size_t k = 0; k <= recipe.size(); ++k) {
    const std::optional<Step> own = k < recipe.size() ? std::optional(recipe[k]) : std::nullopt;
    try {
      if (const auto step = k == change.position ? change.step : own)
        taken.push_back(
            compiler.optimize(program, {.recipe = {*step}, .strategy = "", .departures = false})
                .front());
    } catch (const Error& error) {
      log::at(log::Level::debug, "left out: {}", error.diagnostic().message);
    }
  }
  return taken;
}

}  // namespace triode::detail
