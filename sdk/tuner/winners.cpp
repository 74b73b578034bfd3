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

/// Calls `use` with the options of a stored winner, or else with those that were given.
template <class Use>
auto with_winner(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                 const CompileOptions& options, const Use& use) {
  if (!options.recipe.empty() || options.strategy != CompileOptions{}.strategy || options.verify ||
      !mesh_of(program).empty() || compiler.settings().data_dir.empty() ||
      !is_there(folder_of(compiler)))
    return use(options);
  const std::string path = detail::winner_path(compiler, program, inputs, options.backend);
  try {
    if (is_there(path)) {
      log::at(log::Level::info, "using the tuned recipe {}", path);
      return use({.backend = options.backend,
                  .recipe = parse_recipe(read_source(path)),
                  .strategy = "",
                  .departures = false});
    }
    log::at(log::Level::debug, "no tuned recipe at {}", path);
  } catch (const Error& error) {
    log::at(log::Level::warn, "passing over the tuned recipe {}: {}", path,
            error.diagnostic().message);
  }
  return use(options);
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
  return with_winner(compiler, program, inputs, options,
                     [&](const CompileOptions& best) { return compiler.compile(program, best); });
}

Program optimized_for(const Compiler& compiler, Program program, const NamedTensors& inputs,
                      const CompileOptions& options) {
  with_winner(compiler, program, inputs, options,
              [&](const CompileOptions& best) { return compiler.optimize(program, best); });
  return program;
}

}  // namespace triode
