// np.finfo and np.iinfo. Each returns a name, under which its fields are constants.

#include <cmath>
#include <limits>

#include "numpy.hpp"

namespace triode::numpy {
namespace {

std::string record_name(DType type) {
  return (is_float(type) ? "finfo." : "iinfo.") + numpy_name(type);
}

template <class T>
void define_float(Table& table, DType type) {
  using Limits = std::numeric_limits<T>;
  const std::map<std::string, double> reals{{"eps", Limits::epsilon()},
                                            {"epsneg", Limits::epsilon() / 2},
                                            {"max", Limits::max()},
                                            {"min", Limits::lowest()},
                                            {"tiny", Limits::min()},
                                            {"smallest_normal", Limits::min()},
                                            {"smallest_subnormal", Limits::denorm_min()},
                                            {"resolution", std::pow(10.0, -Limits::digits10)}};
  for (const auto& [field, value] : reals)
    table[record_name(type) + "." + field] = Value(Number{Expr::number(value, type)});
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
  define_float<float>(table, DType::f32);
  define_float<double>(table, DType::f64);
  for (int k = 0; k < arithmetic_dtype_count; ++k) {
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
