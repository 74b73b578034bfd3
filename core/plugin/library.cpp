#include <triode/plugin/library.hpp>

#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>

namespace triode {
namespace {

constexpr int depth_limit = 16;

const Expansion& choose(const Op& op, const std::string& backend, const Registry& registry) {
  const Call& call = *op.as<Call>();
  const auto* node = registry.find<LibraryNode>(call.kind);
  if (node == nullptr) fail(op.span(), "no plugin provides the library node '{}'", call.kind);
  if (const Verdict verdict = node->check(call); verdict.refused())
    fail(op.span(), "this '{}' is malformed: {}", call.kind, verdict.reason().message);

  const auto wanted = call.attributes.find("implementation");
  const std::string prefix = call.kind + ".";
  const Expansion* best = nullptr;
  std::optional<int> best_rank;
  for (const std::string& name : registry.names<Expansion>()) {
    if (wanted == call.attributes.end() ? !name.starts_with(prefix)
                                        : name != prefix + wanted->second)
      continue;
    const auto* expansion = registry.find<Expansion>(name);
    if (const auto rank = expansion ? expansion->rank(call, backend) : std::nullopt;
        rank > best_rank) {
      best = expansion;
      best_rank = rank;
    }
  }
  if (best == nullptr)
    fail(op.span(), "no expansion {}of '{}' serves the {} backend",
         wanted == call.attributes.end() ? "" : format("'{}' ", wanted->second), call.kind,
         backend);
  return *best;
}

}  // namespace

Program expand_library_nodes(const Program& program, const std::string& backend,
                             const Registry& registry) {
  Program result = program;
  for (int depth = 0; depth < depth_limit; ++depth) {
    Rewriter rewriter(result);
    bool expanded = false;
    walk(Cursor::roots(result), [&](const Cursor& at) {
      const auto* call = at->as<Call>();
      if (call == nullptr || call->kind == Call::foreign) return;
      rewriter.replace(at, choose(*at, backend, registry).expand(*call, at->span()));
      expanded = true;
    });
    if (!expanded) return result;
    result = rewriter.commit();
  }
  fail("library nodes expand into each other more than {} levels deep", depth_limit);
}

}  // namespace triode
