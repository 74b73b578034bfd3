// A run executes the script once for each mode and core count. The script's programs are the
// client's graphs: see hosted.py in the Python module.

#include "runs.hpp"

#include <cstring>
#include <filesystem>
#include <sstream>

#include <triode/plugin/scalar_function.hpp>
#include <triode/support/files.hpp>

#include "command.hpp"
#include "programs.hpp"
#include "python.hpp"
#include "workbench/subject.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;
using driver::say;

constexpr std::size_t most_variants = 256;

/// The mode that the `instrument` properties of a graph or an edit ask for.
std::string mode_in(const Json& part) {
  if (member(part, "instrument") == "PAPI_Counters") return "papi";
  if (member(part, "instrument") == "Timer") return "timer";
  if (part.is_structured())
    for (const Json& item : part)
      if (std::string mode = mode_in(item); mode != "noperf") return mode;
  return "noperf";
}

Json options_of(const Task& task) {
  Json modes =
      list_at(task.request, task.request.contains("perfmodes") ? "perfmodes" : "perf_mode");
  if (modes.empty()) modes = {mode_in(task.request)};
  for (const Json& mode : modes)
    if (mode != "noperf" && mode != "timer" && mode != "papi")
      fail("a perf mode is noperf, timer or papi, not {}", dump(mode));
  Json cores = list_at(task.request, "corecounts");
  if (cores.empty()) cores = {0};
  for (Json& count : cores) count = integer_in(count, "corecounts", 0, 4096);
  if (modes.size() * cores.size() > most_variants)
    fail("modes and core counts may make at most {} runs", most_variants);
  const Json otherwise =
      task.is_remote() ? task.preferences["execution/general/repetitions"] : Json(1);
  return {{"modes", modes},
          {"core_counts", cores},
          {"repetitions",
           integer_in(task.request.value("repetitions", otherwise), "repetitions", 1, 1 << 20)}};
}

/// Empty if the script's own process can make the calls.
std::vector<std::string> driver_for(const Task& task, const std::string& mode, bool is_needed) {
  const std::int64_t repetitions = task.request["options"]["repetitions"];
  if (!is_needed && mode == "noperf" && repetitions == 1 && !task.is_remote() &&
      task.backend() == "cpu")
    return {};
  std::vector<std::string> command{driver::installed("bin/triode"),
                                   "run",
                                   "-O0",
                                   "--backend",
                                   task.backend(),
                                   "--repetitions",
                                   text_of(repetitions)};
  if (mode != "noperf") command.emplace_back(mode == "papi" ? "--counters" : "--profile");
  if (task.is_remote()) command.insert(command.end(), {"--on", "auto"});
  return command;
}

/// Empties the file.
std::string take(const std::string& path) {
  std::string text = fs::exists(path) ? read_file(path) : "";
  fs::remove(path);
  return text;
}

/// Without a script, each graph runs on seeded arguments.
int run_graphs(const Task& task, const Json& job, Json& calls) {
  for (const auto& graph : job["graphs"].items()) {
    write_npz(scratch("in.npz"), seeded_inputs(task.compiler.read(graph.value())));
    std::vector<std::string> command = job["driver"];
    command.insert(command.end(), {graph.value(), "--input", scratch("in.npz")});
    const int status = run_child(command, [&](const std::string& line) {
      if (const auto seconds = seconds_in(line))
        calls.push_back({{"program", graph.key()}, {"seconds", *seconds}});
    });
    if (status != 0) return status;
  }
  return 0;
}

int run_script(const std::string& script, const Json& job, Json& calls) {
  const std::string python = driver::prepare_python("it runs graphs but no scripts");
  ::setenv("TRIODE_JOB", dump(job).c_str(), 1);
  say("Running script");
  const int status = run_child({python, "-u", "-P", "-m", "triode", script});
  if (status > 128) say("The script was ended by a signal: {}", ::strsignal(status - 128));
  std::istringstream lines(take(job["timings"]));
  for (std::string line; std::getline(lines, line);) calls.push_back(parse_json(line, "a timing"));
  return status;
}

}  // namespace

Json prepare_run(Task& task) {
  Json plan{{"options", options_of(task)}, {"graphs", Json::object()}};
  const Submission submission = read_submission(task, true);
  if (submission.script.empty() && submission.programs.empty()) fail("there is nothing to run");
  for (const auto& [name, program] : submission.programs) plan["graphs"][name] = print(program);
  plan["files"] = submission.files;
  plan["script"] = submission.script;
  return plan;
}

Json execute_run(Task& task) {
  const Json& plan = task.request;
  const std::string script = plan["script"];
  for (const auto& file : plan["files"].items()) write_user_file(file.key(), file.value());
  Json job{
      {"graphs", Json::object()}, {"timings", scratch("timings")}, {"report", scratch("report")}};
  std::vector<std::string> names;
  for (const auto& graph : plan["graphs"].items()) {
    Program program =
        parse(graph.value().get<std::string>(), functions_of(task.compiler.registry()));
    if (task.preferences["diode/general/auto_optimize"] == true)
      task.compiler.optimize(program, {.backend = task.backend()});
    task.compiler.save(program,
                       job["graphs"][graph.key()] = scratch(format("{}.tir", names.size())));
    names.push_back(graph.key());
  }

  Json timings = Json::array();
  for (const Json& mode : plan["options"]["modes"]) {
    for (const Json& cores : plan["options"]["core_counts"]) {
      say("Run starting");
      say("Executing DaCe program {} {}", names.empty() ? script : join(names),
          task.is_remote() ? "on " + text_at(task.preferences, "execution/general/host")
                           : "locally");
      const std::string threads = dump(cores == 0 ? task.preferences["compiler/threads"] : cores);
      if (cores != 0) say("Using {} {}", threads, cores == 1 ? "core" : "cores");
      ::setenv("TRIODE_THREADS", threads.c_str(), 1);
      job["driver"] = driver_for(task, mode, script.empty());
      if (!job["driver"].empty()) job["driver"].push_back("--threads=" + threads);
      Json calls = Json::array();
      task.status = script.empty() ? run_graphs(task, job, calls) : run_script(script, job, calls);
      say("Execution Terminated");
      const std::string report = take(job["report"]);
      if (!report.empty()) say("Instrumentation report:\n{}", report.substr(0, report.size() - 1));
      timings.push_back({{"mode", mode}, {"cores", cores}, {"calls", calls}, {"report", report}});
      if (task.status != 0) return {{"timings", timings}};
    }
  }
  return {{"timings", timings}};
}

}  // namespace triode::server
