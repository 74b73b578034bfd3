#include "loader.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <mutex>
#include <sstream>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include "elf.hpp"
#include "failure.hpp"

namespace triode::detail {
namespace {

Factories open(const std::string& path) {
  namespace dll = boost::dll;
  const auto keep = static_cast<dll::load_mode::type>(RTLD_NODELETE);
  std::error_code error;
  const dll::shared_library library(path, error, dll::load_mode::rtld_now | keep);
  if (error) {
    const char* cause = dlerror();
    fail("it cannot be loaded: {}", cause != nullptr ? cause : error.message());
  }
  if (!library.has("triode_plugin_entry")) fail("it has a manifest, but no entry point");
  try {
    const auto [begin, end] = library.get<PluginEntry()>("triode_plugin_entry")();
    return {begin, end};
  } catch (...) {
    fail("constructing its globals failed: {}", current_cause());
  }
}

}  // namespace

/// The manifest is a run of strings, each of three fields that tabs divide. The one whose first
/// field is "plugin" has the name, then the version and the ABI tag.
Manifest read_manifest(const std::string& path) {
  ElfFile file(path);
  Manifest manifest{.path = path, .build_id = file.build_id()};
  std::istringstream lines(file.section("triode_manifest"));
  for (std::string line; std::getline(lines, line, '\0');) {
    Manifest::Entry entry;
    std::istringstream fields(line);
    std::getline(std::getline(fields, entry.kind, '\t'), entry.name, '\t');
    if (entry.kind == "plugin") {
      manifest.name = entry.name;
      fields >> manifest.version >> manifest.abi;
    } else if (std::getline(fields, entry.help, '\0') || !entry.name.empty()) {
      manifest.provides.push_back(std::move(entry));
    }
  }
  if (manifest.name.empty()) fail("it is not a Triode plugin: it has no manifest");
  if (manifest.abi != TRIODE_ABI)
    fail("it was built for ABI {}, and this Triode has {}; rebuild it", manifest.abi, TRIODE_ABI);
  if (manifest.build_id.empty()) manifest.build_id = Digest().add(read_file(path)).hex();
  std::ranges::sort(manifest.provides, {}, [](auto& e) { return std::tie(e.kind, e.name); });
  return manifest;
}

// Build ids enter cache keys, so one build must never run under another's id.
Factories load(const Manifest& manifest) {
  static std::mutex mutex;
  static auto& by_path = *new std::map<std::string, std::map<std::string, Factories>>;
  const std::lock_guard lock(mutex);
  std::map<std::string, Factories>& builds = by_path[manifest.path];
  if (const auto known = builds.find(manifest.build_id); known != builds.end())
    return known->second;
  if (read_manifest(manifest.path).build_id != manifest.build_id)
    fail("it has changed since this process found it");
  if (builds.empty()) return builds[manifest.build_id] = open(manifest.path);

  // The dynamic loader takes a path that it has seen to mean the same code.
  const TemporaryFolder folder;
  const std::string copy = format("{}/{}.so", folder.path(), manifest.build_id);
  write_file(copy, read_file(manifest.path));
  return builds[manifest.build_id] = open(copy);
}

std::unique_ptr<Extension> make(Factories factories, std::string_view kind, std::string_view name) {
  for (const Factory* factory : factories)
    if (factory->kind == kind && factory->name == name)
      return std::unique_ptr<Extension>(factory->make());
  fail("the manifest lists it, but the library does not have it");
}

}  // namespace triode::detail
