// From a program to a kernel: recipe, strategy, expansion, backend, cache.
//
// The key describes the program before optimisation, together with everything that decides what
// optimisation makes of it. So a hit runs no transformation and loads none of their libraries.

#include <triode/plugin/blame.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/interruption.hpp>
#include <triode/triode.hpp>

#include "../call/kernel_state.hpp"
#include "../call/sources.hpp"
#include "../sharding/distributed.hpp"
#include "stopwatch.hpp"

namespace triode {
namespace {

using Loaded = std::shared_ptr<const Executable>;

class Pipeline {
 public:
  Pipeline(const Compiler& compiler, const Program& program, const CompileOptions& options,
           const Settings& settings)
      : compiler_(compiler),
        settings_(settings),
        program_(program),
        options_(options),
        watch_(program.name),
        backend_(compiler.registry().get<Backend>(options.backend)),
        cache_(compiler.settings().cache_dir, compiler.settings().cache_limit_mb << 20),
        key_(key()) {}

  /// Null on a miss.
  Loaded recall() {
    Loaded executable = load_entry(cache_.find(key_));
    watch_.lap(executable ? "cache hit" : "cache miss");
    return executable;
  }

  Loaded make() {
    const std::string artefact = build();
    Loaded executable = load_entry(cache_.store(key_, artefact));
    if (!executable) executable = load_copy(artefact);
    watch_.lap("stored and loaded");
    return executable;
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> ask(const Action& action) const {
    return on_behalf_of(Backend::kind, options_.backend, action);
  }

  Loaded load(const std::string& path) const {
    return ask([&] { return backend_.load(path, settings_); });
  }

  /// The text keeps its annotations, because the code reports errors by source position.
  Digest key() const {
    return Digest()
        .add(version())
        .add(print(program_, Annotations::keep))
        .add(print(options_.recipe))
        .add(options_.strategy)
        .add(options_.departures ? "" : "no departures")
        .add(compiler_.registry().fingerprint())
        .add(options_.backend)
        .add(ask([&] { return backend_.fingerprint(compiler_.settings()); }));
  }

  std::string build() {
    verify(program_);
    Program program = program_;
    const Recipe steps = compiler_.optimize(program, options_);
    watch_.lap(format("applied {} steps", steps.size()));
    program = compiler_.lower(program, options_.backend);
    watch_.lap("expanded");
    std::string artefact = ask([&] { return backend_.build(program, compiler_.settings()); });
    watch_.lap("built");
    return artefact;
  }

  /// Another process may have evicted the entry, or its file system may forbid execution.
  Loaded load_entry(const std::optional<std::string>& path) const {
    try {
      return path ? load(*path) : nullptr;
    } catch (const Error& error) {
      log::at(log::Level::info, "ignoring '{}': {}", *path, error.diagnostic().message);
      return nullptr;
    }
  }

  /// Named by the key, since the loader takes a path that it has seen to mean the same code.
  Loaded load_copy(const std::string& artefact) const {
    const TemporaryFolder folder;
    const std::string path = format("{}/{}", folder.path(), key_.hex());
    write_file(path, artefact);
    return load(path);
  }

  const Compiler& compiler_;
  const Settings& settings_;
  const Program& program_;
  const CompileOptions& options_;
  detail::Stopwatch watch_;
  const Backend& backend_;
  Cache cache_;
  Digest key_;
};

}  // namespace

Kernel Compiler::compile(const Program& program, const CompileOptions& options) const {
  const ForkGuard guard;
  const auto& backend = registry().get<Backend>(options.backend);
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || array->place().empty()) continue;
    if (backend.capabilities().device != array->place())
      fail(
          "'{}' lies in {} memory, which the {} backend does not reach; pass a copy on the host, "
          "or use backend 'cuda'",
          *array, array->place(), options.backend);
    if (options.verify)
      fail("'{}' lies in {} memory; verify with a copy on the host", *array, array->place());
  }
  bool cached = false;
  const auto make = [&](const Settings& settings) {
    Pipeline pipeline(*this, program, options, settings);
    // A hit would take no step, and so verify none.
    const Loaded known = options.verify ? nullptr : pipeline.recall();
    cached = known != nullptr;
    return cached ? known : detail::showing_source(program, [&] { return pipeline.make(); });
  };
  const Program seen = sharding::detail::as_callers_see(program);
  Loaded executable = mesh_of(seen).empty()
                          ? make(settings_)
                          : sharding::detail::make_on_every_rank(seen, settings_, make);
  Kernel kernel;
  kernel.state_ = std::make_shared<const Kernel::State>(
      Kernel::State{seen, detail::implied_symbols(seen), std::move(executable), cached});
  return kernel;
}

}  // namespace triode
