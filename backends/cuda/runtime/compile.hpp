#pragma once

#include <triode/support/settings.hpp>

namespace triode::cuda::detail {

/// "NVRTC 13.0": the one that can be loaded, or else the one that last used the cache. Throws Error
/// if there is neither.
[[gnu::visibility("default")]] std::string nvrtc_version(const Settings& settings);

}  // namespace triode::cuda::detail
