// Patterns of scalar expressions, and rules that rewrite them.
//
//   rule(x / power_of_two(c), x * (1 / c))
//
// A variable that occurs twice must match equal expressions. Nothing is commuted or regrouped to
// make a term fit.

#pragma once

#include <map>

#include <triode/ir/expr.hpp>

namespace triode::match {

struct Variable {
  int number;
  bool is_constant = false;
};

/// The first three match any expression, and the others a constant.
inline constexpr Variable x{0}, y{1}, z{2}, c{3, true}, d{4, true};

class Term {
 public:
  using Bindings = std::map<int, Expr>;

  Term(Variable variable) : variable_(variable) {}
  /// It takes the type of the operands beside it.
  Term(double number) : number_(number) {}
  Term(Prim prim, std::vector<Term> operands) : prim_(prim), operands_(std::move(operands)) {}

  Term where(std::function<bool(const Expr&)> test) const;

  /// Adds to the bindings, which are of no use if it fails.
  bool matches(const Expr& expr, Bindings& bindings) const;
  /// Whether it matches the expression or any part of it.
  bool occurs_in(const Expr& expr) const;
  /// `dtype` is that of a number with no other operand to take it from.
  Expr build(const Bindings& bindings, DType dtype) const;

 private:
  std::optional<Variable> variable_;
  std::optional<double> number_;
  Prim prim_{};
  std::vector<Term> operands_;
  std::vector<std::function<bool(const Expr&)>> tests_;
};

inline Term operator+(Term a, Term b) { return {Prim::add, {std::move(a), std::move(b)}}; }
inline Term operator-(Term a, Term b) { return {Prim::sub, {std::move(a), std::move(b)}}; }
inline Term operator*(Term a, Term b) { return {Prim::mul, {std::move(a), std::move(b)}}; }
inline Term operator/(Term a, Term b) { return {Prim::div, {std::move(a), std::move(b)}}; }
inline Term operator-(Term a) { return {Prim::neg, {std::move(a)}}; }

/// A real constant whose inverse is exact too.
Term power_of_two(const Term& constant);

struct ExpressionRule {
  Term from, to;
};

inline ExpressionRule rule(Term from, Term to) { return {std::move(from), std::move(to)}; }

/// From the leaves up, replaces each part by the first rule that matches it.
Expr rewritten(const Expr& expr, std::span<const ExpressionRule> rules);

}  // namespace triode::match
