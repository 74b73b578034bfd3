// The CPython and NumPy C interfaces, in C++'s terms.
//
// A failed call becomes a PythonError, and guarded() turns every exception back into a Python one
// where control returns to the interpreter. Unless a comment says otherwise, everything in this
// folder needs the GIL, destructors included.

#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL triode_numpy_api
#ifndef TRIODE_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <triode/support/interruption.hpp>

namespace triode::python {

/// The interpreter holds the exception itself.
struct PythonError {};

/// A strong reference, or null.
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(Py_XNewRef(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  /// Takes over a new reference. Null means that the call which made it failed.
  static Ref own(PyObject* object) {
    if (object == nullptr) throw PythonError();
    return Ref(object);
  }
  /// The same, but null stays null, with the exception set.
  static Ref adopt(PyObject* object) { return Ref(object); }
  static Ref borrow(PyObject* object) { return Ref(Py_XNewRef(object)); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  explicit Ref(PyObject* object) : object_(object) {}

  PyObject* object_ = nullptr;
};

/// For a daemon thread that an exiting interpreter wants gone. Unwinding would drop references
/// without the GIL, so the thread waits for the process to end instead.
[[noreturn]] void wait_for_exit();

/// Lets other threads run for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* thread_;
};

/// `work` must touch no Python object.
template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

/// The arguments of a vectorcall, borrowed from the caller.
struct CallArguments {
  PyObject* const* values;  ///< The positional ones, then one for each keyword.
  Py_ssize_t positional;
  PyObject* keywords;  ///< A tuple of names, or null.
};

/// The items of a tuple or a list; none for null. Running Python code may change a list's.
inline std::span<PyObject* const> items_of(PyObject* sequence) {
  if (sequence == nullptr) return {};
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(Py_SIZE(sequence))};
}

/// From str, or from the bytes of a path.
std::string to_text(PyObject* text);
Ref from_text(std::string_view text);

/// Calls a function of one of the package's modules.
template <class... Refs>
Ref call_helper(const char* module, const char* function, const Refs&... arguments) {
  const Ref imported = Ref::own(PyImport_ImportModule(module));
  const Ref callee = Ref::own(PyObject_GetAttrString(imported.get(), function));
  return Ref::own(PyObject_CallFunctionObjArgs(callee.get(), arguments.get()..., nullptr));
}

/// Runs the handlers of the signals that have come. Throws PythonError if one raises.
inline void check_signals() {
  if (PyErr_CheckSignals() < 0) throw PythonError();
}

/// Makes the exception that is being handled the interpreter's current one.
void translate_exception() noexcept;

/// Runs `work`, which returns a Ref, on behalf of the interpreter.
template <class Work>
PyObject* guarded(const Work& work) noexcept {
  try {
    return work().release();
  } catch (...) {
    translate_exception();
    return nullptr;
  }
}

/// The same from code that runs without the GIL. Returns false if it fails, and the exception then
/// stays set, for the call to find.
template <class Work>
bool with_gil(const Work& work) noexcept {
  // Whoever has the GIL may be waiting to fork.
  const ForksAllowed while_waiting;
  const PyGILState_STATE state = PyGILState_Ensure();
  PyObject* result = guarded(work);
  Py_XDECREF(result);
  PyGILState_Release(state);
  return result != nullptr;
}

/// Method tables hold every signature under one type.
template <class Signature>
PyCFunction as_method(Signature* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

template <class Signature>
PyType_Slot slot(int id, Signature* function) {
  return {id, reinterpret_cast<void*>(function)};
}

}  // namespace triode::python
