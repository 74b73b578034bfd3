#include "trials.hpp"

#include <chrono>
#include <cmath>
#include <set>
#include <thread>

#include <triode/runtime.h>
#include <triode/ir/prim.hpp>
#include <triode/profile.hpp>
#include <triode/support/files.hpp>
#include <triode/tune.hpp>
#include <triode/verify.hpp>

#include "arguments.hpp"
#include "command.hpp"
#include "driver/json.hpp"
#include "results.hpp"
#include "subject.hpp"

namespace triode::server {
namespace {

using Clock = std::chrono::steady_clock;
using driver::say;

double since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A browser on this machine is busy for a moment with whatever has just been printed.
void settle() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

/// Empty if they agree. Rounding may differ by half the digits of the largest element.
std::string difference(const std::string& name, const Tensor& wanted, const Tensor* got) {
  if (got == nullptr || got->shape != wanted.shape || got->dtype != wanted.dtype)
    return format("'{}' has another shape or type", name);
  const Tensor a = wanted.clone();
  const Tensor b = got->clone();
  const auto at = [](const Tensor& tensor, std::int64_t k) {
    return Scalar::load(tensor.dtype, tensor.as<char>() + k * size_of(tensor.dtype));
  };
  const std::int64_t count = a.size();
  double largest = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    const Scalar x = at(a, k);
    if (std::isfinite(x.real + x.imag))
      largest = std::max({largest, std::abs(x.real), std::abs(x.imag)});
  }
  const double tolerance = largest * (real_type(a.dtype) == DType::f32 ? 3e-4 : 1e-8);
  const auto is_near = [&](double x, double y) {
    return x == y || std::abs(x - y) <= tolerance || (std::isnan(x) && std::isnan(y));
  };
  for (std::int64_t k = 0; k < count; ++k) {
    const Scalar x = at(a, k);
    const Scalar y = at(b, k);
    if (x.integer != y.integer || !is_near(x.real, y.real) || !is_near(x.imag, y.imag))
      return format("element {} of '{}' is {}, and should be {}", k, name, y, x);
  }
  return "";
}

/// A version of the subject, with its arguments, and the place at which it is to run.
class Trial {
 public:
  Trial(Task& task, int stages)
      : task_(task),
        stages_(stages),
        where_(text_at(task.request, "where", "local")),
        subject_(task, member(task.request, "source")),
        program_(subject_.after(list_at(task.request, "steps"))) {
    if (where_ != "local" && where_ != "ranks" && where_ != "remote")
      fail("'where' is local, ranks or remote, not '{}'", where_);
    begin("Making the arguments");
    inputs_ = subject_.inputs();
  }

  const Program& program() const { return program_; }
  const NamedTensors& inputs() const { return inputs_; }
  bool is_local() const { return where_ == "local"; }
  int repetitions() const { return task_.preferences["execution/general/repetitions"]; }
  void begin(const std::string& stage) { say("[{}/{}] {}", ++stage_, stages_, stage); }

  /// All that a time depends on but the source and the version. Two times can be compared only if
  /// their conditions are the same text.
  std::string conditions() const {
    const int threads = task_.compiler.settings().threads;
    const std::string place =
        where_ == "ranks"
            ? format("on {} ranks", dump(task_.preferences["execution/mpi/num_procs"]))
        : where_ == "remote" ? "on " + text_at(task_.preferences, "execution/general/host")
                             : "here";
    const int used = threads == 0 && is_local() ? triode_processors() : threads;
    return format("{}, {} backend, {}, {} arithmetic", place, task_.backend(),
                  used == 0 ? "all threads" : format("{} thread{}", used, used == 1 ? "" : "s"),
                  text_at(task_.preferences, "compiler/fp"));
  }

  /// The optimiser's steps for one machine would keep the program from being divided. So on ranks
  /// only the user's `own` steps are taken, and the optimiser goes on from there.
  std::int64_t replaced_steps() const {
    const std::int64_t count = std::ssize(list_at(task_.request, "steps"));
    const std::int64_t own =
        std::clamp<std::int64_t>(integer_at(task_.request, "own", count), 0, count);
    return where_ == "ranks" ? count - own : 0;
  }

  /// The best time of a kernel, and what it gave.
  std::pair<double, NamedTensors> time(const Kernel& kernel, int count) const {
    std::pair<double, NamedTensors> best{INFINITY, {}};
    while (count-- > 0) {
      const NamedTensors fresh = copy_inputs(inputs_);
      const auto start = Clock::now();
      NamedTensors outputs = kernel(fresh);
      best = {std::min(best.first, since(start)), std::move(outputs)};
    }
    return best;
  }

  std::pair<double, NamedTensors> time_on(const Compiler& compiler) const {
    const Kernel kernel = compiler.compile(program_, {.backend = task_.backend(), .strategy = ""});
    settle();
    return time(kernel, repetitions());
  }

  /// Has the driver run it on ranks or remotely, and returns the outputs.
  NamedTensors run_elsewhere(const std::vector<std::string>& flags,
                             const std::function<void(const std::string&)>& hear) const {
    const std::vector<std::string> job = prepare_job();
    if (where_ == "ranks") tell_exchanges(job);
    std::vector<std::string> command{driver::installed("bin/triode"),
                                     "run",
                                     "--backend",
                                     task_.backend(),
                                     "--output",
                                     scratch("out.npz")};
    for (const auto* words : {&job, &flags})
      command.insert(command.end(), words->begin(), words->end());
    if (const int status = run_child(command, hear, is_profile); status != 0)
      fail("the run ended with status {}", status);
    return read_npz(scratch("out.npz"));
  }

  /// Adds the `conditions`, the `outputs`, and `check`: empty if they are right, and otherwise what
  /// is wrong.
  Json checked(Json result, const NamedTensors& outputs) {
    begin("Checking against the untransformed program");
    const Kernel plain = task_.compiler.compile(subject_.program(), {.strategy = ""});
    std::string found;
    for (const auto& [name, wanted] : time(plain, 1).second)
      if (found.empty()) found = difference(name, wanted, find(outputs, name));
    say("{}", found.empty() ? "The results agree." : "The results differ: " + found);
    task_.status = found.empty() ? 0 : 1;
    result.update({{"check", found},
                   {"conditions", format("{}, best of {}", conditions(), repetitions())},
                   {"outputs", keep_outputs(subject_.program(), outputs)}});
    return result;
  }

  static bool is_profile(const std::string& line) { return line.starts_with(R"({"calls":)"); }

 private:
  std::vector<std::string> prepare_job() const {
    Json steps = list_at(task_.request, "steps");
    if (const std::int64_t count = replaced_steps(); count > 0) {
      say("The optimiser chooses again for ranks, in place of the last {} of {} steps.", count,
          steps.size());
      steps.erase(steps.end() - count, steps.end());
    }
    task_.compiler.save(subject_.after(steps), scratch("version.tir"));
    write_npz(scratch("in.npz"), driver::laid_out_for(program_, inputs_));
    std::vector<std::string> words{scratch("version.tir"), "--input", scratch("in.npz"),
                                   where_ == "ranks" ? "--ranks=auto" : "--on=auto"};
    if (replaced_steps() == 0) words.emplace_back("-O0");
    return words;
  }

  static void tell_exchanges(const std::vector<std::string>& job) {
    std::vector<std::string> command{driver::installed("bin/triode"), "explain", "--json"};
    command.insert(command.end(), job.begin(), job.end());
    // As it stands, it is distributed only as it is lowered.
    if (command.back() == "-O0") {
      write_file(scratch("distribute.recipe"), "Distribute(time_block=1)\n");
      command.insert(command.end(), {"--recipe", scratch("distribute.recipe")});
    }
    std::string text;
    if (run_child(
            command, [&](const std::string& line) { text += line; },
            [](const std::string&) { return true; }) != 0)
      fail("the program cannot be divided among the ranks");
    double bytes = 0;
    std::set<std::string> whole;
    for (const Json& exchange : list_at(parse_json(text, "an explanation"), "exchanges")) {
      bytes += exchange["bytes"].get<double>();
      if (exchange["purpose"] == "replicate") whole.insert(text_at(exchange, "array"));
    }
    say("The ranks send {} bytes in all.", std::llround(bytes));
    if (!whole.empty())
      say("This version cannot divide '{}', so each rank holds the whole and repeats that work.",
          join(whole, "', '"));
  }

  Task& task_;
  int stages_;
  int stage_ = 0;
  std::string where_;
  Subject subject_;
  Program program_;
  NamedTensors inputs_;
};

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
  const auto start = Clock::now();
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
