#include <triode/trials/trial.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>

#include <triode/plugin/library.hpp>
#include <triode/support/files.hpp>

#include "../call/kernel_state.hpp"

namespace triode::detail {
namespace {

Region instrument(const Region& region, const Trial::Options& options) {
  std::vector<Op> ops;
  std::vector<Container> locals = region.locals();
  for (const Op& op : region.ops()) {
    if (const auto* call = op.as<Call>(); call && call->ordered && call->outputs.empty()) continue;
    std::vector<Region> regions = op.regions();
    for (Region& inner : regions) inner = instrument(inner, options);
    if (const auto* nest = op.as<Nest>(); nest && options.audited) {
      ops.push_back(op.with(Nest{nest->kind, nest->dims, regions.front(), "audited", nest->order}));
    } else if (op.as<While>() && options.limit > 0) {
      const Memlet count{locals.emplace_back(Container::temporary("iterations", DType::i64))};
      const Expr within(Prim::le, {Expr(count), Expr(Sym(options.limit))});
      const Region tick({Op(Tasklet{count, Expr(count) + Expr(Sym(1))}, op.span()),
                         Op(Check{within, Trial::endless, "this loop does not end"}, op.span())});
      ops.emplace_back(Tasklet{count, Expr(Sym(0))}, op.span());
      ops.push_back(op.with(While{concatenate(tick, regions.front())}));
    } else {
      ops.push_back(op.with_regions(std::move(regions)));
    }
  }
  return Region(std::move(ops), std::move(locals));
}

/// A library node that leaves the choice open runs as its portable expansion, which defines it.
Region prefer_portable(const Region& region, const Registry& registry) {
  return region.transform([&](const Op& op) {
    if (!op.as<Call>() || !registry.find<Expansion>(op.as<Call>()->kind + ".pure")) return op;
    Call call = *op.as<Call>();
    call.attributes.try_emplace("implementation", "pure");
    return op.with(std::move(call));
  });
}

/// A check loads thousands of graphs, so those go through a file in memory. Machine code needs a
/// path that the loader has not seen before.
std::shared_ptr<const Executable> load(const std::string& name, const std::string& artefact,
                                       const Compiler& compiler) {
  const bool is_graph = name == "interpreter" || name == "shuffled";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> memory(
      is_graph ? fdopen(memfd_create("trial", MFD_CLOEXEC), "w") : nullptr, std::fclose);
  std::string path = memory ? format("/proc/self/fd/{}", fileno(memory.get())) : "";
  std::optional<TemporaryFolder> folder;
  if (access(path.c_str(), W_OK) != 0) path = folder.emplace().path() + "/trial";
  if (!(std::ofstream(path, std::ios::binary) << artefact << std::flush))
    fail("cannot write '{}'", path);
  return compiler.registry().get<Backend>(name).load(path, compiler.settings());
}

std::string structure_of(const Result& result, const NamedTensors& earlier) {
  constexpr std::array kinds{"None",     "a tuple",        "a list",
                             "an array", "a NumPy scalar", "a Python number"};
  std::string text = kinds.at(static_cast<std::size_t>(result.kind));
  if (result.kind == ResultKind::tuple || result.kind == ResultKind::list)
    text += format(" of {}", result.length);
  for (const auto& [name, tensor] : earlier)
    if (result.kind == ResultKind::array && may_overlap(result.value, tensor))
      return format("{} that lies in {}", text, name);
  return text;
}

}  // namespace

Trial::Trial(const Compiler& compiler, const Program& program, const Options& options) {
  const auto& backend = compiler.registry().get<Backend>(options.backend);
  Program built = program;
  const auto change_bodies = [&](const auto& change, const auto& how) {
    built.body = change(built.body, how);
    for (Program& function : built.functions) function.body = change(function.body, how);
    built = link(built);
  };
  if (options.portable) change_bodies(prefer_portable, compiler.registry());
  built = compiler.lower(built, options.backend);
  change_bodies(instrument, options);
  kernel_.state_ = std::make_shared<const Kernel::State>(Kernel::State{
      program, implied_symbols(program),
      load(options.backend, backend.build(built, compiler.settings()), compiler), false});
}

Outcome Trial::operator()(const NamedTensors& inputs) const {
  Outcome outcome{.values = copy_inputs(inputs)};
  std::vector<Result> results;
  try {
    const auto start = std::chrono::steady_clock::now();
    results = kernel_.call(outcome.values);
    outcome.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  } catch (const Error& error) {
    outcome.error = error;
    return outcome;
  } catch (const std::exception& error) {
    return {Error({{}, format("the interpreter gave up: {}", error.what())})};
  }
  if (results.empty()) results.emplace_back();
  std::vector<std::string> items;
  for (const Result& result : results) {
    items.push_back(structure_of(result, outcome.values));
    if (result.kind < ResultKind::array) continue;
    const std::size_t number = outcome.values.size() - inputs.size();
    outcome.values.emplace_back(results.size() == 1 ? "__return" : format("__return_{}", number),
                                result.value);
  }
  outcome.structure = join(items);
  return outcome;
}

}  // namespace triode::detail
