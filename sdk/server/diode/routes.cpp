// DIODE's routes. docs/server.md says where they depart from the original's.

#include <filesystem>

#include <triode/support/files.hpp>

#include "preferences.hpp"
#include "server.hpp"

namespace triode::server {
namespace {

using namespace std::chrono_literals;

constexpr auto text_type = "text/text";

void status(const Exchange& exchange) { exchange.connection.reply(200, "text/plain", "OK"); }

/// The members that mean something to Triode, or that it accepts.
void enumeration(const Exchange& exchange) {
  static const std::map<std::string, std::vector<std::string>> enumerations{
      {"AccessType", {"ReadOnly", "WriteOnly", "ReadWrite"}},
      {"AllocationLifetime", {"Scope", "State", "SDFG", "Global", "Persistent"}},
      {"DeviceType", {"CPU", "GPU"}},
      {"InstrumentationType", {"No_Instrumentation", "Timer", "PAPI_Counters"}},
      {"Language", {"Python", "CPP"}},
      {"ReductionType",
       {"Custom", "Min", "Max", "Sum", "Product", "Logical_And", "Bitwise_And", "Logical_Or",
        "Bitwise_Or", "Logical_Xor", "Bitwise_Xor"}},
      {"ScheduleType",
       {"Default", "Sequential", "CPU_Multicore", "GPU_Default", "GPU_Device", "GPU_ThreadBlock",
        "GPU_ThreadBlock_Dynamic", "GPU_Persistent"}},
      {"StorageType",
       {"Default", "Register", "CPU_Pinned", "CPU_Heap", "CPU_ThreadLocal", "GPU_Global",
        "GPU_Shared"}}};
  if (!enumerations.contains(exchange.rest)) fail("there is no enumeration '{}'", exchange.rest);
  exchange.reply({{"enum", enumerations.at(exchange.rest)}});
}

void implementations(const Exchange& exchange) {
  exchange.relay(exchange.ask("implementations", {{"class", exchange.rest}}), 500);
}

void public_key(const Exchange& exchange) {
  const char* home = std::getenv("HOME");
  for (const char* kind : {"rsa", "ed25519", "ecdsa"}) {
    const std::string path = format("{}/.ssh/id_{}.pub", home != nullptr ? home : "", kind);
    if (std::error_code hidden; std::filesystem::is_regular_file(path, hidden))
      return exchange.reply({{"pubkey", read_file(path)}});
  }
  exchange.reply({{"pubkey", "0"}});
}

/// They are the styles of DIODE's editor, which the workbench does not use.
void themes(const Exchange& exchange) { exchange.reply(Json::array()); }

Json program_fields(const Exchange& exchange) {
  Json request = exchange.request();
  Exchange::client_of(request);
  if (member(request, "code").is_null() && member(request, "sdfg").is_null())
    fail("the request has neither 'code' nor 'sdfg'");
  return request;
}

void compile(const Exchange& exchange) try {
  if (exchange.rest != "dace") fail("the only language is 'dace', not '{}'", exchange.rest);
  exchange.relay(exchange.ask("compile", program_fields(exchange)), 200);
} catch (const Error& error) {
  exchange.reply(failure(error.diagnostic().message));
}

void match(const Exchange& exchange) {
  exchange.relay(exchange.ask("match", program_fields(exchange)), 500);
}
void expand(const Exchange& exchange) {
  exchange.relay(exchange.ask("expand", exchange.request()), 200);
}

void run(const Exchange& exchange) {
  const Json request = program_fields(exchange);
  const Ending prepared = exchange.ask("prepare", request);
  if (prepared.has_failed) return exchange.relay(prepared, 500);
  Json plan = parse_json(prepared.reply, "the plan");
  plan["client_id"] = request["client_id"];
  const auto ticket = exchange.server.queue.submit(
      Exchange::client_of(request), exchange.task("run", plan), plan["options"], true);
  const Json scheduled{{"error", "Run was scheduled. Please poll until ready or longpoll."},
                       {"ticket", ticket}};
  exchange.connection.reply(200, text_type, dump(scheduled));
}

void output(const Exchange& exchange) {
  const Json request = exchange.request();
  const std::string client = Exchange::client_of(request);
  Queue& queue = exchange.server.queue;
  const auto ticket = member(request, "ticket").is_null() ? queue.claim(client, 20s)
                                                          : integer_at(request, "ticket");
  if (!ticket)
    return exchange.connection.reply(200, text_type, "ERROR: Failed to get run reference");
  Json news = queue.follow(client, *ticket, 0, 0s);
  exchange.connection.begin(200, text_type);
  while (exchange.connection.send(text_at(news, "output")) &&
         (news["ended"].is_null() || news["partial"] == true))
    news = queue.follow(client, *ticket, news["next"], 20s);
}

/// A client's id is all that guards its output, so only the asker's own is shown.
Json dispatcher_list(Queue& queue, const Json& client) {
  Json elements = Json::array();
  for (const Json& run : queue.waiting()) {
    const Json& options = run["options"];
    for (const Json& mode : options.value("modes", Json::array({"noperf"})))
      elements.push_back({{"index", elements.size()},
                          {"type", "run"},
                          {"client_id", run["client"] == client ? client : "(hidden)"},
                          {"ticket", run["ticket"]},
                          {"state", run["state"]},
                          {"options",
                           {{"perfopts",
                             {{"mode", mode},
                              {"core_counts", options.value("core_counts", Json::array({0}))},
                              {"repetitions", options.value("repetitions", 1)}}}}}});
  }
  for (Json& orphan : client.is_string() ? queue.orphans(client) : Json::array()) {
    orphan.update(
        {{"index", "(done)"}, {"type", "orphan"}, {"state", "orphaned"}, {"client_id", client}});
    elements.push_back(orphan);
  }
  return elements;
}

void dispatcher(const Exchange& exchange) {
  const Json request = exchange.request();
  Queue& queue = exchange.server.queue;
  const std::string operation = exchange.rest.substr(0, exchange.rest.find('/'));
  if (operation == "list")
    return exchange.reply({{"elements", dispatcher_list(queue, member(request, "client_id"))}});
  if (operation == "history")
    return exchange.reply({{"runs", queue.history(Exchange::client_of(request))}});
  if (operation != "cancel") fail("the dispatcher has no operation '{}'", operation);
  exchange.reply(
      {{"cancelled", queue.cancel(Exchange::client_of(request), integer_at(request, "ticket"))}});
}

void preferences(const Exchange& exchange) {
  if (exchange.rest != "get" && exchange.rest != "set")
    return exchange.reply({{"error", "Unsupported operation"}});
  Json request = exchange.request();
  Database& database = exchange.server.database;
  const std::string client = Exchange::client_of(request);
  if (exchange.rest == "get") return exchange.reply(with_schema(preferences_of(database, client)));
  request.erase("client_id");
  set_preferences(database, client, request);
  exchange.reply(nested(preferences_of(database, client)));
}

}  // namespace

std::vector<Route> diode_routes() {
  const std::string api = "/dace/api/v1.0/";
  return {{"POST", api + "status", status},
          {"GET", api + "getEnum/*", enumeration},
          {"GET", api + "getLibImpl/*", implementations},
          {"GET", api + "getPubSSH", public_key},
          {"GET", api + "diode/themes", themes},
          {"POST", api + "compile/*", compile},
          {"POST", api + "match_optimizer_patterns", match},
          {"POST", api + "expand", expand},
          {"POST", api + "run", run},
          {"POST", api + "run/status", output},
          {"POST", api + "dispatcher/*", dispatcher},
          {"POST", api + "preferences/*", preferences}};
}

}  // namespace triode::server
