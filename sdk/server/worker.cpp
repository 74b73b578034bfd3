#include "worker.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

#include "commands.hpp"
#include "driver/json.hpp"
#include "options.hpp"
#include "preferences.hpp"
#include "python.hpp"
#include "supervisor.hpp"

namespace triode::server {
namespace {

namespace fs = std::filesystem;

/// Children inherit the limits. Address space is not limited, since drivers reserve a great deal.
void confine([[maybe_unused]] rlim_t memory_mb) {
#ifndef TRIODE_SANITISED  // A sanitiser's shadow memory counts as data.
  const rlimit memory{memory_mb << 20, memory_mb << 20};
  ::setrlimit(RLIMIT_DATA, &memory);
#endif
  const rlimit none{0, 0};
  ::setrlimit(RLIMIT_CORE, &none);
}

/// " of 512 MiB", if there is one.
std::string memory_limit() {
  rlimit memory{};
  const bool is_set = ::getrlimit(RLIMIT_DATA, &memory) == 0 && memory.rlim_cur != RLIM_INFINITY;
  return is_set ? format(" of {} MiB", memory.rlim_cur >> 20) : "";
}

/// Plugins are looked for anew, but those that have not changed stay loaded.
const Compiler& current_compiler() {
  static std::optional<Compiler> kept;
  Compiler fresh;
  if (!kept || kept->registry().fingerprint() != fresh.registry().fingerprint())
    kept = std::move(fresh);
  return *kept;
}

/// Returns the task's status.
int perform(const fs::path& folder) {
  fs::create_directory(folder / "files");
  fs::current_path(folder / "files");
  Json reason;
  try {
    const Json order = parse_json(read_file(folder / "task.json"), "the task");
    export_preferences(order["preferences"]);
    Task task{order["request"], order["preferences"], current_compiler()};
    Tasks tasks = diode_tasks();
    tasks.merge(workbench_tasks());
    hand_over(folder / "result.json", dump(tasks.at(order["name"])(task)));
    return task.status;
  } catch (const RemediableError& error) {
    reason = to_json(error);
    reason["remedy"] = error.remedy;
  } catch (const Error& error) {
    reason = to_json(error);
  } catch (const std::bad_alloc&) {
    reason = failure(format("it needs more memory than the server's limit{}", memory_limit()));
  } catch (const Json::exception& error) {
    reason = failure(format("the request has the wrong shape: {}", error.what()));
  } catch (const std::exception& error) {
    reason = failure(error.what());
  }
  hand_over(folder / "failure.json", dump(reason));
  return 1;
}

int work(const driver::CommandLine& line) {
  driver::restart_for_python_plugins(Settings::load());
  confine(std::stoul(line.get(option::memory_limit).value()));
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (!line.operand.empty()) {
    // What a run has started must not outlive the server.
    std::signal(SIGHUP, [](int) { ::kill(0, SIGKILL); });
    ::prctl(PR_SET_PDEATHSIG, SIGHUP);
    return perform(line.operand);
  }
  for (std::string folder; std::getline(std::cin, folder, '\0'); std::cout << '\0' << std::flush)
    perform(folder);
  return 0;
}

}  // namespace

void write_user_file(const std::string& name, const std::string& text) {
  const fs::path path = name;
  const auto is_odd = [](const fs::path& part) { return part.empty() || part == ".."; };
  if (name.empty() || name.starts_with('-') || name.find('\0') != std::string::npos ||
      path.is_absolute() || std::ranges::any_of(path, is_odd))
    fail("{} cannot be a file's name: it must be relative, and stay within its folder",
         quote(name));
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  hand_over(name, declared_utf8(text));
}

std::string scratch(const std::string& name) { return fs::current_path().parent_path() / name; }

void keep_interim(const Json& result) { hand_over(scratch("interim.json"), dump(result)); }

int run_child(const std::vector<std::string>& command,
              const std::function<void(const std::string&)>& hear,
              const std::function<bool(const std::string&)>& is_private) {
  // A cancellation reaches the child too. It may have to clean up, so this process outlasts it.
  const auto before = std::signal(SIGTERM, [](int) {});
  std::string line;
  const auto show = [](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  };
  const auto end_line = [&] {
    if (is_private && !is_private(line)) show(line + "\n");
    hear(std::exchange(line, {}));
  };
  const auto pass_on = [&](int stream, std::string_view text) {
    if (stream != 1 || !is_private) show(text);
    for (const char c : hear&& stream == 1 ? text : "") c == '\n' ? end_line() : line.push_back(c);
  };
  const int status = converse(command, {pass_on, [] { return std::string(); }, "/dev/null"});
  std::signal(SIGTERM, before);
  return status;
}

std::optional<double> seconds_in(const std::string& line) {
  double seconds = 0;
  return std::sscanf(line.c_str(), "run %*d: %lf s", &seconds) == 1 ? std::optional(seconds)
                                                                    : std::nullopt;
}

Json to_json(const Error& error) {
  return {{"error", error.diagnostic().message},
          {"traceback", error.what()},
          {"remarks", driver::to_json(error.diagnostic())}};
}

driver::Command work_command() {
  return {"work",
          "[FOLDER]",
          "Do a task for the server, or each that it names on standard input",
          "",
          {option::memory_limit},
          work};
}

}  // namespace triode::server
