// The workbench's own routes. They belong to the page that this server ships, and may change with
// it. It takes its settings and the queue from DIODE's.

#include <set>

#include <triode/support/files.hpp>

#include "results.hpp"
#include "server.hpp"

namespace triode::server {
namespace {

using namespace std::chrono_literals;

void start(const Exchange& exchange) {
  exchange.reply(
      {{"given", exchange.server.given},
       {"documents", exchange.server.database.query(
                         "SELECT name FROM documents WHERE client = ? ORDER BY saved DESC",
                         {Exchange::client_of(exchange.request())})}});
}

/// The page alone knows what a document holds, but for its `revision`.
void load(const Exchange& exchange) {
  const Json request = exchange.request();
  const Json found =
      exchange.server.database.query("SELECT body FROM documents WHERE client = ? AND name = ?",
                                     {Exchange::client_of(request), text_at(request, "name")});
  exchange.reply(found.empty() ? Json() : parse_json(found[0]["body"], "a stored document"));
}

/// A document replaces only one of the `bases`: the revisions that the page has seen or sent.
/// Otherwise another tab has stored work meanwhile, and the reply is false. Format 1 had no
/// revisions.
void store(const Exchange& exchange) {
  const Json request = exchange.request();
  if (!member(request, "bases").is_array()) fail("this page is of an earlier Triode; reload it");
  const Json stored = exchange.server.database.query(
      "INSERT INTO documents VALUES(?, ?, ?, ?) ON CONFLICT DO "
      "UPDATE SET body = excluded.body, saved = excluded.saved "
      "WHERE coalesce(body ->> 'revision', '') IN (SELECT value FROM json_each(?)) RETURNING name",
      {Exchange::client_of(request), text_at(request, "name"), dump(member(request, "document")),
       Database::now(), dump(request["bases"])});
  exchange.reply(!stored.empty());
}

/// If the new name is taken, it does nothing, and the reply is false.
void rename_document(const Exchange& exchange) {
  const Json request = exchange.request();
  const Json renamed = exchange.server.database.query(
      "UPDATE OR IGNORE documents SET name = ? WHERE client = ? AND name = ? RETURNING name",
      {text_at(request, "to"), Exchange::client_of(request), text_at(request, "name")});
  exchange.reply(!renamed.empty());
}

void delete_document(const Exchange& exchange) {
  const Json request = exchange.request();
  exchange.server.database.query("DELETE FROM documents WHERE client = ? AND name = ?",
                                 {Exchange::client_of(request), text_at(request, "name")});
  exchange.reply(nullptr);
}

void fetch_result(const Exchange& exchange) {
  exchange.connection.reply(200, "application/octet-stream",
                            read_file(result_path(text_at(exchange.request(), "file"))));
}

void ask(const Exchange& exchange) {
  static const std::set<std::string> tasks{"view",   "matches", "plugins", "auto",  "save",
                                           "recipe", "decode",  "draw",    "reread"};
  if (!tasks.contains(exchange.rest)) throw Refusal(404, "there is no such task");
  exchange.relay(exchange.ask(exchange.rest.c_str(), exchange.request()), 200);
}

void submit(const Exchange& exchange) {
  static const std::set<std::string> tasks{"time", "profile", "tune", "parts"};
  if (!tasks.contains(exchange.rest)) throw Refusal(404, "there is no such task");
  const Json request = exchange.request();
  const Json options{{"task", exchange.rest}, {"about", member(request, "about")}};
  exchange.reply(exchange.server.queue.submit(
      Exchange::client_of(request), exchange.task(exchange.rest.c_str(), request), options, false));
}

void follow(const Exchange& exchange) {
  const Json request = exchange.request();
  exchange.reply(exchange.server.queue.follow_end(Exchange::client_of(request),
                                                  integer_at(request, "ticket"),
                                                  integer_at(request, "from", 0), 1s));
}

}  // namespace

std::vector<Route> workbench_routes() {
  const std::string api = "/workbench/";
  return {{"POST", api + "start", start},
          {"POST", api + "load", load},
          {"POST", api + "store", store},
          {"POST", api + "ask/*", ask},
          {"POST", api + "submit/*", submit},
          {"POST", api + "follow", follow},
          {"POST", api + "rename", rename_document},
          {"POST", api + "delete", delete_document},
          {"POST", api + "result", fetch_result}};
}

}  // namespace triode::server
