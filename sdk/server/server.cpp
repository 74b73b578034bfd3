#include "server.hpp"

#include "preferences.hpp"

namespace triode::server {
namespace {

constexpr std::size_t longest_client = 256;

std::vector<Route> all_routes() {
  std::vector<Route> all;
  for (const auto& some : {page_routes(), diode_routes(), workbench_routes()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

/// A final slash makes no difference.
const Route& route_for(const Request& request, std::string& rest) {
  static const std::vector<Route> routes = all_routes();
  for (const Route& route : routes) {
    const std::string_view stem(route.path.data(), route.path.size() - 1);
    if (route.path.ends_with('*') && request.path.starts_with(stem)) {
      rest = request.path.substr(stem.size());
    } else if (request.path != route.path && request.path != route.path + "/") {
      continue;
    }
    if (request.method != route.method)
      throw Refusal(405, format("'{}' takes {}", request.path, route.method));
    return route;
  }
  throw Refusal(404, format("there is no route '{}'", request.path));
}

}  // namespace

Json Exchange::request() const {
  Json document = body.empty() ? Json::object() : parse_json(body, "the request");
  if (!document.is_object()) fail("the request must be a JSON object");
  return document;
}

/// It is only ever a key in the database, so any text will do.
std::string Exchange::client_of(const Json& request) {
  std::string client = text_at(request, "client_id");
  if (client.size() > longest_client) fail("'client_id' may have {} bytes at most", longest_client);
  return client;
}

Json Exchange::task(const char* name, Json request) const {
  Json made{{"name", name},
            {"preferences", preferences_of(server.database, text_at(request, "client_id", ""))}};
  made["request"] = std::move(request);
  return made;
}

Ending Exchange::ask(const char* name, Json request) const {
  return server.workers.ask(task(name, std::move(request)));
}

void Exchange::relay(const Ending& ending, int on_failure) const {
  connection.reply(ending.has_failed ? on_failure : 200, "application/json", ending.reply);
}

void Exchange::reply(const Json& document, int status) const {
  connection.reply(status, "application/json", dump(document));
}

void Server::answer(Connection& connection) {
  Exchange exchange{*this, connection, "", ""};
  const auto refuse = [&](int status, const std::string& message) {
    if (!connection.has_replied()) exchange.reply(failure(message), status);
  };
  try {
    const Request request = connection.read_head(most_request_bytes);
    guard.check(request);
    const Route& route = route_for(request, exchange.rest);
    exchange.body = connection.read_body();
    route.answer(exchange);
  } catch (const Refusal& refusal) {
    refuse(refusal.status, refusal.what());
  } catch (const Error& error) {
    refuse(400, error.diagnostic().message);
  } catch (const std::exception& error) {
    refuse(500, error.what());
  }
}

}  // namespace triode::server
