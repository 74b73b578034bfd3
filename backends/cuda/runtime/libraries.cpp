#include "libraries.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include <triode/support/diagnostic.hpp>

namespace triode::cuda::detail {

std::vector<std::string> toolkits() {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return {folder};
  return {TRIODE_CUDA_TOOLKIT, "/usr/local/cuda"};
}

Library::Library(const std::string& file, const std::string& what)
    : file_(file), handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (handle_ != nullptr) return;
  const std::string cause = dlerror();
  for (const std::string& toolkit : toolkits())
    for (const char* folder : {"/lib64/", "/lib/"})
      if (handle_ == nullptr) handle_ = dlopen((toolkit + folder + file).c_str(), RTLD_NOW);
  if (handle_ == nullptr) fail("CUDA needs {}, which cannot be loaded: {}", what, cause);
}

void* Library::address(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) fail("{} is too old for Triode: it has no {}", file_, name);
  return found;
}

}  // namespace triode::cuda::detail
