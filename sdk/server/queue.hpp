// Runs wait here, and go one at a time so that they do not disturb each other's timings.
//
// A run is pending, running, and then done, failed, cancelled or interrupted. All of it is in the
// database: after a restart the pending ones go on, and one that was running is interrupted.

#pragma once

#include <condition_variable>
#include <thread>

#include "database.hpp"
#include "supervisor.hpp"

namespace triode::server {

class Queue {
 public:
  using Ticket = std::int64_t;

  Queue(Database& database, const Limits& limits, int bound);

  /// Throws Refusal if it is full. An `anonymous` run is one that claim() finds.
  Ticket submit(const std::string& client, const Json& task, const Json& options, bool anonymous);

  /// The client's oldest run that nobody has asked for yet. It waits a while for one.
  std::optional<Ticket> claim(const std::string& client, std::chrono::seconds patience);

  // These throw Refusal if the ticket is not the client's.

  /// Whether it had yet to end.
  bool cancel(const std::string& client, Ticket ticket);
  /// The run, with its `output` from `position` on and the `next` position. If there is nothing
  /// new, it waits a while. It is `partial` if more output may be there already.
  Json follow(const std::string& client, Ticket ticket, std::int64_t position,
              std::chrono::seconds patience);
  /// The same, but with only the end of a long output. It is `partial` if some may have been
  /// skipped.
  Json follow_end(const std::string& client, Ticket ticket, std::int64_t position,
                  std::chrono::seconds patience);

  /// Everybody's pending and running ones, in order.
  Json waiting();
  /// The client's latest, the newest first.
  Json history(const std::string& client);
  /// The client's ended runs that nobody asked for, with their output.
  Json orphans(const std::string& client);

  /// Interrupts what is running, and starts no more.
  void stop();

 private:
  Json find(const std::string& client, Ticket ticket);
  Json news(const char* query, const std::string& client, Ticket ticket, std::int64_t position,
            std::chrono::seconds patience);
  void print(Ticket ticket, std::string_view text);
  void end(Ticket ticket, const std::string& state, const Ending& ending);
  void execute(const Json& run, const std::stop_token& cancelled, const std::stop_token& closing);
  void serve(const std::stop_token& closing);

  Database& database_;
  Limits limits_;
  int bound_;
  /// Held over every change, so that no waiter misses one.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::stop_source running_;
  std::jthread thread_;
};

}  // namespace triode::server
