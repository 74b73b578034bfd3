// Graph, which is core's Program, and its way into and out of a triode.Program.

#include "patterns.hpp"

#include <set>

#include <triode/ir/labels.hpp>
#include <triode/plugin/scalar_function.hpp>

#include "../compiler.hpp"
#include "../graph.hpp"
#include "safety.hpp"

namespace triode::python::ir {
namespace {

using Given = std::variant<Container, Expr>;

void make_program(Program* self, const std::string& name, const std::vector<Given>& parameters,
                  const std::variant<Region, std::vector<Op>>& body,
                  const std::vector<Expr>& requirements, bool strict) {
  Program program{.name = name, .strict = strict};
  std::set<std::string> names;
  for (const Given& one : parameters) {
    program.parameters.push_back(one.index() == 0 ? Parameter(std::get<Container>(one))
                                                  : symbol_of(std::get<Expr>(one)));
    if (const std::string& own = name_of(program.parameters.back()); !names.insert(own).second)
      fail("two parameters are called '{}'", own);
  }
  for (const Expr& requirement : requirements)
    program.requirements.push_back(condition_of(requirement));
  program.body = body.index() == 0 ? std::get<Region>(body) : Region(std::get<1>(body));
  new (self) Program(made_safe(program));
}

std::vector<Given> parameters_of(const Program& self) {
  std::vector<Given> all;
  for (const Parameter& one : self.parameters)
    all.push_back(one.index() == 0 ? Given(Expr(Sym(std::get<Symbol>(one))))
                                   : std::get<Container>(one));
  return all;
}

std::vector<Expr> requirements_of(const Program& self) {
  std::vector<Expr> all;
  for (const Sym& requirement : self.requirements) all.push_back(Expr::condition(requirement));
  return all;
}

std::vector<Cursor> every_cursor(const Program& self) {
  std::vector<Cursor> all;
  walk(Cursor::roots_with_functions(self), [&](const Cursor& at) { all.push_back(at); });
  return all;
}

nb::list matches_in(const Program& self, const NamedPattern& named) {
  const PatternGraph& graph = named.pattern.graph();
  nb::list found;
  for (const Cursor& at : every_cursor(self))
    for (const Site& site : graph.matches_at(at))
      if (const auto captures = named.captures(site);
          captures && !graph.check_shape(site).refused())
        found.append(*captures);
  return found;
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Program>(
      module, "Graph",
      "A verified graph. It never changes; triode.Program(graph) runs and rewrites it.")
      .def("__init__", make_program, "name"_a, "parameters"_a, "body"_a,
           "requirements"_a = nb::tuple(), "strict"_a = true)
      .def_ro("name", &Program::name)
      .def_ro("strict", &Program::strict)
      .def_prop_ro("parameters", parameters_of)
      .def_prop_ro("requirements", requirements_of)
      .def_prop_ro("body", [](const Program& self) { return self.body; })
      .def_prop_ro("roots", Cursor::roots, "The outermost operations.")
      .def("walk", every_cursor,
           "Each operation, then those inside it. Those of its functions come last.")
      .def(
          "find",
          [](const Program& self, const std::string& place) { return find_place(self, place); },
          "place"_a, "The operation at a place, as a recipe names it.")
      .def("matches", matches_in,
           nb::sig("def matches(self, pattern: Pattern, /) -> list[dict[str, typing.Any]]"),
           "The captures of each match that meets the pattern's requirements.")
      .def("__repr__", [](const Program& self) { return print(self, Annotations::omit); });

  module.def(
      "parse",
      [](const std::string& text) {
        return made_safe(tag_labels(parse(text, functions_of(compiler().registry()))));
      },
      "text"_a, "Reads the text form.");
  module.def("_made_safe", [](const Program& program) { return made_safe(program); });
  module.def("_graph_of", [](nb::handle held) { return program_of(held.ptr()); });
  module.def(
      "_hold",
      [](const Program& program, const std::string& backend) {
        return nb::steal(make_graph(program, backend).release());
      },
      nb::sig("def _hold(graph: Graph, backend: str, /) -> typing.Any"));
}

}  // namespace triode::python::ir
