#include <triode/host/compiler.hpp>

#include <gnu/libc-version.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>
#include <mutex>

#include <triode/runtime.h>
#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>
#include <triode/support/interruption.hpp>
#include <triode/support/process.hpp>

#include <triode/host/emitter.hpp>
#include "processors.hpp"
#include "shared_libraries.hpp"

namespace triode::host {
namespace {

/// The lines of /proc/cpuinfo that say what the first processor is and can do.
std::string processor() {
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();)
    for (const char* key : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU ", "isa"})
      if (line.starts_with(key)) description += line + "\n";
  return description;
}

/// glibc has had vector forms of all the functions that the prelude declares since 2.35.
bool has_vector_math() {
#ifdef __x86_64__
  return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#else
  return false;
#endif
}

/// The lock is not held while it runs, when the process may fork.
std::string version_of(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  if (const std::lock_guard lock(mutex); known.contains(path)) return known[path];
  const ProcessResult answer = run_process({path, "--version"});
  if (answer.status != 0)
    fail("the host compiler '{}' does not run: it ended with status {}", path, answer.status);
  const std::lock_guard lock(mutex);
  return known[path] = answer.output.substr(0, answer.output.find('\n'));
}

/// Roughly the milliseconds that g++ takes over it: most go to loops, and above all to vector ones.
std::size_t weight_of(std::string_view piece) {
  const auto count = [&](std::string_view word) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = piece.find(word, at)) != std::string_view::npos; ++at) ++found;
    return found;
  };
  return 3 * count("for (") + 8 * count("omp simd") + count("[") / 3 + count("\n") / 3;
}

/// Deals out the pieces, the heaviest first, each to the unit that has least.
std::vector<std::string> units_of(const Source& source) {
  constexpr std::size_t least_weight = 20;
  std::multimap<std::size_t, const std::string*, std::greater<>> pieces;
  std::size_t total = 0;
  for (const std::string& piece : source.pieces)
    total += pieces.emplace(weight_of(piece), &piece)->first;
  const std::size_t count =
      std::clamp<std::size_t>(total / std::max(least_weight, pieces.begin()->first / 2), 1,
                              std::min<std::size_t>(triode_processors(), pieces.size()));
  std::vector<std::string> units(count, source.common);
  std::vector<std::size_t> loads(count);
  for (const auto& [weight, piece] : pieces) {
    const auto lightest = std::ranges::min_element(loads) - loads.begin();
    units[lightest] += *piece;
    loads[lightest] += weight;
  }
  for (std::string& unit : units) unit += source.ending;
  return units;
}

}  // namespace

Compiler::Compiler(const Settings& settings) {
  const std::optional<std::string> found = find_program(settings.compiler);
  if (!found)
    fail(
        "compiled code needs a C++ compiler, and '{}' was not found; install g++, name another "
        "in TRIODE_COMPILER, or use the interpreter backend",
        settings.compiler);
  path_ = *found;
  version_ = version_of(path_);
}

Compiler& Compiler::link(void* function) {
  libraries_.push_back(library_of(function));
  return *this;
}

std::string Compiler::fingerprint(const Settings& settings) {
  static const std::string machine = processor();
  const auto identity = [&] {
    const Compiler found(settings);
    return format("{} ({})", found.version_, found.path_);
  };
  const Cache cache(settings.cache_dir, settings.cache_limit_mb << 20);
  return format("{}\nglibc {}\n{}", cache.identify("host compiler " + settings.compiler, identity),
                gnu_get_libc_version(), machine);
}

std::string Source::text() const { return common + join(pieces, "") + ending; }

std::vector<std::string> Compiler::code_flags(bool strict) const {
  const bool clang = version_.find("clang") != std::string::npos;
  const bool vector_math = has_vector_math() && !strict;
  std::vector<std::string> command{"-fPIC", "-pipe", "-w"};
  const auto add = [&](std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
  };
  add({"-std=c++20", "-O2", "-fopenmp-simd", "-fno-exceptions", "-fno-plt"});
  // NumPy's integers wrap, and views let one buffer be read as two types.
  add({"-fwrapv", "-fno-strict-aliasing", "-fno-math-errno", "-fno-trapping-math"});
  // g++ 12 may address a reversed, strided access from a null base, then take the loop for one that
  // cannot run and drop the calls to its function.
  add({"-fno-delete-null-pointer-checks"});
  add({strict ? "-ffp-contract=off" : "-ffp-contract=fast"});
  if (!clang) add({"-fsimd-cost-model=dynamic", "-fpeel-loops", "--param=vect-epilogues-nomask=0"});
  // Loops of known length are unrolled, but not the scalar tail of each vector loop.
  if (!clang) add({"--param=max-peel-branches=2"});
  // The processor schedules instructions itself.
  if (!clang) add({"-fno-schedule-insns2"});
  // A recurrence then keeps in a register what it has just stored.
  if (!clang) add({"-fpredictive-commoning"});
  // These passes turn selections into branches around calls, which no vector can follow.
  if (!clang) add({"-fno-tree-sink", "-fno-thread-jumps"});
  if (vector_math) add({"-DTRIODE_VECTOR_MATH"});
  if (vector_math && clang) add({"-fveclib=libmvec"});
  return command;
}

std::vector<std::string> Compiler::link_flags(const Program& program) const {
  const bool vector_math = has_vector_math() && !program.strict;
  std::vector<std::string> command = libraries_;
  const auto add = [&](std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
  };
  add({"-shared"});
  // The C++ library is not needed, and reading it would double the time that linking takes.
  add({"-nodefaultlibs", "-Wl,--as-needed", runtime_library()});
  for (const std::filesystem::path& library : routine_libraries(program))
    add({library, "-Xlinker", "-rpath=$ORIGIN:" + library.parent_path().string()});
  if (!vector_math) add({sleef_library()});
  add({"-lm", "-lc", "-lgcc"});
  return command;
}

/// The first runs on this thread, whose interruption ends them all.
void Compiler::run_together(const std::vector<std::vector<std::string>>& commands) const {
  const auto check = [&](const ProcessResult& result) {
    if (result.status != 0)
      fail("the host compiler '{}' failed on the generated code, with status {}:\n{}", path_,
           result.status, result.output.substr(0, 2000));
  };
  std::atomic<bool> is_abandoned = false;
  std::vector<std::future<ProcessResult>> others;
  try {
    for (const std::vector<std::string>& command : std::span(commands).subspan(1))
      others.push_back(std::async(std::launch::async | std::launch::deferred, [&] {
        const InterruptionCheck watch([&] { return is_abandoned.load(); });
        return run_process(command);
      }));
    check(run_process(commands.front()));
    for (std::future<ProcessResult>& other : others) {
      while (other.wait_for(std::chrono::milliseconds(2)) == std::future_status::timeout)
        interruption_point();
      check(other.get());
    }
  } catch (...) {
    is_abandoned = true;
    throw;
  }
}

std::string Compiler::compile(const Source& source, const Program& program) const {
  std::vector<Unit> units;
  for (std::string& text : units_of(source)) units.push_back({std::move(text), {"-march=native"}});
  return build(units, program, {});
}

Exporter::Files Compiler::compile_for_export(const Source& source, const std::string& entry,
                                             const Program& program,
                                             const Exporter::Request& request) const {
  if (!request.march.empty() &&
      run_process({path_, "-march=" + request.march, "-E", "-x", "c++", "/dev/null"}).status != 0)
    fail("the host compiler '{}' knows no processor called '{}'", path_, request.march);
  const std::vector<Tier> tiers = tiers_for(request.march);
  // Of an inline function that several units define, the linker keeps the first.
  std::vector<Unit> units{{prelude() + choice_among(tiers) + entry, any_processor()}};
  for (const Tier& tier : tiers) {
    std::vector<std::string> texts = units_of(source);
    texts.front() += tier.test();
    for (std::string& text : texts) units.push_back({std::move(text), tier.flags()});
  }
  // An RPATH, unlike a RUNPATH, also serves the libraries that these need.
  const std::string folders =
      format("$ORIGIN/{}:$ORIGIN:{}", Exporter::runtime_folder,
             std::filesystem::canonical(runtime_library()).parent_path().string());
  // Every such library has the same inner names, and must call its own.
  return {build(units, program,
                {"-Wl,-Bsymbolic,--disable-new-dtags", "-Xlinker", "-soname=" + request.file_name,
                 "-Xlinker", "-rpath=" + folders}),
          "", libraries_to_ship(program)};
}

std::string Compiler::build(const std::vector<Unit>& units, const Program& program,
                            const std::vector<std::string>& link_options) const {
  const TemporaryFolder folder;
  const std::string output = folder.path() + "/program.so";
  const auto command = [&](std::vector<std::string> words, const std::vector<std::string>& more) {
    words.insert(words.begin(), path_);
    words.insert(words.end(), more.begin(), more.end());
    return words;
  };
  std::vector<std::vector<std::string>> compilers;
  std::vector<std::string> objects = link_options;
  objects.insert(objects.end(), {"-o", output});
  for (auto [text, words] : units) {
    const std::string stem = format("{}/program{}", folder.path(), compilers.size());
    write_file(stem + ".cpp", text);
    words.insert(words.end(), {"-c", stem + ".cpp", "-o", objects.emplace_back(stem + ".o")});
    compilers.push_back(command(words, code_flags(program.strict)));
  }
  run_together(compilers);
  run_together({command(objects, link_flags(program))});
  return read_file(output);
}

}  // namespace triode::host
