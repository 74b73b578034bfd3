// The types in which elements are stored. They are NumPy's, and their order is part of the
// runtime's interface. A plugin builds others on them; see plugin/element_type.hpp.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace triode {

// clang-format off
enum class DType : std::uint8_t {
  b8, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, c64, c128,
  f16  ///< As in NumPy, each operation on it works in f32, and rounds its result again.
};
// clang-format on
inline constexpr int dtype_count = 14;
/// Those that have arithmetic of their own come first.
inline constexpr int arithmetic_dtype_count = 13;

constexpr bool is_signed(DType t) { return t >= DType::i8 && t <= DType::i64; }
constexpr bool is_unsigned(DType t) { return t >= DType::u8 && t <= DType::u64; }
constexpr bool is_integer(DType t) { return is_signed(t) || is_unsigned(t); }
constexpr bool is_float(DType t) { return t == DType::f16 || t == DType::f32 || t == DType::f64; }
constexpr bool is_complex(DType t) { return t == DType::c64 || t == DType::c128; }
constexpr bool is_inexact(DType t) { return t >= DType::f32; }

/// The type of a complex number's parts; any other type itself.
constexpr DType real_type(DType t) {
  if (!is_complex(t)) return t;
  return t == DType::c64 ? DType::f32 : DType::f64;
}

/// In bytes.
int size_of(DType t);

/// The smallest type that holds both, by NumPy's rules.
DType promote(DType a, DType b);

/// The type of the Python number that holds it: bool, int, float or complex.
constexpr DType python_type(DType t) {
  if (is_inexact(t)) return is_float(t) ? DType::f64 : DType::c128;
  return is_integer(t) ? DType::i64 : t;
}

/// The type of a Python number combined with a NumPy one: the latter's, unless the Python number
/// is of a higher category.
DType adapt(DType python, DType numpy);

std::string to_string(DType t);   ///< "f64", "bool"
std::string numpy_name(DType t);  ///< "float64", "bool"

/// Takes either spelling, for the first `count` types.
std::optional<DType> parse_dtype(std::string_view name, int count = arithmetic_dtype_count);

}  // namespace triode
