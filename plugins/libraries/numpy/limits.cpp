// np.finfo and np.iinfo. Each returns a name, under which its fields are constants.

#include <cmath>

#include "numpy.hpp"

namespace triode::numpy {
namespace {

std::string record_name(DType type) {
  return (is_float(type) ? "finfo." : "iinfo.") + numpy_name(type);
}

/// For the IEEE format that stores `mantissa` bits.
void define_float(Table& table, DType type, int mantissa) {
  const int exponent = 8 * size_of(type) - 1 - mantissa;
  const int maxexp = 1 << (exponent - 1), minexp = 2 - maxexp;
  const double eps = std::ldexp(1.0, -mantissa), tiny = std::ldexp(1.0, minexp);
  const double max = std::ldexp(2 - eps, maxexp - 1);
  const int precision = static_cast<int>(-std::log10(eps));
  const std::map<std::string, double> reals{{"eps", eps},
                                            {"epsneg", eps / 2},
                                            {"max", max},
                                            {"min", -max},
                                            {"tiny", tiny},
                                            {"smallest_normal", tiny},
                                            {"smallest_subnormal", tiny * eps},
                                            {"resolution", std::pow(10.0, -precision)}};
  for (const auto& [field, value] : reals)
    table[record_name(type) + "." + field] = Value(Number{Expr::number(value, type)});
  const std::map<std::string, int> counts{{"nmant", mantissa},
                                          {"nexp", exponent},
                                          {"maxexp", maxexp},
                                          {"minexp", minexp},
                                          {"precision", precision}};
  for (const auto& [field, value] : counts)
    table[record_name(type) + "." + field] = Value::integer(value);
}

/// The largest uint64 is no Python int here, since those have 64 bits and a sign.
void define_integer(Table& table, DType type) {
  const auto limit = [&](Prim prim) { return Value::integer(identity(prim, type)->integer); };
  table[record_name(type) + ".min"] = limit(Prim::max);
  if (type != DType::u64) table[record_name(type) + ".max"] = limit(Prim::min);
}

Value describe(Tracer& t, const Value& given, bool inexact) {
  const DType type =
      real_type(given.as<Number>() ? given.as<Number>()->dtype() : to_dtype(t, given));
  if (inexact ? !is_float(type) : !is_integer(type))
    t.raise("ValueError",
            format("data type {} is not {}", numpy_name(type), inexact ? "inexact" : "an integer"));
  return Builtin{"numpy." + record_name(type)};
}

}  // namespace

void define_limits(Table& table) {
  define_float(table, DType::f16, 10);
  define_float(table, DType::f32, 23);
  define_float(table, DType::f64, 52);
  for (int k = 0; k < dtype_count; ++k) {
    const auto type = static_cast<DType>(k);
    if (is_integer(type)) define_integer(table, type);
    if (!is_integer(type) && !is_float(type)) continue;
    table[record_name(type) + ".bits"] = Value::integer(8 * size_of(type));
    table[record_name(type) + ".dtype"] = Value(type);
  }
  table["finfo"] = Native{"dtype", [](Tracer& t, Args a) { return describe(t, a[0], true); }};
  table["iinfo"] = Native{"int_type", [](Tracer& t, Args a) { return describe(t, a[0], false); }};
}

}  // namespace triode::numpy
