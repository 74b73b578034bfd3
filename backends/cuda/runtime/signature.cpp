#include "signature.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <cstring>

#include <triode/support/log.hpp>

namespace triode::cuda::detail {
namespace {

/// The bit of a symbol's `st_other` that marks a kernel.
constexpr unsigned char entry_point = 0x10;
constexpr std::string_view probe_name = "triode_probe_";

/// Zeros where it would lie outside the image.
template <class T>
T read(const std::string& image, std::size_t offset) {
  T value{};
  if (offset <= image.size() && sizeof value <= image.size() - offset)
    std::memcpy(&value, image.data() + offset, sizeof value);
  return value;
}

int nesting(char c) { return c == '(' || c == '<' ? 1 : c == ')' || c == '>' ? -1 : 0; }

/// Takes the last parenthesised list off "void f<int>(int*, pair<a, b>)".
std::vector<std::string> take_parameters(std::string& text) {
  std::vector<std::string> types;
  std::size_t end = text.rfind(')');
  int depth = 0;
  for (std::size_t at = end; at-- > 0;) {
    depth += nesting(text[at]);
    if (depth == 1 || (depth == 0 && text[at] == ',')) {
      const std::size_t start = text.find_first_not_of(' ', at + 1);
      if (start < end) types.insert(types.begin(), text.substr(start, end - start));
      end = at;
    }
    if (depth == 1) break;
  }
  text.resize(end);
  return types;
}

Signature signature_of(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!symbol.starts_with("_Z") || !plain) return {symbol, symbol, std::nullopt};
  std::string name = plain.get();
  std::vector<std::string> types = take_parameters(name);
  return {symbol, name.starts_with("void ") ? name.substr(5) : name, std::move(types)};
}

std::vector<Signature> kernels_in_ptx(const std::string& text) {
  constexpr std::string_view mark = ".entry ";
  std::vector<Signature> kernels;
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
    at += mark.size();
    kernels.push_back(signature_of(text.substr(at, text.find_first_of("( \n", at) - at)));
  }
  return kernels;
}

}  // namespace

std::vector<Signature> kernels_of(const std::string& image) {
  // PTX is text. A fatbin has a null character within its header.
  if (!image.starts_with(ELFMAG)) return kernels_in_ptx(image.substr(0, image.find('\0')));
  std::vector<Signature> kernels;
  const auto header = read<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t k) {
    return read<Elf64_Shdr>(image, header.e_shoff + k * header.e_shentsize);
  };
  for (std::size_t k = 0; k < header.e_shnum; ++k) {
    const Elf64_Shdr table = section(k);
    if (table.sh_type != SHT_SYMTAB || table.sh_size > image.size()) continue;
    for (std::size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(image, table.sh_offset + at);
      const std::size_t name = section(table.sh_link).sh_offset + symbol.st_name;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entry_point) != 0 &&
          name < image.size())
        kernels.push_back(signature_of(image.c_str() + name));
    }
  }
  return kernels;
}

void probe(std::vector<Signature>& kernels, const std::string& source, const SourceOptions& options,
           const Settings& settings) {
  std::string text = source + "\nextern \"C++\" {\n";
  for (const Signature& kernel : kernels) {
    if (kernel.types) continue;
    const std::string name = format("{}{}", probe_name, kernel.name);
    text += format("template <class> __global__ void {}() {}\n", name, "{}");
    text += format("template __global__ void {}<decltype({})>();\n", name, kernel.name);
  }
  try {
    for (Signature found : kernels_of(compile(text + "}\n", options, settings).image)) {
      if (!found.name.starts_with(probe_name)) continue;
      const std::string name = found.name.substr(0, found.name.find('<')).substr(probe_name.size());
      const auto kernel = std::ranges::find(kernels, name, &Signature::symbol);
      if (kernel != kernels.end()) kernel->types = take_parameters(found.name);
    }
  } catch (const Error& error) {
    log::at(log::Level::info, "only the sizes of arguments will be checked: {}", error.what());
  }
}

}  // namespace triode::cuda::detail
