#pragma once

#include <string>

namespace triode::cuda::detail {

/// "NVRTC 13.0". Throws Error if it cannot be loaded.
[[gnu::visibility("default")]] std::string nvrtc_version();

}  // namespace triode::cuda::detail
