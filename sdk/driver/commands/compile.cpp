#include "options.hpp"

namespace triode::driver {
namespace {

constexpr Option output{"--output", "FILE", "where to write; required", "-o"};

int compile(const CommandLine& line) {
  const std::optional<std::string> path = line.get(output);
  if (!path) misuse("-o FILE is missing");
  const Compiler compiler(settings_from(line));
  const ReadOptions reading = read_options_from(line);
  check_writable(*path);
  Program program = compiler.read(line.operand, reading);
  compiler.optimize(program, compile_options_from(line, reading));
  report_verified(line);
  compiler.save(program, *path);
  return 0;
}

}  // namespace

Command compile_command() {
  return {"compile",
          "FILE",
          "Optimise a program and write it as a graph, as C++ or as a library",
          "The output's extension chooses: .tir, .cpp, .so, or one that a format plugin provides.\n"
          "A library NAME.so comes with a C header, NAME.h.\n"
          "Inputs give an unannotated function its types; the program is not run.\n\n"
          "  triode compile heat.py --input in.npz -o heat.cpp",
          with_program_options({output, option::recipe, option::unoptimised, option::verify}),
          compile};
}

}  // namespace triode::driver
