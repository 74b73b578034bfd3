// Expr, and the Python numbers that stand for constants.

#include "binding.hpp"

#include <triode/plugin/scalar_function.hpp>

#include "../compiler.hpp"

namespace triode::python::ir {
namespace {

constexpr int most_cost = 1'000'000;
constexpr int most_symbolic_depth = 100;
constexpr int most_symbolic_parts = 10'000;

bool fits(const Sym& value, int depth, int& parts) {
  for (const Term& term : value.terms()) {
    for (const Atom& factor : term.factors) {
      if (depth == 0 || --parts < 0) return false;
      for (const Sym& operand : factor.operands())
        if (!fits(operand, depth - 1, parts)) return false;
    }
  }
  return true;
}

std::optional<Scalar> to_scalar(nb::handle object) {
  if (bool truth = false; nb::try_cast(object, truth, false)) return Scalar::of(truth);
  if (PyIndex_Check(object.ptr()) != 0) {
    if (std::int64_t whole = 0; nb::try_cast(object, whole)) return Scalar::of(whole);
    std::uint64_t large = 0;
    if (!nb::try_cast(object, large)) return std::nullopt;
    return Scalar{DType::u64, static_cast<std::int64_t>(large)};
  }
  if (std::complex<double> z; PyComplex_Check(object.ptr()) && nb::try_cast(object, z))
    return Scalar{DType::c128, 0, z.real(), z.imag()};
  const bool is_real = PyFloat_Check(object.ptr()) || PyArray_IsScalar(object.ptr(), Floating);
  double real = 0;
  return is_real && nb::try_cast(object, real) ? std::optional(Scalar::of(real)) : std::nullopt;
}

using Constant = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

std::optional<Constant> value_of(const Expr& expr) {
  const std::optional<Scalar> known = expr.constant();
  if (!known) return std::nullopt;
  if (known->dtype == DType::b8) return known->integer != 0;
  if (is_unsigned(known->dtype)) return static_cast<std::uint64_t>(known->integer);
  if (is_signed(known->dtype)) return known->integer;
  const Scalar wide = known->cast(DType::c128);
  return is_complex(known->dtype) ? Constant(std::complex(wide.real, wide.imag)) : wide.real;
}

/// Numbers take the type of the last operand that has one.
std::vector<Expr> typed(const std::vector<Operand>& operands, bool starts_with_condition = false) {
  std::optional<DType> dtype;
  for (const Operand& operand : std::span(operands).subspan(starts_with_condition ? 1 : 0))
    if (operand.expr) dtype = operand.expr->dtype();
  std::vector<Expr> result;
  for (const Operand& operand : operands)
    result.push_back(operand.like(dtype.value_or(operand.number.dtype)));
  return result;
}

Expr applied(const std::string& name, const std::vector<Operand>& operands) {
  if (const std::optional<Prim> prim = parse_prim(name))
    return within_limits({*prim, typed(operands, prim == Prim::select && !operands.empty())});
  const auto* extension = compiler().registry().find<ScalarFunctionExtension>(name);
  if (extension == nullptr) fail("there is no function '{}' for expressions", name);
  return within_limits({extension->function(), typed(operands)});
}

std::optional<std::string> function_of(const Expr& expr) {
  if (expr.kind() != Expr::Kind::apply) return std::nullopt;
  return expr.function() ? std::string(expr.function()->name) : to_string(expr.prim());
}

std::vector<Expr> symbols_in(const Expr& expr) {
  FlatSet<Symbol> found;
  expr.each_leaf([&](const Expr& leaf) {
    if (leaf.symbolic()) found.merge(leaf.symbolic()->symbols());
    for (const Sym& subscript : leaf.load() ? leaf.load()->index : Index())
      found.merge(subscript.symbols());
  });
  return expressions_of(Index(found.begin(), found.end()));
}

void bind_operators(nb::class_<Expr>& type) {
  const auto binary = [&](const std::string& name, Prim prim, bool is_swapped) {
    const auto work = [=](const Expr& self, const Operand& other) {
      const Expr given = other.like(self.dtype());
      return within_limits(is_swapped ? Expr(prim, {given, self}) : Expr(prim, {self, given}));
    };
    type.def(name.c_str(), work, nb::is_operator());
  };
  using enum Prim;
  for (const auto& [name, prim] : std::map<std::string, Prim>{{"add", add},
                                                              {"sub", sub},
                                                              {"mul", mul},
                                                              {"truediv", div},
                                                              {"floordiv", floor_div},
                                                              {"mod", mod},
                                                              {"pow", pow},
                                                              {"and", bit_and},
                                                              {"or", bit_or},
                                                              {"xor", bit_xor},
                                                              {"lshift", shl},
                                                              {"rshift", shr}})
    binary("__" + name + "__", prim, false), binary("__r" + name + "__", prim, true);
  binary("__lt__", lt, false), binary("__gt__", lt, true);
  binary("__le__", le, false), binary("__ge__", le, true);
  for (const auto& [name, one] :
       {std::pair("__neg__", neg), {"__abs__", abs}, {"__invert__", invert}})
    type.def(name, [prim = one](const Expr& self) { return Expr(prim, {self}); });
}

}  // namespace

Expr Operand::like(DType dtype) const {
  if (expr) return *expr;
  const Scalar converted = number.cast(dtype);
  const bool is_exact = is_inexact(dtype)
                            ? is_complex(dtype) || !is_complex(number.dtype)
                            : converted.cast(number.dtype) == number &&
                                  converted.cast(DType::f64) == number.cast(DType::f64);
  if (!is_exact)
    fail("{} is not a value of type {}; use cast() on the other operand", number, dtype);
  return Expr(converted);
}

Sym Size::value() const {
  const Expr given = like(DType::i64);
  const std::optional<Sym> size = given.dtype() == DType::i64 ? given.as_size() : std::nullopt;
  if (!size)
    fail(
        "a subscript, an extent or a bound is made of ints and symbols, and '{}' is not; "
        "give it a symbol with a Let",
        print(given));
  return *size;
}

std::optional<Operand> to_operand(nb::handle object) {
  if (const Expr* expr = nullptr; nb::try_cast(object, expr) && expr) return Operand{*expr};
  if (const Container* scalar = nullptr; nb::try_cast(object, scalar) && scalar)
    return scalar->rank() == 0 ? std::optional(Operand{Expr(Memlet{*scalar})}) : std::nullopt;
  const std::optional<Scalar> number = to_scalar(object);
  return number ? std::optional(Operand{std::nullopt, *number}) : std::nullopt;
}

std::optional<DType> to_dtype(nb::handle object) {
  if (std::string name; nb::try_cast(object, name, false))
    if (const auto known = parse_dtype(name, dtype_count)) return known;
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter2(object.ptr(), &descriptor) == 0) PyErr_Clear();
  if (descriptor == nullptr) return std::nullopt;
  const nb::object dtype = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  return parse_dtype(nb::str(dtype).c_str(), dtype_count);
}

std::vector<Sym> values_of(const std::vector<Size>& sizes) {
  std::vector<Sym> values;
  for (const Size& size : sizes) values.push_back(size.value());
  return values;
}

std::vector<Expr> expressions_of(std::span<const Sym> values) {
  std::vector<Expr> result;
  for (const Sym& value : values) result.emplace_back(value);
  return result;
}

Symbol symbol_of(const Expr& expr) {
  if (!expr.symbolic() || !expr.symbolic()->symbol()) fail("'{}' is not a symbol", print(expr));
  return *expr.symbolic()->symbol();
}

Memlet element_of(const Expr& expr) {
  if (!expr.load()) fail("'{}' is not an element of a container", print(expr));
  return *expr.load();
}

Sym condition_of(const Expr& expr) {
  const std::optional<Sym> holds = expr.dtype() == DType::b8 ? expr.as_size() : std::nullopt;
  if (!holds) fail("'{}' is not a condition on symbols", print(expr));
  return *holds;
}

Expr within_limits(Expr expr) {
  int parts = most_symbolic_parts;
  if (expr.cost() > most_cost)
    fail("an expression would cost more than {} additions; store its parts in scalars", most_cost);
  if (expr.symbolic() && !fits(*expr.symbolic(), most_symbolic_depth, parts))
    fail("a symbolic expression has at most {} parts and {} levels; name some with a Let",
         most_symbolic_parts, most_symbolic_depth);
  return expr;
}

void bind_expressions(nb::module_& module) {
  const auto with_operands = [](const Expr& self, const std::vector<Expr>& operands) {
    if (self.kind() != Expr::Kind::apply || operands.size() != self.operands().size())
      fail("'{}' has {} operands, not {}", print(self), self.operands().size(), operands.size());
    return within_limits(self.with_operands(operands));
  };
  const auto transform = [](const Expr& self, const Callable<Expr(Expr)>& change) {
    return self.transform([&](const Expr& part) {
      const std::optional<Operand> made = to_operand(change(nb::cast(part, nb::rv_policy::copy)));
      if (!made) throw nb::type_error("the function given to transform() must return an Expr");
      return within_limits(made->like(part.dtype()));
    });
  };
  const auto loads = [](const Expr& self) {
    std::vector<Expr> found;
    self.each_load([&](const Memlet& element) { found.emplace_back(element); });
    return found;
  };
  const auto equals = [](const Expr& self, nb::handle other) {
    const std::optional<Operand> given = to_operand(other);
    if (!given) return false;
    return given->expr ? self == *given->expr
                       : self.constant() && nb::cast(value_of(self)).equal(other);
  };
  const auto hash = [](const Expr& self) {
    return nb::hash(self.constant() ? nb::cast(value_of(self))
                                    : nb::cast(self.symbolic() ? self.symbolic()->hash()
                                               : self.load()   ? self.load()->container.id()
                                                               : self.cost()));
  };
  const auto truth = [](const Expr&) -> bool {
    throw nb::type_error("an Expr has no value yet; ask Cursor.proves(), or use & and |");
  };

  nb::class_<Expr> type(module, "Expr",
                        "A scalar expression. `==` compares structure; `eq` builds a test.");
  type.def_prop_ro("dtype", &Expr::dtype)
      .def_prop_ro("value", value_of, "Its number, if it is a constant.")
      .def_prop_ro(
          "is_symbolic", [](const Expr& self) { return self.symbolic() != nullptr; },
          "Whether it needs no data. It then has no operands.")
      .def_prop_ro(
          "container",
          [](const Expr& self) {
            return self.load() ? std::optional(self.load()->container) : std::nullopt;
          },
          "What it is an element of, if it is one.")
      .def_prop_ro(
          "index", [](const Expr& self) { return expressions_of(element_of(self).index); },
          "The subscripts of an element.")
      .def_prop_ro("function", function_of,
                   "The name of the function that it applies, such as 'add'.")
      .def_prop_ro("operands",
                   [](const Expr& self) {
                     return std::vector(self.operands().begin(), self.operands().end());
                   })
      .def_prop_ro("loads", loads, "The elements that it reads.")
      .def_prop_ro("symbols", symbols_in, "The symbols that it uses, in subscripts too.")
      .def(
          "cast", [](const Expr& self, DType to) { return self.cast(to); }, "dtype"_a)
      .def("eq",
           [](const Expr& self, const Operand& other) {
             return applied("eq", {{self}, other});
           })
      .def("ne",
           [](const Expr& self, const Operand& other) {
             return applied("ne", {{self}, other});
           })
      .def("with_operands", with_operands, "operands"_a, "The same function of other operands.")
      .def("transform", transform, "change"_a,
           "Passes each part through `change`, from the leaves up.")
      .def("__eq__", equals, nb::arg().none())
      .def("__hash__", hash)
      .def("__bool__", truth)
      .def("__repr__", [](const Expr& self) { return print(self); });
  // So that a NumPy scalar leaves its operators to this class.
  type.attr("__array_ufunc__") = nb::none();
  bind_operators(type);

  module.def(
      "symbol", [](const std::string& name) { return Expr(Sym(Symbol(name))); }, "name"_a,
      "A new integer. It differs from every other, even of the same name.");
  module.def(
      "constant", [](const Operand& value, DType dtype) { return value.like(dtype).cast(dtype); },
      "value"_a, "dtype"_a);
  const auto apply = [](const std::string& name, const nb::args& given) {
    std::vector<Operand> operands;
    for (const nb::handle one : given) {
      const std::optional<Operand> operand = to_operand(one);
      if (!operand) throw nb::type_error("an operand is an Expr, a scalar Container or a number");
      operands.push_back(*operand);
    }
    return applied(name, operands);
  };
  module.def("apply", apply,
             nb::sig("def apply(function: str, /, *operands: Expr | Container | complex) -> Expr"),
             "A function by its name in the text form, such as 'sqrt' or 'select', or a plugin's.");
}

}  // namespace triode::python::ir
