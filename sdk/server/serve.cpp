#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include <triode/runtime.h>

#include "commands.hpp"
#include "options.hpp"
#include "server.hpp"
#include "workbench/given.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;
using driver::CommandLine;
using driver::Option;

constexpr int most = 1 << 30;

constexpr Option port{"--port", "N", "5000 by default; 0 takes any that is free", "-p"};
constexpr Option bind_address{"--bind", "ADDRESS", "where to listen; 127.0.0.1 by default"};
constexpr Option allow_host{"--allow-host", "NAME", "a name by which clients reach this machine",
                            nullptr, true};
constexpr Option no_token{"--no-token", nullptr, "for DIODE's own clients; only on loopback"};
constexpr Option state{"--state", "DIR", "where to keep runs, settings and documents"};
constexpr Option time_limit{"--time-limit", "SECONDS",
                            "of each compilation and run; 600 by default"};
constexpr Option queue_limit{"--queue-limit", "N", "the most runs that may wait; 256 by default"};
constexpr Option request_limit{"--request-limit", "MIB", "the largest request; 64 by default"};

int count(const CommandLine& line, const Option& option, int otherwise) {
  const int value =
      driver::parse_count(option, line.get(option).value_or(text_of(otherwise)), most);
  if (value == 0) driver::misuse("{} cannot be 0", option.name);
  return value;
}

std::string private_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(fs::absolute(path).parent_path(), error);
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    fail("cannot make the folder '{}': {}", path.string(), std::strerror(errno));
  return fs::absolute(path);
}

/// Without --state, the first of `server`, `server-2` and so on that no other server has.
std::pair<std::string, std::unique_ptr<Database>> open_state(const CommandLine& line) {
  const std::string first = line.get(state).value_or(fs::path(token_file()).parent_path());
  for (int number = 1;; ++number) {
    std::string folder = private_folder(number == 1 ? first : format("{}-{}", first, number));
    if (auto database = Database::open(folder)) return {std::move(folder), std::move(database)};
    if (line.has(state)) fail("another server is using '{}'", first);
  }
}

Guard guard_for(const CommandLine& line, const std::string& address, int number) {
  Guard guard{"", line.all(allow_host), number};
  guard.hosts.push_back(address);
  if (std::array<char, 256> name{};
      !is_loopback(address) && ::gethostname(name.data(), name.size() - 1) == 0)
    guard.hosts.emplace_back(name.data());
  if (line.has(no_token)) return guard;
  private_folder(fs::path(token_file()).parent_path());
  // A notebook saves the link with its output, so that must not hold the lasting token.
  const std::optional<std::string> captured = line.get(captured_option);
  guard.token = stored_token(captured ? *captured + "/token" : token_file());
  return guard;
}

/// Every thread that starts later leaves these to sigwait().
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

/// However the Python that has started this server ends, it closes its end of the pipe.
void stop_at_end_of_input() {
  std::thread([] {
    for (char byte = 0; ::read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    ::kill(::getpid(), SIGTERM);
  }).detach();
}

int serve(const CommandLine& line) {
  const std::string address = line.get(bind_address).value_or("127.0.0.1");
  if (line.has(no_token) && !is_loopback(address))
    driver::misuse("--no-token would let anyone who reaches {} run code; it needs loopback",
                   address);
  const auto half_of_memory = triode_memory() >> 21;
  const Limits limits{count(line, time_limit, 600),
                      count(line, option::memory_limit, static_cast<int>(half_of_memory))};
  const int bound = count(line, queue_limit, 256);
  const std::uint64_t request_mb = count(line, request_limit, 64);
  // Workers start in folders of their own, and find their plugins by this.
  const auto absolute = [](const std::string& folder) { return fs::absolute(folder).string(); };
  ::setenv("TRIODE_PLUGIN_PATH",
           join(driver::settings_from(line).plugin_path, ":", absolute).c_str(), 1);
  ::setenv("TRIODE_CONFIG", Settings::file().c_str(), 1);
  ::setenv("TRIODE_CACHE_DIR", Settings::load().cache_dir.c_str(), 1);
  ::setenv("TRIODE_DATA_DIR", Settings::load().data_dir.c_str(), 1);

  const sigset_t signals = block_signals();
  const Listener listener(
      address,
      driver::parse_count(port, line.get(port).value_or(text_of(default_port)), last_port));
  const auto [folder, database] = open_state(line);
  ::setenv(state_variable, folder.c_str(), 1);
  const Json given = given_source(line);
  const Guard guard = guard_for(line, address, listener.port());
  Queue queue(*database, limits, bound);
  Workers workers(limits, std::clamp(triode_processors(), 4, 16));
  Server server{guard, *database, queue, workers, request_mb << 20, given};
  std::thread([&] {
    listener.run([&](Connection& connection) { server.answer(connection); });
  }).detach();

  if (line.has(captured_option)) stop_at_end_of_input();

  const bool is_everywhere = address == "0.0.0.0" || address == "::";
  driver::say("Triode is at http://{}/{}",
              authority(is_everywhere ? guard.hosts.back() : address, listener.port()),
              guard.token.empty() ? "" : "?token=" + guard.token);
  driver::say("Its runs and settings are in {}. Ctrl-C stops it.", folder);
  std::fflush(stdout);
  int signal = 0;
  ::sigwait(&signals, &signal);
  queue.stop();
  // Connections may still be using what would be destroyed.
  std::_Exit(0);
}

}  // namespace

std::string token_file() { return Settings::load().data_dir + "/server/token"; }

driver::Command serve_command() {
  driver::Command command = driver::serve_command();
  command.details =
      "It prints a link for the browser. FILE is what the workbench opens first.\n"
      "Whoever has the token can run code as you.\n\n"
      "  triode serve heat.py --input in.npz\n"
      "  triode serve --no-token      # for diode_client";
  command.options = {port,
                     bind_address,
                     allow_host,
                     no_token,
                     state,
                     time_limit,
                     option::memory_limit,
                     queue_limit,
                     request_limit,
                     driver::option::entry,
                     driver::option::grad,
                     driver::option::input,
                     driver::option::define,
                     driver::option::plugin_path,
                     captured_option};
  command.execute = serve;
  return command;
}

}  // namespace triode::server
