// The arguments that a file's own inputs() returns.
//
// It may return arrays, numbers, strings and None, also within tuples, lists and dicts. Triode
// compiles it, so their types and shapes are known without running it.

#pragma once

#include <triode/triode.hpp>

namespace triode::server {

class Example {
 public:
  static constexpr auto function = "inputs";

  /// Reads inputs(), and the entry for what that returns. `given` takes the place of its namesakes.
  Example(const Compiler& compiler, const std::string& file, const ReadOptions& given);

  /// The entry.
  const Program& program() const { return program_; }
  /// Of the entry's parameters that inputs() provides. Their elements are not to be read.
  NamedTensors outlines() const;
  /// Runs inputs().
  NamedTensors values(const Compiler& compiler) const;

 private:
  /// A parameter, and which of the items that inputs() returns it is.
  struct Use {
    std::string parameter;
    std::size_t item;
  };

  Program maker_;
  Program program_;
  /// For each item that is an array or a number.
  std::vector<Tensor> outlines_;
  std::vector<Use> uses_;
};

}  // namespace triode::server
