// Moves a whole program to the GPU: chooses its kernels, and then places their data. The CUDA
// backend applies it last, so it must mend what other steps have left half done.

#include <triode/plugin.hpp>

#include "placement.hpp"
#include "regrouping.hpp"
#include "selection.hpp"

namespace triode::offload {
namespace {

struct GPUTransformSDFG : Pass {
  static constexpr auto name = "GPUTransformSDFG";
  static constexpr auto help = "Makes kernels of a program's nests, and moves their data";

  static auto pattern() { return Pass::pattern().that(is_outside_functions); }

  using Params = Choices;
  static constexpr auto params = std::tuple{
      param("sequential_innermaps", &Params::sequential_inner,
            "gives each point one thread, even where a team would suit"),
      param("host_maps", &Params::host_nests, "the labels of nests that stay on the host"),
      param("host_data", &Params::host_data, "containers whose nests stay on the host")};

  /// A strict program leaves the order of the library's sums open on a GPU.
  static Verdict check(const Match& m, const Params&) {
    return m.first.licence() == Licence::none ? opens_sums(m.first) : legal;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Program program = m.program();
    program.body = with_open_sums(program.body);
    rw.replace_region(m.first, with_transfers(with_kernels(program, p)));
  }
};

TRIODE_PLUGIN(GPUTransformSDFG)

}  // namespace
}  // namespace triode::offload
