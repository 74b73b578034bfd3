// Variants: a function compiled for one kind of call.

#pragma once

#include "brevity.hpp"
#include "host.hpp"
#include "interrupts.hpp"
#include "printer.hpp"

#include <triode/profile.hpp>

namespace triode::python {

/// A call has raised and left no trace but what it has printed, and CPython is to make it afresh.
struct Replay {
  /// Setting it keeps the variant from serving any more calls.
  std::shared_ptr<bool> is_retired;
  TextPlace printed;
};

class Variant {
 public:
  /// Which exceptions become Replay. If any do, the arrays that it writes are saved before each
  /// call.
  enum class Replays : std::uint8_t {
    none,
    first_limit,  ///< As `limits` in the first call, and in later ones if that has met one.
    limits,       ///< Those for a value that compiled code cannot hold.
    all,          ///< But for an interruption.
  };

  /// What has happened since the policy last reviewed it. The GIL guards this.
  struct Tally {
    std::int64_t calls = 0;
    std::int64_t turns = 0;
    /// The review is due after so many calls. Zero means never.
    std::int64_t due = 0;
  };

  /// What an Inspection needs to compile it again. The dispatcher holds both, and outlasts any run.
  struct Maker {
    PyObject* function;
    const CompileOptions* options;
  };

  /// `values` are those of the call that the program was read for. With `counts_turns`, the kernel
  /// is that of with_turns_counted().
  Variant(Binding binding, const Program& program, Kernel kernel, const Values& values,
          Replays replays, bool counts_turns, Maker maker);

  mutable Tally tally;
  bool counts_turns() const { return counts_turns_; }
  /// As if the function had been read for the call that gave the values.
  Reading reading_for(const Values& values) const {
    return {program_, binding_, values, false, false};
  }

  const Guards& guards() const { return binding_.guards; }

  /// Both return null, having done nothing, unless the variant suits the call.
  Ref call(const Invocation& call, Values& values) const;
  Ref run(const Values& values) const;

 private:
  /// Two array parameters of which at least one is written.
  struct Pair {
    std::size_t first;
    std::size_t second;
    bool overlap;
  };

  /// A brief call has no `interruptible`.
  Ref run(const Values& values, Interruptible* interruptible) const;
  bool call_kernel(std::span<const Argument> arguments, std::span<PyObject* const> arrays,
                   const Values& values, std::vector<Result>& results, bool is_brief) const;
  /// For an Inspection that is under way.
  Profiler* profiler_for(const Values& values) const;
  std::uint64_t digest_of_sizes(const Values& values) const;
  bool is_array(std::size_t parameter) const;
  bool overlap(std::size_t first, std::size_t second, const Values& values) const;

  Binding binding_;
  Program program_;
  Kernel kernel_;
  mutable Replays replays_;
  bool counts_turns_;
  Maker maker_;
  /// The GIL guards these two. The results are empty, and kept for their memory.
  mutable Brevity brevity_;
  mutable std::vector<Result> spare_results_;
  /// The guards of the arrays and symbols among the inputs.
  std::vector<int> sized_inputs_;
  std::shared_ptr<bool> is_retired_ = std::make_shared<bool>();
  std::vector<std::size_t> saved_;
  std::vector<Pair> pairs_;
  /// Of the parameters with free strides. The program takes any, but orders its results by these.
  std::vector<std::pair<std::size_t, std::uint64_t>> inversions_;
  /// Of the sharded parameters, which the guards on their types keep as they are.
  std::map<std::size_t, Tensor> outlines_;
};

}  // namespace triode::python
