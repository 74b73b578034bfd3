#include <filesystem>

#include <triode/ir/memory.hpp>
#include <triode/tune.hpp>

#include "options.hpp"

namespace triode::driver {
namespace {

constexpr Option output{"--output", "FILE",
                        "write the results: OUT.npz, or OUT.npy if there is one", "-o"};
constexpr std::int64_t shown_elements = 6;

Scalar element(const Tensor& tensor, std::int64_t position) {
  return Scalar::load(tensor.dtype, element_at(tensor, position));
}

std::string summary(const Tensor& tensor) {
  if (tensor.rank() == 0) return format("{} = {}", numpy_name(tensor.dtype), element(tensor, 0));
  std::vector<std::string> elements;
  for (std::int64_t k = 0; k < tensor.size(); ++k) {
    if (k == shown_elements / 2 && tensor.size() > shown_elements) {
      elements.emplace_back("...");
      k = tensor.size() - shown_elements / 2;
    }
    elements.push_back(to_string(element(tensor, k)));
  }
  return format("{}[{}] = [{}]", numpy_name(tensor.dtype), join(tensor.shape), join(elements));
}

/// The names of what the program returns or, if that is nothing, of the arguments that it writes.
std::vector<std::string> result_names(const Program& program) {
  std::size_t returned = 0;
  walk(program.body, [&](const Op& op) {
    const auto* results = op.as<Return>();
    if (results == nullptr) return;
    const auto has_value = [](const Return::Item& item) { return item.array || item.scalar; };
    returned = std::max<std::size_t>(returned, std::ranges::count_if(results->items, has_value));
  });
  std::vector<std::string> names(returned, "__return");
  if (returned == 0)
    for (const Container& written : program.body.effects().writes) names.push_back(written.name());
  return names;
}

/// Asked before the run, so that none is wasted.
std::string only_result(const Program& program) {
  const std::vector<std::string> names = result_names(program);
  if (names.size() != 1)
    fail("an .npy file holds one array, and '{}' has {} results; write to an .npz file",
         program.name, names.size());
  return names.front();
}

void write_only_result(const std::string& path, const std::string& name,
                       const NamedTensors& outputs) {
  // The one value in a tuple is numbered.
  for (const auto& [found, tensor] : outputs)
    if (found == name || found.starts_with("__return_")) return write_npy(path, tensor);
  fail("the program returned None, so there is nothing to write to '{}'", path);
}

int run(const CommandLine& line) {
  const std::optional<std::string> path = line.get(output);
  const std::string extension = std::filesystem::path(path.value_or("")).extension();
  if (!extension.empty() && extension != ".npz" && extension != ".npy")
    misuse("--output takes an .npz or .npy file, not '{}'", *path);
  const Compiler compiler(settings_from(line));
  const ReadOptions reading = read_options_from(line);
  if (path) check_writable(*path);

  const Program program = compiler.read(line.operand, reading);
  const std::string only = extension == ".npy" ? only_result(program) : "";
  const Kernel kernel =
      compile_for(compiler, program, reading.inputs, compile_options_from(line, reading));
  report_verified(line);
  const NamedTensors outputs = kernel(reading.inputs);

  if (!path) {
    for (const auto& [name, tensor] : outputs) say("{}: {}", name, summary(tensor));
  } else if (only.empty()) {
    write_npz(*path, outputs);
  } else {
    write_only_result(*path, only, outputs);
  }
  return 0;
}

}  // namespace

Command run_command() {
  return {"run",
          "FILE",
          "Compile a program and run it",
          "OUT.npz holds each array argument after the call, and __return (or __return_0, ...).\n"
          "Without --output, a summary of those is printed.\n\n"
          "  triode run heat.py --input in.npz -D steps=100 --output out.npz",
          with_program_options({output, option::backend, option::recipe, option::unoptimised,
                                option::threads, option::verify}),
          run};
}

}  // namespace triode::driver
