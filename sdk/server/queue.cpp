// A run's `audience` is "none" until it has been asked for, and then "found". If the client moves
// on to another run instead, it is "lost".

#include "queue.hpp"

#include <csignal>

#include "http.hpp"
#include "transcript.hpp"

namespace triode::server {
namespace {

/// In one reply.
constexpr std::size_t most_pieces = 200;
constexpr std::size_t most_shown = 64 << 10;
/// As long as DIODE gives a client to ask for a run.
constexpr double seconds_to_claim = 3;

bool has_ended(const Json& run) { return run["state"] != "pending" && run["state"] != "running"; }

Json parsed(Json runs) {
  for (Json& run : runs)
    for (const char* key : {"options", "result"})
      if (member(run, key).is_string()) run[key] = parse_json(run[key], "a stored run");
  return runs;
}

Ending stopped(const std::string& why) { return Ending::in_failure(128 + SIGTERM, why); }

}  // namespace

Queue::Queue(Database& database, const Limits& limits, int bound)
    : database_(database), limits_(limits), bound_(bound) {
  for (const Json& run : database.query("SELECT ticket FROM runs WHERE state = 'running'"))
    end(run["ticket"], "interrupted", stopped("the server stopped"));
  thread_ = std::jthread([this](const std::stop_token& closing) { serve(closing); });
}

Queue::Ticket Queue::submit(const std::string& client, const Json& task, const Json& options,
                            bool anonymous) {
  const std::lock_guard lock(mutex_);
  if (database_.query("SELECT count(*) n FROM runs WHERE state = 'pending'")[0]["n"] >= bound_)
    throw Refusal(429, format("the queue is full: {} runs are waiting", bound_));
  database_.query(
      "UPDATE runs SET audience = 'lost' WHERE client = ? AND audience = 'none' AND ended < ?",
      {client, Database::now() - seconds_to_claim});
  changed_.notify_all();
  return database_.query(
      "INSERT INTO runs(client, task, options, audience, queued) VALUES(?, ?, ?, ?, ?) "
      "RETURNING ticket",
      {client, dump(task), dump(options), anonymous ? "none" : "found",
       Database::now()})[0]["ticket"];
}

std::optional<Queue::Ticket> Queue::claim(const std::string& client,
                                          std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  Json found;
  const bool is_there = changed_.wait_for(lock, patience, [&] {
    found = database_.query(
        "UPDATE runs SET audience = 'found' WHERE ticket = "
        "(SELECT min(ticket) FROM runs WHERE client = ? AND audience = 'none') RETURNING ticket",
        {client});
    return !found.empty();
  });
  return is_there ? std::optional(found[0]["ticket"].get<Ticket>()) : std::nullopt;
}

Json Queue::find(const std::string& client, Ticket ticket) {
  const Json found = database_.query(
      "SELECT ticket, options, state, status, result, queued, started, ended FROM runs "
      "WHERE ticket = ? AND client = ?",
      {ticket, client});
  if (found.empty()) throw Refusal(404, format("this client has no run {}", ticket));
  return parsed(found)[0];
}

bool Queue::cancel(const std::string& client, Ticket ticket) {
  const std::lock_guard lock(mutex_);
  const Json run = find(client, ticket);
  if (run["state"] == "running") running_.request_stop();
  if (run["state"] == "pending") end(ticket, "cancelled", stopped("it was cancelled"));
  return !has_ended(run);
}

Json Queue::news(const char* query, const std::string& client, Ticket ticket, std::int64_t position,
                 std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  Json run;
  Json pieces;
  changed_.wait_for(lock, patience, [&] {
    run = find(client, ticket);
    pieces = database_.query(query, {ticket, position, most_pieces});
    return !pieces.empty() || has_ended(run);
  });
  database_.query("UPDATE runs SET audience = 'found' WHERE ticket = ?", {ticket});
  run["output"] = join(pieces, "", [](const Json& piece) { return text_at(piece, "text"); });
  run["next"] = pieces.empty() ? position : integer_at(pieces.back(), "position") + 1;
  run["partial"] = pieces.size() == most_pieces;
  return run;
}

Json Queue::follow(const std::string& client, Ticket ticket, std::int64_t position,
                   std::chrono::seconds patience) {
  return news("SELECT * FROM output WHERE ticket = ? AND position >= ? ORDER BY position LIMIT ?",
              client, ticket, position, patience);
}

Json Queue::follow_end(const std::string& client, Ticket ticket, std::int64_t position,
                       std::chrono::seconds patience) {
  Json run = news(
      "SELECT * FROM (SELECT * FROM output WHERE ticket = ? AND position >= ? "
      "ORDER BY position DESC LIMIT ?) ORDER BY position",
      client, ticket, position, patience);
  if (std::string& output = run["output"].get_ref<std::string&>(); output.size() > most_shown) {
    output.erase(0, output.size() - most_shown);
    run["partial"] = true;
  }
  return run;
}

Json Queue::waiting() {
  return parsed(database_.query(
      "SELECT ticket, client, options, state FROM runs WHERE state IN ('pending', 'running') "
      "ORDER BY ticket"));
}

Json Queue::history(const std::string& client) {
  return parsed(database_.query(
      "SELECT ticket, options, state, status, result, queued, started, ended FROM runs "
      "WHERE client = ? ORDER BY ticket DESC LIMIT 100",
      {client}));
}

Json Queue::orphans(const std::string& client) {
  return database_.query(
      "SELECT ticket, (SELECT group_concat(text, '') FROM output WHERE ticket = runs.ticket) "
      "output "
      "FROM runs WHERE client = ? AND audience != 'found' AND ended NOT NULL "
      "ORDER BY ticket DESC LIMIT 20",
      {client});
}

void Queue::print(Ticket ticket, std::string_view text) {
  database_.query("INSERT INTO output(ticket, text) VALUES(?, ?)", {ticket, text});
  changed_.notify_all();
}

void Queue::end(Ticket ticket, const std::string& state, const Ending& ending) {
  const std::string complaint =
      ending.has_failed ? text_at(parse_json(ending.reply, "a reply"), "traceback") : "";
  print(ticket, format("{}{}Run finished with exit code {}", complaint,
                       complaint.empty() || complaint.ends_with('\n') ? "" : "\n", ending.status));
  database_.query("UPDATE runs SET state = ?, status = ?, result = ?, ended = ? WHERE ticket = ?",
                  {state, ending.status, ending.reply, Database::now(), ticket});
}

void Queue::execute(const Json& run, const std::stop_token& cancelled,
                    const std::stop_token& closing) {
  const Ticket ticket = run["ticket"];
  Transcript transcript([&](std::string_view text) {
    const std::lock_guard lock(mutex_);
    print(ticket, text);
  });
  const auto hear = [&](std::string_view text) { transcript.add(text); };
  Ending ending{};
  try {
    ending = run_alone(parse_json(run["task"], "a stored run"), limits_, hear, cancelled);
  } catch (const std::exception& error) {
    ending = Ending::in_failure(1, error.what());
  }
  transcript.finish();
  const std::lock_guard lock(mutex_);
  if (ending.status == 0) return end(ticket, "done", ending);
  if (closing.stop_requested()) return end(ticket, "interrupted", stopped("the server stopped"));
  end(ticket, cancelled.stop_requested() ? "cancelled" : "failed", ending);
}

void Queue::serve(const std::stop_token& closing) {
  while (!closing.stop_requested()) try {
      std::unique_lock lock(mutex_);
      Json next;
      const auto take = [&] {
        if (closing.stop_requested()) return false;
        next = database_.query(
            "UPDATE runs SET state = 'running', started = ? WHERE ticket = "
            "(SELECT min(ticket) FROM runs WHERE state = 'pending') RETURNING ticket, task",
            {Database::now()});
        return !next.empty();
      };
      if (!changed_.wait(lock, closing, take)) return;
      const std::stop_token cancelled = (running_ = {}).get_token();
      lock.unlock();
      execute(next[0], cancelled, closing);
    } catch (const std::exception& error) {
      // The disk may be full. The server can still compile, and there may be room later.
      std::fprintf(stderr, "error: %s\n", error.what());
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
}

void Queue::stop() {
  thread_.request_stop();
  std::unique_lock lock(mutex_);
  running_.request_stop();
  lock.unlock();
  thread_.join();
}

}  // namespace triode::server
