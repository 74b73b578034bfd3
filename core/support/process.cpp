// The host may have other threads, its own signal handlers and much memory, so children are
// spawned rather than forked, and inherit neither its descriptors nor its blocked signals.

#include <triode/support/process.hpp>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <utility>

#include <triode/support/diagnostic.hpp>
#include <triode/support/interruption.hpp>
#include <triode/support/log.hpp>

#include "descriptor.hpp"

namespace triode {
namespace {

using detail::Descriptor;
using detail::uninterrupted;

constexpr int patience_ms = 100;
constexpr int interruption_ms = 25;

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

  /// With `own_group`, the child leads a process group.
  pid_t spawn(const std::string& program, std::vector<std::string> command,
              std::array<int, 3> streams, bool own_group = false) {
    redirect(streams);
    reset_signals();
    require(::posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK |
                                                         POSIX_SPAWN_SETSIGDEF |
                                                         (own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_t child = 0;
    require(
        ::posix_spawn(&child, program.c_str(), &actions_, &attributes_, arguments.data(), environ));
    return child;
  }

 private:
  /// Without an input, it reads nothing.
  void redirect(std::array<int, 3> streams) {
    // Input comes last: in a host that closed its own, an output may be descriptor 0.
    for (const int number : {STDERR_FILENO, STDOUT_FILENO, STDIN_FILENO})
      require(
          streams[number] >= 0
              ? ::posix_spawn_file_actions_adddup2(&actions_, streams[number], number)
              : ::posix_spawn_file_actions_addopen(&actions_, number, "/dev/null", O_RDONLY, 0));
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
  std::string output;
  pollfd watched{.fd = pipe.number(), .events = POLLIN, .revents = 0};
  while (true) {
    interruption_point();
    const ForksAllowed while_waiting;
    const bool ended = has_ended(child);
    const bool ready =
        uninterrupted([&] { return ::poll(&watched, 1, ended ? 0 : interruption_ms); });
    if (ready ? !pipe.read_some(output) : ended) return output;
  }
}

int wait_for(pid_t child) {
  int status = 0;
  uninterrupted([&] { return ::waitpid(child, &status, 0); });
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct Pipe {
  Descriptor reader, writer;

  /// Writing to a socket can be kept from raising SIGPIPE.
  static Pipe open(bool socket = false) {
    std::array<int, 2> ends{};
    detail::checked(socket ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                           : ::pipe2(ends.data(), O_CLOEXEC));
    return {Descriptor(ends[0]), Descriptor(ends[1])};
  }
};

/// Where the host handles signals, those that are sent to its whole group must not end the child.
ProcessResult run(const std::string& program, const std::vector<std::string>& command) {
  Pipe pipe = Pipe::open();
  const pid_t child =
      Spawner().spawn(program, command, {-1, pipe.writer.number(), pipe.writer.number()},
                      InterruptionCheck::is_installed());
  pipe.writer.close();
  try {
    std::string output = collect(pipe.reader, child);
    return {wait_for(child), std::move(output)};
  } catch (const Interrupted&) {
    // SIGTERM lets a compiler remove its temporary files.
    ::kill(-child, SIGTERM);
    for (int naps = 0; naps < patience_ms && !has_ended(child); ++naps) ::usleep(1000);
    ::kill(-child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    throw;
  }
}

class Partner {
 public:
  Partner(const std::string& program, const std::vector<std::string>& command,
          const Conversation& conversation)
      : conversation_(conversation) {
    const auto stream = [](const std::string& file, int flags, const Descriptor& otherwise) {
      return Descriptor(file.empty() ? ::fcntl(otherwise.number(), F_DUPFD_CLOEXEC, 3)
                                     : ::open(file.c_str(), flags | O_CLOEXEC, 0666));
    };
    const Descriptor from = stream(conversation.input, O_RDONLY, input_.reader);
    const Descriptor to = stream(conversation.output, O_WRONLY | O_CREAT | O_TRUNC, output_.writer);
    child_ =
        Spawner().spawn(program, command, {from.number(), to.number(), errors_.writer.number()});
  }
  Partner(const Partner&) = delete;
  Partner& operator=(const Partner&) = delete;
  ~Partner() {
    if (child_ != 0 && ::kill(child_, SIGKILL) == 0) ::waitpid(child_, nullptr, 0);
  }

  int run() {
    for (bool ended = false; listen(ended ? 0 : patience_ms) || !ended;) {
      ended = has_ended(child_);
      if (!ended) speak();
    }
    return wait_for(std::exchange(child_, 0));
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds grace{5};

  /// Its own ends of the pipes stay open, so they never report an end of file.
  bool listen(int milliseconds) const {
    std::array<pollfd, 2> watched{
        {{output_.reader.number(), POLLIN, 0}, {errors_.reader.number(), POLLIN, 0}}};
    if (uninterrupted([&] { return ::poll(watched.data(), 2, milliseconds); }) == 0) return false;
    for (const int k : {0, 1})
      if (std::string text;
          watched[k].revents != 0 && (k == 0 ? output_ : errors_).reader.read_some(text))
        conversation_.hear(k + 1, text);
    return true;
  }

  void speak() {
    if (closed_) {
      if (Clock::now() > *closed_ + grace) ::kill(child_, SIGKILL);
    } else if (const std::optional<std::string> text = conversation_.say()) {
      ::send(input_.writer.number(), text->data(), text->size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    } else {
      ::shutdown(input_.writer.number(), SHUT_WR);
      closed_ = Clock::now();
    }
  }

  const Conversation& conversation_;
  Pipe input_ = Pipe::open(true);
  Pipe output_ = Pipe::open();
  Pipe errors_ = Pipe::open();
  pid_t child_ = 0;
  std::optional<Clock::time_point> closed_;
};

template <class Run>
auto with_program(const std::vector<std::string>& command, const Run& run) {
  if (command.empty()) fail("cannot run an empty command");
  const std::string& name = command.front();
  const auto program = name.find('/') != std::string::npos ? name : find_program(name);
  if (!program) fail("cannot run '{}': it is not on PATH", name);
  log::at(log::Level::debug, "running {}", join(command, " "));
  try {
    return run(*program);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_child_process)
      fail("cannot learn how '{}' ended: this process ignores SIGCHLD or reaps all children", name);
    fail("cannot run '{}': {}", name, error.code().message());
  }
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
  return with_program(command, [&](const std::string& program) { return run(program, command); });
}

int converse(const std::vector<std::string>& command, const Conversation& conversation) {
  return with_program(command, [&](const std::string& program) {
    return Partner(program, command, conversation).run();
  });
}

}  // namespace triode
