#include "child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include <triode/support/diagnostic.hpp>

namespace triode::server {
namespace {

constexpr int tick_ms = 50;

int spawn(pid_t& pid, std::vector<std::string>& command, int input, int output) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t k = 0; k < command.size(); ++k) arguments[k] = command[k].data();
  const int error =
      ::posix_spawn(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Child::Child(std::vector<std::string> command) {
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  std::array input{-1, -1};
  std::array output{-1, -1};
  const bool opened = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input.data()) == 0 &&
                      ::pipe2(output.data(), O_CLOEXEC) == 0;
  const int error = opened ? spawn(pid_, command, input[1], output[1]) : errno;
  ::close(input[1]), ::close(output[1]);
  socket_ = input[0], output_ = output[0];
  if (error == 0) return;
  ::close(socket_), ::close(output_);
  fail("cannot run '{}': {}", command[0], std::strerror(error));
}

Child::~Child() {
  if (pid_ != 0) finish();
  ::close(socket_), ::close(output_);
}

bool Child::tell(const std::string& text) const {
  return ::send(socket_, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text);
}

/// A process that it left behind may keep the pipe open, so the end of that proves nothing.
std::optional<std::string> Child::listen() const {
  const bool ended = has_ended();
  pollfd watched{output_, POLLIN, 0};
  std::string text;
  if (::poll(&watched, 1, ended ? 0 : tick_ms) > 0) {
    text.resize(1 << 16);
    text.resize(std::max<ssize_t>(::read(output_, text.data(), text.size()), 0));
    if (text.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return ended && text.empty() ? std::nullopt : std::optional(text);
}

/// It has not been reaped, so the group's number cannot have gone to another.
void Child::signal(int number) const { ::kill(-pid_, number); }

int Child::finish() {
  signal(SIGKILL);
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool Child::has_ended() const {
  siginfo_t info{};
  return ::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace triode::server
