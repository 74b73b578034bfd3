// Guards: everything that reading a function learned from the running Python.
//
// Each guard says how to reach a value, from the call or from an earlier guard's value, and what
// that value must be like. If a later call passes every guard, reading the function again would get
// the same answers, so the program still holds; and the values that the guards have collected are
// its inputs.

#pragma once

#include "values.hpp"

#include <memory_resource>
#include <vector>

namespace triode::python {

enum class Access : std::uint8_t {
  callee,
  argument,            ///< Number `index`, with keywords counted after the positional ones.
  global,              ///< `key` in the dictionary `scope`.
  cell,                ///< Number `index` of a function's closure.
  contents,            ///< Of a cell.
  positional_default,  ///< Number `index`, counting back from the last as 1.
  keyword_default,     ///< `key`
  self,                ///< Of a method.
  attribute,           ///< `key`
  item,                ///< Number `index` of a tuple or a list.
  entry,               ///< `key` of a dict.
  elements,            ///< The part `key` of a value that has an element type; see _elements.py.
  numbers,  ///< A list's items as an array, if they are all of the type `scope`. A positive `index`
            ///< limits their number.
  derived,  ///< What the function `scope` makes of the parent. A positive `index` limits the
            ///< parent's length.
  applied,  ///< What a plugin's function `scope` makes of the parent, or of nothing if there is
            ///< none.
  members,  ///< Of a set, as a tuple.
  length,   ///< Of a list.
  again,    ///< The parent's value, to be described in another way.
  fixed,    ///< `scope`, which follows from the parent's class.
};

struct Route {
  Access access;
  int parent = -1;
  Py_ssize_t index = 0;
  Ref key{};
  Ref scope{};
};

struct Expectation {
  enum class Kind : std::uint8_t {
    missing,
    same,      ///< It is `object`.
    alias,     ///< It is the value of guard number `count`.
    typed,     ///< Its type is `type`, as it is for all the kinds down to `array`.
    word,      ///< An int that fits 64 bits.
    equal,     ///< To `object`, a string or a dtype.
    constant,  ///< `scalar`, bit for bit.
    sequence,  ///< Of `count` items.
    dict,      ///< With the keys in the tuple `object`, in order.
    array,     ///< Of rank `count` and `scalar.dtype`; `writeable` or not.
    function,  ///< With the code `object` and `globals`.
    method,    ///< Such a function, bound.
  };

  Kind kind = Kind::missing;
  Ref type{};
  Ref object{};
  Ref globals{};
  Py_ssize_t count = 0;
  Scalar scalar{};
  bool writeable = false;
};

struct Guard {
  Route route;
  Expectation expected{};
  std::string name{};  ///< As the user would write it: "grid.spacing".
};

/// One for each guard. Holding them keeps inputs alive while other threads rebind their names.
using Values = std::pmr::vector<Ref>;

struct Invocation {
  PyObject* callee;
  CallArguments arguments;
};

/// The plain function behind a function, a method or a jitted one; otherwise null.
PyObject* function_of(PyObject* object);
/// What a method is bound to; otherwise null.
PyObject* self_of(PyObject* object);

/// Null if nothing is there. `values` must hold the parent's.
Ref reach(const Route& route, const Invocation& call, const Values& values);

bool array_fits(const Expectation& expected, PyObject* value);

struct Guards {
  Py_ssize_t positional = 0;
  Ref keywords{};
  std::vector<Guard> list{};
  /// The guards of the context managers within which the program runs.
  std::vector<int> held{};
  bool keeps_gil = false;

  /// Whether the call has as many positional arguments, and the same keywords in the same order.
  bool takes(const CallArguments& arguments) const;

  /// Refills `values`, and returns the first guard whose expectation fails, or null. The guards
  /// must take the call's arguments.
  const Guard* check(const Invocation& call, Values& values) const;

  /// For each guard, a state that differs once Python code has changed what check() put in
  /// `values`. It runs no property, and looks at the elements of no array that has axes.
  std::vector<std::optional<std::string>> snapshot(const Values& values) const;

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;
};

}  // namespace triode::python
