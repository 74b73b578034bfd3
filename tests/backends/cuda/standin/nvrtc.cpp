// The real NVRTC, but each cubin ends with the source and the options that it was made from.

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "standin.hpp"

namespace {

struct Unit {
  std::string source;
  std::string options;

  std::string trailer() const {
    return std::string(standin::source_mark) + options + '\1' + source + '\0';
  }
};

auto& units = *new std::map<nvrtcProgram, Unit>;

Unit& unit_of(nvrtcProgram program) {
  const auto lock = standin::enter();
  return units[program];
}

void* real_function(const char* name) {
  static void* const library = dlopen(STANDIN_REAL_NVRTC, RTLD_NOW);
  return dlsym(library, name);
}

#define REAL(name) reinterpret_cast<decltype(&name)>(real_function(#name))

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  const nvrtcResult status = REAL(nvrtcVersion)(major, minor);
  // So that its cubins and the real library's never share an entry of the cache.
  *minor += 1000;
  return status;
}

const char* nvrtcGetErrorString(nvrtcResult status) { return REAL(nvrtcGetErrorString)(status); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* headers, const char* const* names) {
  const nvrtcResult status = REAL(nvrtcCreateProgram)(program, source, name, count, headers, names);
  unit_of(*program) = {source, ""};
  return status;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  const auto lock = standin::enter();
  units.erase(*program);
  return REAL(nvrtcDestroyProgram)(program);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  for (int k = 0; k < count; ++k) unit_of(program).options += options[k] + std::string("\n");
  // NVRTC would reach the driver's cache through an interface that is not public.
  std::vector<const char*> all(options, options + count);
  all.push_back("--no-cache");
  return REAL(nvrtcCompileProgram)(program, count + 1, all.data());
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return REAL(nvrtcGetProgramLogSize)(program, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return REAL(nvrtcGetProgramLog)(program, log);
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int* known) { return REAL(nvrtcGetSupportedArchs)(known); }

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) {
  const nvrtcResult status = REAL(nvrtcGetPTXSize)(program, size);
  *size += unit_of(program).trailer().size();
  return status;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* text) {
  const nvrtcResult status = REAL(nvrtcGetPTX)(program, text);
  std::ranges::copy(unit_of(program).trailer(), text + std::strlen(text) + 1);
  return status;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  const nvrtcResult status = REAL(nvrtcGetCUBINSize)(program, size);
  *size += unit_of(program).trailer().size();
  return status;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::size_t size = 0;
  REAL(nvrtcGetCUBINSize)(program, &size);
  const std::string trailer = unit_of(program).trailer();
  std::memcpy(cubin + size, trailer.data(), trailer.size());
  return REAL(nvrtcGetCUBIN)(program, cubin);
}
