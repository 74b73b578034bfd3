#include <triode/plugin/strategy.hpp>
#include <triode/support/files.hpp>

#include "options.hpp"
#include "progress.hpp"

namespace triode::driver {
namespace {

constexpr Option graph_output{"--output", "FILE",
                              "where to write, by extension; otherwise print the graph", "-o"};
constexpr Option apply_step{"--apply", "STEP", "apply 'Name(parameter=value) [at PLACE]'", nullptr,
                            true};
constexpr Option automatic{"--auto", nullptr, "finish with the automatic optimisation"};
constexpr Option save_recipe{"--save-recipe", "FILE", "write the steps taken, for --recipe"};

CompileOptions requested(const CommandLine& line, const ReadOptions& reading,
                         const Registry& registry) {
  CompileOptions options = compile_options_from(line, reading);
  for (const std::string& text : line.all(apply_step))
    options.recipe.push_back(read_step(apply_step, text));
  if (line.has(automatic)) {
    // It was asked for by name, so here its absence is an error.
    registry.get<Strategy>(options.strategy);
  } else {
    options.strategy.clear();
  }
  return options;
}

int opt(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  ReadOptions reading = read_options_from(line);
  CompileOptions options = requested(line, reading, compiler.registry());
  if (const auto path = line.get(graph_output)) check_writable(*path, check_program_output);
  if (const auto path = line.get(save_recipe)) check_writable(*path, check_recipe_output);
  check_distinct(line, graph_output, save_recipe);

  Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  if (options.verify) options.verify = reading.inputs;
  const Recipe steps = showing("optimising", [&] { return compiler.optimize(program, options); });
  for (const Step& step : steps) std::fputs(format("applied {}\n", step).c_str(), stderr);
  report_verified(line);

  if (const auto path = line.get(graph_output)) {
    compiler.save(program, *path);
  } else {
    std::fputs(print(program, Annotations::omit).c_str(), stdout);
  }
  if (const auto path = line.get(save_recipe)) write_file(*path, print(steps));
  return 0;
}

}  // namespace

Command opt_command() {
  return {
      "opt",
      "FILE",
      "Apply chosen transformations to a program",
      "The order is --recipe, each --apply, then --auto. Steps are reported on standard error.\n"
      "'triode matches' lists the steps that apply, and 'triode plugins' their parameters.\n\n"
      "  triode opt heat.py --input in.npz --apply 'MapTiling(tile_sizes=32)' -o heat.tir",
      with_program_options(
          {graph_output, apply_step, automatic, option::recipe, save_recipe, option::verify}),
      opt};
}

}  // namespace triode::driver
