#include <future>

#include <triode/pattern/pattern.hpp>
#include <triode/plugin/library.hpp>

#include "graphs.hpp"
#include "programs.hpp"
#include "runs.hpp"

namespace triode::server {
namespace {

std::string generated_code(const Task& task, const Program& program) try {
  if (task.preferences["diode/general/library_autoexpand"] == false)
    walk(program.body, [](const Op& op) {
      const auto* call = op.as<Call>();
      if (call && call->kind != Call::foreign && !call->attributes.contains("implementation"))
        fail(op.span(), "the library node '{}' has not been expanded", call->kind);
    });
  return task.compiler.source(program, task.backend());
} catch (const Error& error) {
  return format("Code generation failed:\n{}", error.what());
}

/// The graph is written while the matches are sought.
Json compound_of(const Task& task, const Program& program, bool with_code) {
  auto written = std::async(std::launch::async, [&] {
    Json compound;
    compound["sdfg"] = to_sdfg(task.compiler, program);
    if (with_code) compound["generated_code"] = {generated_code(task, program)};
    return compound;
  });
  const std::vector<Candidate> found = task.compiler.matches(program);
  Json compound = written.get();
  compound["matching_opts"] = matching_opts(found, compound["sdfg"], task.compiler.registry());
  return compound;
}

Json compile(Task& task) {
  Json reply{{"compounds", Json::object()}};
  for (const auto& [name, program] : read_submission(task).programs)
    reply["compounds"][name] = compound_of(task, program, true);
  return reply;
}

Json match(Task& task) {
  Json found = Json::object();
  for (const auto& [name, program] : read_submission(task).programs)
    found[name]["matching_opts"] = std::move(compound_of(task, program, false)["matching_opts"]);
  return found;
}

/// Reading DaCe's JSON expands all of its library nodes, so one can be expanded alone only in a
/// graph that is as Triode wrote it.
Json expand(Task& task) {
  Json graph = member(task.request, "sdfg");
  if (graph.is_null()) fail("SDFG not given");
  if (graph.is_string()) graph = parse_json(graph, "'sdfg'");
  std::string only;
  if (const Json& triple = member(task.request, "nodeid"); !triple.is_null()) {
    const Json& node = node_at(graph, triple);
    if (!node.contains("classpath")) fail("The given node is not a library node");
    only = text_at(node, "_meta_place", "");
  }
  Program program = from_sdfg(task, graph);
  std::vector<Step> steps;
  walk(Cursor::roots(program), [&](const Cursor& at) {
    const auto* call = at->as<Call>();
    if (call && call->kind == "matmul" && (only.empty() || at.place() == only))
      steps.push_back({"matmul.pure", {{"now", "true"}}, at.place()});
  });
  // The last first, so that the places of the others stay as they are.
  std::ranges::reverse(steps);
  task.compiler.optimize(program, {.recipe = steps, .strategy = ""});
  return {{"sdfg", to_sdfg(task.compiler, program)}};
}

Json implementations(Task& task) {
  const std::string path = text_at(task.request, "class");
  std::string kind = path.substr(path.rfind('.') + 1);
  for (char& c : kind) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (kind == "gemm" || kind == "gemv" || kind == "batchedmatmul") kind = "matmul";
  Json names = Json::array();
  for (const std::string& name : task.compiler.registry().names<Expansion>())
    if (name.starts_with(kind + ".")) names.push_back(name.substr(kind.size() + 1));
  // These are read as nests, which is what DaCe calls their pure implementation.
  for (const char* nest : {"reduce", "transpose", "dot", "axpy", "ger", "einsum", "tensordot"})
    if (kind == nest && names.empty()) names.push_back("pure");
  return names;
}

}  // namespace

Tasks diode_tasks() {
  return {{"compile", compile},     {"match", match},
          {"expand", expand},       {"implementations", implementations},
          {"prepare", prepare_run}, {"run", execute_run}};
}

}  // namespace triode::server
