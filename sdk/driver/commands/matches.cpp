#include "json.hpp"
#include "options.hpp"
#include "progress.hpp"

namespace triode::driver {
namespace {

constexpr Option only_step{"--only", "STEP",
                           "list one transformation, with 'Name(parameter=value)'"};

void show(const Candidate& match) {
  say("{}{}", match.step, match.span ? format("  # {}", match.span) : "");
  if (match.departure) say("    not strict: {}", match.departure->message);
  if (match.verdict.refused())
    say("{}", prefixed("    ", match.verdict.reason().render("refused")));
}

int matches(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  ReadOptions reading = read_options_from(line);
  Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  compiler.optimize(program,
                    {.recipe = compile_options_from(line, reading).recipe, .strategy = ""});
  const std::optional<std::string> request = line.get(only_step);
  const std::vector<Candidate> found = showing("matching", [&] {
    return request ? compiler.matches(program, read_step(only_step, *request))
                   : compiler.matches(program);
  });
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
          "List where each transformation and expansion matches",
          "Each match is printed as a step, which 'triode opt --apply' and recipes take.",
          with_program_options({only_step, option::json, option::recipe, option::refused}),
          matches};
}

}  // namespace triode::driver
