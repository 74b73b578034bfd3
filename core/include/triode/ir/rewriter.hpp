// The rewriter: the one way to change a program.
//
// Edits are recorded against the version that the cursors point into and take effect together in
// commit(), so no edit invalidates a cursor. The old version is never touched: a rewrite that
// throws, or that fails the verifier, loses nothing.

#pragma once

#include <map>
#include <vector>

#include <triode/ir/cursor.hpp>

namespace triode {

class Rewriter {
 public:
  explicit Rewriter(Program program) : program_(std::move(program)) {}

  /// Puts `ops` in its place. They may use the `locals`, which its region then owns.
  void replace(const Cursor& at, std::vector<Op> ops, const std::vector<Container>& locals = {});
  /// Keeps its label and span.
  void replace(const Cursor& at, Op::Variant what) { replace(at, {at->with(std::move(what))}); }
  /// Dissolves a region into the one that it stands in.
  void replace(const Cursor& at, const Region& body) { replace(at, body.ops(), body.locals()); }
  void erase(const Cursor& at) { replace(at, std::vector<Op>{}); }
  /// Keeps the place of each, and declares the `locals` beside them.
  void replace_each(const std::vector<Cursor>& all, const std::function<Op(const Op&)>& change,
                    std::vector<Container> locals = {});

  /// Replaces the whole region that it stands in.
  void replace_region(const Cursor& at, Region region);

  /// Appends one, for a lowering whose executable supplies it.
  void add_parameter(Parameter parameter) { added_.push_back(std::move(parameter)); }

  /// Adds one under a new name. Only a rewrite outside all functions can.
  void add_function(Program function) { functions_.push_back(std::move(function)); }

  /// The verified result. Temporaries that nothing uses any more are gone from it.
  Program commit() const;

 private:
  /// Arms and positions by turns; a region's path ends with its arm.
  using Path = std::vector<int>;

  Region rebuild(const Region& region, Path& path) const;
  Op rebuild(const Op& op, Path& path) const;

  Program program_;
  std::vector<Parameter> added_;
  std::vector<Program> functions_;
  std::map<Path, std::vector<Op>> replaced_;
  std::map<Path, std::vector<Container>> declared_;
  std::map<Path, Region> regions_;
  /// Every path that leads to an edit.
  FlatSet<Path> touched_;
  Path record(const Cursor& at);
};

}  // namespace triode
