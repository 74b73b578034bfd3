#include "supervisor.hpp"

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <triode/support/files.hpp>

#include "command.hpp"

namespace triode::server {
namespace {

using Clock = std::chrono::steady_clock;

/// Between SIGTERM and SIGKILL, for a job to clean up on other machines.
constexpr std::chrono::seconds grace{3};
/// Whatever a worker has come to hold is then given back.
constexpr int most_tasks = 500;

std::unique_ptr<Child> start(const Limits& limits, const std::vector<std::string>& operands) {
  std::vector<std::string> command{driver::installed("bin/triode-server"), "work", "--memory-limit",
                                   text_of(limits.memory_mb)};
  command.insert(command.end(), operands.begin(), operands.end());
  return std::make_unique<Child>(std::move(command));
}

Ending left_in(const std::string& folder, int status) {
  if (std::filesystem::exists(folder + "/result.json"))
    return {status, read_file(folder + "/result.json")};
  if (std::filesystem::exists(folder + "/failure.json"))
    return {1, read_file(folder + "/failure.json"), true};
  return Ending::in_failure(
      std::max(status, 1),
      status > 128 ? format("the compiler's process crashed ({}); a plugin may be at fault",
                            ::strsignal(status - 128))
                   : format("the compiler's process ended with status {}", status));
}

/// Until `hear` says that the task is done. Otherwise the child ends or is ended, and is reset.
Ending watch(std::unique_ptr<Child>& child, const std::string& folder, const Limits& limits,
             const std::function<bool(const std::string&)>& hear, const std::stop_token& stop) {
  const auto deadline = Clock::now() + std::chrono::seconds(limits.seconds);
  std::optional<Clock::time_point> stopped;
  while (const std::optional<std::string> text = child->listen()) {
    if (hear(*text) && !stopped) return left_in(folder, 0);
    if (stopped && Clock::now() > *stopped + grace) break;
    if (stopped || (!stop.stop_requested() && Clock::now() < deadline)) continue;
    child->signal(SIGTERM);
    stopped = Clock::now();
  }
  const int status = std::exchange(child, nullptr)->finish();
  if (!stopped) return left_in(folder, status);
  if (const std::string interim = folder + "/interim.json"; std::filesystem::exists(interim))
    return {128 + SIGTERM, read_file(interim)};
  return Ending::in_failure(
      128 + SIGTERM, stop.stop_requested()
                         ? "it was cancelled"
                         : format("it was stopped at the time limit of {} s", limits.seconds));
}

}  // namespace

Json failure(const std::string& message) {
  return {{"error", message}, {"traceback", "error: " + message}, {"remarks", Json::array()}};
}

Ending Ending::in_failure(int status, const std::string& message) {
  return {status, dump(failure(message)), true};
}

Ending run_alone(const Json& task, const Limits& limits,
                 const std::function<void(std::string_view)>& hear, const std::stop_token& stop) {
  const TemporaryFolder folder;
  hand_over(folder.path() + "/task.json", dump(task));
  std::unique_ptr<Child> child = start(limits, {folder.path()});
  return watch(
      child, folder.path(), limits, [&](const std::string& text) { return hear(text), false; },
      stop);
}

Workers::Worker Workers::engage(const std::string& folder) {
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    Worker worker = std::move(idle_.back());
    idle_.pop_back();
    if (worker.child->tell(folder + '\0')) return worker;
  }
  Worker worker{start(limits_, {})};
  worker.child->tell(folder + '\0');
  return worker;
}

/// A worker prints a NUL when it is done. Anything else is a warning, for the server's log.
Ending Workers::ask(const Json& task) {
  const TemporaryFolder folder;
  hand_over(folder.path() + "/task.json", dump(task));
  turns_.acquire();
  const std::shared_ptr<void> turn(nullptr, [this](void*) { turns_.release(); });
  Worker worker = engage(folder.path());
  const auto hear = [](const std::string& text) {
    std::fputs(text.c_str(), stderr);
    return text.ends_with('\0');
  };
  Ending ending = watch(worker.child, folder.path(), limits_, hear, {});
  const std::lock_guard lock(mutex_);
  if (worker.child && ++worker.served < most_tasks) idle_.push_back(std::move(worker));
  return ending;
}

}  // namespace triode::server
