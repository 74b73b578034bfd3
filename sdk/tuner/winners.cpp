#include "winners.hpp"

#include <bit>
#include <filesystem>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

namespace triode {
namespace {

std::string folder_of(const Compiler& compiler) { return compiler.settings().data_dir + "/tuned"; }

bool is_there(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

}  // namespace

std::string detail::winner_path(const Compiler& compiler, const Program& program,
                                const NamedTensors& inputs, const std::string& backend) {
  std::uint64_t bytes = 0;
  for (const auto& [name, tensor] : inputs)
    if (tensor.rank() > 0) bytes += tensor.size() * size_of(tensor.dtype);
  const std::string machine =
      compiler.registry().get<Backend>(backend).fingerprint(compiler.settings());
  const Digest key = Digest().add(print(program, Annotations::omit)).add(backend).add(machine);
  return format("{}/{}-{}.recipe", folder_of(compiler), key.hex(), std::bit_width(bytes) / 2);
}

Kernel compile_for(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                   const CompileOptions& options) {
  if (!options.recipe.empty() || options.strategy != CompileOptions{}.strategy || options.verify ||
      !mesh_of(program).empty() || compiler.settings().data_dir.empty() ||
      !is_there(folder_of(compiler)))
    return compiler.compile(program, options);
  const std::string path = detail::winner_path(compiler, program, inputs, options.backend);
  try {
    if (is_there(path)) {
      log::at(log::Level::info, "using the tuned recipe {}", path);
      return compiler.compile(program, {.backend = options.backend,
                                        .recipe = parse_recipe(read_source(path)),
                                        .strategy = "",
                                        .departures = false});
    }
    log::at(log::Level::debug, "no tuned recipe at {}", path);
  } catch (const Error& error) {
    log::at(log::Level::warn, "passing over the tuned recipe {}: {}", path,
            error.diagnostic().message);
  }
  return compiler.compile(program, options);
}

}  // namespace triode
