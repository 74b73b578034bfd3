// The one Compiler that the whole process shares.

#pragma once

#include <triode/triode.hpp>

namespace triode::python {

/// The folders of the plugins that pip has installed. The package fills it as it is imported.
inline std::vector<std::string> packaged_plugins;

/// How many transformations Python has defined. The GIL guards them.
struct Definitions {
  std::uint64_t of_any = 0;
  /// Those that have a phase.
  std::uint64_t for_strategies = 0;
};
inline Definitions definitions;

/// Made at first use, so that importing the module reads no settings. Never destroyed, because
/// daemon threads may be using it as the process exits. It does not need the GIL.
inline const Compiler& compiler() {
  static const Compiler& instance = *[] {
    Settings settings = Settings::load();
    settings.plugin_path.insert(settings.plugin_path.end(), packaged_plugins.begin(),
                                packaged_plugins.end());
    return new Compiler(settings);
  }();
  return instance;
}

}  // namespace triode::python
