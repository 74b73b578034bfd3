// Cursor, Verdict and the analyses. Core trusts its callers to give it the right kind of operation,
// so that is tested here.

#include "binding.hpp"

namespace triode::python::ir {
namespace {

template <class Kind>
const Cursor& must_be(const Cursor& at, const char* kind) {
  if (!at->as<Kind>()) fail(at->span(), "'{}' is not a {}", at.place(), kind);
  return at;
}

const Cursor& at_nest(const Cursor& at) { return must_be<Nest>(at, "nest"); }

void require_in_order(const Cursor& first, const Cursor& second) {
  if (first.region().ops().data() != second.region().ops().data() ||
      first.position() >= second.position())
    fail(first->span(), "'{}' does not stand before '{}' in one region", first.place(),
         second.place());
}

const Container& in_scope(const Container& container, const Cursor& at) {
  if (!at.within_owner_of(container).region().owns(container) &&
      std::ranges::count(at.program().parameters, Parameter(container)) == 0)
    fail(at->span(), "'{}' is not defined at '{}'", container, at.place());
  return container;
}

void bind_cursor(nb::module_& module) {
  const auto simplify = [](const Cursor& self, const Size& value) {
    return Expr(self.facts().simplify(value.value()));
  };
  nb::class_<Cursor>(module, "Cursor", "An operation at its place in one version of a graph.")
      .def_prop_ro(
          "op", [](const Cursor& self) { return *self; }, nb::sig("def op(self, /) -> typing.Any"))
      .def_prop_ro("place", &Cursor::place, "As a recipe names it.")
      .def_prop_ro("parent", &Cursor::parent)
      .def_prop_ro("children", &Cursor::children)
      .def_prop_ro(
          "region", [](const Cursor& self) { return self.region(); }, "The one that it stands in.")
      .def_prop_ro("position", &Cursor::position, "In that region.")
      .def_prop_ro("graph", [](const Cursor& self) { return self.whole_program(); })
      .def("other_users", other_users, "container"_a,
           "The other operations of its region that read or write the container.")
      .def(
          "proves",
          [](const Cursor& self, const Expr& condition) {
            return self.facts().proves(condition_of(condition));
          },
          "condition"_a,
          "Whether the condition is shown to hold just before it. False means unknown.")
      .def("simplify", simplify, "size"_a, "An equal expression without what is settled here.")
      .def("__repr__", [](const Cursor& self) { return format("<Cursor at {}>", self.place()); });
}

void bind_verdict(nb::module_& module) {
  const auto reason = [](const Verdict& self) {
    return self.refused() ? std::optional(self.reason().message) : std::nullopt;
  };
  nb::class_<Verdict>(
      module, "Verdict",
      "Legal, or refused for a reason. It is true if legal, so `and` joins several.")
      .def_prop_ro("reason", reason)
      .def("__bool__", [](const Verdict& self) { return !self.refused(); })
      .def("__repr__", [](const Verdict& self) {
        return self.refused() ? self.reason().render("refused") : "legal";
      });
  module.attr("legal") = Verdict();
  module.def(
      "refuse",
      [](const std::string& why, const std::optional<Cursor>& at) {
        return Verdict({at ? (*at)->span() : Span(), why});
      },
      "reason"_a, "at"_a = nb::none());
}

}  // namespace

Verdict verdict_of(nb::handle object, const char* giver) {
  const Verdict* verdict = nullptr;
  if (!nb::try_cast(object, verdict) || verdict == nullptr)
    fail("{} must return ir.legal, ir.refuse(reason) or an analysis's Verdict, not {}", giver,
         nb::repr(object).c_str());
  return *verdict;
}

void bind_analyses(nb::module_& module) {
  bind_cursor(module);
  bind_verdict(module);
  using At = const Cursor&;
  module.def(
      "iterations_independent",
      [](At nest, bool commute) {
        return iterations_independent(at_nest(nest),
                                      commute ? Reductions::commute : Reductions::conflict);
      },
      "nest"_a, nb::kw_only(), "reductions_commute"_a = false,
      "Whether the iterations of a nest may run in any order, or at once.");
  module.def(
      "independent",
      [](At first, At second) {
        return require_in_order(first, second),
               independent(footprint(*first), footprint(*second), first);
      },
      "first"_a, "second"_a,
      "Whether neither of two operations of a region touches what the other writes.");
  module.def(
      "can_delay",
      [](At op, At until) { return require_in_order(op, until), can_delay(op, until); }, "op"_a,
      "until"_a, "Whether an operation may move to just before a later one of its region.");
  module.def(
      "inputs_unchanged",
      [](At op, At until) {
        return require_in_order(op, until), inputs_unchanged(op, until.position());
      },
      "op"_a, "until"_a, "Whether nothing between the two writes what the first reads.");
  module.def(
      "is_private", [](const Container& c, At at) { return is_private(in_scope(c, at), at); },
      "container"_a, "at"_a,
      "Whether it is a temporary that is only ever touched element by element.");
  module.def(
      "live_after", [](At op, const Container& c) { return live_after(op, in_scope(c, op)); },
      "op"_a, "container"_a,
      "False only if nothing can read what the operation leaves in the container.");
  module.def(
      "may_share",
      [](const Container& a, const Container& b, At at) { return at.aliases().may_share(a, b); },
      "first"_a, "second"_a, "at"_a, "Whether two containers may be the same memory.");

  module.def(
      "changes_rounding", [](At at, const std::string& how) { return changes_rounding(at, how); },
      "at"_a, "how"_a,
      "Declares that a step rounds differently. It refuses a strategy in a strict program.");
  module.def(
      "regroups", [](At nest) { return regroups(at_nest(nest)); }, "nest"_a,
      "Declares that a step reorders the points of a reduce.");
  module.def(
      "cuts", [](At nest) { return cuts(at_nest(nest)); }, "nest"_a,
      "Declares that a step splits a reduce into pieces that keep their order.");

  module.def("has_no_locals", has_no_locals, "op"_a);
  module.def("runs_to_its_end", runs_to_its_end, "op"_a);
  module.def("is_outside_maps", is_outside_maps, "op"_a);
  module.def("is_outside_functions", is_outside_functions, "op"_a);
  module.def(
      "has_one_arm", [](At at) { return has_one_arm(must_be<Branch>(at, "branch")); }, "branch"_a);
  module.def(
      "has_rectangular_range", [](At at) { return has_rectangular_range(at_nest(at)); }, "nest"_a);
}

}  // namespace triode::python::ir
