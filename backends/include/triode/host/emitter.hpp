// Prints a program as C++ for the host.
//
// A map or reduce that is scheduled for threads becomes a task, a function over a part of its
// range, which the runtime shares out when the work is large enough. Its pointers are `restrict`
// where the alias analysis allows. schedule.hpp has the options that decide this.

#pragma once

#include <string>
#include <vector>

#include <triode/analysis/safepoints.hpp>
#include <triode/host/compiler.hpp>
#include <triode/host/schedule.hpp>

#include <triode/cfamily/statements.hpp>

namespace triode::host {

using cfamily::stored;

/// What generated code needs before it: everything, or what follows another target's functions.
std::string prelude();
std::string prelude_after_arithmetic();

/// The number of points of a rectangular nest.
Sym points_of(const Nest& nest);
/// The nest over the points numbered from `begin` to `end`, and the number of its present point. It
/// has one dimension, or two if it must go row by row.
std::pair<Nest, Sym> run_of(Nest nest, const Sym& begin, const Sym& end);
/// With its last dimension running on through those before it, as far as each row starts in memory
/// where the last one ends. Its subscripts may then pass their axes' ends, so it is only for
/// printing.
Nest with_rows_joined(Nest map);
/// How many points along `index` fill the widest vector with the narrowest type of the body.
int points_per_vector(const Region& body, const Symbol& index);
/// The type of one of the nest's pairwise sums, if it has any. They all have the same tree.
std::optional<DType> tree_of(const Nest& nest);

/// On its own, it takes every container to lie in the host's memory and ignores a GPU's
/// schedules, so that a graph which was shaped for one runs here too.
class Emitter : public cfamily::Statements {
 public:
  Emitter(const Program& program, const Aliases& aliases);

  /// Without the prelude. Only one of the two can be called.
  std::string program() { return pieces().text(); }
  Source pieces();

 protected:
  // statements.cpp
  void declare(const Container& local, const Region& owner, const Span& span) override;
  void release(const Container& local) override;
  void foreign(const Call& call, const Span& span) override;
  void carry(const Carry& carry) override;
  void results(const Return& results) override;
  void raise(std::string_view exception, std::string_view message, const Span& span,
             const std::vector<Expr>& values) override;
  std::string operand(const Window& window, const Span& span) const;
  /// The last fields of a triode_failure.
  static std::string position(const Span& span);

  // functions.cpp
  void invoke(const Invoke& invoke, const Span& span) override;
  /// Prints the body of one of the program's functions.
  virtual void function_body(const Region& body) { region(body); }

  // nests.cpp
  void nest(const Op& op) override;
  /// With NumPy's tree for a pairwise sum. Without accumulators, nothing is marked for the
  /// vectoriser.
  void on_this_thread(const Nest& nest, const Accumulators* accumulators);
  void loops(const Nest& nest, std::size_t first, const Accumulators* accumulators);

  // pairwise.cpp
  /// As loops(), over the points numbered from `from` to `to`, which must be a subtree.
  void pairwise_loops(const Nest& nest, const Sym& from, const Sym& to,
                      const Accumulators* accumulators);

  // interrupts.cpp
  void statement(const Op& op) override;
  /// At the start of an iteration: returns from the function if the call has been interrupted.
  void poll(const Region& body, std::size_t level = 0);
  /// The test for that at a safepoint.
  virtual std::string pause(const Region&) const { return "safepoint(call)"; }
  /// At the top of the loop over one dimension. Says whether it did.
  bool poll_if_long(const Nest& nest, std::size_t level);

  // emitter.cpp
  virtual bool is_on_device(const Container&) const { return false; }
  /// Prints the entry point's call of the body, with whatever must surround it.
  virtual void call_body(const std::string& invocation) { out_.line("{}", invocation); }

  /// The variable that holds each allocation.
  std::map<Container, std::string> storage_;
  std::string functions_;

 private:
  struct Signature {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
  };

  std::string storage(const Container& container) const;
  std::string declare_routine(const std::string& symbol);
  std::string scalar(const Expr& value) const;

  void vector_loop(const Nest& nest, const Accumulators& accumulators);
  void lanes(const Nest& nest, const Accumulators& accumulators);

  // vector_maps.cpp
  void vector_map(const Nest& map);

  // tasks.cpp
  struct Task {
    std::string name;
    /// The variables that hold its operands, and each accumulator's value for each chunk.
    std::string operands;
    std::vector<std::string> parts;
  };

  void parallel_map(const Op& op);
  void parallel_reduce(const Op& op, const Accumulators& accumulators);
  /// Defines the task over the first `split` dimensions, and here its variables.
  Task outline(const Op& op, std::size_t split, const Accumulators& accumulators);

  Signature signature(const Effects& effects, const Accumulators* accumulators) const;
  void entry(const std::string& body, const Signature& signature);

  // functions.cpp
  void define_functions();
  std::string prototype(const Program& function);

  Safepoints safepoints_;
  /// By symbol.
  std::map<std::string, std::string> routines_;
  /// By the name in the graph.
  std::map<std::string, std::string> function_names_;
  /// Within a function, the references through which it gives its results.
  std::optional<std::vector<std::string>> results_;
  std::vector<std::string> tasks_;
  /// Whether `functions_` holds foreign text, which may define what must be defined only once.
  bool has_foreign_declarations_ = false;
  bool in_parallel_ = false;
  /// A counted loop around this place, in the same function, polls.
  bool polled_ = false;
  /// Something printed since this was last cleared can fail.
  bool may_fail_ = false;
};

}  // namespace triode::host
