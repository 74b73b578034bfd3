#include "trials.hpp"

#include <cmath>

#include <triode/runtime.h>
#include <triode/profile.hpp>
#include <triode/tune.hpp>
#include <triode/verify.hpp>

#include "driver/json.hpp"
#include "results.hpp"
#include "trial.hpp"

namespace triode::server {
namespace {

using driver::say;

std::vector<int> core_counts(int most) {
  std::vector<int> counts;
  for (int count = 1; count < most; count *= 2) counts.push_back(count);
  counts.push_back(most);
  return counts;
}

Json profile_elsewhere(Trial& trial) {
  trial.begin("Profiling " + trial.conditions());
  Json profile;
  NamedTensors outputs;
  const std::string trace = keep_result("json", [&](const std::string& path) {
    outputs = trial.run_elsewhere({"--json", "--trace", path}, [&](const std::string& line) {
      if (Trial::is_profile(line)) profile = parse_json(line, "a profile");
    });
  });
  for (Json& entry : profile["entries"])
    if (trial.replaced_steps() > 0) entry["place"] = "";
  profile.update({{"trace", trace}, {"conditions", trial.conditions()}});
  return trial.checked({{"profile", profile}}, outputs);
}

}  // namespace

Json time_version(Task& task) {
  Trial trial(task, 3);
  trial.begin("Compiling and running " + trial.conditions());
  std::pair<double, NamedTensors> timed{INFINITY, {}};
  auto& [best, outputs] = timed;
  if (trial.is_local()) {
    timed = trial.time_on(task.compiler);
  } else {
    outputs = trial.run_elsewhere(
        {"--repetitions", text_of(trial.repetitions())}, [&](const std::string& line) {
          timed.first = std::min(timed.first, seconds_in(line).value_or(INFINITY));
        });
  }
  say("The best of {} calls took {} s", trial.repetitions(), best);
  return trial.checked({{"seconds", best}}, outputs);
}

Json profile_version(Task& task) {
  const bool is_local = text_at(task.request, "where", "local") == "local";
  const bool is_on_cores =
      task.compiler.registry().get<Backend>(task.backend()).capabilities().device.empty();
  Trial trial(task, !is_local ? 3 : is_on_cores ? 5 : 4);
  if (!is_local) return profile_elsewhere(trial);
  trial.begin("Profiling " + trial.conditions());
  Profiler profiler(task.compiler, trial.program(), trial.inputs(), task.backend(), is_on_cores);
  settle();
  profiler.repeat([&] { return copy_inputs(trial.inputs()); }, true);
  const Profile found = profiler.profile();
  Json profile = driver::to_json(found);
  profile["conditions"] = trial.conditions();
  profile["trace"] =
      keep_result("json", [&](const std::string& path) { hand_over(path, found.chrome_trace()); });

  trial.begin(is_on_cores ? "Timing on each number of cores" : "Timing without probes");
  std::pair<double, NamedTensors> timed;
  Settings settings = task.compiler.settings();
  const int most = settings.threads > 0 ? settings.threads : triode_processors();
  for (const int cores : is_on_cores ? core_counts(most) : std::vector{most}) {
    settings.threads = cores;
    timed = trial.time_on(Compiler(settings));
    say("{} {}: {} s", cores, cores == 1 ? "core" : "cores", timed.first);
    if (is_on_cores) profile["scaling"].push_back({{"cores", cores}, {"seconds", timed.first}});
  }
  if (is_on_cores) {
    trial.begin("Measuring this machine's peaks");
    const Peaks peaks = machine_peaks(task.compiler);
    profile["peaks"] = {{"bytes", peaks.bytes_a_second}, {"operations", peaks.operations_a_second}};
  }
  return trial.checked({{"seconds", timed.first}, {"profile", profile}}, timed.second);
}

Json tune_version(Task& task) {
  const Trial trial(task, 1);
  const int budget = task.preferences["workbench/tune_seconds"];
  const auto start = std::chrono::steady_clock::now();
  const auto result_of = [](const Tuning& best) -> Json {
    Json steps = Json::array();
    for (const Step& step : best.recipe) steps.push_back(to_string(step));
    return {{"steps", steps}, {"gain", best.gain}};
  };
  const auto proceed = [&](const Tuning& now) {
    keep_interim(result_of(now));
    const int spent = std::min(static_cast<int>(since(start)), budget);
    say("[{}/{}] {}", spent, budget,
        now.change.empty() ? "Starting from auto" : now.change + ": " + now.verdict);
    return spent < budget;
  };
  return result_of(tune(task.compiler, trial.program(), trial.inputs(), proceed, task.backend()));
}

}  // namespace triode::server
