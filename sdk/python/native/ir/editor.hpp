// triode.ir.Rewriter: core's, for a caller that may give it the wrong cursors or keep it too long.

#pragma once

#include <set>

#include <triode/ir/rewriter.hpp>

namespace triode::python::ir {

class Editor {
 public:
  /// With a function's name, or "" for the main body, it takes no edits elsewhere.
  explicit Editor(Program program, std::optional<std::string> only = {})
      : program_(std::move(program)), only_(std::move(only)) {}

  /// An operation without a source position gets that of the one that it replaces.
  void replace(const Cursor& at, const Region& replacement);

  /// Whether it edits this very version.
  bool is_for(const Program& program) const;
  /// The result, made safe. It takes no edits afterwards.
  Program commit();

 private:
  Program program_;
  std::optional<std::string> only_;
  /// By function.
  std::map<std::string, Rewriter> rewriters_;
  std::set<std::string> places_;
  bool is_open_ = true;
};

}  // namespace triode::python::ir
