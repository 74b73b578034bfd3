#include "shared_libraries.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sleef.h>

#include <array>

#include <triode/runtime.h>
#include <triode/plugin/routine.hpp>

namespace triode::host {
namespace {

bool is_on_every_system(std::string_view name) {
  constexpr std::array stems{"ld-linux", "libc.so",       "libm.so",  "libmvec.so",  "libdl.so",
                             "librt.so", "libpthread.so", "libgcc_s", "libstdc++.so"};
  return std::ranges::any_of(stems, [&](const char* stem) { return name.starts_with(stem); });
}

/// The runtime's own that never reach OpenBLAS, which is ten times as large as all the rest.
bool does_without_blas(const std::string& routine) {
  constexpr std::array symbols{"triode_argsort", "triode_clock",   "triode_draw",  "triode_fft",
                               "triode_integer", "triode_nonzero", "triode_print", "triode_seed",
                               "triode_sort",    "triode_zeros"};
  return std::ranges::count(symbols, routine) > 0;
}

/// Adds a library that is loaded already, by path or by the name under which it is needed.
void add_with_needs(const std::string& name, std::set<std::string>& paths) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* loaded = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
    fail("cannot find the library '{}', which the program needs", name);
  dlclose(handle);
  if (!paths.insert(loaded->l_name).second) return;
  const char* strings = nullptr;
  std::vector<std::size_t> needs;
  for (const auto* item = loaded->l_ld; item->d_tag != DT_NULL; ++item) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader has put an address there.
    if (item->d_tag == DT_STRTAB) strings = reinterpret_cast<const char*>(item->d_un.d_ptr);
    if (item->d_tag == DT_NEEDED) needs.push_back(item->d_un.d_val);
  }
  for (const std::size_t offset : needs)
    if (!is_on_every_system(strings + offset)) add_with_needs(strings + offset, paths);
}

}  // namespace

std::string library_of(void* function) {
  Dl_info info{};
  dladdr(function, &info);
  return info.dli_fname;
}

std::string runtime_library() { return library_of(reinterpret_cast<void*>(&triode_allocate)); }

std::string sleef_library() { return library_of(reinterpret_cast<void*>(&Sleef_sin_u10)); }

std::set<std::filesystem::path> routine_libraries(const Program& program) {
  std::set<std::filesystem::path> found;
  for (const auto& [symbol, library] : resolved_routines(program)) found.insert(library);
  const auto note = [&](const Expr& part) {
    if (part.function() && part.function()->library)
      found.insert(std::filesystem::absolute(library_of(part.function()->library())));
    return false;
  };
  walk(program, [&](const Op& op) {
    for (const Expr& expr : op.expressions()) expr.holds(note);
  });
  std::erase_if(found, [](const auto& path) { return equivalent(path, runtime_library()); });
  return found;
}

std::vector<std::string> libraries_to_ship(const Program& program) {
  std::set<std::string> paths;
  add_with_needs(runtime_library(), paths);
  add_with_needs(sleef_library(), paths);
  for (const std::filesystem::path& library : routine_libraries(program))
    add_with_needs(library, paths);
  for (const auto& [symbol, library] : resolved_routines(program))
    if (void* blas = does_without_blas(symbol) ? nullptr : triode_blas_address())
      add_with_needs(library_of(blas), paths);
  return {paths.begin(), paths.end()};
}

}  // namespace triode::host
