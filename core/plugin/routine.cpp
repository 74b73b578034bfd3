#include <triode/plugin/routine.hpp>

#include <dlfcn.h>

#include <filesystem>

#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>
#include <triode/plugin/blame.hpp>

namespace triode {
namespace {

Call resolved(Call call, const Span& span, const Registry& registry) {
  const std::string& name = call.attributes.at("routine");
  const Routine& routine = registry.get<Routine>(name);
  void* address = on_behalf_of(Routine::kind, name, [&] { return routine.address(); });
  Dl_info info{};
  if (dladdr(address, &info) == 0 || info.dli_sname == nullptr || info.dli_saddr != address)
    fail(span, "no shared library exports the routine '{}'; build it with triode_add_routines()",
         name);
  call.attributes["symbol"] = info.dli_sname;
  call.attributes["library"] = std::filesystem::absolute(info.dli_fname).lexically_normal();
  return call;
}

}  // namespace

Program resolve_routines(const Program& program, const Registry& registry) {
  std::optional<Rewriter> rewriter;
  walk(Cursor::roots(program), [&](const Cursor& at) {
    const auto* call = at->as<Call>();
    if (call == nullptr || call->kind != Call::foreign || !call->attributes.contains("routine") ||
        call->attributes.contains("place"))
      return;
    if (!rewriter) rewriter.emplace(program);
    rewriter->replace(at, resolved(*call, at->span(), registry));
  });
  return rewriter ? rewriter->commit() : program;
}

std::map<std::string, std::string> resolved_routines(const Program& program) {
  std::map<std::string, std::string> libraries;
  walk(program, [&](const Op& op) {
    const auto* call = op.as<Call>();
    if (call && call->attributes.contains("symbol") && call->attributes.contains("library"))
      libraries[call->attributes.at("symbol")] = call->attributes.at("library");
  });
  return libraries;
}

}  // namespace triode
