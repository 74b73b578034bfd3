#include <cstdlib>

#include "../commands.hpp"

namespace triode::executors {
namespace {

/// These go in the environment, where a user's own settings and another launcher take no harm. They
/// let Open MPI 4 and 5 run as root, with more ranks than cores, and with threads in each rank.
constexpr std::pair<const char*, const char*> defaults[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"}};

struct Launcher final : Executor {
  static constexpr auto name = "mpi";
  static constexpr auto help = "Ranks that mpirun starts";

  int run(const Job& job, const Settings& settings, std::stop_token stop) const override {
    const Words launch = filled(settings.execution.mpiexec, {{"num_procs", {text_of(job.ranks)}},
                                                             {"command", driver_command(job)}});
    if (launch.empty() || !find_program(launch.front()))
      fail(
          "running on ranks needs '{}', which is not on PATH; install Open MPI, or set "
          "TRIODE_MPIEXEC",
          launch.empty() ? "" : launch.front());
    Words command{"env"};
    for (const auto& [variable, value] : defaults)
      if (std::getenv(variable) == nullptr) command.push_back(format("{}={}", variable, value));
    command.insert(command.end(), launch.begin(), launch.end());
    return run_tethered(command, job, stop);
  }
};

TRIODE_PLUGIN(Launcher)

}  // namespace
}  // namespace triode::executors
