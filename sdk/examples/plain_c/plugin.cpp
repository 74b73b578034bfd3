// A backend: it prints C, builds that with `cc`, and calls the library. Triode does the caching
// and checks the arguments' names and types.

#include <dlfcn.h>

#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

#include "printer.hpp"

namespace plain_c {
namespace {

std::string cc(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "cc");
  const ProcessResult result = run_process(arguments);
  if (result.status != 0) fail("cc failed:\n{}", result.output);
  return result.output;
}

class Library final : public Executable {
 public:
  explicit Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW), dlclose) {
    if (handle_) run_ = reinterpret_cast<decltype(run_)>(dlsym(handle_.get(), "run"));
    if (run_ == nullptr) fail("cannot load the program: {}", dlerror());
  }

  bool run(std::span<const Argument> arguments, std::vector<Result>& results) const override {
    Host host{results};
    const Status status = run_(arguments.data(), deliver, &host);
    if (status == Status::no_memory || host.failed)
      throw Error("MemoryError", {{}, "there is no memory"});
    return status == Status::done;
  }

 private:
  struct Host {
    std::vector<Result>& results;
    bool failed = false;
  };

  /// Copies the result, whose storage ends with the call. Nothing may unwind through the C.
  static void deliver(Host* host, int kind, int rank, double* data, const std::int64_t* shape,
                      const std::int64_t* strides) {
    try {
      const Tensor lent{DType::f64, data, {shape, shape + rank}, {strides, strides + rank}};
      host->results.push_back({.kind = static_cast<ResultKind>(kind), .value = lent.clone()});
    } catch (const std::bad_alloc&) {
      host->failed = true;
    }
  }

  std::unique_ptr<void, int (*)(void*)> handle_;
  Status (*run_)(const Argument*, decltype(&deliver), Host*) = nullptr;
};

struct PlainC final : Backend {
  static constexpr auto name = "plain_c";
  static constexpr auto help = "Sequential C, for programs on float64";

  std::string source(const Program& program) const override { return Printer().program(program); }

  std::string fingerprint(const Settings&) const override { return cc({"--version"}); }

  std::string build(const Program& program, const Settings&) const override {
    const TemporaryFolder folder;
    const std::string input = folder.path() + "/program.c";
    const std::string output = folder.path() + "/program.so";
    write_file(input, source(program));
    cc({"-O2", "-ffp-contract=off", "-shared", "-fPIC", input, "-o", output, "-lm"});
    return read_file(output);
  }

  std::shared_ptr<const Executable> load(const std::string& path, const Settings&) const override {
    return std::make_shared<Library>(path);
  }
};

TRIODE_PLUGIN(PlainC)

}  // namespace
}  // namespace plain_c
