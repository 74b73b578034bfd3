#include <triode/plugin/registry.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>

#include <triode/support/cache.hpp>
#include <triode/support/diagnostic.hpp>
#include <triode/support/log.hpp>

#include "elf.hpp"
#include "failure.hpp"
#include "loader.hpp"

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

/// Core, and the libraries beside it that plugins are built on, such as the printer of C++.
std::set<fs::path> own_libraries() {
  std::set<fs::path> found{core_library()};
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(core_library().parent_path(), ignored))
    if (path.filename().string().starts_with("libtriode_") &&
        path.extension() == core_library().extension())
      found.insert(path);
  return found;
}

std::vector<std::string> search_order(const Settings& settings) {
  std::vector<std::string> folders = settings.plugin_path;
  for (const std::string& folder : folders)
    if (!fs::exists(folder)) fail("the plugin folder '{}' does not exist", folder);
  if (!settings.data_dir.empty()) folders.push_back(settings.data_dir + "/plugins");
  folders.push_back(Registry::install_folder());
  return folders;
}

std::vector<std::string> libraries_in(const std::string& folder, std::error_code& error) {
  std::vector<std::string> paths;
  if (folder.ends_with(".py")) return paths;
  if (std::error_code absent; fs::is_regular_file(folder, absent)) return {fs::absolute(folder)};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    if (entry.path().extension() == ".so") paths.push_back(fs::absolute(entry.path()));
  std::ranges::sort(paths);
  return paths;
}

using HostedList = std::vector<HostedExtension>;

/// A list is replaced and never freed, so readers need no lock.
std::atomic<const HostedList*> latest_hosted = nullptr;

std::span<const HostedExtension> hosted() {
  const HostedList* list = latest_hosted;
  return list != nullptr ? std::span(*list) : std::span<const HostedExtension>();
}

}  // namespace

struct Registry::State {
  struct Library {
    Manifest manifest;
    std::optional<detail::Factories> factories{};
    std::string problem{};
  };

  struct Slot {
    Library* library;
    std::unique_ptr<Extension> extension{};
    std::string problem{};
  };

  // Only the constructor adds to these.
  std::vector<Manifest> plugins;
  std::map<std::string, Library> libraries;
  std::map<std::string, std::map<std::string, Slot, std::less<>>, std::less<>> slots;
  std::string fingerprint;
  /// Guards what loading changes: the problems, and what each library and slot holds.
  std::mutex mutex;
  std::vector<std::string> problems;

  const std::string& report(const std::string& path, std::string_view cause) {
    problems.push_back(format("{}: {}", path, cause));
    log::at(log::Level::warn, "skipping {}", problems.back());
    return problems.back();
  }

  /// Of two plugins or two extensions with one name, the first that is found stays.
  void add(Manifest manifest) {
    const auto [named, fresh] = libraries.try_emplace(manifest.name, Library{manifest});
    Library& library = named->second;
    if (!fresh) {
      const std::string& first = library.manifest.path;
      if (std::error_code gone; fs::equivalent(first, manifest.path, gone)) return;
      fail("the plugin '{}' is already provided by {}", manifest.name, first);
    }
    std::erase_if(manifest.provides, [&](const Manifest::Entry& entry) {
      const auto [slot, added] = slots[entry.kind].try_emplace(entry.name, Slot{&library});
      if (!added)
        report(manifest.path, format("its {} '{}' is already provided by {}", entry.kind,
                                     entry.name, slot->second.library->manifest.path));
      return !added;
    });
    plugins.push_back(std::move(manifest));
  }

  /// Gives the slot its extension or its problem. A library's problem is reported once.
  void fill(Slot& slot, std::string_view kind, std::string_view name) {
    Library& library = *slot.library;
    const std::string& path = library.manifest.path;
    if (!library.factories && library.problem.empty())
      if (const auto cause =
              detail::failure_of([&] { library.factories = detail::load(library.manifest); }))
        library.problem = report(path, *cause);
    slot.problem = library.problem;
    if (!library.factories) return;
    if (const auto cause = detail::failure_of(
            [&] { slot.extension = detail::make(*library.factories, kind, name); }))
      slot.problem = report(path, format("its {} '{}' failed to start: {}", kind, name, *cause));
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
    std::error_code error;
    for (const std::string& path : libraries_in(folder, error))
      if (const auto cause = detail::failure_of([&] { state_->add(detail::read_manifest(path)); }))
        state_->report(path, *cause);
    if (error && error != std::errc::no_such_file_or_directory)
      state_->report(folder, error.message());
  }
  Digest digest;
  for (const fs::path& library : own_libraries()) digest.add(detail::ElfFile(library).build_id());
  for (const Manifest& plugin : state_->plugins) digest.add(plugin.build_id);
  state_->fingerprint = digest.hex();
}

Registry::~Registry() = default;

std::string Registry::install_folder() { return core_library().parent_path() / "triode/plugins"; }

void Registry::host(HostedExtension extension) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto* list = new HostedList;
  for (const HostedExtension& other : hosted())
    if (other.entry.kind != extension.entry.kind || other.entry.name != extension.entry.name)
      list->push_back(other);
  list->push_back(std::move(extension));
  latest_hosted = list;
}

std::vector<Manifest> Registry::plugins() const {
  std::vector<Manifest> all;
  for (const HostedExtension& one : hosted()) {
    const auto known = std::ranges::find(all, one.plugin, &Manifest::name);
    (known != all.end() ? *known : all.emplace_back(Manifest{one.path, one.plugin}))
        .provides.push_back(one.entry);
  }
  all.insert(all.end(), state_->plugins.begin(), state_->plugins.end());
  return all;
}

std::string Registry::fingerprint() const {
  std::set<std::string> parts;
  for (const HostedExtension& one : hosted()) parts.insert(one.entry.name + " " + one.digest());
  return state_->fingerprint + join(parts, "");
}

bool Registry::has_served(const Manifest::Entry& entry) const {
  const State::Slot* slot = state_->slot(entry.kind, entry.name);
  const std::lock_guard lock(state_->mutex);
  return slot != nullptr && slot->extension != nullptr;
}

std::vector<std::string> Registry::problems() const {
  const std::lock_guard lock(state_->mutex);
  return state_->problems;
}

std::vector<std::string> Registry::names(std::string_view kind) const {
  std::set<std::string> result;
  if (const auto named = state_->slots.find(kind); named != state_->slots.end())
    for (const auto& [name, slot] : named->second) result.insert(result.end(), name);
  for (const HostedExtension& one : hosted())
    if (one.entry.kind == kind) result.insert(one.entry.name);
  return {result.begin(), result.end()};
}

const Extension* Registry::find(std::string_view kind, std::string_view name) const {
  for (const HostedExtension& one : hosted())
    if (one.entry.kind == kind && one.entry.name == name) return one.extension;
  State::Slot* slot = state_->slot(kind, name);
  if (slot == nullptr) return nullptr;
  const std::lock_guard lock(state_->mutex);
  if (!slot->extension && slot->problem.empty()) {
    state_->fill(*slot, kind, name);
    if (slot->extension) slot->extension->registry = this;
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
