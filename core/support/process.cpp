// The host may have other threads, its own signal handlers and much memory, so children are
// spawned rather than forked, and inherit neither its descriptors nor its blocked signals.

#include <triode/support/process.hpp>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include <triode/support/diagnostic.hpp>
#include <triode/support/log.hpp>

#include "descriptor.hpp"

namespace triode {
namespace {

using detail::Descriptor;
using detail::uninterrupted;

bool is_executable(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

/// The posix_spawn family returns its error instead of setting errno.
void require(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

class Spawner {
 public:
  Spawner() {
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawnattr_init(&attributes_);
  }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner() {
    ::posix_spawnattr_destroy(&attributes_);
    ::posix_spawn_file_actions_destroy(&actions_);
  }

  pid_t spawn(const std::string& program, std::vector<std::string> command, int output) {
    redirect(output);
    reset_signals();
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_t child = 0;
    require(
        ::posix_spawn(&child, program.c_str(), &actions_, &attributes_, arguments.data(), environ));
    return child;
  }

 private:
  void redirect(int output) {
    // Input comes last: in a host that closed its own, `output` may be descriptor 0.
    require(::posix_spawn_file_actions_adddup2(&actions_, output, STDOUT_FILENO));
    require(::posix_spawn_file_actions_adddup2(&actions_, output, STDERR_FILENO));
    require(::posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
    require(::posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1));
#endif
  }

  void reset_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    require(::posix_spawnattr_setsigmask(&attributes_, &signals));
    // Python ignores these two, and an ignored signal stays ignored across exec.
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    require(::posix_spawnattr_setsigdefault(&attributes_, &signals));
    require(
        ::posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

bool has_ended(pid_t child) {
  siginfo_t info{};
  return ::waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// The pipe may never close: a daemon that the child started, or a fork of the host, can hold its
/// other end. So reading also stops once the child has ended and the pipe is empty.
std::string collect(const Descriptor& pipe, pid_t child) {
  constexpr int patience_ms = 100;
  std::string output;
  pollfd watched{.fd = pipe.number(), .events = POLLIN, .revents = 0};
  while (true) {
    const bool ended = has_ended(child);
    const bool ready = uninterrupted([&] { return ::poll(&watched, 1, ended ? 0 : patience_ms); });
    if (ready ? !pipe.read_some(output) : ended) return output;
  }
}

int wait_for(pid_t child) {
  int status = 0;
  uninterrupted([&] { return ::waitpid(child, &status, 0); });
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

ProcessResult run(const std::string& program, const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  detail::checked(::pipe2(ends.data(), O_CLOEXEC));
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const pid_t child = Spawner().spawn(program, command, writer.number());
  writer.close();
  std::string output = collect(reader, child);
  return {wait_for(child), std::move(output)};
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos)
    return is_executable(name) ? std::optional(name) : std::nullopt;
  const char* const path = std::getenv("PATH");
  std::istringstream folders(format("{}:", path != nullptr ? path : "/usr/bin:/bin"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = (folder.empty() ? "." : folder) + '/' + name;
    if (is_executable(candidate)) return candidate;
  }
  return std::nullopt;
}

ProcessResult run_process(const std::vector<std::string>& command) {
  if (command.empty()) fail("cannot run an empty command");
  const std::string& name = command.front();
  const auto program = name.find('/') != std::string::npos ? name : find_program(name);
  if (!program) fail("cannot run '{}': it is not on PATH", name);
  log::at(log::Level::debug, "running {}", join(command, " "));
  try {
    return run(*program, command);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_child_process)
      fail("cannot learn how '{}' ended: this process ignores SIGCHLD or reaps all children", name);
    fail("cannot run '{}': {}", name, error.code().message());
  }
}

}  // namespace triode
