// Prints regions and control flow as C++. A backend adds storage, nests and failures.

#pragma once

#include <triode/analysis/aliases.hpp>

#include <triode/cfamily/expressions.hpp>
#include <triode/cfamily/writer.hpp>

namespace triode::cfamily {

class Statements {
 public:
  Statements(const Statements&) = delete;
  Statements& operator=(const Statements&) = delete;
  virtual ~Statements() = default;

 protected:
  Statements(const Program& program, const Aliases& aliases, Target target);

  /// Just before the first use of a local that is not a view, and just after the last.
  virtual void declare(const Container& local, const Region& owner, const Span& span) = 0;
  virtual void release(const Container&) {}

  virtual void statement(const Op& op);
  virtual void tasklet(const Tasklet& tasklet);
  virtual void branch(const Branch& branch);
  virtual void loop_body(const Region& body);
  virtual void nest(const Op& op) = 0;
  virtual void foreign(const Call& call, const Span& span) = 0;
  /// By default it is refused.
  virtual void invoke(const Invoke& invoke, const Span& span);
  virtual void carry(const Carry& carry) = 0;
  virtual void results(const Return& results) = 0;
  /// One statement, which does not come back.
  virtual void raise(std::string_view exception, std::string_view message, const Span& span,
                     const std::vector<Expr>& values) = 0;

  void region(const Region& body);
  void open_for(const Dim& dim);

  /// Whether its memory may be reached under another name, with a write under one of the two.
  bool is_aliased(const Container& container, const Effects& effects) const;

  const Program& program_;
  const Aliases& aliases_;
  Expressions print_;
  Writer out_;

 private:
  struct Loop {
    std::string next;
    std::string done;
  };

  void declare_view(const Container& view);
  void check(const Check& check, const Span& span);
  void exit(const Exit& exit);

  std::vector<Loop> loops_;
  int label_count_ = 0;
};

}  // namespace triode::cfamily
