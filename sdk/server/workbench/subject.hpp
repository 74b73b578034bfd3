// The program that the workbench is looking at, and its arguments.
//
// A source has `files`, the `name` of the main one, and perhaps an `entry`. Its arguments come from
// the first of these that has them:
//
//   `arguments`     the text that Described reads; its arrays are filled from a seed
//   `data`          what the server was given with --input
//   inputs()        a function in the file that returns them; Triode compiles it like any other
//   the types       of a graph or a typed program, with sizes that make about a million elements
//
// If the source has a `graph`, Python has read the function already, and the files are only shown.

#pragma once

#include "arguments.hpp"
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
  };

  Reading read(driver::Elements elements) const;

  const Task& task_;
  const Json& source_;
  Reading read_;
};

/// Writes the source's files into the working folder.
void unpack(const Json& source);

/// The source's `entry`, its `data` as spares, and the arrays and numbers that replace those.
ReadOptions given_in(const Json& source, const Described& described, driver::Elements elements);

/// For a program whose parameters have types.
NamedTensors seeded_inputs(const Program& program);

}  // namespace triode::server
