// Compiles fdtd.py through the embedding API, checks it, draws the field and reports the timings.
//
//   triode-demo [inverse] [PICTURE.png]
//
// With `inverse`, it designs a lens instead; see inverse.cpp.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>

#include <triode/support/files.hpp>
#include <triode/triode.hpp>

#include "inverse.hpp"
#include "picture.hpp"
#include "scene.hpp"

namespace fdtd {
namespace {

using namespace triode;

constexpr int cells = 96;
constexpr int steps = 160;
// The interpreter is far slower than compiled code.
constexpr int small_cells = 8;
constexpr int small_steps = 16;
constexpr double tolerance = 1e-10;

template <class T>
struct Timed {
  T value;
  double seconds;
};

template <class Work>
auto timed(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  auto value = work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return Timed<decltype(value)>{std::move(value), taken.count()};
}

std::string folder() {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  return program.parent_path().parent_path() / "share/triode/sdk/examples/fdtd";
}

std::string source() { return folder() + "/fdtd.py"; }

/// From the source file to a kernel that is ready to call.
Kernel build(const Compiler& compiler, const NamedTensors& scene, const CompileOptions& options) {
  return compiler.compile(compiler.read(source(), {.entry = "kernel", .inputs = scene}), options);
}

Timed<NamedTensors> simulate(const Kernel& kernel, int n, int count) {
  const NamedTensors scene = make_scene(n, count);
  return timed([&] { return kernel(scene); });
}

/// Each transformation once, in the order of first use.
void show_transformations(const Compiler& compiler, Program program) {
  const Recipe recipe = compiler.optimize(program);
  std::printf("\nTransformations applied: %zu\n", recipe.size());
  std::vector<std::string> shown;
  for (const Step& step : recipe) {
    const std::string& name = step.transformation;
    if (std::ranges::count(shown, name) > 0) continue;
    shown.push_back(name);
    std::printf("  %4td  %s\n", std::ranges::count(recipe, name, &Step::transformation),
                name.c_str());
  }
}

/// The program is strict, so by default not one bit may differ.
bool check(const std::string& what, double error, double allowed = 0) {
  const bool passed = error <= allowed;
  std::printf("  %-6s %-50s %.1e\n", passed ? "ok" : "FAILED", what.c_str(), error);
  return passed;
}

bool check_results(const Compiler& compiler, const Kernel& kernel, const NamedTensors& optimised,
                   const NamedTensors& unoptimised) {
  const Kernel oracle = build(compiler, make_scene(small_cells, small_steps),
                              {.backend = "interpreter", .strategy = ""});
  std::printf("\nChecks, as relative errors\n");
  bool passed = check(format("agrees with the interpreter on {}^3 cells", small_cells),
                      difference(simulate(kernel, small_cells, small_steps).value,
                                 simulate(oracle, small_cells, small_steps).value));
  passed &= check(format("agrees with the unoptimised build on {}^3 cells", cells),
                  difference(optimised, unoptimised));
  passed &= check("div H = 0", divergence_of_h(optimised), tolerance);
  return passed;
}

void show_time(const char* what, double seconds, const std::string& remark = "") {
  std::printf("  %-16s %8.1f ms%s\n", what, 1e3 * seconds, remark.c_str());
}

std::string rate(double seconds) {
  const double updates = 1.0 * cells * cells * cells * steps;
  return format("   {} million cell updates per second", static_cast<int>(updates / seconds / 1e6));
}

bool demonstrate(const std::string& picture) {
  // A cache of its own, so that the first compilation is cold every time.
  const TemporaryFolder cache;
  Settings settings = Settings::load();
  settings.cache_dir = cache.path();
  const Compiler compiler(settings);

  std::printf("Compiling %s\nA pulse meets a glass ball: %d^3 cells, %d steps\n", source().c_str(),
              cells, steps);
  const NamedTensors scene = make_scene(cells, steps);
  const auto cold = timed([&] { return build(compiler, scene, {}); });
  const auto cached = timed([&] { return build(compiler, scene, {}); });
  const Kernel& kernel = cached.value;
  show_transformations(compiler, kernel.program());

  const auto fast = simulate(kernel, cells, steps);
  const auto slow = simulate(build(compiler, scene, {.strategy = ""}), cells, steps);
  const bool passed = check_results(compiler, kernel, fast.value, slow.value);

  std::printf("\nTimings\n");
  show_time("cold compile", cold.seconds);
  show_time("cached load", cached.seconds);
  show_time("unoptimised run", slow.seconds, rate(slow.seconds));
  show_time("optimised run", fast.seconds, rate(fast.seconds));
  std::printf("  %-16s %8.1f x\n", "speed-up", slow.seconds / fast.seconds);

  write_picture(picture, named(fast.value, "ez"), named(fast.value, "eps"));
  std::printf("\nThe field Ez in the middle plane is drawn in %s\n", picture.c_str());
  return passed;
}

}  // namespace
}  // namespace fdtd

int main(int argc, char** argv) {
  const bool is_inverse = argc > 1 && std::string_view(argv[1]) == "inverse";
  const int first = is_inverse ? 2 : 1;
  const std::string picture = argc > first ? argv[first] : is_inverse ? "lens.png" : "fdtd.png";
  if (argc > first + 1 || picture.starts_with('-')) {
    const bool asked = picture == "--help" || picture == "-h";
    std::fputs("usage: triode-demo [inverse] [PICTURE.png]\n", asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    triode::check_replaceable(picture, "a picture", {"png"}, {"\x89PNG"});
    const bool passed =
        is_inverse ? fdtd::design_lens(fdtd::folder(), picture) : fdtd::demonstrate(picture);
    return passed ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
