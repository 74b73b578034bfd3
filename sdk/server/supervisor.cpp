#include "supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include <triode/support/files.hpp>

#include "command.hpp"

namespace triode::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int tick_ms = 50;
/// Between SIGTERM and SIGKILL, for a job to clean up on other machines.
constexpr std::chrono::seconds grace{3};

class Child {
 public:
  explicit Child(std::vector<std::string> command) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
    output_ = ends[0];
    const int error = spawn(command, ends[1]);
    ::close(ends[1]);
    if (error != 0) ::close(output_), fail("cannot run '{}': {}", command[0], std::strerror(error));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ != 0) finish();
    ::close(output_);
  }

  void signal(int number) const { ::kill(-pid_, number); }

  /// What it prints within a tick. Nothing once it has ended and all has been read; a process
  /// that it left behind may keep the pipe open.
  std::optional<std::string> listen() const {
    const bool ended = has_ended();
    pollfd watched{output_, POLLIN, 0};
    if (::poll(&watched, 1, ended ? 0 : tick_ms) <= 0)
      return ended ? std::nullopt : std::optional<std::string>("");
    std::string text(1 << 16, '\0');
    text.resize(std::max<ssize_t>(::read(output_, text.data(), text.size()), 0));
    if (text.empty() && ended) return std::nullopt;
    if (text.empty()) std::this_thread::sleep_for(std::chrono::microseconds(200));
    return text;
  }

  /// It has not been reaped, so the group's number cannot have gone to another.
  int finish() {
    signal(SIGKILL);
    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }

 private:
  int spawn(std::vector<std::string>& command, int output) {
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    const int error =
        ::posix_spawn(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    return error;
  }

  bool has_ended() const {
    siginfo_t info{};
    return ::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  pid_t pid_ = 0;
  int output_ = -1;
};

}  // namespace

Json failure(const std::string& message) {
  return {{"error", message}, {"traceback", "error: " + message}, {"remarks", Json::array()}};
}

Ending supervise(const Json& task, const Limits& limits,
                 const std::function<void(std::string_view)>& hear, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const std::string reply = folder.path() + "/reply.json";
  write_file(folder.path() + "/task.json", dump(task));
  Child child({driver::installed("bin/triode-server"), "work", folder.path(), "--memory-limit",
               text_of(limits.memory_mb)});

  const auto deadline = Clock::now() + std::chrono::seconds(limits.seconds);
  std::optional<Clock::time_point> stopped;
  while (const std::optional<std::string> text = child.listen()) {
    if (!text->empty()) hear(*text);
    if (stopped && Clock::now() > *stopped + grace) break;
    if (stopped || (!stop.stop_requested() && Clock::now() < deadline)) continue;
    child.signal(SIGTERM);
    stopped = Clock::now();
  }
  const int status = child.finish();
  if (stopped)
    return {128 + SIGTERM,
            failure(stop.stop_requested()
                        ? "it was cancelled"
                        : format("it was stopped at the time limit of {} s", limits.seconds))};
  if (std::filesystem::exists(reply)) return {status, parse_json(read_file(reply), "a reply")};
  return {
      status == 0 ? 1 : status,
      failure(status > 128 ? format("the compiler's process crashed ({}); a plugin may be at fault",
                                    ::strsignal(status - 128))
                           : format("the compiler's process ended with status {}", status))};
}

}  // namespace triode::server
