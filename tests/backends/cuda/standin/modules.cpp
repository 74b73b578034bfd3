#include "modules.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <cstring>
#include <sstream>

#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

namespace standin {
namespace {

using triode::format;

constexpr const char* built_ins =
#include "device.inc"
    ;

constexpr int most_shared = 227 << 10;

std::span<const Elf64_Shdr> sections_of(const char* image) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  return {reinterpret_cast<const Elf64_Shdr*>(image + header->e_shoff), header->e_shnum};
}

bool is_cubin(const char* image) { return std::strncmp(image, ELFMAG, SELFMAG) == 0; }

/// The driver is not told the size of an image, so the end of the cubin is found from its tables.
const char* trailer_of(const char* image) {
  if (!is_cubin(image))
    return std::strstr(image, ".target") ? image + std::strlen(image) + 1 + source_mark.size()
                                         : nullptr;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  const char* end = image + std::max(header->e_shoff + header->e_shnum * header->e_shentsize,
                                     header->e_phoff + header->e_phnum * header->e_phentsize);
  return std::string_view(end).starts_with(source_mark) ? end + source_mark.size() : nullptr;
}

std::vector<std::string> kernels_of(const char* image) {
  std::vector<std::string> symbols;
  if (!is_cubin(image)) {
    std::istringstream words(image);
    for (std::string word; words >> word;)
      if (word == ".entry" && std::getline(words >> std::ws, word, '(')) symbols.push_back(word);
    return symbols;
  }
  for (const Elf64_Shdr& table : sections_of(image)) {
    if (table.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& symbol :
         std::span(reinterpret_cast<const Elf64_Sym*>(image + table.sh_offset),
                   table.sh_size / sizeof(Elf64_Sym)))
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & 0x10U) != 0)
        symbols.emplace_back(image + sections_of(image)[table.sh_link].sh_offset + symbol.st_name);
  }
  return symbols;
}

int static_shared_of(const char* image, const std::string& symbol) {
  if (!is_cubin(image)) return 0;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  const char* names = image + sections_of(image)[header->e_shstrndx].sh_offset;
  for (const Elf64_Shdr& section : sections_of(image))
    if (names + section.sh_name == ".nv.shared." + symbol) return static_cast<int>(section.sh_size);
  return 0;
}

/// A pointer to the kernel, in C++.
std::string reference_to(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return "&" + symbol;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string text = plain.get();
  const std::size_t name = text.starts_with("void ") ? 5 : 0;
  const std::size_t list = text.find('(');
  return format("static_cast<void (*){}>(&::{})", text.substr(list),
                text.substr(name, list - name));
}

std::string without_barrier(std::string source, long number) {
  constexpr std::string_view barrier = "team.sync();";
  std::size_t at = 0;
  while (number-- > 0 && at != std::string::npos) at = source.find(barrier, at + 1);
  return at == 0 || at == std::string::npos ? source : source.erase(at, barrier.size());
}

std::string host_source(const std::string& source, const std::vector<std::string>& kernels) {
  std::string text = built_ins + without_barrier(source, standin_state.dropped_barrier);
  if (const std::size_t at = source.find("extern __shared__"); at != std::string::npos) {
    const std::size_t end = source.find('[', at);
    const std::size_t start = source.rfind(' ', end) + 1;
    text += format("\nalignas(16) thread_local char standin_shared[{}] asm(\"{}\");", most_shared,
                   source.substr(start, end - start));
  }
  // From here, an unqualified name finds Triode's kernels and a user's.
  text +=
      "\nnamespace triode::kernel::device {\nextern \"C\" {\nStandinKernel standin_kernels[] = {\n";
  for (const std::string& symbol : kernels)
    text += format("standin_describe<{}>(\"{}\", {}),\n", reference_to(symbol), symbol,
                   reference_to(symbol));
  return text + "{}};\n}\n}\n";
}

void* build(const std::string& source, const std::string& options) {
  const triode::TemporaryFolder folder;
  static int count = 0;
  const std::string input = folder.path() + "/module.cpp";
  const std::string output = format("{}/module{}.so", folder.path(), ++count);
  triode::write_file(input, source);
  std::vector<std::string> command{"c++",
                                   "-std=c++20",
                                   "-O1",
                                   "-w",
                                   "-shared",
                                   "-fPIC",
                                   "-pipe",
                                   "-D__CUDACC__",
                                   "-fno-extern-tls-init",
                                   "-fno-gnu-unique",
                                   "-fno-strict-aliasing",
                                   "-ffp-contract=off",
                                   "-Wl,-Bsymbolic",
                                   input,
                                   "-o",
                                   output,
                                   "-nodefaultlibs",
                                   "-lm",
                                   "-lc",
                                   "-lgcc"};
  std::istringstream words(options);
  for (std::string word; std::getline(words, word);)
    if (word.starts_with("-D") || word.starts_with("-I")) command.push_back(word);
  const triode::ProcessResult result = triode::run_process(command);
  if (result.status != 0) fault(CUDA_ERROR_INVALID_IMAGE, result.output);
  return dlopen(output.c_str(), RTLD_NOW);
}

/// Does nothing until the calling thread has first used the library's shared variables.
std::function<void()> poisoner(void* library) {
  struct Search {
    link_map* map;
    std::size_t bytes;
  } search{nullptr, 0};
  dlinfo(library, RTLD_DI_LINKMAP, &search.map);
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [map, bytes] = *static_cast<Search*>(data);
        for (const auto& header : std::span(info->dlpi_phdr, info->dlpi_phnum))
          if (info->dlpi_addr == map->l_addr && header.p_type == PT_TLS) bytes = header.p_memsz;
        return 0;
      },
      &search);
  return [library, bytes = search.bytes] {
    void* start = nullptr;
    if (bytes > 0 && dlinfo(library, RTLD_DI_TLS_DATA, &start) == 0 && start != nullptr)
      std::memset(start, poison, bytes);
  };
}

/// From `__launch_bounds__(N) name(`, if the source has that.
int bound_of(const std::string& source, const std::string& symbol) {
  const std::size_t name = source.find(format(") {}(", symbol));
  const std::size_t open = source.rfind('(', name);
  const bool bounded =
      name != std::string::npos && source.substr(0, open).ends_with("__launch_bounds__");
  return bounded ? std::stoi(source.substr(open + 1)) : 1024;
}

}  // namespace
}  // namespace standin

using namespace standin;

CUresult cuModuleLoadData(CUmodule* loaded, const void* data) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  const auto* image = static_cast<const char*>(data);
  if (trailer_of(image) == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  const std::string trailer = trailer_of(image);
  const std::string source = trailer.substr(trailer.find('\1') + 1);
  void* library =
      build(host_source(source, kernels_of(image)), trailer.substr(0, trailer.find('\1')));
  if (library == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  *static_cast<StandinThread**>(dlsym(library, "standin_thread")) = &running_thread();
  *loaded = new CUmod_st{library, {}};
  for (auto* kernel = static_cast<StandinKernel*>(dlsym(library, "standin_kernels"));
       kernel->symbol != nullptr; ++kernel)
    (*loaded)->functions[kernel->symbol] = {kernel, poisoner(library),
                                            bound_of(source, kernel->symbol),
                                            (48 << 10) - static_shared_of(image, kernel->symbol)};
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  const auto lock = enter();
  dlclose(module->library);
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  if (!module->functions.contains(symbol)) return CUDA_ERROR_NOT_FOUND;
  *function = &module->functions.at(symbol);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  const auto lock = enter();
  void* start = dlsym(module->library, name);
  Dl_info info{};
  void* symbol = nullptr;
  if (start == nullptr || dladdr1(start, &info, &symbol, RTLD_DL_SYMENT) == 0)
    return CUDA_ERROR_NOT_FOUND;
  *address = reinterpret_cast<CUdeviceptr>(start);
  declare_variable(start, *bytes = static_cast<Elf64_Sym*>(symbol)->st_size);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  if (index >= static_cast<std::size_t>(function->kernel->count)) return CUDA_ERROR_INVALID_VALUE;
  *offset = 0, *size = function->kernel->sizes[index];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return *value = 32, CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return *value = function->most_threads, CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return *value = function->most_dynamic_shared, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > most_shared)
    return CUDA_ERROR_INVALID_VALUE;
  function->most_dynamic_shared = value;
  return CUDA_SUCCESS;
}
