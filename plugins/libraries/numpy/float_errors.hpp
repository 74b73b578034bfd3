// NumPy's floating-point errors, for a program that has asked for some of them to raise.
//
// NumPy reads the processor's flags. Compiled code cannot, since it evaluates early and needlessly,
// so it tells an error from the operands and the result. Nothing is emitted for an error that does
// not raise.
//
// NumPy finishes an operation, its `out` included, and raises afterwards. So errors are first
// found, while the operands are intact, and then raised.

#pragma once

#include <utility>

#include "numpy.hpp"

namespace triode::numpy {

/// Whether each has happened.
struct Faults {
  Expr divide = Expr::condition(0);
  Expr over = Expr::condition(0);
  Expr under = Expr::condition(0);
  Expr invalid = Expr::condition(0);
};

/// No error raises for as long as it lives.
class Quiet {
 public:
  explicit Quiet(Tracer& t) : tracer_(t), saved_(std::exchange(t.float_errors, {})) {}
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() { tracer_.float_errors = saved_; }

 private:
  Tracer& tracer_;
  FloatErrors saved_;
};

/// Those of a ufunc, where the mask is true. With `as_operator`, integer scalars may overflow.
Faults ufunc_faults(Tracer& t, const std::string& name, Args operands, const Value& result,
                    const Value& mask, bool as_operator);
/// Those of converting a number or an array.
Faults cast_faults(Tracer& t, const Value& value, DType to);
/// Those for which a function of the library's Python gives the conditions, in the fields' order.
Faults faults_by(Tracer& t, const std::string& function, std::vector<Value> arguments);

/// Faults that are gathered over the iterations of a loop.
class FaultLog {
 public:
  explicit FaultLog(Tracer& t);
  void add(const Faults& faults) const;
  const Faults& faults() const { return flags_; }

 private:
  Tracer& tracer_;
  Faults flags_;
};

void raise_faults(Tracer& t, const Faults& faults, std::string_view operation);

inline void check_cast(Tracer& t, const Value& value, DType to) {
  raise_faults(t, cast_faults(t, value, to), "cast");
}

/// In errstate.cpp.
void define_errstate(Table& table);

}  // namespace triode::numpy
