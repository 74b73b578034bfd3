// What the parts of triode.ir have in common: how core's values look in Python, and how core calls
// Python back.
//
// Python has one class for all expressions. A Sym is an Expr that is symbolic, a Symbol is one that
// is a single symbol, and a Memlet is one that is a load.

#pragma once

#include "../python.hpp"

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <triode/plugin.hpp>

namespace triode::python::ir {

namespace nb = nanobind;
using namespace nb::literals;

/// An Expr, a scalar Container, or a Python number, which takes the type of what is beside it.
struct Operand {
  std::optional<Expr> expr{};
  Scalar number{};

  Expr like(DType dtype) const;
};

/// An operand that is to be a subscript, an extent or a bound.
struct Size : Operand {
  Sym value() const;
};

std::optional<Operand> to_operand(nb::handle object);
std::optional<DType> to_dtype(nb::handle object);
std::vector<Sym> values_of(const std::vector<Size>& sizes);
std::vector<Expr> expressions_of(std::span<const Sym> values);

/// Each throws Error if the expression is something else.
Symbol symbol_of(const Expr& expr);
Memlet element_of(const Expr& expr);
Sym condition_of(const Expr& expr);

/// Throws Error for one so large that walking it would take for ever, or overflow the stack.
Expr within_limits(Expr expr);

/// An operation whose Python class is that of its kind. It adds nothing to an Op.
template <class Kind>
struct OpOf : Op {
  explicit OpOf(Kind what) : Op(std::move(what), {}) {}
  const Kind& get() const { return std::get<Kind>(what()); }
};

template <class Signature>
using Callable = nb::typed<nb::callable, Signature>;

/// Rethrows a Python exception as core expects it: as Interrupted, or as an Error with its place.
[[noreturn]] void fail_for(nb::python_error& error);

/// Runs `work` with the GIL, for a compiler that may have released it or may be on another thread.
template <class Work>
auto calling_python(const Work& work) try {
  // Whoever has the GIL may be waiting to fork.
  const ForksAllowed while_waiting;
  const nb::gil_scoped_acquire held;
  try {
    return work();
  } catch (nb::python_error& error) {
    fail_for(error);
  }
} catch (const abi::__forced_unwind&) {
  wait_for_exit();
}

/// Throws Error, which names `giver`, unless the object is one.
Verdict verdict_of(nb::handle object, const char* giver);

void bind_expressions(nb::module_& module);
void bind_containers(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_analyses(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_rewriter(nb::module_& module);
void bind_patterns(nb::module_& module);
void bind_transformations(nb::module_& module);

}  // namespace triode::python::ir

namespace nanobind::detail {

template <class Given>
struct operand_caster {
  static bool read(handle source, Given& value) noexcept {
    auto found = triode::python::ir::to_operand(source);
    if (found) value = Given{std::move(*found)};
    return found.has_value();
  }
};

template <>
struct type_caster<triode::python::ir::Operand> : operand_caster<triode::python::ir::Operand> {
  NB_TYPE_CASTER(triode::python::ir::Operand, const_name("Expr | Container | complex"))
  bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept {
    return read(source, value);
  }
};

template <>
struct type_caster<triode::python::ir::Size> : operand_caster<triode::python::ir::Size> {
  NB_TYPE_CASTER(triode::python::ir::Size, const_name("Expr | int"))
  bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept {
    return read(source, value);
  }
};

template <>
struct type_caster<triode::DType> {
  NB_TYPE_CASTER(triode::DType, io_name("numpy.typing.DTypeLike", "numpy.dtype[typing.Any]"))

  bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept {
    const auto found = triode::python::ir::to_dtype(source);
    if (found) value = *found;
    return found.has_value();
  }
  static handle from_cpp(triode::DType dtype, rv_policy, cleanup_list*) noexcept {
    return PyObject_CallFunction(reinterpret_cast<PyObject*>(&PyArrayDescr_Type), "s",
                                 numpy_name(dtype).c_str());
  }
};

template <>
struct type_hook<triode::Op> {
  static const std::type_info* get(triode::Op* op) {
    const auto of_kind = []<class Kind>(const Kind&) {
      return &typeid(triode::python::ir::OpOf<Kind>);
    };
    return op == nullptr ? &typeid(triode::Op) : std::visit(of_kind, op->what());
  }
};

}  // namespace nanobind::detail
