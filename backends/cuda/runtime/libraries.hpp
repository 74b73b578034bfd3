// NVIDIA's libraries, which are opened on first use so that Triode runs without them.

#pragma once

#include <string>
#include <vector>

namespace triode::cuda::detail {

class Library {
 public:
  /// Looks where the loader does, and then in each toolkit. Throws Error, saying what is missing.
  Library(const std::string& file, const std::string& what) : Library(std::vector{file}, what) {}
  /// The first of several that is found.
  Library(const std::vector<std::string>& files, const std::string& what);

  /// Loads a library that lies beside this one, if it is there.
  void load_neighbour(const std::string& file) const;

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

 private:
  void* address(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

/// The file names of one of the toolkit's libraries, for each major version of CUDA that the driver
/// serves, the newest first. `version` is the library's own in the headers that Triode was built
/// with.
std::vector<std::string> toolkit_files(const std::string& stem, int version);

/// The folders that may hold a toolkit, most preferred first.
std::vector<std::string> toolkits();

// NVIDIA's headers rename functions to their current versions, so the name is expanded first.
#define TRIODE_QUOTED(name) #name
#define TRIODE_SYMBOL(library, name)                                                     \
  [] {                                                                                   \
    static auto* const function = (library).find<decltype(::name)>(TRIODE_QUOTED(name)); \
    return function;                                                                     \
  }()

}  // namespace triode::cuda::detail
