#include "trial.hpp"

#include <cmath>
#include <set>
#include <thread>

#include <triode/runtime.h>
#include <triode/ir/prim.hpp>
#include <triode/support/files.hpp>
#include <triode/verify.hpp>

#include "command.hpp"
#include "results.hpp"

namespace triode::server {
namespace {

using driver::say;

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

void tell_exchanges(const std::vector<std::string>& job) {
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

}  // namespace

void settle() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

Trial::Trial(Task& task, int stages)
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

void Trial::begin(const std::string& stage) { say("[{}/{}] {}", ++stage_, stages_, stage); }

std::string Trial::conditions() const {
  const int threads = task_.compiler.settings().threads;
  const std::string place =
      where_ == "ranks" ? format("on {} ranks", dump(task_.preferences["execution/mpi/num_procs"]))
      : where_ == "remote" ? "on " + text_at(task_.preferences, "execution/general/host")
                           : "here";
  const int used = threads == 0 && is_local() ? triode_processors() : threads;
  return format("{}, {} backend, {}, {} arithmetic", place, task_.backend(),
                used == 0 ? "all threads" : format("{} thread{}", used, used == 1 ? "" : "s"),
                text_at(task_.preferences, "compiler/fp"));
}

std::int64_t Trial::replaced_steps() const {
  const std::int64_t count = std::ssize(list_at(task_.request, "steps"));
  const std::int64_t own =
      std::clamp<std::int64_t>(integer_at(task_.request, "own", count), 0, count);
  return where_ == "ranks" ? count - own : 0;
}

std::pair<double, NamedTensors> Trial::time(const Kernel& kernel, int count) const {
  std::pair<double, NamedTensors> best{INFINITY, {}};
  while (count-- > 0) {
    const NamedTensors fresh = copy_inputs(inputs_);
    const auto start = std::chrono::steady_clock::now();
    NamedTensors outputs = kernel(fresh);
    best = {std::min(best.first, since(start)), std::move(outputs)};
  }
  return best;
}

std::pair<double, NamedTensors> Trial::time_on(const Compiler& compiler) const {
  const Kernel kernel = compiler.compile(program_, {.backend = task_.backend(), .strategy = ""});
  settle();
  return time(kernel, repetitions());
}

std::vector<std::string> Trial::prepare_job() const {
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

NamedTensors Trial::run_elsewhere(const std::vector<std::string>& flags,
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

Json Trial::checked(Json result, const NamedTensors& outputs) {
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

}  // namespace triode::server
