// Arithmetic on Python's own numbers. Unlike NumPy's it raises, where NumPy warns and goes on.

#pragma once

#include <triode/trace/value.hpp>

namespace triode::python {

class Evaluator;

/// A bool, int, float or complex of Python's, whatever the path.
bool is_python_number(const Value& value);

/// Both operands are such numbers.
Value python_arithmetic(Evaluator& e, const std::string& sign, const Value& a, const Value& b);
Value python_unary(Evaluator& e, const std::string& sign, const Value& a);

/// A result of NumPy's arithmetic on `a` and `b`. Formulas of sizes are taken never to wrap, so a
/// product or a power that may wrap is hidden from them behind a conversion.
Value allowing_wrap(Evaluator& e, const std::string& sign, const Value& a, const Value& b,
                    const Value& result);

/// A function of Python's floats. In a strict program it is the C library's, as CPython's is.
Expr float_function(const Builder& builder, Prim prim, std::vector<Expr> operands);

}  // namespace triode::python
