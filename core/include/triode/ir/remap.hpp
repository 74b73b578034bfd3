// Remap: substitution of symbols and containers throughout a piece of IR.
//
// Parts that mention nothing remapped are shared, not copied. A container whose layout or base
// changes is replaced as well, so a symbol must be remapped over its whole scope at once.

#pragma once

#include <functional>
#include <map>

#include <triode/ir/program.hpp>

namespace triode {

class Remap {
 public:
  Remap& set(const Symbol& symbol, Sym value);
  /// Accesses to `from` go to `to`, with their index passed through `reindex` if there is one.
  Remap& set(const Container& from, Container to, std::function<Index(const Index&)> reindex = {});
  /// Loads from `from` become the expression that `value` gives for their index.
  Remap& set_loads(const Container& from, std::function<Expr(const Index&)> value);
  /// Gives every definition a new identity, so that a copy can stand beside the original.
  Remap& refresh_definitions();

  Sym operator()(const Sym& value) const;
  Container operator()(const Container& container);
  Memlet operator()(const Memlet& memlet);
  Expr operator()(const Expr& expr);
  Op operator()(const Op& op);
  Region operator()(const Region& region);
  /// Remapped symbols stop being parameters.
  Program operator()(const Program& program);

 private:
  struct Target {
    Container container;
    std::function<Index(const Index&)> reindex;
  };

  bool affects(const Effects& effects) const;
  std::vector<Sym> all(std::vector<Sym> values) const;
  Container copy(const Container& container);
  Symbol define(const Symbol& symbol);
  void define(std::vector<Dim>& dims);

  std::map<Symbol, Sym> symbols_;
  std::map<Container, Target> containers_;
  std::map<Container, std::function<Expr(const Index&)>> loads_;
  bool refresh_ = false;
};

}  // namespace triode
