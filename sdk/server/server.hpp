// What the routes share.

#pragma once

#include "guard.hpp"
#include "queue.hpp"

namespace triode::server {

struct Server;

/// One request, on its way to a reply.
struct Exchange {
  Server& server;
  Connection& connection;
  /// What follows a route whose path ends in '*'.
  std::string rest;
  std::string body;

  /// These throw Error.
  Json request() const;
  static std::string client_of(const Json& request);
  /// For a worker, with the client's settings.
  Json task(const char* name, Json request) const;
  /// For a task that does not wait in the queue.
  Ending ask(const char* name, Json request) const;

  void reply(const Json& document, int status = 200) const;
  void relay(const Ending& ending, int on_failure) const;
};

struct Route {
  const char* method;
  std::string path;
  void (*answer)(const Exchange&);
};

std::vector<Route> page_routes();
std::vector<Route> diode_routes();
std::vector<Route> workbench_routes();

struct Server {
  Guard guard;
  Database& database;
  Queue& queue;
  Workers& workers;
  std::uint64_t most_request_bytes;
  /// What the workbench opens first, or null.
  Json given;

  void answer(Connection& connection);
};

}  // namespace triode::server
