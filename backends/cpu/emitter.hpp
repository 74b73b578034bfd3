// Prints a program as C++.
//
// An outermost map or reduce becomes a function of its own over a part of its range, which the
// runtime calls on several threads when the work is large enough. Its pointers are `restrict`
// where the alias analysis allows. Innermost loops are marked for the vectoriser.

#pragma once

#include <string>
#include <vector>

#include <triode/analysis/aliases.hpp>

#include "cfamily/expressions.hpp"
#include "cfamily/writer.hpp"

namespace triode::cpu {

using cfamily::stored;

/// Without the prelude.
std::string emit(const Program& program);

class Emitter {
 public:
  explicit Emitter(const Program& program);

  std::string program();

 private:
  struct Loop {
    std::string next;
    std::string done;
  };

  /// A nest's reductions into scalars that are defined outside it.
  using Accumulators = std::map<Container, Prim>;

  struct Signature {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
  };

  // statements.cpp
  void region(const Region& body);
  void declare(const Container& local, const Region& owner, const Span& span);
  void statement(const Op& op);
  void tasklet(const Tasklet& tasklet);
  void check(const Check& check, const Span& span);
  void foreign(const Call& call, const Span& span);
  void branch(const Branch& branch);
  void loop_body(const Region& body);
  void exit(const Exit& exit);
  void carry(const Carry& carry);
  void results(const Return& results);
  void raise(std::string_view exception, std::string_view message, const Span& span,
             const std::vector<Expr>& values = {});
  std::string storage(const Container& container) const;
  std::string scalar(const Expr& value) const;

  // nests.cpp
  void nest(const Op& op);
  void loops(const Nest& nest, std::size_t first, const Accumulators* accumulators);
  void open_for(const Dim& dim);
  void vector_loop(const Nest& nest, const Accumulators& accumulators);
  void lanes(const Nest& nest, const Accumulators& accumulators);
  void parallel_map(const Op& op);
  void parallel_reduce(const Op& op, const Accumulators& accumulators);
  /// Returns the call, with `{}` in place of the leading arguments.
  std::string outline(const Op& op, std::size_t split, const Accumulators* accumulators);
  std::optional<Accumulators> accumulators(const Op& nest) const;

  // emitter.cpp
  Signature signature(const Effects& effects, const Accumulators* accumulators) const;
  void entry(const std::string& body, const Signature& signature);

  const Program& program_;
  Aliases aliases_;
  cfamily::Expressions print_;
  cfamily::Writer out_;
  std::string functions_;
  int function_count_ = 0;
  int label_count_ = 0;
  std::map<Container, std::string> storage_;
  std::vector<Loop> loops_;
  bool in_parallel_ = false;
  /// Something printed since this was last cleared can fail.
  bool may_fail_ = false;
};

}  // namespace triode::cpu
