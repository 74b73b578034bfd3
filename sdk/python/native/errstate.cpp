// NumPy keeps its error state in a context variable, as an object that is replaced and never
// changed. So np.geterr() is asked only when that object is new.

#include "errstate.hpp"

namespace triode::python {
namespace {

/// The name is private to NumPy. Null if it has gone, and then every call asks.
Ref find_variable() {
  const Ref module = Ref::own(PyImport_ImportModule("numpy._core._multiarray_umath"));
  return Ref::borrow(PyDict_GetItemString(PyModule_GetDict(module.get()), "_extobj_contextvar"));
}

FloatErrors ask_numpy() {
  const Ref modes = call_helper("numpy", "geterr");
  FloatErrors errors;
  const auto raises = [&](const char* name) {
    const std::string mode = to_text(Ref::own(PyMapping_GetItemString(modes.get(), name)).get());
    const bool handled = mode == "call" || mode == "log";
    errors.handler = errors.handler || handled;
    return handled || mode == "raise";
  };
  errors.divide = raises("divide");
  errors.over = raises("over");
  errors.under = raises("under");
  errors.invalid = raises("invalid");
  return errors;
}

struct Known {
  Ref variable;
  /// It is held, so that no other state can come to have its address.
  Ref state{};
  FloatErrors errors{};
};

/// Never destroyed, because the interpreter may have gone by then. The GIL guards it.
Known* known = nullptr;

}  // namespace

FloatErrors float_errors() {
  if (known == nullptr) known = new Known{find_variable()};
  if (!known->variable) return ask_numpy();
  PyObject* current = nullptr;
  if (PyContextVar_Get(known->variable.get(), Py_None, &current) < 0) throw PythonError();
  Ref state = Ref::own(current);
  if (state.get() != known->state.get()) {
    known->errors = ask_numpy();
    known->state = std::move(state);
  }
  return known->errors;
}

}  // namespace triode::python
