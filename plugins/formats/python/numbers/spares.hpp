// Spares: containers that say more about a number than most programs ask, such as its type on the
// path taken or its upper digits. They are always written, and those that nothing needs are removed
// at the end, so a program that does not ask pays nothing.

#pragma once

#include <triode/trace/builder.hpp>

namespace triode::python {

class Spares {
 public:
  explicit Spares(Builder& builder) : builder_(builder) {}

  Container declare(const std::string& name, DType dtype, Shape shape = {});
  /// As Builder::hold, but a load stays as it is.
  Expr hold(const Expr& value);
  /// A new spare that holds the value.
  Container copy(const Expr& value);
  bool contains(const Container& container) const { return all_.contains(container); }

  Program pruned(Program program) const;

 private:
  Builder& builder_;
  FlatSet<Container> all_;
};

}  // namespace triode::python
