#include "../commands.hpp"

namespace triode::executors {
namespace {

struct Local final : Executor {
  static constexpr auto name = "local";
  static constexpr auto help = "A child process";

  int run(const Job& job, const Settings&, std::stop_token stop) const override {
    return run_tethered(driver_command(job), job, stop);
  }
};

TRIODE_PLUGIN(Local)

}  // namespace
}  // namespace triode::executors
