#include "json.hpp"
#include "options.hpp"

namespace triode::driver {
namespace {

Json location(const Span& span) {
  if (!span) return nullptr;
  return {{"file", span.file->name}, {"line", span.line}, {"column", span.column}};
}

Json to_json(const Candidate& match) {
  const Verdict& verdict = match.verdict;
  return {{"transformation", match.step.transformation},
          {"place", match.step.place},
          {"match", match.step.ordinal},
          {"step", to_string(match.step)},
          {"location", location(match.span)},
          {"legal", !verdict.refused()},
          {"reason", verdict.refused() ? Json(verdict.reason().message) : Json()}};
}

void show(const Candidate& match) {
  say("{}{}", match.step, match.span ? format("  # {}", match.span) : "");
  if (match.verdict.refused()) say("    refused: {}", match.verdict.reason().message);
}

int matches(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  const ReadOptions reading = read_options_from(line);
  Program program = compiler.read(line.operand, reading);
  compiler.optimize(program, {.recipe = compile_options_from(line).recipe, .strategy = ""});
  const std::vector<Candidate> found = compiler.matches(program);
  if (line.has(option::json)) {
    Json list = Json::array();
    for (const Candidate& match : found) list.push_back(to_json(match));
    say_json(list);
  } else {
    std::size_t hidden = 0;
    for (const Candidate& match : found) {
      if (match.verdict.refused() && !line.has(option::refused)) {
        ++hidden;
      } else {
        show(match);
      }
    }
    if (hidden > 0) say("# {} more are refused; --refused says why", hidden);
    if (found.empty()) say("no transformation matches");
  }
  return 0;
}

}  // namespace

Command matches_command() {
  return {"matches",
          "FILE",
          "List where each transformation matches",
          "Each match is printed as a step, which 'triode opt --apply' and recipes take.",
          with_program_options({option::json, option::recipe, option::refused}),
          matches};
}

}  // namespace triode::driver
