#include "expansion_step.hpp"

#include <triode/analysis/strictness.hpp>
#include <triode/plugin/backend.hpp>

namespace triode::detail {
namespace {

bool is_foreign(const Op& op) { return op.as<Call>() && op.as<Call>()->kind == Call::foreign; }

class ExpansionStep final : public Transformation {
 public:
  ExpansionStep(const std::string& name, const Registry& registry)
      : name_(name),
        node_(name.substr(0, name.rfind('.'))),
        expansion_(registry.get<Expansion>(name)),
        registry_(registry),
        pattern_{{{[node = node_](const Op& op) {
          return op.as<Call>() && op.as<Call>()->kind == node;
        }}}} {}

  const PatternGraph& pattern() const override { return pattern_; }
  Phase phase() const override { return Phase::manual; }
  std::string_view alias_of() const override { return {}; }
  std::optional<Arguments> advise(const Site&) const override { return std::nullopt; }

  std::vector<ParamInfo> parameters() const override {
    return {{"now", "bool", "expand at once, so that later steps can change the result", "false"}};
  }

  void validate(const Arguments& arguments) const override {
    refuse_unknown(name_.c_str(), arguments, parameters());
    is_immediate(arguments);
  }

  Verdict check(const Site& site, const Arguments& arguments) const override {
    const Span& span = site.front()->span();
    const Call& call = site.front().get<Call>();
    if (const Verdict form = registry_.get<LibraryNode>(node_).check(call); form.refused())
      return refuse(span, "this '{}' is malformed: {}", node_, form.reason().message);
    if (!serves_a_backend(expansion_, call, registry_))
      return refuse(span, "it cannot serve these operands on any backend");
    if (is_immediate(arguments) && holds(expansion_.expand(call, span), is_foreign))
      return refuse(span, "it expands to foreign code, which no step can change; leave out 'now'");
    const auto rounds = [](const Window& out) { return is_inexact(out.memlet.container.dtype()); };
    if (std::ranges::none_of(call.outputs, rounds)) return legal;
    return regroups_terms(site.front(), Nest::Order::open);
  }

  void apply(const Site& site, const Arguments& arguments, Rewriter& rewriter) const override {
    const Cursor& at = site.front();
    Call call = at.get<Call>();
    if (!is_immediate(arguments)) {
      call.attributes["implementation"] = name_.substr(node_.size() + 1);
      return rewriter.replace(at, call);
    }
    const Region region = expansion_.expand(call, at->span());
    std::vector<Op> ops = region.ops();
    // The node's place then leads to what finishes its work.
    if (!ops.empty()) ops.back() = ops.back().with_label(at->label());
    rewriter.replace(at, ops, region.locals());
  }

 private:
  static bool is_immediate(const Arguments& arguments) {
    bool now = false;
    if (const auto given = arguments.find("now"); given != arguments.end())
      read_param("now", given->second, 0, now);
    return now;
  }

  std::string name_;
  std::string node_;
  const Expansion& expansion_;
  const Registry& registry_;
  PatternGraph pattern_;
};

}  // namespace

bool serves_a_backend(const Expansion& expansion, const Call& call, const Registry& registry) {
  return std::ranges::any_of(registry.names<Backend>(), [&](const std::string& backend) {
    return expansion.rank(call, capabilities_of(backend, registry)).has_value();
  });
}

std::shared_ptr<const Transformation> expansion_step(const std::string& name,
                                                     const Registry& registry) {
  return std::make_shared<ExpansionStep>(name, registry);
}

}  // namespace triode::detail
