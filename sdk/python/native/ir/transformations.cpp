// A transformation whose check and rewrite are Python's. triode/_transformation.py makes them.

#include "patterns.hpp"

#include <triode/plugin/registry.hpp>

#include "../compiler.hpp"
#include "editor.hpp"

namespace triode::python::ir {
namespace {

using ParamValue = std::variant<bool, int, std::string, std::vector<int>, std::vector<std::string>>;

Phase phase_named(const std::string& name) {
  constexpr std::array phases{Phase::regroup, Phase::partition,   Phase::simplify,
                              Phase::inline_, Phase::parallelise, Phase::recognise,
                              Phase::fuse,    Phase::distribute,  Phase::schedule,
                              Phase::finish,  Phase::offload,     Phase::manual};
  const auto found = std::ranges::find(phases, name, &Phase::name);
  if (found == phases.end()) fail("there is no phase '{}'; the phases are {}", name, join(phases));
  return *found;
}

class PythonTransformation final : public Transformation {
 public:
  explicit PythonTransformation(const nb::object& definition)
      : definition_(definition),
        name_(nb::cast<std::string>(definition.attr("name"))),
        named_(nb::cast<NamedPattern>(definition.attr("pattern"))),
        phase_(phase_named(nb::cast<std::string>(definition.attr("phase")))) {
    for (const nb::handle parameter : definition.attr("parameters")) {
      const auto name = nb::cast<std::string>(parameter.attr("name"));
      const std::map<std::string, ParamValue> kinds{{"bool", false},
                                                    {"int", 0},
                                                    {"string", std::string()},
                                                    {"int list", std::vector<int>()},
                                                    {"string list", std::vector<std::string>()}};
      ParamValue& value = defaults_[name] = kinds.at(nb::cast<std::string>(parameter.attr("type")));
      const auto read = [&]<class T>(T& slot) {
        if (!nb::try_cast(parameter.attr("default"), slot, false))
          fail("the default of '{}' is not of its type, {}", name, detail::show_param(slot).first);
        return detail::show_param(slot);
      };
      const auto [type, text] = std::visit(read, value);
      parameters_.push_back({name, type, nb::cast<std::string>(parameter.attr("help")), text});
    }
  }

  const PatternGraph& pattern() const override { return named_.pattern.graph(); }
  std::vector<ParamInfo> parameters() const override { return parameters_; }
  Phase phase() const override { return phase_; }
  std::string_view alias_of() const override { return {}; }

  void validate(const Arguments& arguments) const override {
    detail::refuse_unknown(name_.c_str(), arguments, parameters_);
    values(arguments);
  }

  Verdict check(const Site& site, const Arguments& arguments) const override {
    Verdict verdict =
        pattern()
            .why_unbound(site)
            .and_then([&] { return pattern().check_shape(site); })
            .and_then([&] {
              return calling_python(
                  [&] { return verdict_of(instance(site, arguments).attr("check")(), "check()"); });
            });
    if (!verdict.refused() || verdict.reason().where) return verdict;
    return Verdict({site.front()->span(), verdict.reason().message, verdict.reason().notes});
  }

  void apply(const Site& site, const Arguments& arguments, Rewriter& rewriter) const override {
    const Cursor& at = site.front();
    const Program result = calling_python([&] {
      const nb::object editor = nb::cast(Editor(at.whole_program(), at.function()));
      instance(site, arguments).attr("apply")(editor);
      return nb::cast<Editor&>(editor).commit();
    });
    rewriter.replace_region(
        *Cursor::first(at.program()),
        at.function().empty() ? result.body : result.function(at.function())->body);
  }

  std::optional<Arguments> advise(const Site& site) const override {
    if (pattern().why_unbound(site).refused()) return std::nullopt;
    auto advice = calling_python([&] {
      return nb::cast<std::optional<Arguments>>(definition_.attr("advice")(instance(site, {})));
    });
    if (advice) validate(*advice);
    return advice;
  }

  std::string digest() const {
    return calling_python([&] { return nb::cast<std::string>(definition_.attr("digest")()); });
  }

 private:
  std::map<std::string, ParamValue> values(const Arguments& arguments) const {
    std::map<std::string, ParamValue> all = defaults_;
    for (const auto& given : arguments)
      std::visit(
          [&](auto& slot) {
            detail::read_param(given.first.c_str(), given.second, INT64_MIN, slot);
          },
          all.at(given.first));
    return all;
  }

  nb::object instance(const Site& site, const Arguments& arguments) const {
    return definition_.attr("instance")(named_.captures(site).value(), values(arguments));
  }

  nb::object definition_;
  std::string name_;
  NamedPattern named_;
  Phase phase_;
  std::map<std::string, ParamValue> defaults_;
  std::vector<ParamInfo> parameters_;
};

void host(const nb::object& definition) {
  const auto text = [&](const char* name) { return to_text(definition.attr(name).ptr()); };
  static const std::vector<std::string> built_in =
      Registry(std::vector{Registry::install_folder()}).names<Transformation>();
  if (std::ranges::count(built_in, text("name")) > 0)
    fail("Triode has a transformation called '{}'; give the class another name", text("name"));
  const auto* made = new PythonTransformation(definition);
  Registry::host({{Transformation::kind, text("name"), text("help")},
                  text("plugin"),
                  text("path"),
                  made,
                  [made] { return made->digest(); }});
  static std::set<std::string> automatic;
  // One that has lost its phase changes what `auto` does, too.
  const bool was_automatic = automatic.erase(text("name")) > 0;
  if (made->phase() != Phase::manual) automatic.insert(text("name"));
  ++definitions.of_any;
  if (was_automatic || made->phase() != Phase::manual) ++definitions.for_strategies;
}

}  // namespace

void bind_transformations(nb::module_& module) { module.def("_host", host); }

}  // namespace triode::python::ir
