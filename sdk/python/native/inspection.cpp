#include "inspection.hpp"

#include <cmath>

#include <triode/tune.hpp>

#include "compiler.hpp"
#include "graph.hpp"
#include "interrupts.hpp"
#include "timing.hpp"

namespace triode::python {

Profiler* Inspection::meet(const Subject& subject) {
  for (const auto& [identity, profiler] : met_)
    if (identity == subject.identity) return profiler.get();
  const Timing::Pause pause;
  const NamedInputs given = subject.inputs();
  std::unique_ptr<Profiler> profiler;
  if (listener_) {
    const Ref graph = make_graph(subject.program, subject.options.backend);
    Ref::own(PyObject_CallFunctionObjArgs(listener_.get(), subject.function, graph.get(),
                                          given.as_dict().get(), nullptr));
  } else {
    const NamedTensors& inputs = given.tensors();
    CompileOptions options = subject.options;
    options.verify.reset();
    profiler = compiling([&] {
      return std::make_unique<Profiler>(
          compiler(), optimized_for(compiler(), subject.compiled, inputs, options), inputs,
          options.backend);
    });
  }
  return met_.emplace_back(subject.identity, std::move(profiler)).second.get();
}

void Inspection::record(Profiler& profiler, const std::function<void()>& run) {
  kernel_start_ = Timing::now();
  const std::shared_ptr<void> ending(nullptr, [this](void*) {
    in_kernels_ += Timing::now() - std::exchange(kernel_start_, std::nullopt).value();
  });
  profiler.record(run);
}

struct InspectionFunctions {
  static Inspection& active() {
    if (Inspection::active == nullptr) throw Error("RuntimeError", {{}, "nothing is inspected"});
    return *Inspection::active;
  }

  static PyObject* begin(PyObject*, PyObject* listener) {
    return guarded([&] {
      if (Inspection::active != nullptr)
        throw Error("RuntimeError", {{}, "this thread is already being profiled"});
      Inspection::active = new Inspection();
      if (listener != Py_None) Inspection::active->listener_ = Ref::borrow(listener);
      return Ref::borrow(Py_None);
    });
  }

  static PyObject* end(PyObject*, PyObject*) {
    delete std::exchange(Inspection::active, nullptr);
    return Py_NewRef(Py_None);
  }

  static PyObject* clock(PyObject*, PyObject*) {
    const Inspection* own = Inspection::active;
    return PyFloat_FromDouble(own == nullptr
                                  ? Timing::now()
                                  : own->kernel_start_.value_or(Timing::now()) - own->in_kernels_);
  }

  static PyObject* greatest(PyObject*, PyObject* number) {
    return guarded([&] {
      double value = PyFloat_AsDouble(number);
      for (const auto& [identity, profiler] : active().met_) value = profiler->greatest(value);
      return Ref::own(PyFloat_FromDouble(value));
    });
  }

  static PyObject* forget(PyObject*, PyObject*) {
    return guarded([&] {
      for (const auto& [identity, profiler] : active().met_) profiler->forget();
      return Ref::borrow(Py_None);
    });
  }

  /// Adds a kernel's profile to that of the function that has called it.
  static void add(Profile& whole, const Profile& part) {
    const double runs = static_cast<double>(part.calls) / whole.calls;
    for (Profile::Entry entry : part.entries) {
      entry.seconds *= runs;
      entry.runs *= runs;
      for (std::optional<double>* amount : {&entry.operations, &entry.bytes})
        if (*amount) **amount *= runs;
      whole.entries.push_back(std::move(entry));
    }
    whole.ranks.resize(std::max(whole.ranks.size(), part.ranks.size()));
    for (std::size_t k = 0; k < part.ranks.size(); ++k) {
      whole.ranks[k].seconds += runs * part.ranks[k].seconds;
      whole.ranks[k].communicating += runs * part.ranks[k].communicating;
    }
  }

  /// A part's own text is not the user's, so `text_of` is asked for each file's.
  static void complete(Profile& profile, PyObject* text_of) {
    std::map<std::string, std::shared_ptr<const SourceFile>> files;
    for (Profile::Entry& entry : profile.entries) {
      for (auto& [line, fraction] : entry.shares) {
        const auto [known, added] = files.try_emplace(line.file->name);
        if (added) {
          const Ref text = Ref::own(PyObject_CallOneArg(text_of, from_text(known->first).get()));
          known->second =
              std::make_shared<const SourceFile>(SourceFile{known->first, to_text(text.get())});
        }
        line.file = known->second;
      }
    }
  }

  static PyObject* profile(PyObject*, PyObject* arguments) {
    return guarded([&] {
      Profile whole;
      const char* name = nullptr;
      PyObject* lines = nullptr;
      PyObject* text_of = nullptr;
      if (!PyArg_ParseTuple(arguments, "sidddO!O", &name, &whole.calls, &whole.seconds,
                            &whole.fastest, &whole.slowest, &PyList_Type, &lines, &text_of))
        throw PythonError();
      whole.program = name;
      for (const auto& [identity, profiler] : active().met_) add(whole, profiler->profile());
      for (PyObject* line : items_of(lines)) {
        PyObject* file = nullptr;
        Profile::Entry entry{.place = "", .what = "CPython", .span = {}, .runs = NAN};
        if (!PyArg_ParseTuple(line, "Oid", &file, &entry.span.line, &entry.seconds))
          throw PythonError();
        entry.span.file = std::make_shared<const SourceFile>(SourceFile{to_text(file), ""});
        entry.shares = {{entry.span, 1}};
        whole.entries.push_back(std::move(entry));
      }
      complete(whole, text_of);
      const Ref found = Ref::own(PyList_New(0));
      for (const auto& [span, seconds, is_estimate] : whole.lines()) {
        const Ref row = Ref::own(Py_BuildValue("OidO", from_text(span.file->name).get(), span.line,
                                               seconds, is_estimate ? Py_True : Py_False));
        if (PyList_Append(found.get(), row.get()) < 0) throw PythonError();
      }
      return Ref::own(Py_BuildValue("OO", from_text(whole.text()).get(), found.get()));
    });
  }
};

PyMethodDef* Inspection::functions() {
  using Own = InspectionFunctions;
  static PyMethodDef table[] = {{"begin_inspection", Own::begin, METH_O, nullptr},
                                {"end_inspection", Own::end, METH_NOARGS, nullptr},
                                {"python_clock", Own::clock, METH_NOARGS, nullptr},
                                {"greatest_on_ranks", Own::greatest, METH_O, nullptr},
                                {"forget_calls", Own::forget, METH_NOARGS, nullptr},
                                {"profile_of_calls", Own::profile, METH_VARARGS, nullptr},
                                {}};
  return table;
}

}  // namespace triode::python
