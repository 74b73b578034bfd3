// Footprints: which elements a piece of a program touches.
//
// An access stands for every value of its inner symbols that satisfies its domain. That set may
// be too large, which is safe for "might touch" and wrong for "overwrites": only exact writes
// kill, so ask covers() for that.

#pragma once

#include <vector>

#include <triode/analysis/facts.hpp>
#include <triode/ir/op.hpp>

namespace triode {

struct Access {
  enum class Mode : std::uint8_t { read, write, reduce };

  Memlet element;
  Mode mode;
  Span span;
  std::optional<Prim> reduction{};
  /// The ranges around it, outermost first.
  std::vector<Dim> dims{};
  /// The symbols that are defined within the piece: indices and lets.
  FlatSet<Symbol> inner{};
  Sym domain = 1;
  /// It happens at every point of `dims`.
  bool exact = true;
  /// It may touch any element; the index means nothing.
  bool anywhere = false;

  const Container& container() const { return element.container; }
  bool writes() const { return mode != Mode::read; }
  bool reads() const { return mode != Mode::write; }
};

struct Footprint : std::vector<Access> {
  using std::vector<Access>::vector;

  /// As in Effects. A raise shows the arguments to the caller, so it conflicts with writes to them.
  FlatSet<std::string> exceptions;
  /// The first check that raises one of them.
  Span raise;
};

/// In program order, leaving out containers that are owned inside.
Footprint footprint(const Op& op);
Footprint footprint(const Op& op, const Container& only);

/// Whether `write` certainly overwrites every element that `access` may touch.
bool covers(const Access& write, const Access& access, const Facts& facts);

/// The values of `dims` at which `written` names `element`, if each subscript of `written` is
/// fixed or moves with one index, and each index moves one. The fixed ones are not compared.
std::optional<std::vector<Sym>> invert(const std::vector<Dim>& dims, const Index& written,
                                       const Index& element);

/// What holds after `op` for the rest of its region.
Sym established_by(const Op& op);

/// What `condition` says about symbols when it has the given outcome.
Sym implied_by(const Expr& condition, bool outcome);

}  // namespace triode
