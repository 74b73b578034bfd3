#include "binding.hpp"

#include "../graph.hpp"
#include "editor.hpp"
#include "safety.hpp"

namespace triode::python::ir {
namespace {

bool have_one_body(const Program& a, const Program& b) {
  return a.body.ops().data() == b.body.ops().data() && a.parameters == b.parameters;
}

}  // namespace

bool Editor::is_for(const Program& program) const {
  return have_one_body(program, program_) &&
         std::ranges::equal(program.functions, program_.functions, have_one_body);
}

void Editor::replace(const Cursor& at, const Region& replacement) {
  if (!is_open_) fail("this rewriter's edits have been made; it takes no more");
  if (!is_for(at.whole_program()) || at.function() != only_.value_or(at.function()))
    fail(at->span(),
         "the cursor at '{}' is from another graph, or from another version of this one",
         at.place());
  const std::string place = at.place() + "/";
  for (const std::string& other : places_)
    if (place.starts_with(other) || other.starts_with(place))
      fail(at->span(), "'{}' overlaps an operation that has been replaced already", at.place());
  const Region located = replacement.transform(
      [&](const Op& op) { return op.span() ? op : Op(op.what(), at->span(), op.label()); });
  rewriters_.try_emplace(at.function(), at.program()).first->second.replace(at, located);
  places_.insert(place);
}

Program Editor::commit() {
  is_open_ = false;
  Program result = program_;
  for (const auto& [function, rewriter] : rewriters_) {
    const Program changed = rewriter.commit();
    function.empty() ? void(result.body = changed.body)
                     : void(result = with_function(result, changed));
  }
  return made_safe(result, program_);
}

void bind_rewriter(nb::module_& module) {
  const auto replace = [](Editor& self, const Cursor& at,
                          const std::variant<Op, Region, std::vector<Op>>& given,
                          const std::vector<Container>& locals) {
    const Region own = std::visit(Overloaded{[](const Op& op) { return Region({op}); },
                                             [](const auto& ops) { return Region(ops); }},
                                  given);
    std::vector<Container> all = own.locals();
    all.insert(all.end(), locals.begin(), locals.end());
    self.replace(at, Region(own.ops(), all));
  };
  nb::class_<Editor>(
      module, "Rewriter",
      "Collects edits, which take effect together. Until then all cursors stay valid.")
      .def("replace", replace, "at"_a, "replacement"_a, "locals"_a = nb::tuple(),
           "Puts operations in the place of one. They may use the new temporaries in `locals`.")
      .def(
          "erase", [](Editor& self, const Cursor& at) { self.replace(at, Region()); }, "at"_a);

  module.def("_start_edit", [](nb::handle held) { return Editor(program_of(held.ptr())); });
  module.def("_finish_edit", [](nb::handle held, Editor& editor) {
    if (!editor.is_for(program_of(held.ptr())))
      fail("the program has changed since this edit began");
    set_edited(held.ptr(), editor.commit());
  });
}

}  // namespace triode::python::ir
