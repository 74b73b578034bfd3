#include <triode/plugin/registry.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <filesystem>
#include <mutex>
#include <sstream>

#include <triode/support/cache.hpp>
#include <triode/support/diagnostic.hpp>
#include <triode/support/files.hpp>
#include <triode/support/log.hpp>

#include "elf.hpp"

namespace triode {
namespace {

namespace fs = std::filesystem;

const fs::path& core_library() {
  // Resolved once, so that a later change of directory does not lose it.
  static const fs::path path = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&Registry::install_folder), &info);
    return fs::weakly_canonical(info.dli_fname);
  }();
  return path;
}

std::vector<std::string> search_order(const Settings& settings) {
  std::vector<std::string> folders = settings.plugin_path;
  for (const std::string& folder : folders)
    if (!fs::is_directory(folder)) fail("the plugin folder '{}' does not exist", folder);
  if (!settings.data_dir.empty()) folders.push_back(settings.data_dir + "/plugins");
  folders.push_back(Registry::install_folder());
  return folders;
}

std::vector<std::string> libraries_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing))
    if (entry.path().extension() == ".so") paths.push_back(fs::absolute(entry.path()));
  std::ranges::sort(paths);
  return paths;
}

/// The manifest is a run of strings, each of three fields that tabs divide. The one whose first
/// field is "plugin" has the name, then the version and the ABI tag.
Manifest read_manifest(const std::string& path) {
  detail::ElfFile file(path);
  Manifest manifest{.path = path, .build_id = file.build_id()};
  if (manifest.build_id.empty()) manifest.build_id = Digest().add(read_file(path)).hex();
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
  std::ranges::sort(manifest.provides, {}, [](auto& e) { return std::tie(e.kind, e.name); });
  return manifest;
}

std::unique_ptr<Extension> instantiate(const std::string& path, std::string_view kind,
                                       std::string_view name) {
  namespace dll = boost::dll;
  const auto keep = static_cast<dll::load_mode::type>(RTLD_NODELETE);
  const dll::shared_library library(path, dll::load_mode::rtld_now | keep);
  const auto [begin, end] = library.get<detail::PluginEntry()>("triode_plugin_entry")();
  for (const detail::Factory* factory : std::span(begin, end))
    if (factory->kind == kind && factory->name == name)
      return std::unique_ptr<Extension>(factory->make());
  fail("it does not provide the {} '{}' that its manifest lists", kind, name);
}

}  // namespace

struct Registry::State {
  struct Slot {
    std::string path;
    std::unique_ptr<Extension> extension{};
    std::string problem{};
  };

  std::vector<Manifest> plugins;
  std::map<std::string, std::map<std::string, Slot, std::less<>>, std::less<>> slots;
  std::string fingerprint;
  std::mutex mutex;
  std::vector<std::string> problems;

  void report(const std::string& path, std::string_view cause) {
    problems.push_back(format("{}: {}", path, cause));
    log::at(log::Level::warn, "skipping {}", problems.back());
  }

  void add(Manifest manifest) {
    // A plugin in an earlier folder takes the place of its namesake.
    if (std::ranges::count(plugins, manifest.name, &Manifest::name) > 0) return;
    std::erase_if(manifest.provides, [&](const Manifest::Entry& entry) {
      const auto [slot, added] = slots[entry.kind].try_emplace(entry.name, Slot{manifest.path});
      if (!added)
        report(manifest.path, format("its {} '{}' is already provided by {}", entry.kind,
                                     entry.name, slot->second.path));
      return !added;
    });
    plugins.push_back(std::move(manifest));
  }

  Slot* slot(std::string_view kind, std::string_view name) {
    const auto named = slots.find(kind);
    if (named == slots.end()) return nullptr;
    const auto found = named->second.find(name);
    return found == named->second.end() ? nullptr : &found->second;
  }
};

Registry::Registry(const Settings& settings) : Registry(search_order(settings)) {}

Registry::Registry(const std::vector<std::string>& folders) : state_(std::make_unique<State>()) {
  for (const std::string& folder : folders) {
    for (const std::string& path : libraries_in(folder)) {
      try {
        state_->add(read_manifest(path));
      } catch (const Error& error) {
        state_->report(path, error.diagnostic().message);
      }
    }
  }
  Digest digest;
  digest.add(detail::ElfFile(core_library()).build_id());
  for (const Manifest& plugin : state_->plugins) digest.add(plugin.build_id);
  state_->fingerprint = digest.hex();
}

Registry::~Registry() = default;

std::string Registry::install_folder() { return core_library().parent_path() / "triode/plugins"; }
const std::vector<Manifest>& Registry::plugins() const { return state_->plugins; }
const std::string& Registry::fingerprint() const { return state_->fingerprint; }

std::vector<std::string> Registry::problems() const {
  const std::lock_guard lock(state_->mutex);
  return state_->problems;
}

std::vector<std::string> Registry::names(std::string_view kind) const {
  std::vector<std::string> result;
  if (const auto named = state_->slots.find(kind); named != state_->slots.end())
    for (const auto& [name, slot] : named->second) result.push_back(name);
  return result;
}

const Extension* Registry::find(std::string_view kind, std::string_view name) const {
  State::Slot* slot = state_->slot(kind, name);
  if (slot == nullptr) return nullptr;
  const std::lock_guard lock(state_->mutex);
  if (!slot->extension && slot->problem.empty()) {
    try {
      slot->extension = instantiate(slot->path, kind, name);
    } catch (const std::exception& error) {
      state_->report(slot->path, error.what());
      slot->problem = state_->problems.back();
    }
  }
  return slot->extension.get();
}

const Extension& Registry::get(std::string_view kind, std::string_view name) const {
  if (const Extension* extension = find(kind, name)) return *extension;
  if (const State::Slot* slot = state_->slot(kind, name))
    fail("the {} '{}' cannot be loaded: {}", kind, name, slot->problem);
  const std::string hint = suggestion(name, names(kind));
  fail("no plugin provides the {} '{}'{}", kind, name,
       hint.empty() ? "; 'triode plugins' lists what there is" : hint);
}

}  // namespace triode
