#include <triode/plugin/library.hpp>

#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>
#include <triode/plugin/blame.hpp>
#include <triode/plugin/routine.hpp>
#include <triode/support/log.hpp>

#include "expansion_step.hpp"
#include "failure.hpp"

namespace triode {
namespace {

constexpr int depth_limit = 16;

/// An expansion that throws or leaves an invalid graph is reported, and the next best stands in.
class Expander {
 public:
  Expander(const std::string& backend, Capabilities capabilities, const Registry& registry)
      : backend_(backend), registry_(registry), capabilities_(std::move(capabilities)) {}

  Program operator()(Program program) {
    for (int depth = 0; depth < depth_limit; ++depth)
      if (!step(program))
        return capabilities_.routines ? resolve_routines(program, registry_) : program;
    fail("library nodes expand into each other more than {} levels deep", depth_limit);
  }

 private:
  /// Expands the nodes that are there now. Returns false if there are none.
  bool step(Program& program) {
    while (true) {
      std::vector<Replacement> replacements;
      walk(Cursor::roots(program), [&](const Cursor& at) {
        const auto* call = at->as<Call>();
        if (call != nullptr && call->kind != Call::foreign) replacements.push_back(expand(at));
      });
      if (replacements.empty()) return false;
      const auto cause = detail::failure_of([&] { program = replaced(program, replacements); });
      if (!cause) return true;
      const auto is_culprit = [&](const Replacement& one) {
        return !attempt(one.expansion, [&] { replaced(program, {&one, 1}); });
      };
      if (std::ranges::none_of(replacements, is_culprit)) fail("{}", *cause);
    }
  }

  struct Replacement {
    Cursor at;
    std::string expansion;
    Region region{};
  };

  static Program replaced(const Program& program, std::span<const Replacement> replacements) {
    Rewriter rewriter(program);
    for (const Replacement& one : replacements) rewriter.replace(one.at, one.region);
    return rewriter.commit();
  }

  bool attempt(const std::string& expansion, const std::function<void()>& action) {
    const auto cause = detail::failure_of(action);
    if (!cause) return true;
    faults_[expansion] = format("the expansion {} failed: {}", expansion, *cause);
    log::at(log::Level::warn, "{}", faults_[expansion]);
    return false;
  }

  void check(const Op& op) const {
    const Call& call = *op.as<Call>();
    const auto* node = registry_.find<LibraryNode>(call.kind);
    if (node == nullptr) fail(op.span(), "no plugin provides the library node '{}'", call.kind);
    for (const Container& operand : op.effects().touched())
      if (operand.dtype() == DType::f16 && !node->takes_f16())
        fail(op.span(), "the library node '{}' does not take f16; convert '{}' first", call.kind,
             operand);
    Verdict verdict;
    if (const auto cause = detail::failure_of([&] { verdict = node->check(call); }))
      fail(op.span(), "the library node '{}' failed: {}", call.kind, *cause);
    if (verdict.refused())
      fail(op.span(), "this '{}' is malformed: {}", call.kind, verdict.reason().message);
  }

  /// Such a choice does not bind this backend, so the interpreter can run any program.
  bool is_for_other_backends(const std::string& name, const Call& call) {
    const auto* expansion = registry_.find<Expansion>(name);
    bool elsewhere = false;
    if (expansion != nullptr && !faults_.contains(name))
      attempt(name, [&] {
        elsewhere = !expansion->rank(call, capabilities_) &&
                    detail::serves_a_backend(*expansion, call, registry_);
      });
    return elsewhere;
  }

  std::string choose(const Op& op) {
    const Call& call = *op.as<Call>();
    const auto wanted = call.attributes.find("implementation");
    const std::string prefix = call.kind + ".";
    const bool any =
        wanted == call.attributes.end() || is_for_other_backends(prefix + wanted->second, call);
    Diagnostic none{op.span(),
                    format("no expansion {}of '{}' serves the {} backend",
                           any ? "" : format("'{}' ", wanted->second), call.kind, backend_)};
    std::string best;
    std::optional<int> best_rank;
    for (const std::string& name : registry_.names<Expansion>()) {
      if (any ? !name.starts_with(prefix) : name != prefix + wanted->second) continue;
      const auto* expansion = registry_.find<Expansion>(name);
      std::optional<int> rank;
      if (expansion != nullptr && !faults_.contains(name))
        attempt(name, [&] { rank = expansion->rank(call, capabilities_); });
      if (faults_.contains(name)) none.note({}, "{}", faults_.at(name));
      if (rank > best_rank) {
        best = name;
        best_rank = rank;
      }
    }
    if (!best_rank) throw Error(none);
    return best;
  }

  Replacement expand(const Cursor& at) {
    check(*at);
    while (true) {
      Replacement result{at, choose(*at)};
      const auto& expansion = registry_.get<Expansion>(result.expansion);
      if (attempt(result.expansion,
                  [&] { result.region = expansion.expand(at.get<Call>(), at->span()); }))
        return result;
    }
  }

  const std::string& backend_;
  const Registry& registry_;
  Capabilities capabilities_;
  std::map<std::string, std::string> faults_;
};

}  // namespace

Capabilities capabilities_of(const std::string& backend, const Registry& registry) {
  const auto* found = registry.find<Backend>(backend);
  if (found == nullptr) return {};
  return on_behalf_of(Backend::kind, backend, [&] { return found->capabilities(); });
}

Program expand_library_nodes(const Program& program, const std::string& backend,
                             const Registry& registry) {
  Capabilities capabilities = capabilities_of(backend, registry);
  const Program expanded = Expander(backend, capabilities, registry)(program);
  // A function runs on the host.
  capabilities.device.clear();
  capabilities.device_routines.clear();
  return with_each_function(expanded, Expander(backend, capabilities, registry));
}

}  // namespace triode
