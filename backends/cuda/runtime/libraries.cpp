#include "libraries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "driver.hpp"

namespace triode::cuda::detail {

std::vector<std::string> toolkits() {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return {folder};
  return {TRIODE_CUDA_TOOLKIT, "/usr/local/cuda"};
}

// The calls that Triode makes are the same in CUDA 12 and 13, and each library's version rose by
// one.
std::vector<std::string> toolkit_files(const std::string& stem, int version) {
  constexpr int built_with = CUDA_VERSION / 1000;
  constexpr int newest = std::max(built_with, 13);
  const int served = driver_version().value_or(1000 * newest) / 1000;
  std::vector<std::string> files;
  for (int major = std::clamp(served, 12, newest); major >= 12; --major)
    files.push_back(format("{}.so.{}", stem, version + major - built_with));
  return files;
}

Library::Library(const std::vector<std::string>& files, const std::string& what) {
  std::vector<std::string> folders{""};
  for (const std::string& toolkit : toolkits())
    for (const char* folder : {"/lib64/", "/lib/"}) folders.push_back(toolkit + folder);
  std::vector<std::string> causes;
  for (const std::string& file : files) {
    for (const std::string& folder : folders) {
      file_ = file;
      if ((handle_ = dlopen((folder + file).c_str(), RTLD_NOW)) != nullptr) return;
      if (folder.empty()) causes.emplace_back(dlerror());
    }
  }
  fail("CUDA needs {}, which cannot be loaded: {}", what, join(causes, "; "));
}

void Library::load_neighbour(const std::string& file) const {
  std::array<char, PATH_MAX> folder{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(format("{}/{}", folder.data(), file).c_str(), RTLD_NOW);
}

void* Library::address(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) fail("{} is too old for Triode: it has no {}", file_, name);
  return found;
}

}  // namespace triode::cuda::detail
