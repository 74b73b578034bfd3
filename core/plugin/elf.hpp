// Reads sections of a shared library without loading it.
//
// Boost.DLL can list a section's symbols but cannot return its contents, and the dynamic loader
// dies of SIGBUS on a truncated file, so the file is checked here first.

#pragma once

#include <fstream>
#include <map>
#include <string>

namespace triode::detail {

class ElfFile {
 public:
  /// Throws Error with the cause if this is not a whole 64-bit shared library.
  explicit ElfFile(const std::string& path);

  /// Empty if there is no such section.
  std::string section(const std::string& name);
  /// In hexadecimal; empty if the linker wrote none.
  std::string build_id();

 private:
  void require(std::uint64_t offset, std::uint64_t size) const;
  std::string read(std::uint64_t offset, std::uint64_t size);
  template <class T>
  T read_record(std::uint64_t offset);

  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> sections_;
};

}  // namespace triode::detail
