// The embedding API. The driver and the Python module are thin clients of it.
//
//   triode::Compiler compiler;
//   triode::Program program = compiler.read("heat.py", {.inputs = inputs});
//   triode::NamedTensors outputs = compiler.compile(program)(inputs);
//
// Everything that a user can get wrong throws triode::Error.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include <triode/npy.hpp>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/format.hpp>
#include <triode/plugin/strategy.hpp>

namespace triode {

namespace detail {
class Trial;
}

const char* version();

struct ReadOptions {
  /// The function to compile, where the file leaves a choice.
  std::string entry{};
  /// Arguments by name. They give an unannotated function its types. A float64, int64 or bool of
  /// rank 0 acts as a Python number.
  NamedTensors inputs{};
  /// False allows faster arithmetic that rounds differently. A program is strict by default, but
  /// a .tir file says for itself, and true then overrides it.
  std::optional<bool> strict{};
  /// Those inputs that the program need not take.
  Spares spares{};
  /// With any names, the program is its gradient by those parameters; see Compiler::gradient().
  std::vector<std::string> grad{};

  /// The arguments that are neither arrays nor numbers: strings, None, tuples, lists, dicts and
  /// objects. An array or a number within one is the input that its path names, such as "grid.0" or
  /// "options.dt".
  std::map<std::string, HostValue> compounds{};

  /// As in ReadRequest. Compiler::for_any_sizes() chooses it.
  std::optional<std::set<std::string>> for_any_sizes_but{};

  /// What a format is asked, for a file at this path.
  ReadRequest request(const std::string& path) const;

  /// Removes the spare inputs that the program does not take, so that a Kernel accepts the rest.
  void drop_unused(const Program& program);
};

/// An input as a format receives it.
HostValue host_value(const Tensor& input, int handle);

struct CompileOptions {
  std::string backend = "cpu";
  /// Applied first.
  Recipe recipe{};
  /// Applied next; empty for none. "auto" is the backend's own choice.
  std::string strategy = "auto";
  /// Runs the program on the interpreter after each step, on copies of these inputs or, if there
  /// are none, on seeded ones. The first step that changes the result is an Error. See verify.hpp.
  std::optional<NamedTensors> verify{};
  /// Whether a step of the recipe may change the rounding of a strict program.
  bool departures = true;
};

/// How a .so is built.
struct ExportOptions {
  /// The least processor, as the compiler's -march names it. Empty for any of this architecture.
  std::string march{};
  /// Whose Exporter builds it.
  std::string backend = "cpu";
};

/// A compiled program. Copies share the code, and any number of threads may call it at once.
class Kernel {
 public:
  /// As it was before optimisation, which changes neither parameters nor requirements.
  const Program& program() const;
  bool from_cache() const;

  /// Runs on the inputs in place. Returns each array argument, then `__return`, or `__return_0`
  /// and so on for a tuple. A symbol that a layout implies need not be given.
  NamedTensors operator()(const NamedTensors& inputs) const;

  /// The same checks, with the results as the program returned them.
  std::vector<Result> call(const NamedTensors& inputs) const;

  /// The fast way, for a caller that has checked types, ranks and overlaps: one argument for each
  /// parameter, with null data for a symbol that a layout implies. Returns false, having done
  /// nothing, if a size or a stride does not fit.
  bool try_call(std::span<const Argument> arguments, std::vector<Result>& results) const;

 private:
  friend class Compiler;
  friend class detail::Trial;
  struct State;
  std::shared_ptr<const State> state_;
};

/// Settings, plugins and the cache. It may be used from any thread.
class Compiler {
 public:
  explicit Compiler(Settings settings = Settings::load());

  const Settings& settings() const { return settings_; }
  const Registry& registry() const { return *registry_; }

  /// By extension: .tir, or one that a format plugin provides.
  Program read(const std::string& path, const ReadOptions& options = {}) const;

  /// Of a program that returns one real number: one that returns a tuple of that number and its
  /// gradient by each named parameter. For Python, use ReadOptions::grad instead, which also
  /// follows `custom_vjp`.
  Program gradient(const Program& program, const std::vector<std::string>& names) const;

  /// Applies the recipe and then the strategy, and returns every step taken. If a step is
  /// refused, `program` is left as it was.
  Recipe optimize(Program& program, const CompileOptions& options = {},
                  const Observer& observer = {}) const;

  /// Every match of every transformation and expansion, with default parameters.
  std::vector<Candidate> matches(const Program& program) const;
  /// Those of one step, with its parameters, and at its place if it has one.
  std::vector<Candidate> matches(const Program& program, const Step& step) const;

  /// The program as the backend receives it: with its library nodes expanded and, for a GPU, with
  /// its kernels and transfers.
  Program lower(const Program& program, const std::string& backend) const;

  /// What the backend would compile for the program as it stands.
  std::string source(const Program& program, const std::string& backend = "cpu") const;

  /// Writes the program as it stands, by extension: .tir, .cpp, .cu, .so, or a format plugin's.
  void save(const Program& program, const std::string& path,
            const ExportOptions& options = {}) const;

  /// `optimised` came from read(path, reading), and serves only sizes like those of the inputs. The
  /// result runs it for those, and for all others a more general program, which `options` optimise.
  /// Its parameters include every extent of every array. An input whose sizes or value the source
  /// needs to know when it is compiled keeps its requirements.
  Program for_any_sizes(const Program& optimised, const std::string& path,
                        const ReadOptions& reading, const CompileOptions& options = {}) const;

  /// Optimises and builds, unless the cache has the result.
  Kernel compile(const Program& program, const CompileOptions& options = {}) const;

 private:
  Settings settings_;
  std::shared_ptr<const Registry> registry_;
};

}  // namespace triode
