// A backend that runs every nest in order on the calling thread, which suits a debugger. It prints
// nests itself, and leaves expressions, storage, failures and results to Triode's printer.

#include <triode/host/compiler.hpp>
#include <triode/host/emitter.hpp>
#include <triode/host/library.hpp>

namespace {
using namespace triode;

class OrderedEmitter final : public host::Emitter {
 public:
  using Emitter::Emitter;

 private:
  void nest(const Op& op) override {
    const Nest& nest = *op.as<Nest>();
    if (nest.kind == Nest::Kind::loop) return Emitter::nest(op);
    out_.line("// A {} in order", nest.kind);
    on_this_thread(nest, nullptr);
  }
};

struct OneThread final : Backend {
  static constexpr auto name = "serial";
  static constexpr auto help = "C++ without threads or vectors";

  // With routines come BLAS, LAPACK, sorting, Fourier transforms and print.
  Capabilities capabilities() const override { return {.routines = true, .cpp = true}; }

  std::string source(const Program& program) const override {
    return host::prelude() + OrderedEmitter(program, Aliases(program)).program();
  }

  std::string fingerprint(const Settings& settings) const override {
    return host::Compiler::fingerprint(settings);
  }

  std::string build(const Program& program, const Settings& settings) const override {
    return host::Compiler(settings).compile(source(program), program);
  }

  std::shared_ptr<const Executable> load(const std::string& path, const Settings&) const override {
    return std::make_shared<host::Library>(path, 1);
  }
};

/// For `triode compile --backend serial -o x.so`.
struct OneThreadExporter final : Exporter {
  static constexpr auto name = "serial";
  static constexpr auto help = "A library with the runtime's untyped entry point";

  Files build(const Program& program, const Request& request,
              const Settings& settings) const override {
    const std::string entry = "int serial_run(triode_call* call, const triode_argument* arguments)";
    const std::string body =
        " { return triode_best_main() ? triode_best_main()(call, arguments) : 0; }\n";
    Files files = host::Compiler(settings).compile_for_export(
        {"", {OneThread().source(program)}}, "extern \"C\" " + entry + body, program, request);
    files.header = format("{}\n#include <triode/runtime.h>\n{};\n", mark, entry);
    return files;
  }
};

TRIODE_PLUGIN(OneThread)
TRIODE_PLUGIN(OneThreadExporter)

}  // namespace
