#include <triode/support/files.hpp>

#include "options.hpp"
#include "progress.hpp"

namespace triode::driver {
namespace {

constexpr Option output{"--output", "FILE", "where to write; required", "-o"};

int compile(const CommandLine& line) {
  const std::optional<std::string> path = line.get(output);
  if (!path) misuse("-o FILE is missing");
  const Compiler compiler(settings_from(line));
  ReadOptions reading = read_options_from(line);
  check_writable(*path, check_program_output);
  Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  CompileOptions options = compile_options_from(line, reading);
  const std::string extension = extension_of(*path);
  const bool for_cpu = extension == "cpp" || extension == "so";
  if (extension == "cu" || for_cpu) {
    const char* implied = for_cpu ? "cpu" : "cuda";
    if (line.get(option::backend).value_or(implied) != implied)
      misuse("a .{} file is the {} backend's, not {}'s", extension, implied, options.backend);
    options.backend = implied;
  }
  showing("optimising", [&] { compiler.optimize(program, options); });
  if (line.has(option::backend) && extension != "cu")
    program = compiler.lower(program, options.backend);
  report_verified(line);
  showing("writing", [&] { compiler.save(program, *path); });
  return 0;
}

}  // namespace

Command compile_command() {
  return {"compile",
          "FILE",
          "Optimise a program and write it as a graph, as C++ or CUDA, or as a library",
          "The output's extension chooses: .tir, .cpp, .cu, .so, or a format plugin's.\n"
          "With --backend, a graph is written as that backend receives it: for cuda, with its\n"
          "kernels and transfers.\n"
          "A library NAME.so comes with a C header, NAME.h.\n"
          "Inputs give an unannotated function its types; the program is not run.\n\n"
          "  triode compile heat.py --input in.npz -o heat.cpp",
          with_program_options(
              {output, option::backend, option::recipe, option::unoptimised, option::verify}),
          compile};
}

}  // namespace triode::driver
