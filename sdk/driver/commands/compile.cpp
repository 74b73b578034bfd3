#include <triode/plugin/exporter.hpp>
#include <triode/support/files.hpp>

#include "options.hpp"
#include "progress.hpp"

namespace triode::driver {
namespace {

constexpr Option output{"--output", "FILE", "where to write; required", "-o"};
constexpr Option march{"--march", "CPU",
                       "the least processor for a .so, such as native; by default any"};

int compile(const CommandLine& line) {
  const std::optional<std::string> path = line.get(output);
  if (!path) misuse("-o FILE is missing");
  const Compiler compiler(settings_from(line));
  ReadOptions reading = read_options_from(line);
  check_writable(*path, check_program_output);
  Program program = showing("reading", [&] { return read_program(line, compiler, reading); });
  CompileOptions options = compile_options_from(line, reading);
  const std::string extension = extension_of(*path);
  if (extension == "cu" || extension == "cpp") {
    const char* implied = extension == "cpp" ? "cpu" : "cuda";
    if (line.get(option::backend).value_or(implied) != implied)
      misuse("a .{} file is the {} backend's, not {}'s", extension, implied, options.backend);
    options.backend = implied;
  }
  const bool is_library = extension == "so";
  const std::vector<std::string> exporters = compiler.registry().names<Exporter>();
  if (is_library && std::ranges::count(exporters, options.backend) == 0)
    misuse("a .so file is the {} backend's, not {}'s", join(exporters, " or "), options.backend);
  if (line.has(march) && !is_library) misuse("--march is for a .so file");

  showing("optimising", [&] { compiler.optimize(program, options); });
  if (is_library) {
    program = showing("generalising", [&] {
      return compiler.for_any_sizes(program, line.operand, reading, options);
    });
  } else if (line.has(option::backend) && extension != "cu") {
    program = compiler.lower(program, options.backend);
  }
  report_verified(line);
  showing("writing", [&] {
    compiler.save(program, *path, {line.get(march).value_or(""), options.backend});
  });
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
          "A library NAME.so serves all sizes. It comes with a C header, with files for CMake and\n"
          "pkg-config, and with the libraries that it needs.\n"
          "Inputs give an unannotated function its types; the program is not run.\n\n"
          "  triode compile heat.py --input in.npz -o heat.cpp",
          with_program_options({output, march, option::backend, option::recipe, option::unoptimised,
                                option::verify}),
          compile};
}

}  // namespace triode::driver
