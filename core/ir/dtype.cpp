#include <triode/ir/dtype.hpp>

#include <algorithm>
#include <array>

namespace triode {
namespace {

struct Info {
  std::string_view name;
  std::string_view numpy;
  int size;
};

constexpr std::array<Info, dtype_count> table{{
    {"bool", "bool", 1},
    {"i8", "int8", 1},
    {"i16", "int16", 2},
    {"i32", "int32", 4},
    {"i64", "int64", 8},
    {"u8", "uint8", 1},
    {"u16", "uint16", 2},
    {"u32", "uint32", 4},
    {"u64", "uint64", 8},
    {"f32", "float32", 4},
    {"f64", "float64", 8},
    {"c64", "complex64", 8},
    {"c128", "complex128", 16},
    {"f16", "float16", 2},
}};

const Info& info(DType t) { return table.at(static_cast<std::size_t>(t)); }

bool fits_single_precision(DType t) { return real_type(t) == DType::f32 || size_of(t) <= 2; }

}  // namespace

int size_of(DType t) { return info(t).size; }

DType promote(DType a, DType b) {
  const DType low = std::min(a, b);
  const DType high = std::max(a, b);
  if (high == DType::f16) return low == high || size_of(low) == 1 ? high : promote(low, DType::f32);
  if (is_inexact(high)) {
    const bool single = fits_single_precision(a) && fits_single_precision(b);
    if (is_complex(high)) return single ? DType::c64 : DType::c128;
    return single ? DType::f32 : DType::f64;
  }
  if (!is_signed(low) || !is_unsigned(high)) return high;
  switch (high) {
    case DType::u8: return std::max(low, DType::i16);
    case DType::u16: return std::max(low, DType::i32);
    case DType::u32: return DType::i64;
    default: return DType::f64;
  }
}

DType adapt(DType python, DType numpy) {
  if (python_type(python) <= python_type(numpy)) return numpy;
  return promote(is_float(numpy) ? DType::c64 : python, numpy);
}

std::string to_string(DType t) { return std::string(info(t).name); }

std::string numpy_name(DType t) { return std::string(info(t).numpy); }

std::optional<DType> parse_dtype(std::string_view name, int count) {
  for (int k = 0; k < count; ++k)
    if (table.at(k).name == name || table.at(k).numpy == name) return static_cast<DType>(k);
  return std::nullopt;
}

}  // namespace triode
