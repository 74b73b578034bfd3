// Tuning: searching for a recipe by measurement, and using what was found.
//
// A winner is an ordinary recipe file in the data folder's `tuned`. It belongs to one program, one
// processor and host compiler, and inputs of one size class: their bytes, to a factor of four.

#pragma once

#include <triode/triode.hpp>

namespace triode {

struct Tuning {
  /// The best so far. It starts as that of `auto`.
  Recipe recipe{};
  /// How many times as fast as `auto`'s it is.
  double gain = 1;
  /// Of one call with it.
  double seconds = 0;
  int candidates = 0;
  /// Where it is stored; empty until something beats `auto`.
  std::string path{};

  /// The latest candidate, and how it fared.
  std::string change{};
  std::string verdict{};
};

/// Tries changes to `auto`'s recipe on copies of the inputs, until `proceed` says no or none is
/// left. A candidate counts only if it gives the unoptimised program's result, and each that wins
/// is stored at once.
Tuning tune(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
            const std::function<bool(const Tuning&)>& proceed, const std::string& backend = "cpu");

/// As Compiler::compile(), but a stored winner for such inputs takes the place of `auto`, unless
/// the options have a recipe or another strategy. One that no longer applies is passed over.
Kernel compile_for(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                   const CompileOptions& options = {});

/// The program as compile_for() would have it built.
Program optimized_for(const Compiler& compiler, Program program, const NamedTensors& inputs,
                      const CompileOptions& options = {});

}  // namespace triode
