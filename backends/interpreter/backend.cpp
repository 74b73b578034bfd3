// The interpreter as a backend. What it builds is the text form, ended by a NUL.

#include <dlfcn.h>

#include <triode/plugin/backend.hpp>
#include <triode/plugin/routine.hpp>
#include <triode/plugin/scalar_function.hpp>
#include <triode/support/files.hpp>

#include "machine.hpp"

namespace triode::interpreter {
namespace {

/// A cached program may name the runtime of a tree that has since been copied, so one that is
/// already loaded comes first. No library is unloaded.
triode_routine* find_routine(const std::string& symbol, const std::string& library) {
  void* address = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (void* handle = address != nullptr ? nullptr : dlopen(library.c_str(), RTLD_NOW))
    address = dlsym(handle, symbol.c_str());
  if (address == nullptr) fail("the routine {} cannot be loaded: {}", symbol, dlerror());
  return reinterpret_cast<triode_routine*>(address);
}

class Interpreted final : public Executable {
 public:
  Interpreted(Program program, std::optional<std::uint64_t> seed)
      : program_(std::move(program)), seed_(seed) {
    for (const auto& [symbol, library] : resolved_routines(program_))
      routines_[symbol] = find_routine(symbol, library);
  }

  bool run(std::span<const Argument> arguments, std::vector<Result>& results) const override {
    return interpreter::run(program_, routines_, arguments, results, seed_);
  }

 private:
  Program program_;
  Routines routines_;
  std::optional<std::uint64_t> seed_;
};

class Base : public Backend {
 public:
  explicit Base(std::optional<std::uint64_t> seed) : seed_(seed) {}

  Capabilities capabilities() const override { return {.routines = true, .reference = true}; }
  std::string source(const Program& program) const override { return print(program); }
  std::string fingerprint(const Settings&) const override { return ""; }

  std::string build(const Program& program, const Settings&) const override {
    return print(program) + '\0';
  }

  std::shared_ptr<const Executable> load(const std::string& path,
                                         const Settings& settings) const override {
    // Few programs have a plugin's function, so the plugins are not looked for until one is met.
    std::optional<Registry> registry;
    const auto find = [&](std::string_view name) {
      return functions_of(registry ? *registry : registry.emplace(settings))(name);
    };
    const std::string bytes = read_file(path);
    return std::make_shared<Interpreted>(parse(bytes.substr(0, bytes.find('\0')), find), seed_);
  }

 private:
  std::optional<std::uint64_t> seed_;
};

struct InOrder final : Base {
  static constexpr auto name = "interpreter";
  static constexpr auto help = "Runs the graph directly, checking every access";
  InOrder() : Base(std::nullopt) {}
};

struct Shuffled final : Base {
  static constexpr auto name = "shuffled";
  static constexpr auto help = "The interpreter, running each map's iterations in a random order";
  Shuffled() : Base(1) {}
};

TRIODE_PLUGIN(InOrder)
TRIODE_PLUGIN(Shuffled)

}  // namespace
}  // namespace triode::interpreter
