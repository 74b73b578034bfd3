// The registry: every extension that the plugin folders provide, by kind and name.
//
// Making one reads manifests and runs no plugin code. A library is loaded when one of its
// extensions is first asked for, and is never unloaded. A registry may be used from any thread.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <triode/plugin/extension.hpp>
#include <triode/support/settings.hpp>

namespace triode {

struct Manifest {
  struct Entry {
    std::string kind;
    std::string name;
    std::string help;
  };

  std::string path;
  std::string name{};
  std::string version{};
  std::string abi{};
  /// Empty for the source file of hosted extensions.
  std::string build_id{};
  std::vector<Entry> provides{};
};

/// An extension that no library provides: the process itself has made it, as Python does.
struct HostedExtension {
  Manifest::Entry entry;
  /// The name and the file under which it is listed.
  std::string plugin;
  std::string path;
  /// It is never destroyed, and its `registry` stays null.
  const Extension* extension;
  /// Stands for its code in cache keys. It is asked for each key.
  std::function<std::string()> digest;
};

class Registry {
 public:
  /// Searches the settings' plugin path, the user's data folder, then the install folder.
  explicit Registry(const Settings& settings);
  /// Searches these folders alone. A library may be named in place of a folder. So may a Python
  /// file, which is left to the host.
  explicit Registry(const std::vector<std::string>& folders);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  static std::string install_folder();

  /// From now on every registry of the process has it, in place of any namesake.
  static void host(HostedExtension extension);

  std::vector<Manifest> plugins() const;
  /// Why each library or extension that was passed over is unusable.
  std::vector<std::string> problems() const;
  /// Changes whenever the core or a plugin is rebuilt, added or removed.
  std::string fingerprint() const;
  /// Whether anything has asked this registry for an extension of a library.
  bool has_served(const Manifest::Entry& entry) const;

  /// Sorted.
  template <class T>
  std::vector<std::string> names() const {
    return names(T::kind);
  }

  /// Null if there is none, or if its library fails to load.
  template <class T>
  const T* find(std::string_view name) const {
    return static_cast<const T*>(find(T::kind, name));
  }

  /// Throws Error, with a suggestion or the library's problem, where find() gives null.
  template <class T>
  const T& get(std::string_view name) const {
    return static_cast<const T&>(get(T::kind, name));
  }

 private:
  std::vector<std::string> names(std::string_view kind) const;
  const Extension* find(std::string_view kind, std::string_view name) const;
  const Extension& get(std::string_view kind, std::string_view name) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace triode
