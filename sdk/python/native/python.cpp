#include "python.hpp"

#include <cxxabi.h>
#include <frameobject.h>
#include <unistd.h>

#include <triode/support/diagnostic.hpp>

namespace triode::python {
namespace {

/// Compiled code has no frames, so one is made for the traceback of the current exception.
void add_to_traceback(const Span& where) {
  if (!where) return;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyCodeObject* code = PyCode_NewEmpty(where.file->name.c_str(), "<compiled>", where.line);
  const Ref code_owner = Ref::own(reinterpret_cast<PyObject*>(code));
  PyFrameObject* frame =
      PyFrame_New(PyThreadState_Get(), code, Ref::own(PyDict_New()).get(), nullptr);
  const Ref frame_owner = Ref::own(reinterpret_cast<PyObject*>(frame));
  PyErr_Restore(type, value, traceback);
  PyTraceBack_Here(frame);
}

void raise(const Error& error) noexcept {
  // The program failed because printing or a signal handler did.
  if (PyErr_Occurred() != nullptr) return;
  // Python has noted the Ctrl-C that stopped a kernel, and must not raise it a second time.
  if (PyErr_CheckSignals() < 0) return;
  try {
    const Ref type = call_helper("triode._errors", "type_named", from_text(error.exception()));
    if (error.exception().empty())
      return PyErr_SetObject(type.get(), from_text(error.what()).get());
    const auto& [where, message, callers] = error.diagnostic();
    PyErr_SetObject(type.get(), message.empty() ? nullptr : from_text(message).get());
    add_to_traceback(where);
    for (const Remark& caller : callers) add_to_traceback(caller.where);
  } catch (...) {
    if (PyErr_Occurred() == nullptr) PyErr_NoMemory();
  }
}

}  // namespace

void wait_for_exit() {
  while (true) pause();
}

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (const abi::__forced_unwind&) {
    wait_for_exit();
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
