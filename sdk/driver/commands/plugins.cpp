#include "json.hpp"
#include "options.hpp"

namespace triode::driver {
namespace {

using Entry = Manifest::Entry;

constexpr std::size_t line_width = 100;

/// The manifest does not hold these, so asking loads the library.
std::vector<ParamInfo> parameters(const Entry& entry, const Registry& registry) {
  if (entry.kind != Transformation::kind) return {};
  const auto* transformation = registry.find<Transformation>(entry.name);
  return transformation ? transformation->parameters() : std::vector<ParamInfo>{};
}

Json to_json(const Entry& entry, const Registry& registry) {
  Json list = Json::array();
  for (const auto& [name, type, help, default_value] : parameters(entry, registry))
    list.push_back({{"name", name}, {"type", type}, {"default", default_value}, {"help", help}});
  return {{"kind", entry.kind}, {"name", entry.name}, {"help", entry.help}, {"parameters", list}};
}

Json to_json(const Registry& registry) {
  Json plugins = Json::array();
  for (const Manifest& plugin : registry.plugins()) {
    Json provides = Json::array();
    for (const Entry& entry : plugin.provides) provides.push_back(to_json(entry, registry));
    plugins.push_back({{"name", plugin.name},
                       {"version", plugin.version},
                       {"path", plugin.path},
                       {"build_id", plugin.build_id},
                       {"provides", provides}});
  }
  return {{"plugins", plugins}, {"problems", registry.problems()}};
}

void show(const Entry& entry, const Registry& registry) {
  say("  {} {} {}", padded(entry.kind, 14), padded(entry.name, 22), entry.help);
  for (const ParamInfo& p : parameters(entry, registry))
    say("{}{}: {} = {}; {}", padded("", 19), p.name, p.type, p.default_value, p.help);
}

void show_wrapped(const std::string& heading, const std::vector<std::string>& names) {
  std::string line = "  " + padded(heading, 14);
  for (const std::string& name : names) {
    if (line.size() + name.size() >= line_width) say("{}", std::exchange(line, padded("", 16)));
    line += " " + name;
  }
  say("{}", line);
}

void show(const Manifest& plugin, const Registry& registry) {
  say("{} {} ({})", plugin.name, plugin.version, plugin.path);
  // Functions come by the hundred, and their names say what they do.
  std::vector<std::string> functions;
  for (const Entry& entry : plugin.provides) {
    if (entry.kind == "function") {
      functions.push_back(entry.name);
    } else {
      show(entry, registry);
    }
  }
  if (!functions.empty()) show_wrapped("function", functions);
}

int plugins(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  const Registry& registry = compiler.registry();
  if (line.has(option::json)) {
    say_json(to_json(registry));
  } else {
    for (const Manifest& plugin : registry.plugins()) show(plugin, registry);
    if (registry.plugins().empty()) say("there are no plugins in {}", Registry::install_folder());
  }
  return 0;
}

}  // namespace

Command plugins_command() {
  return {
      "plugins",
      "",
      "List the plugins and what each provides",
      "The search order is --plugin-path, TRIODE_PLUGIN_PATH, the data folder's 'plugins', then\n"
      "the install folder. A library that cannot be used is skipped, with its reason.",
      {option::json, option::plugin_path},
      plugins};
}

}  // namespace triode::driver
