// triode._native.Graph: a program that can be inspected, rewritten and run. triode.Program wraps
// it.

#pragma once

#include "host.hpp"

#include <triode/plugin/recipe.hpp>

namespace triode::python {

/// From the bytes of a path, or from a tuple of steps.
Recipe recipe_of(PyObject* recipe);

Ref make_graph_type();

/// One that came from `function`, and runs on `backend`.
Ref make_graph(Reading reading, Ref function, std::string backend);

/// One that takes its arguments by name.
Ref make_graph(Program program, std::string backend);

/// Both raise TypeError for an object that is no Graph.
Program program_of(PyObject* graph);
/// No recipe leads to the new version.
void set_edited(PyObject* graph, Program program);

/// triode._native.load(path, entry, inputs)
PyObject* load_graph(PyObject* module, PyObject* arguments);

}  // namespace triode::python
