#include <triode/ir/prim.hpp>

#include <array>
#include <limits>

namespace triode {
namespace {

enum class Yields : std::uint8_t { same, real, boolean, complex, given };

struct PrimInfo {
  std::string_view name;
  int arity;
  std::string_view accepted;
  Yields result;
};

#define TRIODE_ROW(name, arity, accepted, result) PrimInfo{#name, arity, accepted, Yields::result},
constexpr std::array prim_table{TRIODE_PRIMS(TRIODE_ROW)};
#undef TRIODE_ROW

const PrimInfo& info(Prim prim) { return prim_table.at(static_cast<std::size_t>(prim)); }

char type_class(DType dtype) {
  if (is_complex(dtype)) return 'c';
  if (is_float(dtype)) return 'f';
  return is_integer(dtype) ? 'i' : 'b';
}

Scalar extreme(DType dtype, bool largest) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (is_float(dtype)) return {dtype, 0, largest ? infinity : -infinity};
  if (is_unsigned(dtype)) return Scalar::of(std::int64_t{largest ? -1 : 0}).cast(dtype);
  const std::int64_t top = INT64_MAX >> (64 - 8 * size_of(dtype));
  return {dtype, largest ? top : ~top};
}

}  // namespace

std::string to_string(Prim prim) { return std::string(info(prim).name); }

std::optional<Prim> parse_prim(std::string_view name) {
  for (std::size_t k = 0; k < static_cast<std::size_t>(Prim::extension); ++k)
    if (prim_table.at(k).name == name) return static_cast<Prim>(k);
  return std::nullopt;
}

int arity(Prim prim) { return info(prim).arity; }

bool accepts(Prim prim, DType operands) {
  if (operands == DType::f16 && prim == Prim::nextafter) return false;
  return info(prim).accepted.find(type_class(operands)) != std::string_view::npos;
}

DType result_type(Prim prim, DType operands) {
  switch (info(prim).result) {
    case Yields::real: return real_type(operands);
    case Yields::boolean: return DType::b8;
    case Yields::complex: return promote(operands, DType::c64);
    default: return operands;
  }
}

int cost(Prim prim, DType operands) {
  const int parts = is_complex(operands) && prim != Prim::real && prim != Prim::imag ? 4 : 1;
  switch (prim) {
    case Prim::abs: return is_complex(operands) ? 20 : 1;
    case Prim::strong_mul: return 2 * parts;
    case Prim::div:
    case Prim::sqrt: return 6 * parts;
    case Prim::floor_div:
    case Prim::mod:
    case Prim::mul_mod:
    case Prim::fmod: return 12;
    case Prim::gcd:
    case Prim::pow: return 40 * parts;
    default: return (prim > Prim::sqrt ? 20 : 1) * parts;
  }
}

std::optional<Scalar> identity(Prim prim, DType dtype) {
  if (!accepts(prim, dtype) || dtype == DType::f16) return std::nullopt;
  const auto number = [&](std::int64_t value) { return Scalar::of(value).cast(dtype); };
  switch (prim) {
    case Prim::add:
    case Prim::bit_or:
    case Prim::bit_xor: return number(0);
    case Prim::mul: return number(1);
    case Prim::bit_and: return number(-1);
    case Prim::min: return extreme(dtype, true);
    case Prim::max: return extreme(dtype, false);
    case Prim::fmin:
    case Prim::fmax: return Scalar{dtype, 0, std::numeric_limits<double>::quiet_NaN()};
    default: return std::nullopt;
  }
}

}  // namespace triode
