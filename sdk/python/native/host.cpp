#include "host.hpp"

#include <algorithm>
#include <deque>

#include "compiler.hpp"
#include "device.hpp"
#include "errstate.hpp"
#include "results.hpp"

namespace triode::python {
namespace {

using Kind = HostValue::Kind;
using Expect = Expectation::Kind;

/// Containers are described whole and walked in every call, so there is a limit to both.
constexpr Py_ssize_t most_items = 10'000;
/// Where CPython can run the function instead, more would not be worth the time to compile.
constexpr Py_ssize_t most_items_if_optional = 400;
constexpr int most_depth = 32;
/// The items of a longer list are described only if they are needed. Numbers of one type are then
/// passed as an array, so that any length will do.
constexpr Py_ssize_t short_list = 16;

Ref type_of(PyObject* object) { return Ref::borrow(reinterpret_cast<PyObject*>(Py_TYPE(object))); }

Ref interned(const std::string& name) { return Ref::own(PyUnicode_InternFromString(name.c_str())); }

std::vector<std::string> texts_of(PyObject* strings) {
  std::vector<std::string> texts;
  for (PyObject* text : items_of(strings)) texts.push_back(to_text(text));
  return texts;
}

/// The number of names if `name` is not among them.
Py_ssize_t position_of(const std::string& name, const std::vector<std::string>& names) {
  return std::ranges::find(names, name) - names.begin();
}

PyCodeObject* code_of(PyObject* function) {
  return reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function));
}

/// What the recorder knows of a value beyond what its guard keeps. A handle is a guard's number.
struct Answer {
  HostValue value{};
  bool from_argument = false;
  int depth = 0;       ///< How many containers it lies in.
  std::string path{};  ///< The same in every reading.
};

class Recorder final : public Host {
 public:
  /// Thrown when the history has learned that less should be assumed.
  struct Restart {};

  /// Unless captures `may_vary`, every captured number is a constant.
  Recorder(const Invocation& call, const ReadRequest& request, History& history, bool may_vary)
      : call_(call),
        request_(request),
        history_(history),
        may_vary_(may_vary),
        guards_{call.arguments.positional, Ref::borrow(call.arguments.keywords)} {}

  Reading read() {
    ReadRequest request = request_;
    request.host = this;
    request.function = callee();
    request.float_errors = float_errors();
    add_arguments(request);
    implemented_ = registered("").text;
    const Registry& registry = compiler().registry();
    Specialisation result = registry.get<Format>("py").read(request, registry);
    if (may_vary_ && pins_a_changed_number(result)) throw Restart();
    Separation separation(result, guards_, values_);
    return {std::move(result.program),
            {std::move(guards_), std::move(result.inputs), Finisher(result.forms, values_),
             request.float_errors, std::move(separation)},
            std::move(values_),
            result.needs_replay,
            result.has_handlers};
  }

  bool made_input_of_capture() const { return made_input_of_capture_; }

  HostValue variable(int handle, const std::string& name) override {
    PyObject* function = function_at(handle);
    const auto free = texts_of(Ref::own(PyCode_GetFreevars(code_of(function))).get());
    if (const Py_ssize_t index = position_of(name, free); index < std::ssize(free)) {
      const int cell = ask({Access::cell, handle, index}, name).handle;
      return ask({Access::contents, cell}, name);
    }
    // Not a child of the function, so that all those of one module see one guard for one name.
    const Ref globals = Ref::borrow(PyFunction_GET_GLOBALS(function));
    return ask({.access = Access::global, .key = interned(name), .scope = globals}, name);
  }

  HostValue default_argument(int handle, const std::string& parameter) override {
    const auto names = positional_parameters(function_at(handle));
    if (const Py_ssize_t from_end = std::ssize(names) - position_of(parameter, names); from_end > 0)
      return ask({Access::positional_default, handle, from_end}, parameter);
    return ask({Access::keyword_default, handle, 0, interned(parameter)}, parameter);
  }

  HostValue attribute(int handle, const std::string& name) override {
    if (name == "<dtype>")
      return ask({Access::elements, handle, 0, interned("dtype")},
                 guards_.list[handle].name + ".dtype");
    if (name == "<itself>") return answers_.at(handle).value;
    if (name == "<name>") return {.kind = Kind::text, .text = guards_.list[handle].name};
    if (name == "<members>") {
      PyObject* set = values_.at(handle).get();
      if (set == nullptr || !PyAnySet_CheckExact(set) || PySet_GET_SIZE(set) > short_list)
        return {};
      return ask({Access::members, handle}, guards_.list[handle].name);
    }
    if (name == "<length>") return length(handle);
    if (name.starts_with("<logs>"))
      return derive(handle, call_helper("triode._callbacks", "test_of_logger", interned(name)));
    if (name.starts_with("<apply>") || name.starts_with("<call>"))
      return apply(name.substr(name.find('>') + 1), name.starts_with("<apply>") ? handle : -1);
    if (name.starts_with("<hold")) return hold(handle, name != "<hold>");
    if (name == "<pack>") return have_packed(handle);
    if (name == "<packed>") return derive(handle, packing_function());
    if (name == "<contents>" || name == "<items>")
      return ask({Access::again, handle, name == "<items>" ? 1 : 0}, guards_.list[handle].name);
    if (name.starts_with('<')) return reflect(handle, name);
    const HostValue& object = answers_.at(handle).value;
    if (const Py_ssize_t field = position_of(name, object.keys);
        object.kind == Kind::tuple && field < std::ssize(object.keys))
      return object.items[field];
    if (is_optional() &&
        call_helper("triode._classes", "is_computed", values_.at(handle), interned(name)).get() ==
            Py_True)
      return {.kind = Kind::unusable, .text = "an attribute that Python code computes"};
    return ask({Access::attribute, handle, 0, interned(name)},
               format("{}.{}", guards_.list[handle].name, name));
  }

  HostValue storage(int handle, DType dtype) override {
    if (PyObject* list = values_.at(handle).get(); PyList_CheckExact(list))
      return ask({Access::numbers, handle, 0, {}, type_of(PyList_GET_ITEM(list, 0))},
                 guards_.list[handle].name);
    return ask({Access::elements, handle, 0, interned(numpy_name(dtype))},
               guards_.list[handle].name);
  }

  HostValue implementation(const std::string& qualified) override {
    const bool listed = implemented_.find(" " + qualified + " ") != std::string::npos;
    return listed ? registered(qualified) : HostValue();
  }

 private:
  bool is_optional() const { return request_.role != ReadRequest::Role::whole; }

  Py_ssize_t item_limit() const { return is_optional() ? most_items_if_optional : most_items; }

  HostValue length(int list) {
    if (!PyList_CheckExact(values_[list].get())) return {};
    if (!answers_[list].value.varies) {
      history_.closed_lists.insert(answers_[list].path);
      throw Restart();
    }
    return ask({Access::length, list}, format("len({})", guards_.list[list].name));
  }

  HostValue derive(int parent, const Ref& function) {
    return ask({Access::derived, parent, 0, {}, function}, guards_.list[parent].name);
  }

  HostValue apply(const std::string& function, int subject) {
    const Ref own = call_helper("triode._plugins", "host_function", from_text(function));
    return ask({Access::applied, subject, 0, {}, own},
               subject < 0 ? function.substr(0, function.rfind('.')) : guards_.list[subject].name);
  }

  HostValue hold(int manager, bool with_gil) {
    if (std::ranges::count(guards_.held, manager) == 0) guards_.held.push_back(manager);
    guards_.keeps_gil |= with_gil;
    return {};
  }

  static bool can_pack(PyObject* container) {
    return call_helper("triode._packing", "is_worth_packing", Ref::borrow(container)).get() ==
           Py_True;
  }

  HostValue have_packed(int container) {
    if (can_pack(values_[container].get()) &&
        history_.closed_lists.insert(answers_[container].path).second)
      throw Restart();
    return {};
  }

  HostValue packed(int guard, PyObject* object) {
    expect(guard, {Expect::typed, type_of(object)});
    return {.kind = Kind::packed,
            .text = PyList_CheckExact(object) ? "" : Py_TYPE(object)->tp_name};
  }

  /// Such a number will have another value in the next call.
  bool pins_a_changed_number(const Specialisation& result) {
    bool found = false;
    for (std::size_t k = 0; k < guards_.list.size(); ++k) {
      const Guard& guard = guards_.list[k];
      const Access access = guard.route.access;
      if (guard.expected.kind == Expect::constant &&
          (access == Access::global || access == Access::attribute) && is_assigned(result, guard))
        found = history_.assigned.insert(answers_[k].path).second || found;
    }
    return found;
  }

  HostValue registered(const std::string& key) {
    const Ref module = Ref::own(PyImport_ImportModule("triode._implements"));
    const Ref registry = Ref::own(PyObject_GetAttrString(module.get(), "registry"));
    return ask({.access = Access::global, .key = interned(key), .scope = registry},
               key.empty() ? "the set of implemented functions" : key);
  }

  static std::vector<std::string> positional_parameters(PyObject* function) {
    auto names = texts_of(Ref::own(PyCode_GetVarnames(code_of(function))).get());
    names.resize(code_of(function)->co_argcount);
    return names;
  }

  /// A question about a class, which is answered now and not again in later calls.
  HostValue reflect(int handle, const std::string& question) {
    const Ref key = interned(question);
    Ref& answer = reflections_[{handle, question}];
    if (!answer) answer = call_helper("triode._classes", "answer", values_.at(handle), key);
    return ask({Access::fixed, handle, 0, key, answer}, guards_.list[handle].name);
  }

  PyObject* function_at(int handle) const { return function_of(values_.at(handle).get()); }

  HostValue callee() {
    HostValue function = ask({Access::callee}, "the function");
    if (function.kind != Kind::function) fail("cannot compile {}", function.text);
    return function;
  }

  void add_arguments(ReadRequest& request) {
    const auto names = positional_parameters(function_of(call_.callee));
    const Py_ssize_t bound = std::ssize(request.function.items);
    Py_ssize_t index = 0;
    for (; index < call_.arguments.positional; ++index) {
      const bool named = bound + index < std::ssize(names);
      const std::string name = named ? names[bound + index] : format("argument {}", index + 1);
      request.positional.push_back(ask({Access::argument, -1, index}, name));
    }
    for (const std::string& name : texts_of(call_.arguments.keywords))
      request.keywords.emplace_back(name, ask({Access::argument, -1, index++}, name));
  }

  HostValue ask(const Route& route, const std::string& name) {
    const std::string step = format("{}:{}:{}:{}", static_cast<int>(route.access), route.index,
                                    route.key ? to_text(route.key.get()) : "",
                                    reinterpret_cast<std::uintptr_t>(route.scope.get()));
    if (const auto known = asked_.find({route.parent, step}); known != asked_.end())
      return answers_[known->second].value;

    values_.push_back(seen_through(reach(route, call_, values_)));
    const int guard = static_cast<int>(guards_.list.size());
    asked_[{route.parent, step}] = guard;
    guards_.list.push_back({.route = route, .name = name});
    answers_.push_back(inherit(route, step));
    if (answers_[guard].depth == 0) items_left_ = item_limit();

    HostValue value = describe(guard, values_[guard].get());
    if (value.handle < 0) value.handle = guard;
    return answers_[guard].value = std::move(value);
  }

  Answer inherit(const Route& route, const std::string& step) const {
    // What a plugin makes of an object is data, wherever the object comes from.
    const bool is_data = route.access == Access::argument || route.access == Access::applied;
    if (route.parent < 0) return {.from_argument = is_data, .path = step};
    const Answer& parent = answers_[route.parent];
    const bool contained = route.access == Access::item || route.access == Access::entry;
    const bool part = contained || route.access == Access::attribute ||
                      route.access == Access::self || route.access == Access::elements ||
                      route.access == Access::again;
    return {.from_argument = is_data || (part && parent.from_argument),
            .depth = contained ? parent.depth + 1 : 0,
            .path = parent.path + "/" + step};
  }

  void expect(int guard, Expectation expected) {
    guards_.list[guard].expected = std::move(expected);
  }

  HostValue describe(int guard, PyObject* object) {
    if (object == nullptr) return {};
    if (object == Py_None) {
      expect(guard, {.kind = Expect::same, .object = Ref::borrow(object)});
      return {.kind = Kind::none};
    }
    if (PyArray_Check(object)) return array(guard, object);
    if (const auto value = number_of(object)) return number(guard, object, *value);
    if (PyArray_DescrCheck(object)) return dtype(guard, object);
    if (PyUnicode_CheckExact(object)) {
      if (history_.closed_lists.contains(answers_[guard].path) && can_pack(object))
        return packed(guard, object);
      expect(guard, {Expect::equal, type_of(object), Ref::borrow(object)});
      return {.kind = Kind::text, .text = to_text(object)};
    }
    if (PyTuple_CheckExact(object)) return sequence(guard, object, {.kind = Kind::tuple});
    if (PyList_CheckExact(object)) return list(guard, object);
    if (PyDict_CheckExact(object)) return dict(guard, object);
    if (PyCell_Check(object)) return instance(guard, object, "cell");
    return other(guard, object);
  }

  /// A program that was read in spite of it has not looked inside.
  HostValue unusable(int guard, std::string why) {
    expect(guard, {Expect::typed, type_of(values_[guard].get())});
    const Ref type = call_helper("triode._elements", "element_type", values_[guard]);
    return {.kind = Kind::unusable, .text = std::move(why), .element_type = to_text(type.get())};
  }

  HostValue array(int guard, PyObject* object) {
    const bool is_subclass =
        !PyArray_CheckExact(object) &&
        call_helper("triode._classes", "only_adds_attributes", type_of(object)).get() == Py_True;
    if (std::string why = array_problem(object, is_subclass); !why.empty())
      return can_pack(object) ? packed(guard, object) : unusable(guard, std::move(why));
    HostValue value{.kind = Kind::array,
                    .text = is_subclass ? Py_TYPE(object)->tp_name : "",
                    .tensor = tensor_of(object),
                    .writeable = PyArray_ISWRITEABLE(as_array(object)) != 0};
    if (is_optional())
      value.varies = history_.changes_shape(answers_[guard].path, value.tensor.shape);
    expect(guard, {.kind = Expect::array,
                   .type = type_of(object),
                   .count = value.tensor.rank(),
                   .scalar = {value.tensor.dtype},
                   .writeable = value.writeable});
    return value;
  }

  HostValue number(int guard, PyObject* object, const Number& number) {
    const Answer& answer = answers_[guard];
    if (number.overflows && (is_optional() || !answer.from_argument))
      return unusable(guard, "an int beyond 64 bits");
    const bool is_length = guards_.list[guard].route.access == Access::length;
    const bool changing = !answer.from_argument && !is_length && may_vary_ &&
                          (history_.assigned.contains(answer.path) ||
                           history_.keeps_changing(answer.path, number.value));
    made_input_of_capture_ |= changing;
    const bool varies = answer.from_argument || changing || is_length;
    const bool must_fit = is_optional() && PyLong_CheckExact(object);
    expect(guard, {.kind = !varies    ? Expect::constant
                           : must_fit ? Expect::word
                                      : Expect::typed,
                   .type = type_of(object),
                   .scalar = number.value});
    return {
        .kind = Kind::number, .scalar = number.value, .python = number.python, .varies = varies};
  }

  HostValue dtype(int guard, PyObject* object) {
    const std::optional<DType> known = dtype_of(reinterpret_cast<PyArray_Descr*>(object));
    if (!known) return other(guard, object);
    expect(guard, {Expect::equal, type_of(object), Ref::borrow(object)});
    return {.kind = Kind::dtype, .scalar = {*known}};
  }

  bool reserve_items(int guard, Py_ssize_t count) {
    if (answers_[guard].depth >= most_depth || count > items_left_) return false;
    items_left_ -= count;
    return true;
  }

  HostValue too_large(int guard, PyObject* object) {
    const std::string problem =
        answers_[guard].depth >= most_depth
            ? format("is too deeply nested: the limit is {}", most_depth)
            : format("is too long: the limit is {} items in all", item_limit());
    return unusable(guard,
                    format("a {} that {} (pass an array)", Py_TYPE(object)->tp_name, problem));
  }

  HostValue sequence(int guard, PyObject* object, HostValue value) {
    const Py_ssize_t count = Py_SIZE(object);
    if (!reserve_items(guard, count)) return too_large(guard, object);
    expect(guard, {.kind = Expect::sequence, .type = type_of(object), .count = count});
    for (Py_ssize_t k = 0; k < count; ++k)
      value.items.push_back(
          ask({Access::item, guard, k}, format("{}[{}]", guards_.list[guard].name, k)));
    return value;
  }

  HostValue list(int guard, PyObject* object) {
    const Route route = guards_.list[guard].route;
    const std::string& path = answers_[guard].path;
    const Py_ssize_t count = PyList_GET_SIZE(object);
    const bool is_asked_for = route.access == Access::again;
    const bool is_closed =
        history_.closed_lists.contains(path) ||
        (route.access != Access::item &&
         (count > short_list || history_.keeps_changing(path, Scalar::of(std::int64_t{count}))));
    if (!is_asked_for && is_closed) {
      expect(guard, {Expect::typed, type_of(object)});
      return {.kind = Kind::list, .varies = true};
    }
    const bool as_array = is_asked_for ? route.index == 0 && count > 0 : count > short_list;
    const std::optional<Number> first =
        as_array ? number_of(PyList_GET_ITEM(object, 0)) : std::nullopt;
    if (!first || first->value.dtype == DType::f16 ||
        !as_numbers(object, type_of(PyList_GET_ITEM(object, 0)).get()))
      return as_array && can_pack(object) ? packed(guard, object)
                                          : sequence(guard, object, {.kind = Kind::list});
    expect(guard, {Expect::typed, type_of(object)});
    return {
        .kind = Kind::numbers, .python = first->python, .tensor = {.dtype = first->value.dtype}};
  }

  HostValue dict(int guard, PyObject* object) {
    if ((PyDict_GET_SIZE(object) > 0 || history_.closed_lists.contains(answers_[guard].path)) &&
        can_pack(object))
      return packed(guard, object);
    if (!reserve_items(guard, PyDict_GET_SIZE(object))) return too_large(guard, object);
    const Ref keys = Ref::own(PySequence_Tuple(object));
    if (!std::ranges::all_of(items_of(keys.get()), [](auto* k) { return PyUnicode_CheckExact(k); }))
      return unusable(
          guard,
          "a dict that neither has strings for keys, nor has ints for keys and values of one form");
    expect(guard, {Expect::dict, type_of(object), keys});
    HostValue value{.kind = Kind::dict, .keys = texts_of(keys.get())};
    for (PyObject* key : items_of(keys.get()))
      value.items.push_back(ask({Access::entry, guard, 0, Ref::borrow(key)},
                                format("{}['{}']", guards_.list[guard].name, to_text(key))));
    return value;
  }

  /// What the C interface cannot tell apart is left to Python.
  HostValue other(int guard, PyObject* object) {
    PyObject* plain = function_of(object);
    const Ref verdict = call_helper("triode._classify", "classify",
                                    Ref::borrow(plain != nullptr ? plain : object), values_[guard]);
    const std::string kind = to_text(PyTuple_GET_ITEM(verdict.get(), 0));
    PyObject* detail = PyTuple_GET_ITEM(verdict.get(), 1);
    if (kind == "function") return function(guard, object, detail);
    if (kind == "tuple")
      return sequence(guard, object, {.kind = Kind::tuple, .keys = texts_of(detail)});
    if (kind == "wrapper") return wrapper(guard, object, to_text(detail));
    if (kind == "value") return recognised(guard, object, to_text(detail));
    if (kind == "object") return instance(guard, object, to_text(detail));
    if (kind == "packed") return packed(guard, object);
    if (kind == "class") return type(guard, object);
    if (kind == "unusable") return unusable(guard, to_text(detail));
    if (kind != "covered" && plain != nullptr && self_of(object) != nullptr)
      return unusable(guard, "the method " + to_text(detail));
    expect(guard, {.kind = Expect::same, .object = Ref::borrow(object)});
    return {.kind = Kind::library, .text = to_text(detail)};
  }

  /// An object that was met before keeps its handle. Otherwise `self.u` in a method would seem to
  /// be a second array that overlaps its caller's `self.u`.
  std::optional<HostValue> met_before(int guard, PyObject* object) {
    const auto [first, fresh] = met_.try_emplace({object, answers_[guard].from_argument}, guard);
    if (fresh) return {};
    expect(guard, {.kind = Expect::alias, .count = first->second});
    return answers_[first->second].value;
  }

  HostValue instance(int guard, PyObject* object, std::string type) {
    if (auto earlier = met_before(guard, object)) return std::move(*earlier);
    expect(guard, {Expect::typed, type_of(object)});
    return {.kind = Kind::object, .text = std::move(type)};
  }

  /// Its type alone does not say that a plugin has a value type for it, so each call asks again.
  HostValue recognised(int guard, PyObject* object, std::string value_type) {
    HostValue value = instance(guard, object, std::move(value_type));
    apply(value.text.substr(0, value.text.rfind('.')) + ".value_type_of", guard);
    return value;
  }

  /// What is known of a decorated function holds for that one alone.
  HostValue wrapper(int guard, PyObject* object, std::string decorator) {
    expect(guard, {.kind = Expect::same, .object = Ref::borrow(object)});
    return {.kind = Kind::object, .text = std::move(decorator)};
  }

  /// A class has one handle however it is reached, so that the format sees one class.
  HostValue type(int guard, PyObject* object) {
    expect(guard, {.kind = Expect::same, .object = Ref::borrow(object)});
    const int first = met_.try_emplace({object, false}, guard).first->second;
    return {.kind = Kind::object, .handle = first, .text = "type"};
  }

  HostValue function(int guard, PyObject* object, PyObject* text) {
    const bool bound = self_of(object) != nullptr;
    if (auto earlier = bound ? std::nullopt : met_before(guard, object)) return std::move(*earlier);
    PyObject* plain = function_of(object);
    const PyCodeObject* code = code_of(plain);
    expect(guard, {.kind = bound ? Expect::method : Expect::function,
                   .object = Ref::borrow(PyFunction_GET_CODE(plain)),
                   .globals = Ref::borrow(PyFunction_GET_GLOBALS(plain))});
    HostValue value{.kind = Kind::function,
                    .text = to_text(code->co_name),
                    .source = source(to_text(code->co_filename), to_text(text)),
                    .line = code->co_firstlineno};
    if (bound) value.items.push_back(ask({Access::self, guard}, "self"));
    return value;
  }

  /// Shared, so that the format can parse a file once.
  std::shared_ptr<const SourceFile> source(const std::string& name, const std::string& text) {
    for (const auto& file : sources_)
      if (file->name == name && file->text == text) return file;
    return sources_.emplace_back(std::make_shared<const SourceFile>(SourceFile{name, text}));
  }

  const Invocation& call_;
  const ReadRequest& request_;
  History& history_;
  bool may_vary_;
  Guards guards_;
  Values values_;
  std::deque<Answer> answers_;
  std::map<std::pair<int, std::string>, int> asked_;
  std::map<std::pair<int, std::string>, Ref> reflections_;
  std::map<std::pair<PyObject*, bool>, int> met_;
  std::vector<std::shared_ptr<const SourceFile>> sources_;
  std::string implemented_;
  Py_ssize_t items_left_ = most_items;
  bool made_input_of_capture_ = false;
};

}  // namespace

Reading read_function(const Invocation& call, const ReadRequest& request, History& history) {
  for (bool may_vary = true;;) {
    Recorder recorder(call, request, history, may_vary);
    try {
      return recorder.read();
    } catch (const Recorder::Restart&) {
      continue;
    } catch (const Error&) {
      if (!recorder.made_input_of_capture()) throw;
    }
    // The number may be one that has to be constant, such as an axis.
    may_vary = false;
  }
}

}  // namespace triode::python
