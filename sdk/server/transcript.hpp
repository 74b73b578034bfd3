// What a run prints, on its way to the database.
//
// A program may print millions of short lines. They are stored in few pieces, and past a limit only
// the end is kept, which is where a verdict or an error stands.

#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace triode::server {

class Transcript {
 public:
  explicit Transcript(std::function<void(std::string_view)> store) : store_(std::move(store)) {}

  /// It must also be called now and then while nothing is printed.
  void add(std::string_view text);
  /// Stores the rest, and ends the last line.
  void finish();

 private:
  void flush();

  std::function<void(std::string_view)> store_;
  std::string held_;
  std::size_t stored_ = 0;
  bool has_skipped_ = false;
  char last_ = '\n';
  std::chrono::steady_clock::time_point flushed_;
};

}  // namespace triode::server
