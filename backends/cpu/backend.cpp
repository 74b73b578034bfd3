// The CPU backend: generated C++, built by the host compiler and called through the runtime's C
// interface.

#include <triode/plugin/backend.hpp>
#include <triode/plugin/exporter.hpp>

#include "c_interface.hpp"
#include "host/compiler.hpp"
#include "host/emitter.hpp"
#include "host/library.hpp"

namespace triode::cpu {
namespace {

struct Cpu final : Backend {
  static constexpr auto name = "cpu";
  static constexpr auto help = "Threaded and vectorised C++, built by the host compiler";

  std::string source(const Program& program) const override {
    return format("{}\n{}", host::prelude(), host::Emitter(program, Aliases(program)).program());
  }

  std::string fingerprint(const Settings& settings) const override {
    return host::Compiler(settings).fingerprint();
  }

  std::string build(const Program& program, const Settings& settings) const override {
    return host::Compiler(settings).compile(source(program), program.strict);
  }

  std::shared_ptr<const Executable> load(const std::string& path,
                                         const Settings& settings) const override {
    return std::make_shared<host::Library>(path, settings.threads);
  }
};

struct CpuExporter final : Exporter {
  static constexpr auto name = "cpu";
  static constexpr auto help = "A shared library with a C header, needing only the runtime";

  Files build(const Program& program, const std::string& file_name,
              const Settings& settings) const override {
    const CInterface interface(program, file_name);
    const std::string source = Cpu().source(program) + interface.definitions();
    return {host::Compiler(settings).compile(source, program.strict, file_name),
            interface.header()};
  }
};

TRIODE_PLUGIN(Cpu)
TRIODE_PLUGIN(CpuExporter)

}  // namespace
}  // namespace triode::cpu
