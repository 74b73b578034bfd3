#include "elf.hpp"

#include <elf.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <vector>

#include <triode/support/diagnostic.hpp>

// The linker defines it as this library's own header.
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace triode::detail {

void ElfFile::require(std::uint64_t offset, std::uint64_t size) const {
  if (offset > size_ || size > size_ - offset) fail("the file is truncated");
}

std::string ElfFile::read(std::uint64_t offset, std::uint64_t size) {
  require(offset, size);
  std::string bytes(size, '\0');
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(bytes.data(), static_cast<std::streamsize>(size))) fail("it cannot be read");
  return bytes;
}

template <class T>
T ElfFile::read_record(std::uint64_t offset) {
  T record;
  std::memcpy(&record, read(offset, sizeof(T)).data(), sizeof(T));
  return record;
}

ElfFile::ElfFile(const std::string& path) {
  // Opening a pipe would wait for a writer.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    fail("it cannot be opened: {}", error ? error.message() : "it is not a file");
  file_.open(path, std::ios::binary | std::ios::ate);
  if (!file_) fail("it cannot be opened: {}", std::generic_category().message(errno));
  size_ = file_.tellg();
  if (size_ == 0) fail("the file is empty");
  if (size_ < SELFMAG || read(0, SELFMAG) != ELFMAG) fail("it is not a shared library");
  const auto header = read_record<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_DYN ||
      header.e_shstrndx >= header.e_shnum)
    fail("it is not a 64-bit shared library");
  // The loader would say that there is no such file.
  if (header.e_machine != __ehdr_start.e_machine) fail("it was built for another processor");

  std::vector<Elf64_Shdr> headers(header.e_shnum);
  const std::size_t bytes = headers.size() * sizeof(Elf64_Shdr);
  std::memcpy(headers.data(), read(header.e_shoff, bytes).data(), bytes);
  const Elf64_Shdr& table = headers[header.e_shstrndx];
  const std::string names = read(table.sh_offset, table.sh_size);
  for (const Elf64_Shdr& entry : headers) {
    if (entry.sh_type != SHT_NOBITS) require(entry.sh_offset, entry.sh_size);
    if (entry.sh_name < names.size())
      sections_[names.c_str() + entry.sh_name] = {entry.sh_offset, entry.sh_size};
  }
}

std::string ElfFile::section(const std::string& name) {
  const auto found = sections_.find(name);
  return found == sections_.end() ? "" : read(found->second.first, found->second.second);
}

std::string ElfFile::build_id() {
  constexpr std::size_t note_header = sizeof(Elf64_Nhdr) + sizeof("GNU");
  constexpr std::string_view digits = "0123456789abcdef";
  const std::string note = section(".note.gnu.build-id");
  std::string hex;
  for (std::size_t k = note_header; k < note.size(); ++k) {
    const auto byte = static_cast<unsigned char>(note[k]);
    hex += {digits[byte >> 4U], digits[byte & 15U]};
  }
  return hex;
}

}  // namespace triode::detail
