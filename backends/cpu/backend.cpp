// The CPU backend: generated C++, built by the host compiler and called through the runtime's C
// interface.

#include <dlfcn.h>

#include <triode/runtime.h>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/exporter.hpp>

#include "c_interface.hpp"
#include "emitter.hpp"
#include "host_compiler.hpp"

namespace triode::cpu {
namespace {

constexpr const char* prelude =
#include "prelude.inc"
    ;

static_assert(sizeof(Argument) == sizeof(triode_argument));

Tensor hold(const triode_value& value, bool array) {
  Tensor tensor{.dtype = static_cast<DType>(value.dtype),
                .data = const_cast<void*>(value.data),
                .shape = {value.shape, value.shape + value.rank},
                .strides = {value.strides, value.strides + value.rank}};
  if (!array) return tensor.clone();
  triode_retain(value.storage);
  if (value.storage != nullptr) tensor.owner.reset(value.storage, triode_release);
  return tensor;
}

/// Nothing may unwind through generated code, so the callbacks keep what they would throw.
struct Invocation : triode_call {
  std::vector<Result>& results;
  std::exception_ptr error;

  explicit Invocation(std::vector<Result>& into)
      : triode_call{on_result, on_failure, 0}, results(into) {}

  static void on_result(triode_call* call, int kind, int length, const triode_value* value) {
    auto& self = static_cast<Invocation&>(*call);
    try {
      Result& result = self.results.emplace_back(Result{static_cast<ResultKind>(kind), length});
      if (value != nullptr) result.value = hold(*value, result.kind == ResultKind::array);
    } catch (...) {
      self.error = std::current_exception();
    }
  }

  static void on_failure(triode_call* call, const triode_failure* failure, int count,
                         const triode_value* values) {
    try {
      std::vector<std::string> texts;
      for (const triode_value& value : std::span(values, count))
        texts.push_back(to_string(Scalar::load(static_cast<DType>(value.dtype), value.data)));
      Span span{nullptr, failure->line, failure->column, failure->length};
      if (span.line > 0) span.file = std::make_shared<SourceFile>(SourceFile{failure->file, ""});
      throw Error(failure->exception, {span, fill(failure->message, texts)});
    } catch (...) {
      static_cast<Invocation&>(*call).error = std::current_exception();
    }
  }
};

class Library final : public Executable {
 public:
  Library(const std::string& path, int threads)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose), threads_(threads) {
    if (handle_) main_ = reinterpret_cast<decltype(main_)>(dlsym(handle_.get(), "triode_main"));
    if (main_ == nullptr) fail("the compiled program cannot be loaded: {}", dlerror());
  }

  bool run(std::span<const Argument> arguments, std::vector<Result>& results) const override {
    triode_set_threads(threads_);
    Invocation call(results);
    const bool fits = main_(&call, reinterpret_cast<const triode_argument*>(arguments.data())) != 0;
    if (call.error) std::rethrow_exception(call.error);
    return fits;
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
  decltype(&triode_main) main_ = nullptr;
  int threads_;
};

struct Cpu final : Backend {
  static constexpr auto name = "cpu";
  static constexpr auto help = "Threaded and vectorised C++, built by the host compiler";

  std::string source(const Program& program) const override {
    return format("{}\n{}", prelude, emit(program));
  }

  std::string fingerprint(const Settings& settings) const override {
    return HostCompiler(settings).fingerprint();
  }

  std::string build(const Program& program, const Settings& settings) const override {
    return HostCompiler(settings).compile(source(program), program.strict);
  }

  std::shared_ptr<const Executable> load(const std::string& path,
                                         const Settings& settings) const override {
    return std::make_shared<Library>(path, settings.threads);
  }
};

struct CpuExporter final : Exporter {
  static constexpr auto name = "cpu";
  static constexpr auto help = "A shared library with a C header, needing only the runtime";

  Files build(const Program& program, const std::string& file_name,
              const Settings& settings) const override {
    const CInterface interface(program, file_name);
    const std::string source = Cpu().source(program) + interface.definitions();
    return {HostCompiler(settings).compile(source, program.strict, file_name), interface.header()};
  }
};

TRIODE_PLUGIN(Cpu)
TRIODE_PLUGIN(CpuExporter)

}  // namespace
}  // namespace triode::cpu
