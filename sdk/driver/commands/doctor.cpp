#include <filesystem>
#include <sstream>

#include <triode/plugin/strategy.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include "options.hpp"

namespace triode::driver {
namespace {

/// A threaded sum, and then questions for the runtime that compiled programs really use.
constexpr const char* trial_program = R"(
  program trial(N: index) {
    temp sum: f64
    sum = 0.0
    reduce (i in 0:N) { sum += sqrt(f64(i * i)) }
    temp threads: i64
    temp blas: u8[200]
    call foreign() -> (threads, blas[k] for (k in 0:200)) [code={}]
    return (numpy(sum), numpy(threads), blas)
  })";
constexpr const char* runtime_questions = R"(
  *out0.data = triode_threads();
  const char* text = triode_blas();
  for (int k = 0; k < 200; ++k) out1.data[k] = k < 199 && text && *text ? *text++ : 0;
  return true;)";
constexpr std::int64_t trial_size = 1'000'000;
constexpr const char* trial_kernel =
    "program trial(N: index, x: f64[N]) { map (i in 0:N) { x[i] = f64(i) } }";
constexpr std::int64_t kernel_points = 1000;

class Report {
 public:
  void ok(const char* subject, const std::string& text) const { row("ok", subject, text); }
  /// Programs run, though not as well as they might.
  void warn(const char* subject, const std::string& text) const { row("warn", subject, text); }
  void absent(const char* subject, const std::string& text) const { row("none", subject, text); }

  /// Runs `check`, which fails by throwing. Returns whether it passed.
  template <class Check>
  bool attempt(const char* subject, const Check& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      row("FAIL", subject, error.diagnostic().message);
      failed_.emplace_back(subject);
      return false;
    }
  }

  const std::vector<std::string>& failed() const { return failed_; }

 private:
  static void row(const char* status, const char* subject, const std::string& text) {
    say("{} {} {}", padded(status, 5), padded(subject, 9), text);
  }

  std::vector<std::string> failed_;
};

void check_plugins(const Registry& registry, const Report& report) {
  report.ok("plugins", format("{} found; installed in {}", registry.plugins().size(),
                              Registry::install_folder()));
  if (registry.find<Format>("py") == nullptr)
    report.warn("plugins", "none reads Python, so only graphs can be compiled");
  if (registry.find<Strategy>("auto") == nullptr)
    report.warn("plugins", "none provides the strategy 'auto', so programs run unoptimised");
  for (const std::string& problem : registry.problems()) report.warn("plugins", problem);
}

void check_cache(const Settings& settings, const Report& report) {
  const Cache cache(settings.cache_dir, settings.cache_limit_mb << 20);
  const std::optional<std::string> probe = cache.store(Digest().add("doctor"), "");
  if (!probe)
    return report.warn("cache", format("{} is unusable, so every run compiles; set "
                                       "TRIODE_CACHE_DIR to a folder that only you can write",
                                       settings.cache_dir));
  std::filesystem::remove(*probe);
  report.ok("cache", format("{}; entries: {}", settings.cache_dir, cache.usage().entries));
}

/// The backend's fingerprint names the compiler on its first line, then describes the processor.
void check_compiler(const Compiler& compiler, const Report& report) {
  std::istringstream fingerprint(
      compiler.registry().get<Backend>("cpu").fingerprint(compiler.settings()));
  std::string word;
  std::getline(fingerprint, word);
  report.ok("compiler", word);
  std::vector<std::string> features;
  while (fingerprint >> word)
    for (const char* vector : {"sse4_2", "avx", "avx2", "fma", "avx512f", "asimd", "sve", "sve2"})
      if (word == vector) features.push_back(word);
  report.ok("cpu", features.empty() ? "no wide vector instructions" : join(features, " "));
}

void check_trial(const Compiler& compiler, const Report& report) {
  std::int64_t size = trial_size;
  const Program program = triode::parse(format(trial_program, quote(runtime_questions)));
  const Kernel kernel = compiler.compile(program);
  const std::vector<Result> results = kernel.call({{"N", {.dtype = DType::i64, .data = &size}}});
  const double sum = *results.at(1).value.as<double>();
  const std::int64_t expected = size * (size - 1) / 2;
  if (sum != static_cast<double>(expected)) fail("a sum came to {}, not {}", sum, expected);
  report.ok("trial", "compiled and ran a program");
  report.ok("threads", text_of(*results.at(2).value.as<std::int64_t>()));
  if (const std::string blas = results.at(3).value.as<char>(); !blas.empty()) {
    report.ok("blas", blas);
  } else {
    report.warn("blas", "OpenBLAS was not found, so matrix products use slower loops");
  }
}

/// NVRTC can load, and yet compile nothing.
void check_kernel(const Compiler& compiler, const Report& report) {
  const Program program = triode::parse(trial_kernel);
  const Tensor values = Tensor::zeros(DType::f64, {kernel_points});
  compiler.compile(program, {.backend = "cuda"})({{"x", values}});
  if (const double last = values.as<double>()[kernel_points - 1]; last != kernel_points - 1)
    fail("a kernel wrote {}, not {}", last, kernel_points - 1);
  report.ok("kernel", "compiled and ran a kernel on the GPU");
}

/// A GPU is optional, so its absence is no failure.
bool check_gpu(const Compiler& compiler, const Report& report) try {
  const std::string fingerprint =
      compiler.registry().get<Backend>("cuda").fingerprint(compiler.settings());
  report.ok("cuda", fingerprint.substr(0, fingerprint.find('\n')));
  return true;
} catch (const Error& error) {
  report.absent("cuda", error.diagnostic().message);
  return false;
}

int doctor(const CommandLine& line) {
  Settings settings = settings_from(line);
  // The report says what the warnings would.
  if (settings.log_level == "warn") settings.log_level = "off";
  // An empty cache makes sure that the compilers are put to work.
  const TemporaryFolder empty_cache;
  Settings uncached = settings;
  uncached.cache_dir = empty_cache.path();
  const Compiler compiler(uncached);
  Report report;
  report.ok("triode", version());
  report.ok("settings",
            Settings::file() + (std::filesystem::exists(Settings::file()) ? "" : " (absent)"));
  check_plugins(compiler.registry(), report);
  check_cache(settings, report);
  if (report.attempt("compiler", [&] { check_compiler(compiler, report); }))
    report.attempt("trial", [&] { check_trial(compiler, report); });
  if (check_gpu(compiler, report))
    report.attempt("kernel", [&] { check_kernel(compiler, report); });
  if (!report.failed().empty()) fail("the {} check failed", join(report.failed()));
  return 0;
}

}  // namespace

Command doctor_command() {
  return {
      "doctor",
      "",
      "Check that this machine can compile and run programs",
      "Reports the plugins, cache, host compiler, processor, threads, BLAS and GPU, and compiles\n"
      "and runs a small program, also on the GPU. Exits with 1 if that cannot be done.",
      {option::threads, option::plugin_path},
      doctor};
}

}  // namespace triode::driver
