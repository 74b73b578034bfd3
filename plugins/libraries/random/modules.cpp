// The modules numpy.random and random, which are written in Python on the nodes of nodes.cpp.

#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr const char* numpy_source =
#include "numpy_random.inc"
    ;
constexpr const char* standard_source =
#include "standard_random.inc"
    ;
constexpr const char* source_for_host =
#include "host.inc"
    ;

/// Libraries take the shared generator from there.
constexpr const char* legacy_home = R"(
import numpy as np
_rand = np.random._SHARED
RandomState = np.random.RandomState
)";

class RandomModule : public Functions {
 public:
  std::optional<Definition> find(const std::string&) const override { return std::nullopt; }
};

struct NumPyRandom final : RandomModule {
  static constexpr auto name = "numpy.random";
  static constexpr auto help = "NumPy's generators, with NumPy's own streams";

  std::vector<Source> sources() const override {
    return {{name, numpy_source, true}, {"numpy.random.mtrand", legacy_home, true}};
  }
  std::string_view host_source() const override { return source_for_host; }
};

struct StandardRandom final : RandomModule {
  static constexpr auto name = "random";
  static constexpr auto help = "Python's generator, with Python's own stream";

  std::vector<Source> sources() const override { return {{name, standard_source, true}}; }
  std::string_view host_source() const override { return source_for_host; }
};

TRIODE_PLUGIN(NumPyRandom)
TRIODE_PLUGIN(StandardRandom)

}  // namespace
