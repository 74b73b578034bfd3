// Prints a nest as a kernel.
//
// Where a team works on a point, all its threads run the body in step and hold the same scalars.
// The leader alone writes memory, except in the nests that the team shares out. Barriers are not
// in the graph: one is printed wherever a statement may meet memory that another has touched since
// the last, so a transformation cannot forget one.

#pragma once

#include <triode/cfamily/statements.hpp>
#include "early_loads.hpp"
#include "reductions.hpp"
#include "schedules.hpp"

namespace triode::cuda {

/// What a failed check raises. Its number is its position among the program's.
struct Failure {
  std::string exception;
  std::string message;
  Span span;
  std::vector<DType> values;
};

/// A kernel's text, and what the host must know to launch it.
struct Kernel {
  /// A temporary of each thread or team, all in one allocation.
  struct Slab {
    Container local;
    Sym elements;
    bool per_team;
  };

  std::string text;
  /// The parameters are the origin and the context if they are used, and then these three.
  bool uses_context = false;
  std::vector<Symbol> symbols;
  std::vector<Container> containers;
  std::vector<Slab> slabs;
  /// What a team needs of shared memory to keep its slabs there instead, or 0 if it cannot.
  Sym shared_bytes = 0;

  /// A function of prelude/launch.hpp that gives the shape, and its arguments.
  std::string shape;
  std::vector<Sym> sizes;
  bool reduces = false;
  /// Each block adds to a copy of a histogram, so there should be few of them.
  bool tallies = false;
  /// No thread strides, so the launches must cover the whole shape. Each is told its origin.
  bool is_covered = false;
};

class KernelEmitter final : cfamily::Statements {
 public:
  /// `guarded` says that some kernel of the program may fail.
  KernelEmitter(const Program& program, const Aliases& aliases, std::vector<Failure>& failures,
                bool guarded);

  Kernel emit(const Op& op, const std::string& name) &&;

 private:
  struct Total : Reductions::Total {
    std::string variable;
  };
  /// Shared memory that has been touched since the last barrier.
  struct Pending {
    FlatSet<Container> reads;
    FlatSet<Container> writes;
  };
  /// The first point that a thread or team takes, and how far it strides from there.
  struct Share {
    std::string first;
    std::string step;
  };

  // kernel_emitter.cpp
  std::vector<std::string> parameters(const Op& op);
  void in_order(const Nest& nest);
  void by_threads(const Op& op);
  void by_leaves(const Op& op);
  void by_teams(const Nest& nest, const Schedule& schedule);
  /// Opens loops in which this thread or team visits its share of the points. Returns how many.
  int open_share(std::span<const Dim> dims, const Share& share);
  /// The most points that open_share() deals out, if the host can tell.
  std::optional<Sym> share_size(std::span<const Dim> dims) const;
  void close_share(std::size_t dims, int blocks);
  /// The whole of a thread's share of the points. Returns how many of them it takes at a time.
  int run_share(std::span<const Dim> dims, const Region& body, const Share& share);
  void declare_early(const EarlyLoads& early, const std::string& slot);
  void load_early(const EarlyLoads& early);
  void open_totals(const Reductions& reductions);
  void open_tally(const Container& totals);
  void close_grid_totals();

  // kernel_statements.cpp
  void declare(const Container& local, const Region& owner, const Span& span) override;
  void tasklet(const Tasklet& tasklet) override;
  void foreign(const Call& call, const Span& span) override;
  void carry(const Carry& carry) override;
  void results(const Return& results) override;
  void raise(std::string_view exception, std::string_view message, const Span& span,
             const std::vector<Expr>& values) override;
  void update(const Memlet& target, Prim prim, const std::string& value);
  const Total* part_of(const Memlet& element) const;
  std::string combiner(Prim prim, DType dtype) const;
  std::string identity_of(const Reductions::Total& total) const;
  bool is_private(const Container& container) const { return private_.contains(container.root()); }

  // teams.cpp
  void statement(const Op& op) override;
  void branch(const Branch& branch) override;
  void loop_body(const Region& body) override;
  void nest(const Op& op) override;
  bool share_out(const Op& op);
  bool scan(const Op& op);
  void order(const FlatSet<Container>& reads, const FlatSet<Container>& writes);
  void note(const FlatSet<Container>& reads, const FlatSet<Container>& writes);
  void sequential(const Nest& nest);
  void loops(const Nest& nest);

  // pairwise_sums.cpp
  void tree_in_order(const Nest& nest);
  /// Leaves each total's part to be added as a balanced tree over the `size` threads. A thread that
  /// fails a check sets the variable `failed`, if one is named.
  void share_tree(const Op& op, const std::string& rank, const std::string& size,
                  const std::string& failed);
  std::string declare_pending(const Container& total);

  std::vector<Failure>& failures_;
  bool guarded_;
  Kernel kernel_;
  Span span_;
  /// The symbols that the host knows, and the ranges of the indices in scope.
  FlatSet<Symbol> outside_;
  std::vector<Dim> scope_;
  std::vector<std::string> slab_parameters_;

  /// Whether every thread of a team is running what is being printed.
  bool in_step_ = false;
  bool is_grid_ = false;
  bool has_shared_ = false;
  /// The most points of a nest that the team shares out.
  Sym length_ = 1;
  /// The most lanes of a tree that it shares out.
  int lanes_ = 1;
  Pending pending_;
  /// Those of which each thread has its own copy.
  FlatSet<Container> private_;
  std::vector<Total> totals_;
  /// For each total whose tree is being printed, the statement that gives it a term.
  std::map<Container, std::function<std::string(const std::string&)>> adders_;
  FlatSet<Container> atomic_;
  std::map<Container, std::string> tallies_;
  /// What a thread does after reporting a failure.
  std::string give_up_ = "return;";
  int join_count_ = 0;
};

}  // namespace triode::cuda
