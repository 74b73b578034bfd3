#include "python.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <triode/support/diagnostic.hpp>

namespace triode::python {
namespace {

/// What the program raised starts with the bare message, as it would from NumPy.
std::string message_of(const Error& error) {
  if (error.exception().empty()) return error.what();
  Diagnostic diagnostic = error.diagnostic();
  if (!diagnostic.where) return diagnostic.message;
  const std::string message = std::exchange(diagnostic.message, "raised here");
  return message + "\n" + diagnostic.render("note");
}

void raise(const Error& error) noexcept {
  // The program failed because printing or a signal handler did.
  if (PyErr_Occurred() != nullptr) return;
  // Python has noted the Ctrl-C that stopped a kernel, and must not raise it a second time.
  if (PyErr_CheckSignals() < 0) return;
  try {
    const Ref type = call_helper("triode._errors", "type_named", from_text(error.exception()));
    PyErr_SetObject(type.get(), from_text(message_of(error)).get());
  } catch (...) {
    if (PyErr_Occurred() == nullptr) PyErr_NoMemory();
  }
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (const abi::__forced_unwind&) {
    // The interpreter is exiting and wants this daemon thread gone. Unwinding would drop
    // references without the GIL, so the thread waits for the process to end instead.
    while (true) pause();
  }
}

std::string to_text(PyObject* text) {
  const Ref bytes = PyBytes_Check(text)
                        ? Ref::borrow(text)
                        : Ref::own(PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace"));
  return {PyBytes_AS_STRING(bytes.get()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.get()))};
}

Ref from_text(std::string_view text) {
  return Ref::own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

void translate_exception() noexcept {
  try {
    throw;
  } catch (const PythonError&) {
    return;
  } catch (const Interrupted&) {
    return;
  } catch (const Error& error) {
    raise(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_SystemError, "internal error in Triode: %s", error.what());
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "internal error in Triode");
  }
}

}  // namespace triode::python
