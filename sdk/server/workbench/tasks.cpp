// The workbench's tasks that are answered at once. Most take a `source` and a list of `steps`.

#include <future>
#include <set>

#include <triode/support/files.hpp>

#include "arguments.hpp"
#include "command.hpp"
#include "given.hpp"
#include "parts.hpp"
#include "picture.hpp"
#include "results.hpp"
#include "subject.hpp"
#include "trials.hpp"

namespace triode::server {
namespace {

Program program_of(const Task& task) {
  return Subject(task, member(task.request, "source")).after(list_at(task.request, "steps"));
}

Json to_json(const Recipe& recipe) {
  Json steps = Json::array();
  for (const Step& step : recipe) steps.push_back(to_string(step));
  return steps;
}

std::string code_for(const Task& task, const Program& program) try {
  return task.compiler.source(program, task.backend());
} catch (const Error& error) {
  return driver::prefixed("// ", error.what());
}

/// If a step no longer applies, it shows the version before, and says why.
Json view(Task& task) {
  const Subject subject(task, member(task.request, "source"));
  const auto [program, taken, refusal] = subject.version(list_at(task.request, "steps"));
  auto code = std::async(std::launch::async, code_for, std::cref(task), program);
  Json reply{{"name", program.name},
             {"arguments", print_arguments(subject.outlines())},
             {"text", print(program, Annotations::omit)},
             {"taken", taken}};
  reply["graph"] = picture_of(program, typical_values(program, subject.outlines()));
  reply["code"] = code.get();
  if (refusal) reply["refusal"] = server::to_json(*refusal);
  return reply;
}

/// A line for the message, and one for each note.
std::string reason_in(const Diagnostic& reason, const std::string& main_file) {
  const auto line = [&](const Span& where, const std::string& message) {
    if (!where) return message;
    const std::string& file = where.file->name;
    return format("{}{}: {}", file == main_file ? "line " : file + ":", where.line, message);
  };
  std::string text = line(reason.where, reason.message);
  for (const Remark& note : reason.notes) text += "\n" + line(note.where, note.message);
  return text;
}

Json matches(Task& task) {
  Json found = Json::array();
  Json described = Json::object();
  const std::string main_file = text_at(member(task.request, "source"), "name");
  for (const auto& [step, span, verdict, departure] : task.compiler.matches(program_of(task))) {
    Json& match = found.emplace_back(
        Json{{"name", step.transformation}, {"at", place_of(step)}, {"places", {step.place}}});
    const std::string region = step.place.substr(0, step.place.rfind('/') + 1);
    for (const std::string& partner : step.partners) match["places"].push_back(region + partner);
    if (verdict.refused()) match["refusal"] = reason_in(verdict.reason(), main_file);
    if (departure) match["departure"] = departure->message;
    described[step.transformation];
  }
  const Registry& registry = task.compiler.registry();
  for (const Manifest& plugin : registry.plugins()) {
    for (const auto& [kind, name, help] : plugin.provides) {
      if (!described.contains(name) || (kind != "transformation" && kind != "expansion")) continue;
      Json parameters = Json::array();
      for (const ParamInfo& one : Rule(name, registry)->parameters())
        parameters.push_back({{"name", one.name},
                              {"type", one.type},
                              {"help", one.help},
                              {"default", one.default_value}});
      described[name] = {{"help", help}, {"plugin", plugin.name}, {"parameters", parameters}};
    }
  }
  return {{"matches", std::move(found)},
          {"transformations", described},
          {"problems", registry.problems()}};
}

/// Changes whenever a plugin does.
Json plugins(Task& task) { return task.compiler.registry().fingerprint(); }

Json optimise(Task& task) {
  Program program = program_of(task);
  return to_json(task.compiler.optimize(program, {.backend = task.backend()}));
}

/// The text of a file with this `extension`.
Json save(Task& task) {
  const std::string extension = text_at(task.request, "extension");
  if (extension == "recipe") {
    Recipe recipe;
    for (const Json& step : list_at(task.request, "steps")) recipe.push_back(parse_step(step));
    return print(recipe);
  }
  if (!std::set<std::string>{"tir", "sdfg", "cpp", "cu", "dot", "svg"}.contains(extension))
    fail("the workbench cannot save a .{} file", extension);
  const std::string path = scratch("saved." + extension);
  task.compiler.save(program_of(task), path);
  return read_file(path);
}

/// The text of a file that the user has opened, from its `bytes`.
Json decode(Task& task) {
  std::string bytes;
  for (const Json& byte : list_at(task.request, "bytes")) bytes += byte.get<char>();
  const std::string name = text_at(task.request, "name");
  write_user_file(name, "");
  hand_over(name, bytes);
  return read_source(name)->text;
}

Json reread(Task& task) { return source_on_disk(text_at(task.request, "path")); }

Json read_recipe(Task& task) {
  const std::string name = text_at(task.request, "name");
  write_user_file(name, text_at(task.request, "text"));
  return to_json(parse_recipe(read_source(name)));
}

}  // namespace

Tasks workbench_tasks() {
  return {{"view", view},         {"matches", matches},
          {"plugins", plugins},   {"auto", optimise},
          {"save", save},         {"recipe", read_recipe},
          {"time", time_version}, {"profile", profile_version},
          {"tune", tune_version}, {"decode", decode},
          {"parts", find_parts},  {"draw", draw_result},
          {"reread", reread}};
}

}  // namespace triode::server
