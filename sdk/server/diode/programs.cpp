#include "programs.hpp"

#include <deque>
#include <filesystem>
#include <triode/support/files.hpp>

#include "graphs.hpp"
#include "workbench/subject.hpp"

namespace triode::server {
namespace {

/// `code` is a text, a list of texts or of {name, code}, or an object of texts by name.
void read_files(const Json& request, Submission& submission) {
  const Json& code = member(request, "code");
  const std::string named = std::filesystem::path(text_at(request, "filename", "")).relative_path();
  const auto add = [&](const std::string& name, const Json& text) {
    if (!text.is_string()) fail("'code' must hold text, not a JSON {}", text.type_name());
    write_user_file(name, text);
    submission.files[name] = text;
    if (submission.script.empty() || name == named || (named.empty() && name == "main.py"))
      submission.script = name;
  };
  if (code.is_object()) {
    for (const auto& file : code.items()) add(file.key(), file.value());
    return;
  }
  for (const Json& file : list_at(request, "code")) {
    const std::size_t count = submission.files.size();
    const std::string first = named.empty() ? "program.py" : named;
    file.is_object() ? add(text_at(file, "name"), member(file, "code"))
                     : add(count == 0 ? first : format("program_{}.py", count), file);
  }
}

/// A program without types has no graph of its own. Another may still call it.
void read_programs(const Task& task, Submission& submission, bool may_be_none) {
  std::optional<Error> untyped;
  for (const auto& file : submission.files.items()) {
    if (extension_of(file.key()) != "py") continue;
    for (const std::string& entry :
         task.compiler.registry().get<Format>("py").entries(file.key())) {
      try {
        submission.programs.emplace(
            entry, task.compiler.read(file.key(), {.entry = entry, .strict = task.is_strict()}));
      } catch (const Error& error) {
        if (!driver::lacks_arguments(error)) throw;
        untyped = error;
      }
    }
  }
  if (!submission.programs.empty() || may_be_none) return;
  if (untyped) throw Error(*untyped);
  const Json source{{"name", submission.script}, {"files", submission.files}};
  const Program plain = Subject(task, source).program();
  submission.programs.emplace(plain.name, plain);
}

/// DIODE's clients wrap things in strings and in lists of one. `parsed` keeps what is read here.
const Json& unwrapped(const Json& value, std::deque<Json>& parsed) {
  if (value.is_string()) return unwrapped(parsed.emplace_back(parse_json(value, "'sdfg'")), parsed);
  return value.is_array() && value.size() == 1 ? unwrapped(value[0], parsed) : value;
}

std::string argument_text(const Json& value) {
  if (value.is_string()) return value;
  return value.is_array() ? format("[{}]", join(value, ", ", argument_text)) : dump(value);
}

/// "MapTiling$2" is the third legal match, with default parameters. If there are none of those, it
/// is the third with the ones given.
Step step_for(const Compiler& compiler, const Program& program, const Json& item) {
  const std::string name = text_at(item, "name");
  const std::size_t mark = name.find('$');
  const std::size_t wanted =
      mark == std::string::npos ? 0 : integer_in(name.substr(mark + 1), name, 0);
  Step step{name.substr(0, mark)};
  const Json& given = member(member(item, "params"), "props");
  const Json& properties = given.contains("opt_params") ? given["opt_params"] : given;
  Arguments arguments;
  for (const ParamInfo& parameter : Rule(step.transformation, compiler.registry())->parameters())
    if (const Json& value = member(properties, parameter.name); !value.is_null())
      if (const std::string text = argument_text(value); text != parameter.default_value)
        arguments[parameter.name] = text;

  std::vector<Candidate> found = compiler.matches(program, step);
  const auto is_refused = [](const Candidate& match) { return match.verdict.refused(); };
  step.arguments = arguments;
  if (std::ranges::all_of(found, is_refused)) found = compiler.matches(program, step);
  const auto refusal = std::ranges::find_if(found, is_refused);
  const std::string reason = refusal == found.end() ? "" : "; " + refusal->verdict.reason().message;
  std::erase_if(found, is_refused);
  if (wanted >= found.size())
    fail("the step '{}' matches nothing: '{}' has {} legal matches of {}{}", name, program.name,
         found.size(), step.transformation, found.empty() ? reason : "");
  found[wanted].step.arguments = arguments;
  return found[wanted].step;
}

/// `graph` is the JSON that the client holds, if it sent one and no step has been taken since.
void edit_nodes(const Task& task, Program& program, Json graph, const Json& edits,
                std::size_t step) {
  bool is_edited = false;
  for (const Json& edit : edits) {
    if (integer_at(edit, "step", 0) != static_cast<std::int64_t>(step)) continue;
    if (graph.is_null()) graph = to_sdfg(task.compiler, program);
    Json& attributes = node_at(graph, {integer_at(edit, "sdfg_id", 0), integer_at(edit, "state_id"),
                                       integer_at(edit, "node_id")})["attributes"];
    for (const Json& change : list_at(edit, "params")) {
      if (!change.is_object()) fail("each of an edit's 'params' must be an object of attributes");
      attributes.update(change.value("attributes", change));
    }
    is_edited = true;
  }
  if (is_edited) program = from_sdfg(task, graph);
}

Json by_graph(const Json& request, const char* key, const Submission& submission) {
  const Json& value = member(request, key);
  if (value.empty()) return Json::object();
  if (!value.is_object()) fail("'{}' must map the name of a graph to a list", key);
  for (const auto& item : value.items())
    if (!submission.programs.contains(item.key()))
      fail("'{}' names '{}', and there is no such graph", key, item.key());
  return value;
}

Json parameters_of(const Rule& rule) {
  Json parameters = Json::object();
  for (const auto& [name, type, help, text] : rule->parameters()) {
    const Json parsed = Json::parse(text, nullptr, false);
    const Json value = type == "string" || parsed.is_discarded() ? Json(text) : parsed;
    const std::string metatype = type.ends_with("list") ? "list" : type == "string" ? "str" : type;
    parameters[name] = value;
    parameters["_meta_" + name] = {
        {"metatype", metatype}, {"desc", help}, {"default", value}, {"category", "General"}};
  }
  return parameters;
}

}  // namespace

Submission read_submission(const Task& task, bool is_for_a_run) {
  const Json& request = task.request;
  Submission submission;
  read_files(request, submission);
  std::deque<Json> parsed;
  const Json& graphs = unwrapped(member(request, "sdfg"), parsed);
  if (graphs.is_null()) read_programs(task, submission, is_for_a_run);
  if (graphs.contains("nodes") || !(graphs.is_null() || graphs.is_object()))
    fail("'sdfg' must map each name to a graph; a bare graph will not do");
  for (const auto& item : graphs.items()) {
    submission.programs.emplace(item.key(), from_sdfg(task, unwrapped(item.value(), parsed)));
  }

  const Json paths = by_graph(request, "optpath", submission);
  const Json edits = by_graph(request, "sdfg_props", submission);
  for (auto& [name, program] : submission.programs) {
    const Json path = list_at(paths, name);
    const Json own = list_at(edits, name);
    for (const Json& edit : own)
      integer_in(edit.value("step", Json(0)), "step", 0, std::ssize(path));
    for (std::size_t step = 0; step <= path.size(); ++step) {
      if (!own.empty())
        edit_nodes(task, program, step == 0 ? unwrapped(member(graphs, name), parsed) : Json(), own,
                   step);
      if (step < path.size())
        apply(program, step_for(task.compiler, program, path[step]), task.compiler.registry());
    }
  }
  return submission;
}

Json matching_opts(const std::vector<Candidate>& found, const Json& graph,
                   const Registry& registry) {
  const auto nodes = nodes_by_place(graph);
  std::map<std::string, Json> declared;
  Json matches = Json::array();
  for (const auto& [step, span, verdict, departure] : found) {
    if (verdict.refused()) continue;
    const auto [entry, is_new] = declared.try_emplace(step.transformation);
    if (is_new) entry->second = parameters_of(Rule(step.transformation, registry));
    Json affects = nodes_at(nodes, step.place);
    const std::string region = step.place.substr(0, step.place.rfind('/') + 1);
    for (const std::string& partner : step.partners)
      for (const Json& node : nodes_at(nodes, region + partner)) affects.push_back(node);
    Json parameters = entry->second;
    parameters["sdfg_id"] = affects.empty() ? Json(0) : affects[0][0];
    parameters["state_id"] = affects.empty() ? Json(-1) : affects[0][1];
    parameters["expr_index"] = 0;
    parameters["_step"] = to_string(step);
    Json& subgraph = parameters["_subgraph"] = Json::object();
    for (const Json& node : affects) subgraph.emplace(text_of(subgraph.size()), node[2]);
    matches.push_back({{"opt_name", step.transformation},
                       {"opt_params", std::move(parameters)},
                       {"affects", std::move(affects)},
                       {"children", Json::array()}});
  }
  return matches;
}

}  // namespace triode::server
