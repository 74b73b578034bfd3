#include "graph.hpp"

#include "compiler.hpp"
#include "named.hpp"
#include "results.hpp"

namespace triode::python {
namespace {

/// A rewrite makes a new one, so work that is under way without the GIL keeps its own.
struct Version {
  const Program program;
  std::optional<Kernel> kernel{};
};

struct State {
  std::shared_ptr<Version> current;
  std::string backend = "cpu";
  Ref function{};  ///< Null if the program came from a file.
  Binding binding{};
};

struct Graph {
  PyObject base;
  State* state;
};

PyTypeObject* graph_type = nullptr;

State& state_of(PyObject* self) { return *reinterpret_cast<Graph*>(self)->state; }
Program program_of(PyObject* self) { return state_of(self).current->program; }

std::shared_ptr<Version> version_of(Program program) {
  return std::make_shared<Version>(Version{std::move(program)});
}

Ref wrap(State state) {
  auto held = std::make_unique<State>(std::move(state));
  Ref self = Ref::own(graph_type->tp_alloc(graph_type, 0));
  reinterpret_cast<Graph*>(self.get())->state = held.release();
  return self;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  delete &state_of(self);
  type->tp_free(self);
  Py_DECREF(type);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(state_of(self).function.get());
  return state_of(self).binding.trail.traverse(visit, arg);
}

template <class Item, class Convert>
Ref list_of(const std::vector<Item>& items, const Convert& convert) {
  Ref list = Ref::own(PyList_New(0));
  for (const Item& item : items)
    if (PyList_Append(list.get(), convert(item).get()) < 0) throw PythonError();
  return list;
}

Ref from_step(const Step& step) { return from_text(to_string(step)); }

Ref from_candidate(const Candidate& candidate) {
  const auto& [step, span, verdict] = candidate;
  const Ref refusal =
      verdict.refused() ? from_text(verdict.reason().message) : Ref::borrow(Py_None);
  return Ref::own(Py_BuildValue("ssiOO", step.transformation.c_str(), step.place.c_str(),
                                step.ordinal, from_text(to_string(span)).get(), refusal.get()));
}

PyObject* text(PyObject* self) {
  return guarded([&] { return from_text(print(program_of(self), Annotations::omit)); });
}

PyObject* matches(PyObject* self, PyObject*) {
  return guarded([&] {
    const Program program = program_of(self);
    return list_of(without_gil([&] { return compiler().matches(program); }), from_candidate);
  });
}

/// The text of a step, with the place and the parameters that override its own.
Step step_of(PyObject* arguments) {
  const char* text = nullptr;
  const char* place = nullptr;
  PyObject* parameters = nullptr;
  if (!PyArg_ParseTuple(arguments, "szO!", &text, &place, &PyDict_Type, &parameters))
    throw PythonError();
  Step step = parse_step(text);
  Arguments given = std::move(step.arguments);
  if (place != nullptr) step = parse_step(format("{} at {}", step.transformation, place));
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(parameters, &position, &name, &value) != 0;)
    given[to_text(name)] = to_text(value);
  step.arguments = std::move(given);
  return step;
}

PyObject* apply_step(PyObject* self, PyObject* arguments) {
  return guarded([&] {
    const Step step = step_of(arguments);
    Program program = program_of(self);
    const Step taken =
        without_gil([&] { return triode::apply(program, step, compiler().registry()); });
    state_of(self).current = version_of(std::move(program));
    return from_step(taken);
  });
}

PyObject* optimize(PyObject* self, PyObject*) {
  return guarded([&] {
    const CompileOptions options{.backend = state_of(self).backend};
    Program program = program_of(self);
    const Recipe steps = without_gil([&] { return compiler().optimize(program, options); });
    state_of(self).current = version_of(std::move(program));
    return list_of(steps, from_step);
  });
}

PyObject* source(PyObject* self, PyObject* backend) {
  return guarded([&] {
    const Program program = program_of(self);
    const std::string name = to_text(backend);
    return from_text(without_gil([&] { return compiler().source(program, name); }));
  });
}

PyObject* save(PyObject* self, PyObject* path) {
  return guarded([&] {
    const Program program = program_of(self);
    const std::string file = to_text(path);
    without_gil([&] { compiler().save(program, file); });
    return Ref::borrow(Py_None);
  });
}

NamedInputs inputs_by_keyword(const CallArguments& arguments, const Program& program) {
  if (arguments.positional > 0)
    throw Error("TypeError", {{}, "a program that was loaded from a file takes arguments by name"});
  NamedInputs inputs;
  PyObject* const* value = arguments.values;
  for (PyObject* name : items_of(arguments.keywords)) inputs.add(to_text(name), *value++);
  inputs.check_writeable(program);
  return inputs;
}

NamedInputs inputs_by_trail(const CallArguments& arguments, const Program& program,
                            const State& state) {
  const auto& [trail, nodes, finisher] = state.binding;
  if (!trail.takes(arguments))
    fail("'{}' takes the same parameters as were given to program()", program.name);
  Values values;
  if (const Node* changed = trail.follow({state.function.get(), arguments}, values))
    fail("'{}' is not what '{}' was specialised for; call program() again", changed->name,
         program.name);
  NamedInputs inputs;
  for (std::size_t k = 0; k < nodes.size(); ++k)
    if (nodes[k] >= 0) inputs.add(name_of(program.parameters[k]), values[nodes[k]].get());
  return inputs;
}

Kernel kernel_of(Version& version, const std::string& backend) {
  const CompileOptions as_it_stands{.backend = backend, .strategy = ""};
  if (!version.kernel)
    version.kernel = without_gil([&] { return compiler().compile(version.program, as_it_stands); });
  return *version.kernel;
}

PyObject* run(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const State& state = state_of(self);
    const std::shared_ptr<Version> version = state.current;
    const CallArguments arguments{values, count, keywords};
    const NamedInputs inputs = state.function ? inputs_by_trail(arguments, version->program, state)
                                              : inputs_by_keyword(arguments, version->program);
    const Kernel kernel = kernel_of(*version, state.backend);
    const auto results = without_gil([&] { return kernel.call(inputs.tensors()); });
    return finished(to_python(results, inputs.objects()), state.binding.finisher);
  });
}

PyMethodDef methods[] = {{"matches", matches, METH_NOARGS, nullptr},
                         {"apply", apply_step, METH_VARARGS, nullptr},
                         {"optimize", optimize, METH_NOARGS, nullptr},
                         {"source", source, METH_O, nullptr},
                         {"save", save, METH_O, nullptr},
                         {"run", as_method(run), METH_FASTCALL | METH_KEYWORDS, nullptr},
                         {}};

}  // namespace

Ref make_graph_type() {
  PyType_Slot slots[] = {slot(Py_tp_dealloc, destroy),
                         slot(Py_tp_traverse, traverse),
                         slot(Py_tp_str, text),
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec{"triode._native.Graph", sizeof(Graph), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                       Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  Ref type = Ref::own(PyType_FromSpec(&spec));
  graph_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type.get()));
  return type;
}

Ref make_graph(Reading reading, Ref function, std::string backend) {
  return wrap({version_of(std::move(reading.program)), std::move(backend), std::move(function),
               std::move(reading.binding)});
}

PyObject* load_graph(PyObject*, PyObject* arguments) {
  return guarded([&] {
    const char* path = nullptr;
    const char* entry = nullptr;
    PyObject* dict = nullptr;
    if (!PyArg_ParseTuple(arguments, "ysO!", &path, &entry, &PyDict_Type, &dict))
      throw PythonError();
    const NamedInputs inputs(dict);
    const ReadOptions options{.entry = entry, .inputs = inputs.tensors()};
    return wrap({version_of(without_gil([&] { return compiler().read(path, options); }))});
  });
}

}  // namespace triode::python
