#include <triode/pattern/terms.hpp>

#include <cmath>

#include <triode/support/diagnostic.hpp>

namespace triode::match {

Term Term::where(std::function<bool(const Expr&)> test) const {
  Term result = *this;
  result.tests_.push_back(std::move(test));
  return result;
}

bool Term::matches(const Expr& expr, Bindings& bindings) const {
  const auto fits = [&](const Term& term, const Expr& part) {
    return term.matches(part, bindings);
  };
  if (variable_) {
    if (variable_->is_constant && !expr.constant()) return false;
    if (bindings.try_emplace(variable_->number, expr).first->second != expr) return false;
  } else if (number_) {
    // 0.5 is not the integer 0.
    if (expr != Expr::number(*number_, expr.dtype()) ||
        (!is_inexact(expr.dtype()) && expr.constant()->cast(DType::f64).real != *number_))
      return false;
  } else if (!expr.is(prim_) || expr.maths() != Maths::numpy ||
             !std::ranges::equal(operands_, expr.operands(), fits)) {
    return false;
  }
  return std::ranges::all_of(tests_, [&](const auto& test) { return test(expr); });
}

bool Term::occurs_in(const Expr& expr) const {
  Bindings bindings;
  return matches(expr, bindings) ||
         std::ranges::any_of(expr.operands(), [&](const Expr& e) { return occurs_in(e); });
}

Expr Term::build(const Bindings& bindings, DType dtype) const {
  if (number_) return Expr::number(*number_, dtype);
  if (variable_ && !bindings.contains(variable_->number))
    fail("the right side of a rule has a variable that its left side lacks");
  if (variable_) return bindings.at(variable_->number);
  std::vector<Expr> built;
  DType common = dtype;
  for (const Term& operand : operands_) {
    built.push_back(operand.build(bindings, dtype));
    if (!operand.number_ && (prim_ != Prim::select || built.size() > 1))
      common = built.back().dtype();
  }
  for (std::size_t k = 0; k < built.size(); ++k)
    if (operands_[k].number_) built[k] = operands_[k].build(bindings, common);
  return {prim_, std::move(built)};
}

Term power_of_two(const Term& constant) {
  return constant.where([](const Expr& e) {
    int exponent = 0;
    return e.constant() && is_float(e.dtype()) &&
           std::fabs(std::frexp(e.constant()->real, &exponent)) == 0.5 &&
           std::abs(exponent) < (e.dtype() == DType::f32 ? 126 : 1022);
  });
}

Expr rewritten(const Expr& expr, std::span<const ExpressionRule> rules) {
  return expr.transform([&](const Expr& part) {
    for (const auto& [from, to] : rules)
      if (Term::Bindings bindings; from.matches(part, bindings))
        return to.build(bindings, part.dtype());
    return part;
  });
}

}  // namespace triode::match
