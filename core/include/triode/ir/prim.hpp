// Primitives: the scalar functions that tasklets are made of, with NumPy's meaning.
//
// Integers wrap. `min` and `max` keep NaN, `fmin` and `fmax` drop it. Integer division by zero
// gives zero. Nothing traps, so any primitive may be evaluated early or needlessly.
// `mul_mod(a, b, m)` is `a * b % m` with a product that does not wrap. `strong_mul` is a product
// that is zero if either factor is, although the other be infinite or NaN. `extension` marks a
// function that a plugin defines; see scalar_function.hpp.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <triode/ir/dtype.hpp>

// X(name, arity, accepted types, result type)
// Accepted: b for bool, i for integers, f for floats, c for complex. All operands have one type,
// but for the condition of `select`.
// clang-format off
#define TRIODE_PRIMS(X)                                                                            \
  X(add, 2, "ifc", same)      X(sub, 2, "ifc", same)       X(mul, 2, "ifc", same)                  \
  X(div, 2, "fc", same)       X(floor_div, 2, "if", same)  X(mod, 2, "if", same)                   \
  X(fmod, 2, "if", same)      X(pow, 2, "ifc", same)       X(neg, 1, "ifc", same)                  \
  X(abs, 1, "ifc", real)      X(min, 2, "if", same)        X(max, 2, "if", same)                   \
  X(fmin, 2, "f", same)       X(fmax, 2, "f", same)        X(gcd, 2, "i", same)                    \
  X(bit_and, 2, "bi", same)   X(bit_or, 2, "bi", same)     X(bit_xor, 2, "bi", same)               \
  X(invert, 1, "bi", same)    X(shl, 2, "i", same)         X(shr, 2, "i", same)                    \
  X(eq, 2, "bifc", boolean)   X(ne, 2, "bifc", boolean)    X(lt, 2, "bif", boolean)                \
  X(le, 2, "bif", boolean)    X(signbit, 1, "f", boolean)  X(select, 3, "bifc", same)              \
  X(cast, 1, "bifc", given)   X(complex, 2, "f", complex)  X(real, 1, "c", real)                   \
  X(imag, 1, "c", real)       X(floor, 1, "f", same)       X(ceil, 1, "f", same)                   \
  X(trunc, 1, "f", same)      X(rint, 1, "f", same)        X(copysign, 2, "f", same)               \
  X(nextafter, 2, "f", same)  X(sqrt, 1, "fc", same)       X(cbrt, 1, "f", same)                   \
  X(exp, 1, "fc", same)       X(exp2, 1, "f", same)        X(expm1, 1, "f", same)                  \
  X(log, 1, "fc", same)       X(log2, 1, "f", same)        X(log10, 1, "f", same)                  \
  X(log1p, 1, "f", same)      X(sin, 1, "fc", same)        X(cos, 1, "fc", same)                   \
  X(tan, 1, "fc", same)       X(asin, 1, "fc", same)       X(acos, 1, "fc", same)                  \
  X(atan, 1, "fc", same)      X(sinh, 1, "fc", same)       X(cosh, 1, "fc", same)                  \
  X(tanh, 1, "fc", same)      X(asinh, 1, "fc", same)      X(acosh, 1, "fc", same)                 \
  X(atanh, 1, "fc", same)     X(atan2, 2, "f", same)       X(hypot, 2, "f", same)                  \
  X(erf, 1, "f", same)        X(erfc, 1, "f", same)        X(tgamma, 1, "f", same)                 \
  X(lgamma, 1, "f", same)     X(mul_mod, 3, "i", same)     X(strong_mul, 2, "fc", same)          \
  X(extension, 0, "", given)
// clang-format on

namespace triode {

enum class Prim : std::uint8_t {
#define TRIODE_ENUMERATOR(name, arity, accepted, result) name,
  TRIODE_PRIMS(TRIODE_ENUMERATOR)
#undef TRIODE_ENUMERATOR
};

std::string to_string(Prim prim);
std::optional<Prim> parse_prim(std::string_view name);
int arity(Prim prim);
bool accepts(Prim prim, DType operands);
DType result_type(Prim prim, DType operands);
/// Roughly, in additions.
int cost(Prim prim, DType operands);

/// One value of any element type.
struct Scalar {
  DType dtype = DType::i64;
  std::int64_t integer = 0;  ///< Of a bool or an integer. A u64 is stored as its bits.
  double real = 0;
  double imag = 0;

  static Scalar of(bool value) { return {DType::b8, value ? 1 : 0}; }
  static Scalar of(std::int64_t value) { return {DType::i64, value}; }
  static Scalar of(double value) { return {DType::f64, 0, value}; }

  static Scalar load(DType dtype, const void* address);
  void store(void* address) const;

  /// As NumPy's `astype`.
  Scalar cast(DType to) const;

  /// Bit for bit, so NaN equals itself and the two zeros differ.
  bool operator==(const Scalar& other) const;
};

/// As Python prints it.
std::string to_string(const Scalar& value);

/// Whose elementary functions are meant. NumPy's are any that are within one unit in the last
/// place, and Triode's can be vectorised. Python's `math` calls those of the C library.
enum class Maths : std::uint8_t { numpy, libm };

/// The meaning of every primitive but `cast` and `extension`, for every type but f16.
Scalar evaluate(Prim prim, std::span<const Scalar> operands, Maths maths = Maths::numpy);

/// The value that a reduction starts from, if `prim` commutes and associates, rounding aside.
/// There is none in f16, whose totals NumPy keeps in f32.
std::optional<Scalar> identity(Prim prim, DType dtype);
/// Whether the result of such a reduction depends on its order.
inline bool rounds(Prim prim, DType dtype) {
  return is_inexact(dtype) && (prim == Prim::add || prim == Prim::mul);
}

}  // namespace triode
