// SciPy's modules. They are written in Python, under python/, and need nothing of SciPy itself.

#include "scalar_functions.hpp"

namespace triode::scipy {
namespace {

// clang-format off
constexpr const char* special_source =
#include "special.inc"
    ;
constexpr const char* stats_source =
#include "stats.inc"
    ;
constexpr const char* constants_source =
#include "constants.inc"
    ;
constexpr const char* linalg_source =
#include "linalg.inc"
    ;
constexpr const char* sparse_source =
#include "sparse.inc"
    ;
constexpr const char* ndimage_source =
#include "ndimage.inc"
    ;
constexpr const char* signal_source =
#include "signal.inc"
    ;
constexpr const char* fft_source =
#include "fft.inc"
    ;
constexpr const char* fftpack_source =
#include "fftpack.inc"
    ;
constexpr const char* spatial_source =
#include "spatial.inc"
    ;
constexpr const char* distance_source =
#include "distance.inc"
    ;
constexpr const char* integrate_source =
#include "integrate.inc"
    ;
constexpr const char* norm_source =
#include "norm.inc"
    ;
constexpr const char* host_source_text =
#include "host.inc"
    ;
// clang-format on

struct Module : Functions {
  static constexpr auto help = "Part of SciPy";

  std::optional<Definition> find(const std::string& wanted) const override {
    return wanted == "scipy.special._scalar" ? std::optional(scalar_call()) : std::nullopt;
  }

  std::vector<Source> sources() const override {
    return {{"scipy.special", special_source},
            {"scipy.stats", stats_source},
            {"scipy.constants", constants_source},
            {"scipy.linalg", linalg_source},
            {"scipy.sparse", sparse_source},
            {"scipy.ndimage", ndimage_source},
            {"scipy.signal", signal_source},
            {"scipy.fft", fft_source},
            {"scipy.fftpack", fftpack_source},
            {"scipy.spatial", spatial_source},
            {"scipy.spatial.distance", distance_source},
            {"scipy.integrate", integrate_source},
            {"scipy.stats.norm", norm_source}};
  }

  std::string_view host_source() const override { return host_source_text; }
};

#define TRIODE_MODULE(Type, qualified)      \
  struct Type final : Module {              \
    static constexpr auto name = qualified; \
  };                                        \
  TRIODE_PLUGIN(Type)

TRIODE_MODULE(Special, "scipy.special")
TRIODE_MODULE(Stats, "scipy.stats")
TRIODE_MODULE(Constants, "scipy.constants")
TRIODE_MODULE(Linalg, "scipy.linalg")
TRIODE_MODULE(Sparse, "scipy.sparse")
TRIODE_MODULE(Ndimage, "scipy.ndimage")
TRIODE_MODULE(Signal, "scipy.signal")
TRIODE_MODULE(Fft, "scipy.fft")
TRIODE_MODULE(Fftpack, "scipy.fftpack")
TRIODE_MODULE(Spatial, "scipy.spatial")
TRIODE_MODULE(Distance, "scipy.spatial.distance")
TRIODE_MODULE(Integrate, "scipy.integrate")
TRIODE_MODULE(Optimize, "scipy.optimize")

}  // namespace
}  // namespace triode::scipy
