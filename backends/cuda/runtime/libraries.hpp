// NVIDIA's libraries, which are opened on first use so that Triode runs without them.

#pragma once

#include <string>
#include <vector>

namespace triode::cuda::detail {

class Library {
 public:
  /// Looks where the loader does, and then in each toolkit. Throws Error, saying what is missing.
  Library(const std::string& file, const std::string& what);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

 private:
  void* address(const char* name) const;

  std::string file_;
  void* handle_;
};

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
