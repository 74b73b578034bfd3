// An executor that runs the driver on this machine, at the lowest priority.

#include <triode/plugin/executor.hpp>
#include <triode/plugin/registry.hpp>
#include <triode/support/process.hpp>

namespace {
using namespace triode;

struct LowPriority final : Executor {
  static constexpr auto name = "niced";
  static constexpr auto help = "A child process that yields to all others";

  int run(const Job& job, const Settings&, std::stop_token stop) const override {
    std::vector<std::string> command{"nice", "-n", "19",
                                     Registry::install_folder() + "/../../../bin/triode"};
    // On another machine, the inputs would have to be sent there and the outputs fetched.
    for (const Job::Word& word : job.arguments) command.push_back(word.prefix + word.text);
    const auto until_stopped = [&] {
      return stop.stop_requested() ? std::nullopt : std::optional<std::string>("");
    };
    return converse(command, {job.output, until_stopped});
  }
};

TRIODE_PLUGIN(LowPriority)

}  // namespace
