// `triode client`: diode_client's flags and pipes.

#include <filesystem>
#include <iostream>

#include "commands.hpp"
#include "document.hpp"
#include "guard.hpp"
#include "options.hpp"

namespace triode::server {
namespace {

using driver::CommandLine;
using driver::misuse;
using driver::Option;

constexpr Option connect{"--connect", "HOST", "the server; localhost by default", "-c"};
constexpr Option server_port{"--port", "N", "5000 by default", "-p"};
constexpr Option user{"--user", "ID", "whose settings and runs; 'default' by default", "-u"};
constexpr Option api{"--version", "V", "of the protocol; 1.0 by default", "-ver"};
constexpr Option token{"--token", "TOKEN", "else TRIODE_TOKEN, or on loopback your own server's"};
constexpr Option code{"--code", nullptr, "the input is Python, not an earlier output", "-code"};
constexpr Option filename{"--filename", "NAME", "what the script is called when it runs"};
constexpr Option compile{"--compile", nullptr, "compile, and print the reply", "-compile"};
constexpr Option run{"--run", nullptr, "run, and print the output as it comes", "-r"};
constexpr Option transform{"--transform", "NAME", "apply a match that the input lists", "-tf"};
constexpr Option extract{
    "--extract",
    "ITEM...",
    "sdfg, txform, txform_detail, runnercode, outcode, structure, struct_noprop",
    "-e",
    true,
    true};

class Remote {
 public:
  explicit Remote(const CommandLine& line)
      : host_(line.get(connect).value_or("localhost")),
        port_(driver::parse_count(
            server_port, line.get(server_port).value_or(text_of(default_port)), last_port)),
        prefix_(format("/dace/api/v{}/", line.get(api).value_or("1.0"))) {
    const char* variable = std::getenv("TRIODE_TOKEN");
    std::string secret = line.get(token).value_or(variable != nullptr ? variable : "");
    if (secret.empty() && is_loopback(host_) && std::filesystem::exists(token_file()))
      secret = stored_token(token_file());
    if (!secret.empty()) headers_["Authorization"] = "Bearer " + secret;
  }

  /// Throws Error unless the status is 200.
  void stream(const std::string& route, const Json& request,
              const std::function<void(std::string_view)>& hear) const {
    std::string complaint;
    post(host_, port_, prefix_ + route, headers_, dump(request),
         [&](int status, auto text) { status == 200 ? hear(text) : void(complaint += text); });
    if (complaint.empty()) return;
    const Json reply = Json::parse(complaint, nullptr, false);
    complain(reply.is_object() ? reply : Json{{"error", complaint}});
  }

  Json ask(const std::string& route, const Json& request) const {
    std::string body;
    stream(route, request, [&](std::string_view text) { body += text; });
    return parse_json(body, "the server's reply");
  }

  [[noreturn]] static void complain(const Json& reply) {
    const std::string text = text_at(reply, "traceback", text_at(reply, "error", ""));
    const std::size_t label = text.find("error: ");
    fail("{}", label == std::string::npos ? text : text.substr(0, label) + text.substr(label + 7));
  }

 private:
  std::string host_;
  int port_;
  std::string prefix_;
  Fields headers_;
};

Json path_for(const Json& earlier, const std::string& name) {
  const Json& listed = member(earlier, "advanced_transform");
  if (!listed.is_object()) fail("--transform needs an input that has '--extract txform_detail'");
  std::vector<std::string> names;
  for (const auto& graph : listed.items()) {
    if (graph.value().contains(name))
      return {{graph.key(), {{{"name", name}, {"params", {{"props", graph.value()[name]}}}}}}};
    for (const auto& match : graph.value().items()) names.push_back(match.key());
  }
  fail("the input lists no match '{}'{}", name, suggestion(name, names));
}

Json request_for(const CommandLine& line) {
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  Json request{{"client_id", line.get(user).value_or("default")}};
  if (line.has(filename)) request["filename"] = *line.get(filename);
  if (line.has(code)) return request["code"] = input, request;
  const Json earlier = parse_json(input, "without --code, the input is an earlier output; this");
  if (!earlier.contains("sdfg")) fail("the input needs '--extract sdfg' in the command before");
  request["sdfg"] = earlier["sdfg"];
  if (const Json script = list_at(earlier, "runnercode"); !script.empty())
    request["code"] = script[0];
  if (line.has(transform)) request["optpath"] = path_for(earlier, *line.get(transform));
  return request;
}

Json skeleton(const Json& part, bool with_meta) {
  if (!part.is_object()) return nullptr;
  Json keys = Json::object();
  for (const auto& item : part.items())
    if (with_meta || !item.key().starts_with("_meta_"))
      keys[item.key()] = skeleton(item.value(), with_meta);
  return keys;
}

void add_item(Json& output, const std::string& item, const Json& request, const Json& reply) {
  if (item == "structure" || item == "struct_noprop")
    output[item] = skeleton(reply, item == "structure");
  if (item == "runnercode") output[item] = Json::array({text_at(request, "code")});
  for (const auto& compound : member(reply, "compounds").items()) {
    const std::string& name = compound.key();
    if (item == "sdfg") output[item][name] = compound.value().at("sdfg");
    if (item == "outcode") output[item][name] = compound.value().at("generated_code");
    if (!item.starts_with("txform")) continue;
    Json& listed = item == "txform" ? output["simple_transform"][name] = Json::array()
                                    : output["advanced_transform"][name] = Json::object();
    std::map<std::string, int> seen;
    for (const Json& match : compound.value().at("matching_opts")) {
      std::string label = text_at(match, "opt_name");
      if (const int count = seen[label]++; count > 0) label += format("${}", count);
      item == "txform" ? listed.push_back(label) : void(listed[label] = match);
    }
  }
}

int compile_remotely(const Remote& remote, const Json& request,
                     const std::vector<std::string>& items) {
  const Json reply = remote.ask("compile/dace", request);
  if (reply.contains("error")) Remote::complain(reply);
  Json output = items.empty() ? reply : Json::object();
  for (const std::string& item : items) add_item(output, item, request, reply);
  if (items != std::vector<std::string>{"outcode"}) return driver::say("{}", dump(output, 2)), 0;
  for (const auto& files : output["outcode"].items()) {
    driver::say("//{}:", files.key());
    for (const Json& file : files.value())
      driver::say("// #### Next ####\n{}", file.get<std::string>());
  }
  return 0;
}

int run_remotely(const Remote& remote, const Json& request) {
  constexpr std::string_view success = "Run finished with exit code 0";
  const Json run{{"client_id", request["client_id"]},
                 {"ticket", member(remote.ask("run/", request), "ticket")}};
  std::string ending;
  remote.stream("run/status/", run, [&](std::string_view text) {
    std::cout << text << std::flush;
    ending += text;
    ending.erase(0, ending.size() - std::min(ending.size(), success.size()));
  });
  std::cout << std::endl;
  return ending == success ? 0 : 1;
}

int client(const CommandLine& line) {
  const std::vector<std::string> known{"sdfg",    "txform",    "txform_detail", "runnercode",
                                       "outcode", "structure", "struct_noprop"};
  for (const std::string& item : line.all(extract))
    if (std::ranges::count(known, item) == 0)
      misuse("--extract has no item '{}'{}", item, suggestion(item, known));
  if (!line.has(compile) && !line.has(run)) misuse("give --compile or --run");
  if (line.has(code) && line.has(transform))
    misuse("--transform takes the output of '--code --compile --extract sdfg txform_detail'");
  const Remote remote(line);
  const Json request = request_for(line);
  return line.has(run) ? run_remotely(remote, request)
                       : compile_remotely(remote, request, line.all(extract));
}

}  // namespace

driver::Command client_command() {
  driver::Command command = driver::client_command();
  command.details =
      "It reads standard input and prints JSON, which a later command can read.\n\n"
      "  triode client --code --compile -e sdfg txform_detail runnercode < p.py |\n"
      "    triode client --compile -tf MapTiling -e sdfg runnercode |\n"
      "    triode client --run";
  command.options = {code,    compile,     transform, extract, run, filename,
                     connect, server_port, user,      token,   api};
  command.execute = client;
  return command;
}

}  // namespace triode::server
