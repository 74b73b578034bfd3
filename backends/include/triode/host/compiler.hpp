// The machine's C++ compiler, which turns generated source into a shared library.

#pragma once

#include <string>
#include <vector>

#include <triode/ir/program.hpp>
#include <triode/support/settings.hpp>

namespace triode::host {

class Compiler {
 public:
  /// Throws Error if there is none.
  explicit Compiler(const Settings& settings);

  /// Programs will also need the library that holds this function.
  Compiler& link(void* function);

  /// Its version, and the processor that "native" resolves to. On a machine that has no compiler,
  /// the version is that of the one which last used the cache.
  static std::string fingerprint(const Settings& settings);

  /// The bytes of a library from the source of this program, linked with the routines that it
  /// calls. One that has a file name is for applications to link.
  std::string compile(const std::string& source, const Program& program,
                      const std::string& name = "") const;

 private:
  std::string path_;
  std::string version_;
  std::vector<std::string> libraries_;
};

}  // namespace triode::host
