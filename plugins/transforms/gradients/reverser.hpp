// Writes the two sweeps of one region. What is run again in the reverse sweep, such as a loop whose
// tape would be long, gets a Reverser of its own there.

#pragma once

#include "storage.hpp"
#include "tape.hpp"

namespace triode::gradients {

/// What the Reversers of one function have in common.
struct Adjoints {
  /// Makes the problem's region ready to be reversed.
  Adjoints(const Problem& problem, Context& shared);

  Context& context;
  Aliases aliases;
  Region region;
  Activity active;
  Shadows shadows;
  Storage storage;
};

class Reverser {
 public:
  struct Options {
    Region later{};
    /// The reverse sweep must leave the tape as it is.
    bool repeats = false;
    bool is_in_map = false;
  };

  struct Both {
    Draft forward;
    Sweep backward;
  };

  Reverser(Adjoints& adjoints, const Region& region, const Facts& facts, Options options);

  /// The forward sweep holds the tape. The adjoints of outer containers are left to the caller,
  /// which may put `seeds` before the reverse sweep and `harvest` after it.
  Both run(const Region& seeds = {}, const std::function<void(Sweep&)>& harvest = {});
  /// Declares the adjoint of a container, and starts it from zero where that is needed.
  void start_adjoint(const Container& original, Sweep& backward);

 private:
  struct Reversed {
    Region forward;
    Region backward;
    Tape::Frame frame;
  };

  // reverse.cpp
  static void interleave(Tape::Frame& frame, const std::vector<Region>& parts, Draft& out);
  Reversed reverse_body(const Op& owner, const Region& body, const Facts& facts,
                        std::optional<Tape::Block> block = {});
  void reverse_ops(std::vector<Region>& forward, Sweep& backward);
  bool matters(const Op& op) const;
  /// Each adds to the reverse sweep, and returns what stands for the operation in the forward one.
  Region reverse(const Op& op, Sweep& backward);
  Region reverse_branch(const Op& op, Sweep& backward);
  Region reverse_unordered(const Op& op, Sweep& backward);

  // reverse_statements.cpp
  void reverse_tasklet(const Op& op, Sweep& backward);
  void reverse_carry(const Op& op, Sweep& backward);
  void reverse_call(const Op& op, Sweep& backward);
  void reverse_custom_rule(const Op& op, Sweep& backward);
  void reverse_invoke(const Op& op, Sweep& backward);
  using Shares = std::vector<std::pair<Memlet, Expr>>;
  Shares distribute(const Expr& expr, const Expr& adjoint, const Recall& recall, Draft& out);
  bool should_keep_slopes(const Expr& value);
  bool is_first_write(const Memlet& target);

  // reverse_loops.cpp
  Region reverse_loop(const Op& op, Sweep& backward);
  void note_plan(const Op& loop, LoopPlan plan);
  Op as_it_ran(const Op& loop, Draft& out);
  bool can_run_again(const Op& loop, const Region& code);
  void replay(const Op& loop, Sweep& backward);

  // replay.cpp
  /// Lets `code` run in the reverse sweep on what the present operation started from. It gets its
  /// own copy of all that it writes, unless `is_exempt` says so of the root.
  Remap isolate(const Region& code, const std::function<bool(const Container&)>& is_exempt,
                Draft& out);
  /// Uninitialised storage that takes the place of a root, and of the views of it that `code` uses.
  Container stand_in(const Container& root, const Region& code, Remap& remap, Draft& out);
  void take_place(const Container& copy, const Container& original,
                  std::function<Index(const Index&)> index = {});

  // checkpoints.cpp
  Region checkpoint(const Op& loop, std::int64_t budget, Sweep& backward);

  Adjoints& adjoints_;
  Context& context_;
  Options options_;
  Tape tape_;
};

/// What a region touches outside itself, as windows that can be copied one by one.
std::vector<Window> operands_of(const Region& code);

/// In MiB, for the checkpoints and the tape of one loop.
inline constexpr int default_memory = 1536;

/// The function that takes the parameters of `original`, an adjoint for each inexact array among
/// them, and one for each inexact result. It returns those of the inexact scalar parameters.
std::string adjoint_function(const std::string& original, Context& context);

}  // namespace triode::gradients
