// Plain functions of a submodule, whose arguments the package's Python code has checked.

#pragma once

#include "python.hpp"

#include <cstdint>
#include <vector>

namespace triode::python {

using Given = std::span<PyObject* const>;

inline Ref none() { return Ref::borrow(Py_None); }
inline Ref truth(bool value) { return Ref::borrow(value ? Py_True : Py_False); }
inline bool is_true(PyObject* object) { return PyObject_IsTrue(object) == 1; }

inline std::int64_t integer(PyObject* object) {
  const std::int64_t value = PyLong_AsLongLong(object);
  if (PyErr_Occurred() != nullptr) throw PythonError();
  return value;
}

template <class Convert>
auto each(PyObject* sequence, Convert convert) {
  std::vector<std::invoke_result_t<Convert, PyObject*> > items;
  for (PyObject* item : items_of(sequence)) items.push_back(convert(item));
  return items;
}

template <Ref (*function)(Given)>
PyMethodDef method(const char* name) {
  const auto call = +[](PyObject*, PyObject* const* values, Py_ssize_t count) {
    return guarded([&] { return function({values, static_cast<std::size_t>(count)}); });
  };
  return {name, as_method(call), METH_FASTCALL, nullptr};
}

#define TRIODE_METHOD(name) method<name>(#name)

inline Ref module_of(const char* name, PyMethodDef* methods) {
  Ref made = Ref::own(PyModule_New(name));
  if (PyModule_AddFunctions(made.get(), methods) < 0) throw PythonError();
  return made;
}

}  // namespace triode::python
