// One plugin library: reading its manifest, and loading it. Errors give the cause alone, and the
// registry adds the path.

#pragma once

#include <span>

#include <triode/plugin/registry.hpp>

namespace triode::detail {

using Factories = std::span<const Factory* const>;

/// Runs none of the library's code. Throws Error unless it is a plugin for this Triode.
Manifest read_manifest(const std::string& path);

/// Loads the very build that `manifest` describes, for the rest of the process's life.
Factories load(const Manifest& manifest);

/// Passes on whatever the extension's constructor throws.
std::unique_ptr<Extension> make(Factories factories, std::string_view kind, std::string_view name);

}  // namespace triode::detail
