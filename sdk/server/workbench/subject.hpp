// The program that the workbench is looking at, and its arguments.
//
// A source has `files`, the `name` of the main one, and perhaps an `entry`. Its arguments come from
// the first of these that has them:
//
//   `arguments`     text such as "u = float64[512, 512], steps = 20"; arrays are filled from a seed
//   `data`          what the server was given with --input
//   inputs()        a function in the file that returns them; Triode compiles it like any other
//   the types       of a graph or a typed program, with sizes that make about a million elements

#pragma once

#include "example.hpp"
#include "worker.hpp"

namespace triode::server {

class Subject {
 public:
  /// Runs nothing. Throws Error if the program cannot be read.
  Subject(const Task& task, const Json& source);

  const Program& program() const { return read_.program; }
  /// The arguments' types and sizes. Their elements are not to be read.
  const NamedTensors& outlines() const { return read_.outlines; }
  /// With their elements. This may run inputs().
  NamedTensors inputs() const;

  struct Version {
    Program program;
    /// How many of the steps apply, and why the next does not.
    std::size_t taken = 0;
    std::optional<Error> refusal{};
  };

  /// The program after as many of the steps as apply. Earlier answers are kept in the cache.
  Version version(const Json& steps) const;
  /// Throws Error unless all do.
  Program after(const Json& steps) const;

 private:
  struct Reading {
    Program program{};
    NamedTensors outlines{};
    std::optional<Example> example{};
  };

  void read(const Json& source);
  /// From `data`, but for those that `arguments` replaces.
  NamedTensors stored(const Portion& portion) const;

  const Task& task_;
  std::string data_;
  NamedTensors described_;
  Reading read_;
};

/// Whether a function could not be read for want of its arguments' types.
bool lacks_arguments(const Error& error);

/// For a program whose parameters have types.
NamedTensors seeded_inputs(const Program& program);

}  // namespace triode::server
