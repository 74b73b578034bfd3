#include <sstream>

#include <triode/runtime.h>
#include <triode/profile.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

namespace triode {
namespace {

constexpr const char* benchmark =
#include "peaks.inc"
    ;

std::string output_of(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  if (result.status != 0) fail("cannot measure this machine's peaks: {}", result.output);
  return result.output;
}

std::string measure(const Settings& settings) {
  const TemporaryFolder folder;
  const std::string program = folder.path() + "/peaks";
  write_file(program + ".cpp", benchmark);
  output_of({settings.compiler, "-std=c++20", "-O3", "-march=native", "-ffp-contract=fast",
             "-pthread", program + ".cpp", "-o", program});
  return output_of({program, text_of(triode_processors())});
}

}  // namespace

Peaks machine_peaks(const Compiler& compiler) {
  const Settings& settings = compiler.settings();
  const Cache cache(settings.cache_dir, settings.cache_limit_mb << 20);
  const Digest key = Digest()
                         .add(benchmark)
                         .add(compiler.registry().get<Backend>("cpu").fingerprint(settings))
                         .add(text_of(triode_processors()));
  const std::optional<std::string> known = cache.find(key);
  const std::string text = known ? read_file(*known) : measure(settings);
  if (!known) cache.store(key, text);
  Peaks peaks;
  std::istringstream(text) >> peaks.bytes_a_second >> peaks.operations_a_second;
  return peaks;
}

}  // namespace triode
