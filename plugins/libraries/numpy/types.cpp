// Element types as values, and NumPy 2's rules for combining them.

#include <limits>
#include <numbers>

#include "float_errors.hpp"

namespace triode::numpy {
namespace {

char kind_of(DType t) {
  if (is_inexact(t)) return is_float(t) ? 'f' : 'c';
  return is_signed(t) ? 'i' : is_unsigned(t) ? 'u' : 'b';
}

std::optional<DType> named(std::string_view name) {
  static const std::map<std::string_view, DType> other_names{
      {"builtins.bool", DType::b8},
      {"builtins.int", DType::i64},
      {"builtins.float", DType::f64},
      {"builtins.complex", DType::c128},
      {"int", DType::i64},
      {"float", DType::f64},
      {"complex", DType::c128},
      {"double", DType::f64},
      {"single", DType::f32},
      {"half", DType::f16},
  };
  // NumPy's one-letter codes, in the order of DType. "l" and "L" are "q" and "Q" on Linux.
  constexpr std::string_view letters = "?bhiqBHIQfdFDe";
  // The byte order, if it is this machine's or does not matter.
  if (name.starts_with('<') || name.starts_with('=') || name.starts_with('|'))
    name.remove_prefix(1);
  if (name == "l" || name == "L") return name == "l" ? DType::i64 : DType::u64;
  if (name.size() == 1 && letters.find(name) != std::string_view::npos)
    return static_cast<DType>(letters.find(name));
  if (const auto found = other_names.find(name); found != other_names.end()) return found->second;
  for (int k = 0; k < dtype_count; ++k) {
    const auto type = static_cast<DType>(k);
    if (name == numpy_name(type) || name == format("{}{}", kind_of(type), size_of(type)))
      return type;
  }
  return std::nullopt;
}

std::optional<DType> graph_type(const Value& value) {
  if (const auto* dtype = value.as<DType>()) return *dtype;
  const std::string* name =
      value.as<Builtin>() ? &value.as<Builtin>()->name : value.as<std::string>();
  return name ? named(*name) : std::nullopt;
}

Value construct(Tracer& t, Args a) {
  const DType dtype = *a[0].as<DType>();
  if (const auto* number = a[1].as<Number>()) {
    if (!number->python) check_cast(t, *number, dtype);
    return Number{convert(t, *number, dtype)};
  }
  return result(t, to_array(t, t.call("numpy.asarray", {a[1], dtype})));
}

Value common_type(Tracer& t, Args a) {
  std::vector<Value> operands;
  for (const Value& item : *a[0].items())
    operands.push_back(item.as<Number>() || item.as<Array>() ? item : to_dtype(t, item));
  if (operands.empty()) t.raise("ValueError", "at least one array or dtype is required");
  return result_type(operands);
}

Value is_subtype(Tracer& t, Args a) {
  static const std::map<std::string, std::string_view> families{
      {"numpy.generic", "buifc"},   {"numpy.number", "uifc"},       {"numpy.integer", "ui"},
      {"numpy.signedinteger", "i"}, {"numpy.unsignedinteger", "u"}, {"numpy.inexact", "fc"},
      {"numpy.floating", "f"},      {"numpy.complexfloating", "c"}};
  const DType type = to_dtype(t, a[0]);
  const auto family = a[1].as<Builtin>() ? families.find(a[1].as<Builtin>()->name) : families.end();
  if (family == families.end()) return Value::boolean(Sym::truth(type == to_dtype(t, a[1])));
  return Value::boolean(Sym::truth(family->second.find(kind_of(type)) != std::string_view::npos));
}

}  // namespace

DType to_dtype(Tracer& t, const Value& value) {
  const std::optional<DType> found = graph_type(value);
  if (!found)
    t.refuse(
        "{} is not an element type that can be compiled; use bool, an integer type, float16, "
        "float32, float64, complex64 or complex128",
        value);
  return *found;
}

DType to_dtype(Tracer& t, const Value& value, DType otherwise) {
  return value.is_none() ? otherwise : to_dtype(t, value);
}

DType result_type(Args values) {
  std::optional<DType> strong;
  DType weak = DType::b8;
  for (const Value& value : values) {
    const auto* number = value.as<Number>();
    const DType type = number              ? number->dtype()
                       : value.as<Array>() ? value.as<Array>()->dtype()
                                           : *value.as<DType>();
    if (number && number->python) {
      weak = promote(weak, type);
    } else {
      strong = promote(strong.value_or(type), type);
    }
  }
  return strong ? adapt(weak, *strong) : weak;
}

void require_same_kind(Tracer& t, DType from, DType to) {
  constexpr std::string_view kinds = "buifc";
  if (kinds.find(kind_of(from)) > kinds.find(kind_of(to)))
    t.raise("UFuncTypeError",
            format("Cannot cast from dtype('{}') to dtype('{}') with casting rule 'same_kind'",
                   numpy_name(from), numpy_name(to)));
}

Expr convert(Tracer& t, const Number& number, DType to) {
  if (!number.python || to == DType::b8) return number.expr.cast(to);
  if (is_complex(number.dtype()) && !is_complex(to))
    t.raise("TypeError", "a complex number cannot be converted to a real one");
  check_cast(t, number, to);
  if (!is_integer(to) || number.dtype() == DType::b8) return number.expr.cast(to);
  const Expr whole = t.call("builtins.int", {number}).as<Number>()->expr;
  const auto limit = [&](Prim prim) { return Expr(identity(prim, to)->cast(DType::i64)); };
  Expr fits = Expr::condition(1);
  if (to != DType::i64) fits = Expr(Prim::le, {limit(Prim::max), whole});
  if (size_of(to) < 8) fits = fits & Expr(Prim::le, {whole, limit(Prim::min)});
  t.require(fits, "OverflowError", "Python integer {} out of bounds for " + numpy_name(to),
            {whole});
  return whole.cast(to);
}

void open_to_other_types(Table& table) {
  struct Maker {
    const char* function;
    std::size_t dtype_position;
    const char* other;
  };
  for (const Maker maker : {Maker{"dtype", 0, "dtypes.dtype"},
                            {"zeros", 1, "dtypes.zeros"},
                            {"empty", 1, "dtypes.zeros"},
                            {"full", 2, "dtypes.full"},
                            {"array", 1, "dtypes.array"},
                            {"asarray", 1, "dtypes.asarray"},
                            {"ndarray.astype", 1, "dtypes.astype"}}) {
    auto& build = std::get<Native>(table.at(maker.function)).build;
    build = [maker, plain = build](Tracer& t, Args a) {
      const Value& dtype = a[maker.dtype_position];
      const bool is_plain = dtype.is_none() || dtype.as<Builtin>() || graph_type(dtype);
      return is_plain ? plain(t, a) : t.call(maker.other, {a.begin(), a.end()});
    };
  }
}

void define_types(Table& table) {
  using Limits = std::numeric_limits<double>;
  for (int k = 0; k < dtype_count; ++k)
    table[numpy_name(static_cast<DType>(k))] = Value(static_cast<DType>(k));
  table.insert({
      {"bool_", Value(DType::b8)},
      {"byte", Value(DType::i8)},
      {"ubyte", Value(DType::u8)},
      {"short", Value(DType::i16)},
      {"ushort", Value(DType::u16)},
      {"uintc", Value(DType::u32)},
      {"intc", Value(DType::i32)},
      {"int_", Value(DType::i64)},
      {"intp", Value(DType::i64)},
      {"long", Value(DType::i64)},
      {"longlong", Value(DType::i64)},
      {"uint", Value(DType::u64)},
      {"uintp", Value(DType::u64)},
      {"half", Value(DType::f16)},
      {"single", Value(DType::f32)},
      {"ulong", Value(DType::u64)},
      {"ulonglong", Value(DType::u64)},
      {"double", Value(DType::f64)},
      {"csingle", Value(DType::c64)},
      {"cdouble", Value(DType::c128)},
      {"pi", Value::real(std::numbers::pi)},
      {"e", Value::real(std::numbers::e)},
      {"euler_gamma", Value::real(std::numbers::egamma)},
      {"inf", Value::real(Limits::infinity())},
      {"nan", Value::real(Limits::quiet_NaN())},
      {"newaxis", Value()},
      {"True_", Value(Number{Expr::condition(1)})},
      {"False_", Value(Number{Expr::condition(0)})},
  });
  const auto property = [&](const std::string& name, Value (*get)(DType)) {
    table["dtype." + name + ".get"] =
        Native{"self", [get](Tracer&, Args a) { return get(*a[0].as<DType>()); }};
  };
  property("type", [](DType type) { return Value(type); });
  property("itemsize", [](DType type) { return Value::integer(size_of(type)); });
  property("kind", [](DType type) { return Value(std::string(1, kind_of(type))); });
  property("name", [](DType type) { return Value(numpy_name(type)); });
  table["dtype"] = table["_plain_dtype"] =
      Native{"dtype", [](Tracer& t, Args a) { return to_dtype(t, a[0]); }};
  table["dtype.__call__"] = Native{"self, value", construct};
  table["result_type"] = Native{"*arrays_and_dtypes", common_type};
  table["issubdtype"] = Native{"arg1, arg2", is_subtype};
  table["promote_types"] = Value(Builtin{"numpy.result_type"});
}

}  // namespace triode::numpy
