// The processors that an exported library is compiled for, and how it chooses among them.

#pragma once

#include <string>
#include <vector>

namespace triode::host {

/// One compilation of a whole program. A macro gives its names a suffix, so that several can be
/// linked together.
struct Tier {
  std::string march;
  std::string suffix;

  std::vector<std::string> flags() const;
  /// C++ that says whether the processor has what this tier is compiled for. It runs on any.
  std::string test() const;
};

/// The plainest first. With no processor named, the first runs on any of this architecture.
std::vector<Tier> tiers_for(const std::string& march);

/// The compiler's flags for that first one.
std::vector<std::string> any_processor();

/// C++ that defines triode_best_main().
std::string choice_among(const std::vector<Tier>& tiers);

}  // namespace triode::host
