// From source to a cubin, by NVRTC or nvcc, through the shared cache.
//
// For a GPU that is newer than the compiler the result is PTX, which the driver compiles further.

#include "compile.hpp"

#include <nvrtc.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

#include "driver.hpp"
#include "includes.hpp"

namespace triode::cuda {
namespace {

namespace fs = std::filesystem;

/// An entry is the sizes of the image and the log on one line, and then both.
constexpr auto entry_format = "cubin 1";

/// NVRTC opens its builtins by name alone, and so finds them only on the loader's path, or loaded.
detail::Library load_nvrtc() {
  detail::Library library(detail::toolkit_files("libnvrtc", CUDA_VERSION / 1000),
                          "NVRTC from the CUDA Toolkit (CUDA_HOME names its folder)");
  int major = 0;
  int minor = 0;
  library.find<decltype(nvrtcVersion)>("nvrtcVersion")(&major, &minor);
  library.load_neighbour(format("libnvrtc-builtins.so.{}.{}", major, minor));
  return library;
}

const detail::Library& nvrtc() {
  static const detail::Library library = load_nvrtc();
  return library;
}

#define TRIODE_NVRTC(name, ...) check_nvrtc(TRIODE_SYMBOL(nvrtc(), name)(__VA_ARGS__), #name)

void check_nvrtc(nvrtcResult status, const char* call) {
  if (status != NVRTC_SUCCESS)
    fail("{} failed: {}", call, TRIODE_SYMBOL(nvrtc(), nvrtcGetErrorString)(status));
}

std::string find_nvcc() {
  for (const std::string& toolkit : detail::toolkits())
    if (const auto found = find_program(toolkit + "/bin/nvcc")) return *found;
  if (const auto found = find_program("nvcc")) return *found;
  fail("nvcc was not found; put it on PATH, or name the CUDA Toolkit's folder in CUDA_HOME");
}

/// What to compile for.
struct Architecture {
  int number;
  bool is_virtual;

  /// One that is too old is left for the compiler to refuse.
  Architecture(int wanted, const std::vector<int>& known) : number(0) {
    for (const int one : known)
      if (one <= wanted) number = std::max(number, one);
    if (number == 0) number = wanted;
    is_virtual = number != wanted;
  }

  std::string name() const { return format("{}_{}", is_virtual ? "compute" : "sm", number); }
};

std::vector<int> known_to_nvrtc() {
  int count = 0;
  TRIODE_NVRTC(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> known(count);
  TRIODE_NVRTC(nvrtcGetSupportedArchs, known.data());
  return known;
}

std::vector<int> known_to_nvcc() {
  std::vector<int> known;
  std::istringstream lines(run_process({find_nvcc(), "--list-gpu-code"}).output);
  for (std::string line; lines >> line;)
    if (line.starts_with("sm_")) known.push_back(std::atoi(line.c_str() + 3));
  return known;
}

std::string nvcc_version(const Cache& cache) {
  std::string all = cache.identify("nvcc", [] {
    static const std::string version = run_process({find_nvcc(), "--version"}).output;
    return version;
  });
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"})
    all += format("\n{}", std::getenv(variable) ? std::getenv(variable) : "");
  return all;
}

[[noreturn]] void reject(const std::string& compiler, const SourceOptions& options,
                         const std::string& log) {
  fail("{} cannot compile '{}'{}:\n{}", compiler, options.path,
       options.options.empty() ? "" : " with " + join(options.options, " "), log);
}

std::string folder_of(const SourceOptions& options) {
  return (fs::current_path() / options.path).parent_path();
}

Cubin by_nvrtc(const std::string& text, const SourceOptions& options) {
  nvrtcProgram handle = nullptr;
  TRIODE_NVRTC(nvrtcCreateProgram, &handle, text.c_str(), options.path.c_str(), 0, nullptr,
               nullptr);
  const auto destroy = [](nvrtcProgram old) { TRIODE_SYMBOL(nvrtc(), nvrtcDestroyProgram)(&old); };
  const std::unique_ptr<_nvrtcProgram, decltype(destroy)> program(handle, destroy);

  std::vector<std::string> words = options.options;
  const Architecture architecture(options.architecture, known_to_nvrtc());
  words.push_back("--gpu-architecture=" + architecture.name());
  words.push_back("-I" + folder_of(options));
  for (const std::string& folder : options.include_folders) words.push_back("-I" + folder);
  for (const std::string& toolkit : detail::toolkits())
    for (const char* folder : {"/include", "/include/cccl"})
      words.push_back("-I" + toolkit + folder);
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  const nvrtcResult status = TRIODE_SYMBOL(nvrtc(), nvrtcCompileProgram)(
      handle, static_cast<int>(pointers.size()), pointers.data());

  Cubin cubin;
  std::size_t size = 0;
  TRIODE_NVRTC(nvrtcGetProgramLogSize, handle, &size);
  cubin.log.resize(size);
  TRIODE_NVRTC(nvrtcGetProgramLog, handle, cubin.log.data());
  cubin.log.resize(std::min(cubin.log.find('\0'), size));
  if (status != NVRTC_SUCCESS) reject("NVRTC", options, cubin.log);
  if (architecture.is_virtual) {
    TRIODE_NVRTC(nvrtcGetPTXSize, handle, &size);
    cubin.image.resize(size);
    TRIODE_NVRTC(nvrtcGetPTX, handle, cubin.image.data());
    return cubin;
  }
  TRIODE_NVRTC(nvrtcGetCUBINSize, handle, &size);
  if (size == 0) reject("NVRTC", options, "these options leave no cubin");
  cubin.image.resize(size);
  TRIODE_NVRTC(nvrtcGetCUBIN, handle, cubin.image.data());
  return cubin;
}

/// nvcc hands paths to a shell, so it is given links with plain names to the user's folders.
Cubin by_nvcc(const std::string& text, const SourceOptions& options) {
  const TemporaryFolder work;
  const std::string input = work.path() + "/triode-input.cu";
  const std::string output = work.path() + "/triode-output.cubin";
  write_file(input, format("#line 1 {}\n{}\n", quote(options.path), text));
  const Architecture architecture(options.architecture, known_to_nvcc());
  std::vector<std::string> command{find_nvcc(),
                                   architecture.is_virtual ? "--ptx" : "--cubin",
                                   "-arch=" + architecture.name(),
                                   input,
                                   "-o",
                                   output};
  std::vector<std::string> folders{folder_of(options)};
  folders.insert(folders.end(), options.include_folders.begin(), options.include_folders.end());
  for (const std::string& folder : folders) {
    const std::string link = format("{}/folder{}", work.path(), command.size());
    fs::create_directory_symlink(fs::current_path() / folder, link);
    command.push_back("-I" + link);
  }
  command.insert(command.end(), options.options.begin(), options.options.end());
  const ProcessResult result = run_process(command);
  if (result.status != 0) reject("nvcc", options, result.output);
  return {read_file(output), result.output};
}

/// Nothing if the entry has been evicted meanwhile.
std::optional<Cubin> read_entry(const std::string& path) try {
  const std::string entry = read_file(path);
  char* end = nullptr;
  const std::size_t image = std::strtoull(entry.c_str(), &end, 10);
  const std::size_t log = std::strtoull(end, &end, 10);
  const std::size_t start = end + 1 - entry.c_str();
  return Cubin{entry.substr(start, image), entry.substr(start + image, log), true};
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::string detail::nvrtc_version(const Settings& settings) {
  return Cache(settings.cache_dir, settings.cache_limit_mb << 20).identify("NVRTC", [] {
    int major = 0;
    int minor = 0;
    TRIODE_NVRTC(nvrtcVersion, &major, &minor);
    return format("NVRTC {}.{}", major, minor);
  });
}

Cubin compile(const std::string& source, const SourceOptions& given, const Settings& settings) {
  SourceOptions options = given;
  if (options.architecture == 0) options.architecture = device().architecture;
  if (source.find('\0') != std::string::npos) fail("'{}' holds a null character", options.path);
  // `#line` keeps the log's line numbers the user's.
  const std::string text =
      options.extern_c ? "extern \"C\" {\n#line 1\n" + source + "\n}\n" : source;

  const Cache cache(settings.cache_dir, settings.cache_limit_mb << 20);
  Digest key;
  key.add(entry_format).add(options.nvcc ? nvcc_version(cache) : detail::nvrtc_version(settings));
  key.add(format("sm_{}, {}-bit pointers", options.architecture, 8 * sizeof(void*)));
  key.add(text).add(options.path);
  for (const auto* list : {&options.options, &options.include_folders}) {
    key.add(text_of(list->size()));
    for (const std::string& word : *list) key.add(word);
  }
  const bool keeps = options.cache && detail::digest_includes(source, options, key);
  if (const auto path = keeps ? cache.find(key) : std::nullopt)
    if (std::optional<Cubin> cubin = read_entry(*path)) return std::move(*cubin);

  Cubin cubin = options.nvcc ? by_nvcc(text, options) : by_nvrtc(text, options);
  if (keeps)
    cache.store(key,
                format("{} {}\n", cubin.image.size(), cubin.log.size()) + cubin.image + cubin.log);
  return cubin;
}

}  // namespace triode::cuda
