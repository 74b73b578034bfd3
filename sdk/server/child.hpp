// A worker's process, with the group of all that it starts.

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace triode::server {

class Child {
 public:
  /// Throws Error.
  explicit Child(std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Writes to its input. False if it has gone.
  bool tell(const std::string& text) const;
  /// What it prints within a twentieth of a second. Nothing once it has ended and all has been
  /// read.
  std::optional<std::string> listen() const;

  void signal(int number) const;
  /// Kills the group. Returns the exit status, or 128 and the signal.
  int finish();

 private:
  bool has_ended() const;

  pid_t pid_ = 0;
  int socket_ = -1;
  int output_ = -1;
};

}  // namespace triode::server
