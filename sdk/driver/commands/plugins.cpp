#include <triode/plugin/element_type.hpp>
#include <triode/plugin/exporter.hpp>
#include <triode/plugin/functions.hpp>
#include <triode/plugin/library.hpp>
#include <triode/plugin/strategy.hpp>

#include "json.hpp"
#include "options.hpp"

namespace triode::driver {
namespace {

using Entry = Manifest::Entry;

template <class... Kinds>
bool fails_as(const Entry& entry, const Registry& registry) {
  return ((entry.kind == Kinds::kind && registry.find<Kinds>(entry.name) == nullptr) || ...);
}

/// Loads what takes part in compiling, so that the registry reports what does not work, and leaves
/// that out. Executors and transports are left alone, since they may need MPI.
std::vector<Manifest> working_plugins(const Registry& registry) {
  std::vector<Manifest> plugins = registry.plugins();
  for (Manifest& plugin : plugins)
    std::erase_if(plugin.provides, [&](const Entry& entry) {
      return fails_as<Backend, Expansion, Exporter, ElementType, Format, Functions, LibraryNode,
                      Strategy, Transformation>(entry, registry);
    });
  std::erase_if(plugins, [](const Manifest& plugin) { return plugin.provides.empty(); });
  return plugins;
}

const Transformation* as_transformation(const Entry& entry, const Registry& registry) {
  return entry.kind == Transformation::kind ? registry.find<Transformation>(entry.name) : nullptr;
}

Json to_json(const Entry& entry, const Registry& registry) {
  Json json{{"kind", entry.kind},
            {"name", entry.name},
            {"help", entry.help},
            {"parameters", Json::array()}};
  if (const Transformation* transformation = as_transformation(entry, registry)) {
    for (const auto& [name, type, help, default_value] : transformation->parameters())
      json["parameters"].push_back(
          {{"name", name}, {"type", type}, {"default", default_value}, {"help", help}});
    json["phase"] = to_string(transformation->phase());
    const std::string_view original = transformation->alias_of();
    json["alias_of"] = original.empty() ? Json() : Json(original);
  }
  return json;
}

Json to_json(const Manifest& plugin, const Registry& registry) {
  Json provides = Json::array();
  for (const Entry& entry : plugin.provides) provides.push_back(to_json(entry, registry));
  return {{"name", plugin.name},
          {"version", plugin.version},
          {"path", plugin.path},
          {"build_id", plugin.build_id},
          {"provides", provides}};
}

void show(const Manifest& plugin, const Registry& registry) {
  say("{} ({})", plugin.version.empty() ? plugin.name : plugin.name + " " + plugin.version,
      plugin.path);
  std::size_t width = 0;
  for (const Entry& entry : plugin.provides) width = std::max(width, entry.name.size());
  for (const Entry& entry : plugin.provides) {
    say("  {} {}  {}", padded(entry.kind, 14), padded(entry.name, width), entry.help);
    const Transformation* transformation = as_transformation(entry, registry);
    if (transformation == nullptr || !transformation->alias_of().empty()) continue;
    for (const ParamInfo& p : transformation->parameters())
      say("{}{}: {} = {}; {}", padded("", 19), p.name, p.type, p.default_value, p.help);
  }
}

int plugins(const CommandLine& line) {
  const Compiler compiler(settings_from(line));
  const Registry& registry = compiler.registry();
  const std::vector<Manifest> working = working_plugins(registry);
  if (line.has(option::json)) {
    Json list = Json::array();
    for (const Manifest& plugin : working) list.push_back(to_json(plugin, registry));
    say_json({{"plugins", list}, {"problems", registry.problems()}});
  } else {
    for (const Manifest& plugin : working) show(plugin, registry);
    if (working.empty()) say("there are no plugins in {}", Registry::install_folder());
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
