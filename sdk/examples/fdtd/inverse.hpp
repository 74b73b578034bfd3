#pragma once

#include <string>

namespace fdtd {

/// Designs the lens of lens.py in that folder, and draws it. False if a check fails.
bool design_lens(const std::string& folder, const std::string& picture);

}  // namespace fdtd
