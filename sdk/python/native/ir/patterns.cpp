#include "patterns.hpp"

namespace triode::python::ir {
namespace {

struct NamedContainer {
  ContainerPattern<Slots> pattern;
  std::string name;
  /// Those of the operation that it is handed to or from.
  CaptureNames names;
};

/// Unlike the object itself, this can be copied without the GIL.
std::shared_ptr<nb::object> shared(const nb::object& function) {
  return std::make_shared<nb::object>(function);
}

template <class Value>
bool passes(const nb::object& test, const Value& value) {
  return calling_python(
      [&] { return static_cast<bool>(nb::bool_(test(nb::cast(value, nb::rv_policy::copy)))); });
}

template <class Named>
Named after(Named made, const char* step, const nb::handle& with = nb::none()) {
  made.names.history = nb::make_tuple(made.names.history, step, with);
  return made;
}

NamedPattern started(const char* step, const std::string& name, const Pattern<Slots>& pattern) {
  return after(NamedPattern{pattern, {{name}, {}, nb::cast(name)}}, step);
}

void bind_operation_patterns(nb::class_<NamedPattern>& type) {
  using P = Pattern<Slots>;
  using Relate = P (P::*)(const P&) const;
  for (const auto& [name, one] :
       std::initializer_list<std::pair<const char*, Relate>>{{"only", &P::only},
                                                             {"starting_with", &P::starting_with},
                                                             {"ending_with", &P::ending_with},
                                                             {"within", &P::within},
                                                             {"containing", &P::containing},
                                                             {"feeding", &P::feeding},
                                                             {"followed_by", &P::followed_by},
                                                             {"just_before", &P::just_before}}) {
    type.def(name, [step = name, relate = one](NamedPattern self, const NamedPattern& other) {
      self.pattern = (self.pattern.*relate)(other.pattern);
      self.names.append(other.names);
      return after(self, step, other.names.history);
    });
  }
  for (const auto& [name, one] : {std::pair("reads", &P::reads), {"writes", &P::writes}}) {
    type.def(name, [step = name, use = one](NamedPattern self, const NamedContainer& container) {
      self.pattern = (self.pattern.*use)(container.pattern);
      self.names.append(container.names);
      self.names.append({{}, {container.name}});
      return after(self, step, container.names.history);
    });
  }
  const auto where = [](NamedPattern self, const nb::callable& test) {
    self.pattern =
        self.pattern.where([held = shared(test)](const Op& op) { return passes(*held, op); });
    return after(self, "where", test);
  };
  const auto that = [](NamedPattern self, const Callable<Verdict(Cursor)>& test) {
    self.pattern = self.pattern.that([held = shared(test)](const Cursor& at) {
      return calling_python(
          [&] { return verdict_of((*held)(nb::cast(at, nb::rv_policy::copy)), "a requirement"); });
    });
    return after(self, "that", test);
  };
  type.def("where", where,
           nb::sig("def where(self, test: collections.abc.Callable[[typing.Any], object], /) -> "
                   "Pattern"),
           "Only an operation that passes the test matches.")
      .def("that", that,
           "A match that fails the requirement is listed as refused, with the reason.")
      .def(
          "at_start",
          [](NamedPattern self) {
            return self.pattern = self.pattern.at_start(), after(self, "at_start");
          },
          "Only the program's first operation matches, as a pass needs.")
      .def_prop_ro("_history", [](const NamedPattern& self) { return self.names.history; })
      .def_prop_ro("names", [](const NamedPattern& self) {
        std::vector<std::string> all = self.names.ops;
        all.insert(all.end(), self.names.containers.begin(), self.names.containers.end());
        return all;
      });
}

void bind_container_patterns(nb::class_<NamedContainer>& type) {
  using C = ContainerPattern<Slots>;
  for (const auto& [name, one] : {std::pair("starting_here", &C::starting_here),
                                  {"ending_here", &C::ending_here},
                                  {"not_updated_here", &C::not_updated_here},
                                  {"not_changed_elsewhere", &C::not_changed_elsewhere},
                                  {"used_by_element", &C::used_by_element}}) {
    type.def(name, [step = name, narrow = one](NamedContainer self) {
      self.pattern = (self.pattern.*narrow)();
      return after(self, step);
    });
  }
  for (const char* name : {"read_only_by", "written_only_by"}) {
    type.def(name, [name](NamedContainer self, const NamedPattern& partner) {
      if (!self.names.ops.empty()) fail("'{}' has one other user already", self.name);
      self.pattern = self.pattern.read_only_by(partner.pattern);
      self.names.append(partner.names);
      return after(self, name, partner.names.history);
    });
  }
  const auto where = [](NamedContainer self, const std::string& noun,
                        const Callable<nb::object(Container)>& test) {
    self.pattern = self.pattern.where(
        noun, [held = shared(test)](const Container& c) { return passes(*held, c); });
    return after(self, "where", test);
  };
  type.def("where", where, "noun"_a, "test"_a,
           "A refusal calls those that pass the test by the noun.");
}

}  // namespace

void CaptureNames::append(const CaptureNames& more) {
  for (const auto* list : {&more.ops, &more.containers})
    for (const std::string& name : *list)
      if (std::ranges::count(ops, name) + std::ranges::count(containers, name) > 0)
        fail("a pattern has two nodes called '{}'", name);
  ops.insert(ops.end(), more.ops.begin(), more.ops.end());
  containers.insert(containers.end(), more.containers.begin(), more.containers.end());
}

std::optional<nb::dict> NamedPattern::captures(const Site& site) const {
  nb::dict found;
  for (std::size_t k = 0; k < names.containers.size(); ++k) {
    const std::optional<Containers> all = pattern.graph().containers[k].find(site);
    if (!all) return std::nullopt;
    found[nb::cast(names.containers[k])] = nb::cast(**all, nb::rv_policy::copy);
  }
  for (std::size_t k = 0; k < site.size(); ++k)
    found[nb::cast(names.ops[k])] = nb::cast(site[k], nb::rv_policy::copy);
  return found;
}

void bind_patterns(nb::module_& module) {
  nb::class_<NamedPattern> operations(
      module, "Pattern", "A small graph of operations and containers. `match` starts one.");
  nb::class_<NamedContainer> containers(module, "ContainerPattern",
                                        "A container that an operation of a pattern uses.");
  bind_operation_patterns(operations);
  bind_container_patterns(containers);

  struct Nodes {};
  nb::class_<Nodes> nodes(module, "match",
                          "The nodes of patterns. Each takes the name under which it is captured.");
  using Start = Pattern<Slots> (*)(Cursor Slots::*);
  for (const auto& [name, one] : std::initializer_list<std::pair<const char*, Start>>{
           {"op", match::op<>},
           {"map", match::map},
           {"reduce", match::reduce},
           {"loop", match::loop},
           {"unordered", match::unordered},
           {"branch", match::op<Branch>},
           {"assignment", match::assignment},
           {"scalar_assignment", match::scalar_assignment},
           {"accumulation", match::accumulation},
           {"copy", match::copy}})
    nodes.def_static(
        name,
        [step = name, start = one](const std::string& own) {
          return started(step, own, start(&Slots::op));
        },
        "name"_a);
  nodes.def_static(
      "call",
      [](const std::string& name, const std::string& kind) {
        return started(kind.c_str(), name, match::call(&Slots::op, kind));
      },
      "name"_a, "kind"_a);
  for (const auto& [name, one] :
       {std::pair("container", &match::container<Slots>), {"temporary", &match::temporary<Slots>}})
    nodes.def_static(
        name,
        [step = name, start = one](const std::string& own) {
          return after(NamedContainer{start(&Slots::containers), own, {{}, {}, nb::cast(own)}},
                       step);
        },
        "name"_a);
}

}  // namespace triode::python::ir
