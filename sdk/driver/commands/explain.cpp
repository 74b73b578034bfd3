#include <triode/explain.hpp>

#include "json.hpp"
#include "progress.hpp"
#include "ranks.hpp"

namespace triode::driver {
namespace {

constexpr Option everything{"--all", nullptr, "list every step and refusal, with its place"};

Json figure(const Count& symbolic, const Count& numeric) {
  const std::optional<double> number = numeric.number();
  return {{"formula", to_string(symbolic)}, {"value", number ? Json(*number) : Json()}};
}

Json figures(const Traffic& symbolic, const Traffic& numeric) {
  return {{"operations", figure(symbolic.operations, numeric.operations)},
          {"span", figure(symbolic.span(), numeric.span())},
          {"bytes", figure(symbolic.bytes, numeric.bytes)}};
}

Json document(const Explanation& explanation, const NamedTensors& inputs) {
  Json result{{"applied", Json::array()}, {"refused", Json::array()}, {"exchanges", Json::array()}};
  for (const Explanation::Event& event : explanation.events()) {
    Json item = to_json(event);
    item["minor"] = event.minor;
    result[event.verdict.refused() ? "refused" : "applied"].push_back(item);
  }
  result["before"] = figures(explanation.before(), explanation.before(inputs));
  result["after"] = figures(explanation.after(), explanation.after(inputs));
  for (const sharding::Exchange& one : explanation.exchanges(inputs))
    result["exchanges"].push_back({{"location", to_string(one.where)},
                                   {"array", one.array},
                                   {"purpose", one.purpose},
                                   {"steps", one.steps},
                                   {"bytes", one.bytes},
                                   {"most_bytes", one.most_bytes},
                                   {"most_messages", one.most_messages}});
  return result;
}

int explain(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  ReadOptions reading = line.has(option::ranks) || line.has(option::shard)
                            ? outlines_from(line, compiler, mesh_from(line, compiler.settings()))
                            : read_options_from(line);
  Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  Explanation explanation(compiler, program);
  showing("optimising", [&] {
    compiler.optimize(program, compile_options_from(line, reading), explanation.observer());
  });
  if (line.has(option::json)) {
    say_json(document(explanation, reading.inputs));
  } else {
    std::fputs(explanation.text(reading.inputs, line.has(everything)).c_str(), stdout);
  }
  return 0;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "FILE",
          "Show what optimisation does to a program, and what stands in its way",
          "Steps and refusals are grouped by source line. Operations and bytes moved follow, as\n"
          "formulas and, where inputs give the sizes, as numbers. The program is not run.\n"
          "With --ranks it also shows what they would send.\n\n"
          "  triode explain heat.py --input in.npz -D steps=100",
          with_program_options({everything, option::json, option::recipe, option::unoptimised,
                                option::ranks, option::shard}),
          explain};
}

}  // namespace triode::driver
