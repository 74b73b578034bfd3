#include "small_calls.hpp"

#include <cmath>
#include <numeric>

#include <triode/analysis/facts.hpp>

#include "work.hpp"

namespace triode::python {
namespace {

/// An int that is known to be no larger has been bounded by the program, and not by its type.
constexpr int largest_fixed = 1 << 20;

/// A magnitude or a number of items, or else zero.
double size_of_value(PyObject* value) {
  if (PyArray_CheckExact(value)) {
    const std::span extents(PyArray_DIMS(as_array(value)), PyArray_NDIM(as_array(value)));
    return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies<double>());
  }
  if (PyLong_Check(value)) {
    int overflow = 0;
    const auto number = static_cast<double>(PyLong_AsLongLongAndOverflow(value, &overflow));
    return overflow != 0 ? HUGE_VAL : std::abs(number);
  }
  if (PyList_Check(value) || PyTuple_Check(value)) return static_cast<double>(Py_SIZE(value));
  if (PyDict_Check(value)) return static_cast<double>(PyDict_GET_SIZE(value));
  if (PyUnicode_Check(value)) return static_cast<double>(PyUnicode_GET_LENGTH(value));
  const std::optional<Number> number = number_of(value);
  return number
             ? std::abs(number->value.real) + std::abs(static_cast<double>(number->value.integer))
             : 0;
}

bool has_size(PyObject* value, bool with_floats) {
  return PyLong_Check(value) || PyArray_IsScalar(value, Integer) || PyArray_CheckExact(value) ||
         PyList_Check(value) || PyTuple_Check(value) || PyDict_Check(value) ||
         PyUnicode_Check(value) || (with_floats && PyFloat_Check(value));
}

/// A global text that must stay as it is names something, and its length means nothing.
bool is_global_label(const Guard& guard) {
  return guard.route.access == Access::global && guard.expected.kind == Expectation::Kind::equal;
}

/// Whether following the route takes no more than a look.
bool is_quick(const Guards& guards, int guard) {
  const Route& route = guards.list[guard].route;
  return route.access != Access::elements && route.access != Access::members &&
         route.access != Access::length && route.access != Access::again &&
         route.access != Access::applied && !is_copy(guards, guard) &&
         (route.parent < 0 || is_quick(guards, route.parent));
}

}  // namespace

bool fixes_size(const Reading& reading, int guard) {
  using enum Expectation::Kind;
  const auto& [route, expected, name] = reading.binding.guards.list[guard];
  PyObject* value = reading.values[guard].get();
  if (value == nullptr || !has_size(value, false)) return false;
  if (expected.kind == equal) return route.access != Access::global;
  if (expected.kind == sequence || expected.kind == dict || expected.kind == constant) return true;
  const auto input = std::ranges::find(reading.binding.inputs, guard);
  if (input == reading.binding.inputs.end()) return false;
  const Parameter& parameter = reading.program.parameters[input - reading.binding.inputs.begin()];
  const auto* symbol = std::get_if<Symbol>(&parameter);
  if (symbol == nullptr || size_of_value(value) > largest_fixed) return false;
  Facts facts;
  for (const Sym& requirement : reading.program.requirements) facts = facts.with(requirement);
  return facts.proves(Sym(*symbol) <= largest_fixed);
}

SmallCalls::SmallCalls(const Reading& reading, std::uint64_t signature, std::int64_t count,
                       bool with_floats)
    : signature_(signature), count_(count) {
  const Guards& guards = reading.binding.guards;
  shape_of_call_ = {guards.positional, guards.keywords};
  const bool has_loops = holds(reading.program.body, is_a<Nest, While, Call, Invoke>);
  std::vector<int> positions(guards.list.size(), -1);
  const auto add = [&](const auto& add_parent, int guard) -> int {
    if (guard < 0 || positions[guard] >= 0) return guard < 0 ? guard : positions[guard];
    PyObject* value = reading.values[guard].get();
    Route route = guards.list[guard].route;
    route.parent = add_parent(add_parent, route.parent);
    const bool is_choice =
        (PyBool_Check(value) || PyUnicode_CheckExact(value)) && fixes_size(reading, guard);
    bounds_.push_back({std::move(route), Ref::borrow(reinterpret_cast<PyObject*>(Py_TYPE(value))),
                       has_size(value, with_floats) ? 2 * size_of_value(value) + 2 : HUGE_VAL,
                       Ref::borrow(is_choice ? value : nullptr)});
    return positions[guard] = static_cast<int>(bounds_.size()) - 1;
  };
  for (int guard = 0; guard < std::ssize(guards.list); ++guard)
    if (PyObject* value = reading.values[guard].get();
        value != nullptr && has_size(value, with_floats) && is_quick(guards, guard) &&
        !is_global_label(guards.list[guard]) && (has_loops || fixes_size(reading, guard)))
      add(add, guard);
  looks_only_at_arguments_ = std::ranges::all_of(
      bounds_, [](const Bound& bound) { return bound.route.access == Access::argument; });
}

bool SmallCalls::Bound::admits(PyObject* value) const {
  if (reinterpret_cast<PyObject*>(Py_TYPE(value)) != type.get()) return false;
  if (choice) return PyObject_RichCompareBool(value, choice.get(), Py_EQ) == 1;
  return size == HUGE_VAL || size_of_value(value) <= size;
}

bool SmallCalls::takes(const Invocation& call) {
  if (is_spent() || !shape_of_call_.takes(call.arguments)) return false;
  const auto admits_argument = [&](const Bound& bound) {
    return bound.admits(call.arguments.values[bound.route.index]);
  };
  if (!looks_only_at_arguments_) return takes_by_routes(call);
  const bool is_small = std::ranges::all_of(bounds_, admits_argument);
  if (is_small) --count_;
  return is_small;
}

bool SmallCalls::takes_by_routes(const Invocation& call) {
  // An attribute may run Python code, which may come here again, or drop this object.
  const std::shared_ptr<SmallCalls> self = shared_from_this();
  Values values = std::move(spare_);
  const bool is_small = std::ranges::all_of(bounds_, [&](const Bound& bound) {
    // A container that has become shorter lacks some items.
    const bool has_parent = bound.route.parent < 0 || values[bound.route.parent];
    PyObject* value =
        values.emplace_back(has_parent ? reach(bound.route, call, values) : Ref()).get();
    return value == nullptr || bound.admits(value);
  });
  values.clear();
  spare_ = std::move(values);
  if (is_small) --count_;
  return is_small;
}

void SmallCalls::widen_to(const SmallCalls& other) {
  const auto alike = [](const Bound& a, const Bound& b) {
    return a.route.access == b.route.access && a.route.parent == b.route.parent &&
           a.type.get() == b.type.get();
  };
  if (!std::ranges::equal(bounds_, other.bounds_, alike)) return;
  for (std::size_t k = 0; k < bounds_.size(); ++k)
    bounds_[k].size = std::max(bounds_[k].size, other.bounds_[k].size);
}

int SmallCalls::traverse(visitproc visit, void* arg) const {
  for (const Bound& bound : bounds_) {
    Py_VISIT(bound.route.scope.get());
    Py_VISIT(bound.type.get());
  }
  return 0;
}

}  // namespace triode::python
