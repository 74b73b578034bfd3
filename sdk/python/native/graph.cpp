#include "graph.hpp"

#include <triode/explain.hpp>
#include <triode/ir/memory.hpp>
#include <triode/outputs.hpp>
#include <triode/support/files.hpp>
#include <triode/verify.hpp>

#include "compiler.hpp"
#include "device.hpp"
#include "interrupts.hpp"
#include "named.hpp"
#include "results.hpp"

namespace triode::python {
namespace {

/// A rewrite makes a new one, so work that is under way without the GIL keeps its own.
struct Version {
  const Program program;
  /// How it came to be.
  const Explanation history{compiler(), program};
  const Recipe recipe{};
  std::optional<Kernel> kernel{};
};

/// What a program was read for. It must not keep the caller's arrays alive, so it has copies of
/// them if they are small, and otherwise only their shapes.
struct Example {
  static constexpr std::intptr_t most_bytes = 1 << 20;

  NamedTensors inputs{};
  bool has_elements = true;

  Example() = default;
  explicit Example(const NamedTensors& given) {
    std::intptr_t bytes = 0;
    for (const auto& [name, tensor] : given)
      bytes += memory_of(tensor).end - memory_of(tensor).begin;
    const auto is_on_host = [](const auto& input) {
      return input.second.place.empty() && !input.second.sharding;
    };
    has_elements = bytes <= most_bytes && std::ranges::all_of(given, is_on_host);
    inputs = has_elements ? copy_inputs(given) : given;
    for (auto& [name, tensor] : inputs)
      if (!has_elements)
        tensor =
            tensor.rank() == 0 && tensor.place.empty()
                ? tensor.clone()
                : Tensor{tensor.dtype, nullptr, tensor.outline().shape, tensor.outline().strides};
  }
};

struct State {
  std::shared_ptr<Version> current;
  std::string backend = "cpu";
  Ref function{};  ///< Null if the program came from a file.
  Binding binding{};
  Example example{};
  bool is_edited = false;
};

struct Graph {
  PyObject base;
  State* state;
};

PyTypeObject* graph_type = nullptr;

State& state_of(PyObject* self) {
  if (Py_TYPE(self) != graph_type) throw Error("TypeError", {{}, "a program is needed here"});
  return *reinterpret_cast<Graph*>(self)->state;
}

std::shared_ptr<Version> version_of(Program program) {
  return std::make_shared<Version>(Version{std::move(program)});
}

Ref wrap(State state) {
  auto held = std::make_unique<State>(std::move(state));
  Ref self = Ref::own(graph_type->tp_alloc(graph_type, 0));
  reinterpret_cast<Graph*>(self.get())->state = held.release();
  return self;
}

void destroy_graph(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  delete &state_of(self);
  type->tp_free(self);
  Py_DECREF(type);
}

int traverse_graph(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(state_of(self).function.get());
  return state_of(self).binding.guards.traverse(visit, arg);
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
  const auto& [step, span, verdict, departure] = candidate;
  const Ref none = Ref::borrow(Py_None);
  const Ref refusal = verdict.refused() ? from_text(verdict.reason().message) : none;
  const Ref details = verdict.refused() ? from_text(verdict.reason().render("refused")) : none;
  const Ref name = from_step({step.transformation, step.arguments});
  const Ref departs = departure ? from_text(departure->message) : none;
  return Ref::own(Py_BuildValue("OOOOOO", name.get(), from_text(place_of(step)).get(),
                                from_text(to_string(span)).get(), refusal.get(), details.get(),
                                departs.get()));
}

PyObject* text(PyObject* self) {
  return guarded([&] { return from_text(print(program_of(self), Annotations::omit)); });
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

PyObject* matches(PyObject* self, PyObject* arguments) {
  return guarded([&] {
    const Program program = program_of(self);
    const bool all = items_of(arguments).empty();
    const Step step = all ? Step{} : step_of(arguments);
    return list_of(compiling([&] {
                     return all ? compiler().matches(program) : compiler().matches(program, step);
                   }),
                   from_candidate);
  });
}

/// The version after `version`, or an Error.
std::shared_ptr<Version> advanced(const Version& version, const CompileOptions& options) {
  return compiling([&] {
    Program program = version.program;
    Explanation history = version.history;
    Recipe recipe = version.recipe;
    for (Step& step : compiler().optimize(program, options, history.observer()))
      recipe.push_back(std::move(step));
    return std::make_shared<Version>(
        Version{std::move(program), std::move(history), std::move(recipe)});
  });
}

/// Returns the steps taken.
Recipe advance(State& state, CompileOptions options, bool verify) {
  const std::shared_ptr<Version> before = state.current;
  if (verify) options.verify = state.example.has_elements ? state.example.inputs : NamedTensors();
  const std::shared_ptr<Version> after = state.current = advanced(*before, options);
  return {after->recipe.begin() + std::ssize(before->recipe), after->recipe.end()};
}

PyObject* apply_step(PyObject* self, PyObject* arguments) {
  return guarded([&] {
    PyObject* step = nullptr;
    int verify = 0;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &step, &verify)) throw PythonError();
    const CompileOptions options{.recipe = {step_of(step)}, .strategy = ""};
    return from_step(advance(state_of(self), options, verify != 0).front());
  });
}

PyObject* optimize(PyObject* self, PyObject* arguments) {
  return guarded([&] {
    PyObject* recipe = nullptr;
    const char* strategy = nullptr;
    int verify = 0;
    if (!PyArg_ParseTuple(arguments, "Osp", &recipe, &strategy, &verify)) throw PythonError();
    State& state = state_of(self);
    const CompileOptions options{state.backend, recipe_of(recipe), strategy};
    return list_of(advance(state, options, verify != 0), from_step);
  });
}

PyObject* recipe(PyObject* self, PyObject*) {
  return guarded([&] {
    const std::shared_ptr<Version> version = state_of(self).current;
    return list_of(version->recipe, from_step);
  });
}

PyObject* save_recipe(PyObject* self, PyObject* path) {
  return guarded([&] {
    if (state_of(self).is_edited)
      fail("no recipe can repeat an edit by hand; save the program, or write a transformation");
    const std::string steps = print(state_of(self).current->recipe);
    const std::string file = to_text(path);
    without_gil([&] {
      check_recipe_output(file);
      write_file(file, steps);
    });
    return Ref::borrow(Py_None);
  });
}

PyObject* explain(PyObject* self, PyObject* all) {
  return guarded([&] {
    const State& state = state_of(self);
    std::shared_ptr<Version> version = state.current;
    if (version->recipe.empty()) version = advanced(*version, {.backend = state.backend});
    return from_text(
        compiling([&] { return version->history.text(state.example.inputs, all == Py_True); }));
  });
}

PyObject* source(PyObject* self, PyObject* backend) {
  return guarded([&] {
    const Program program = program_of(self);
    const std::string name = to_text(backend);
    return from_text(compiling([&] { return compiler().source(program, name); }));
  });
}

PyObject* save(PyObject* self, PyObject* arguments) {
  return guarded([&] {
    const char* path = nullptr;
    const char* march = "";
    if (!PyArg_ParseTuple(arguments, "y|s", &path, &march)) throw PythonError();
    const Program program = program_of(self);
    compiling([&] { compiler().save(program, path, {march}); });
    return Ref::borrow(Py_None);
  });
}

NamedInputs inputs_by_keyword(const CallArguments& arguments, const Program& program) {
  if (arguments.positional > 0)
    throw Error("TypeError", {{}, "a program that was loaded from a file takes arguments by name"});
  NamedInputs inputs;
  PyObject* const* value = arguments.values;
  for (PyObject* name : items_of(arguments.keywords))
    inputs.add(to_text(name), seen_through(Ref::borrow(*value++)).get());
  inputs.check_writeable(program);
  return inputs;
}

NamedInputs inputs_by_guards(const CallArguments& arguments, const Program& program,
                             const State& state, Values& values) {
  const Guards& guards = state.binding.guards;
  const std::vector<int>& positions = state.binding.inputs;
  if (!guards.takes(arguments))
    fail("'{}' takes the same parameters as were given to program()", program.name);
  if (const Guard* changed = guards.check({state.function.get(), arguments}, values))
    fail("'{}' is not what '{}' was specialised for; call program() again", changed->name,
         program.name);
  return {program, positions, values};
}

Kernel kernel_of(Version& version, const std::string& backend) {
  const CompileOptions as_it_stands{.backend = backend, .strategy = ""};
  if (!version.kernel)
    version.kernel = compiling([&] { return compiler().compile(version.program, as_it_stands); });
  return *version.kernel;
}

PyObject* build(PyObject* self, PyObject*) {
  return guarded([&] {
    const std::shared_ptr<Version> version = state_of(self).current;
    kernel_of(*version, state_of(self).backend);
    return Ref::borrow(Py_None);
  });
}

PyObject* run(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const State& state = state_of(self);
    const std::shared_ptr<Version> version = state.current;
    const CallArguments arguments{values, count, keywords};
    Values read;
    const NamedInputs inputs = state.function
                                   ? inputs_by_guards(arguments, version->program, state, read)
                                   : inputs_by_keyword(arguments, version->program);
    const Kernel kernel = kernel_of(*version, state.backend);
    Interruptible interruptible(state.binding.guards, read);
    auto results = without_gil([&] { return kernel.call(inputs.tensors()); });
    return state.binding.finisher(to_python(results, inputs.objects()), read);
  });
}

/// The values that a call would give its parameters, by name.
PyObject* inputs(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const State& state = state_of(self);
    Values read;
    return inputs_by_guards({values, count, keywords}, state.current->program, state, read)
        .as_dict();
  });
}

/// It takes its arguments by name.
PyObject* copy(PyObject* self, PyObject* backend) {
  return guarded([&] { return make_graph(program_of(self), to_text(backend)); });
}

/// The name, and each parameter's name, dtype and extents. A symbol has no dtype.
PyObject* signature(PyObject* self, PyObject*) {
  return guarded([&] {
    const Program program = program_of(self);
    const Ref parameters = list_of(program.parameters, [](const Parameter& parameter) {
      const auto* array = std::get_if<Container>(&parameter);
      const Ref shape = list_of(array ? array->shape() : Shape(),
                                [](const Sym& extent) { return from_text(to_string(extent)); });
      return Ref::own(Py_BuildValue("OsO", from_text(name_of(parameter)).get(),
                                    array ? numpy_name(array->dtype()).c_str() : "", shape.get()));
    });
    return Ref::own(Py_BuildValue("OO", from_text(program.name).get(), parameters.get()));
  });
}

PyMethodDef graph_methods[] = {
    {"inputs", as_method(inputs), METH_FASTCALL | METH_KEYWORDS, nullptr},
    {"copy", copy, METH_O, nullptr},
    {"signature", signature, METH_NOARGS, nullptr},
    {"matches", matches, METH_VARARGS, nullptr},
    {"apply", apply_step, METH_VARARGS, nullptr},
    {"optimize", optimize, METH_VARARGS, nullptr},
    {"recipe", recipe, METH_NOARGS, nullptr},
    {"save_recipe", save_recipe, METH_O, nullptr},
    {"explain", explain, METH_O, nullptr},
    {"source", source, METH_O, nullptr},
    {"save", save, METH_VARARGS, nullptr},
    {"build", build, METH_NOARGS, nullptr},
    {"run", as_method(run), METH_FASTCALL | METH_KEYWORDS, nullptr},
    {}};

}  // namespace

Recipe recipe_of(PyObject* recipe) {
  if (!PyTuple_Check(recipe)) return parse_recipe(read_source(to_text(recipe)));
  Recipe steps;
  for (PyObject* step : items_of(recipe)) steps.push_back(parse_step(to_text(step)));
  return steps;
}

Ref make_graph_type() {
  PyType_Slot slots[] = {slot(Py_tp_dealloc, destroy_graph),
                         slot(Py_tp_traverse, traverse_graph),
                         slot(Py_tp_str, text),
                         {Py_tp_methods, graph_methods},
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
  Example example(NamedInputs(reading.program, reading.binding.inputs, reading.values).tensors());
  return wrap({version_of(std::move(reading.program)), std::move(backend), std::move(function),
               std::move(reading.binding), std::move(example)});
}

Ref make_graph(Program program, std::string backend) {
  return wrap({version_of(std::move(program)), std::move(backend)});
}

Program program_of(PyObject* graph) { return state_of(graph).current->program; }

void set_edited(PyObject* graph, Program program) {
  State& state = state_of(graph);
  state.current = version_of(std::move(program));
  state.is_edited = true;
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
    return wrap({.current = version_of(compiling([&] { return compiler().read(path, options); })),
                 .example = Example(options.inputs)});
  });
}

}  // namespace triode::python
