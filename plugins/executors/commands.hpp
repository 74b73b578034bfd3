// What the executors have in common: commands from templates, and children that cannot be orphaned.

#pragma once

#include <filesystem>
#include <map>

#include <triode/plugin/executor.hpp>
#include <triode/plugin/registry.hpp>
#include <triode/support/diagnostic.hpp>
#include <triode/support/process.hpp>

namespace triode::executors {

using Words = std::vector<std::string>;

inline std::string driver_path() {
  return (std::filesystem::path(Registry::install_folder()) / "../../../bin/triode")
      .lexically_normal();
}

/// At spaces, except between quotes.
inline Words split(const std::string& command) {
  Words words;
  bool within = false;
  char quote = '\0';
  for (const char c : command) {
    const bool parts = quote == '\0' && (c == ' ' || c == '\t');
    if (!parts && !within) words.emplace_back();
    within = !parts;
    if (c == quote || (quote == '\0' && (c == '"' || c == '\''))) {
      quote = quote == '\0' ? c : '\0';
    } else if (!parts) {
      words.back() += c;
    }
  }
  if (quote != '\0') fail("the setting '{}' has an unclosed quote", command);
  return words;
}

/// A value is never split or read again, so it stays text. Several stand for several words.
inline Words filled(const std::string& command, const std::map<std::string, Words>& values) {
  Words words;
  for (const std::string& word : split(command)) {
    words.emplace_back();
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (word.compare(at, 2, "${") != 0) {
        words.back() += word[at];
        continue;
      }
      const std::size_t end = word.find('}', at);
      const auto value = values.find(word.substr(at + 2, end - at - 2));
      if (end == std::string::npos || value == values.end())
        fail("the setting '{}' may use only {}", command,
             join(values, ", ", [](const auto& known) { return "${" + known.first + "}"; }));
      words.back() += value->second.front();
      words.insert(words.end(), value->second.begin() + 1, value->second.end());
      at = end;
    }
  }
  return words;
}

inline Words driver_command(const Job& job) {
  Words words{driver_path()};
  for (const Job::Word& word : job.arguments) words.push_back(word.prefix + word.text);
  return words;
}

/// The command and its children end when `stop` says so, or when this process does, however it
/// does.
inline int run_tethered(const Words& command, const Job& job, const std::stop_token& stop) {
  constexpr auto tether = R"sh(
    exec 3<&0
    setsid "$@" </dev/null 3<&- &
    job=$!
    { read -r _; kill -TERM -$job; sleep 3; kill -KILL -$job; } <&3 >/dev/null 2>&1 &
    wait $job 2>/dev/null
    status=$?
    kill $! 2>/dev/null
    exit $status)sh";
  // In a session of its own, the tether outlives a signal to this process's group.
  Words words{"setsid", "sh", "-c", tether, "sh"};
  words.insert(words.end(), command.begin(), command.end());
  const auto say = [&] {
    return stop.stop_requested() ? std::nullopt : std::optional<std::string>("");
  };
  return converse(words, {job.output, say});
}

}  // namespace triode::executors
