// Testing transformations and expansions against the interpreter.
//
// Each is applied at every match, with default, advised and varied parameters, in bundled programs,
// in seeded random ones, and in what random sequences of other steps make of both. The first
// program that a step gets wrong is shrunk to a counterexample.

#pragma once

#include <functional>

#include <triode/verify.hpp>

namespace triode {

struct PluginCheckOptions {
  std::uint64_t seed = 1;
  int random_programs = 100;
  /// Transformations that sequences leave out.
  std::vector<std::string> excluded{};
  /// Programs of your own, for patterns and library nodes that the others lack.
  std::vector<Program> programs{};
  /// Told before a plugin's code runs, since a crash there leaves nothing to return.
  std::function<void(const std::string& name, const std::string& program)> before{};
};

struct Counterexample {
  Program program;
  Step step;
  /// What the step made of it, unless the step threw or left an invalid graph.
  std::optional<Program> result;
  Difference difference;
};

struct Finding {
  std::string name;
  std::size_t matches = 0;
  /// The rewrites that were run and compared. With none, nothing has been shown.
  std::size_t rewrites = 0;
  std::optional<Counterexample> counterexample{};
};

/// One finding for each name, in order, then one for each other step that proved wrong on the way.
std::vector<Finding> check_plugins(const Compiler& compiler, const std::vector<std::string>& names,
                                   const PluginCheckOptions& options = {});

/// What has come of trying an extension that is no step.
struct Trials {
  Manifest::Entry entry;
  /// With none, nothing has been shown, and `hint` says what would test it.
  std::size_t count = 0;
  std::string hint{};
  /// What it got wrong first, and on which program.
  std::optional<std::string> fault{};
};

struct ExtensionCheckOptions : PluginCheckOptions {
  /// Programs that use functions, routines, value types or a format, which no bundled one does.
  std::vector<std::string> files{};
  ReadOptions reading{};
  /// Whether executors may start jobs, which may reach other machines.
  bool starts_jobs = true;
};

/// Holds a backend, a strategy, a format, a lowering or a scalar function to the interpreter. It
/// runs a job through an executor and loads what an exporter builds. Any other kind is credited
/// with each of the files that needs it, and that does the same interpreted and compiled.
std::vector<Trials> check_extensions(const Compiler& compiler,
                                     const std::vector<Manifest::Entry>& entries,
                                     const ExtensionCheckOptions& options = {});

/// A small, well-defined program that depends on the seed alone.
Program random_program(std::uint64_t seed);

}  // namespace triode
