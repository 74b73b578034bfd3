// What the routes share.

#pragma once

#include <semaphore>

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
  Json task(const char* name, const Json& request) const;
  /// The reply of a task that is run at once.
  Json ask(const char* name, const Json& request) const;

  void reply(const Json& document, int status = 200) const;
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
  Limits limits;
  std::uint64_t most_request_bytes;
  /// What the workbench opens first, or null.
  Json given;
  /// One for each task that may run at once, beside the queue's.
  std::counting_semaphore<> workers;

  void answer(Connection& connection);
};

}  // namespace triode::server
