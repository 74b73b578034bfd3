// The machine's C++ compiler, which turns generated source into a shared library.

#pragma once

#include <string>
#include <vector>

#include <triode/ir/program.hpp>
#include <triode/plugin/exporter.hpp>
#include <triode/support/settings.hpp>

namespace triode::host {

/// C++ in pieces that can be compiled apart, each within the text that they have in common.
struct Source {
  std::string common;
  std::vector<std::string> pieces;
  /// It closes what `common` opens.
  std::string ending{};

  std::string text() const;
};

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
  /// calls. It is for this processor.
  std::string compile(const std::string& source, const Program& program) const {
    return compile(Source{"", {source}}, program);
  }
  /// A long source is shared among as many compilers as there are processors.
  std::string compile(const Source& source, const Program& program) const;

  /// The same for applications to link, on other machines too, but without a header. `entry`
  /// defines what they call. It is compiled for any processor, after the prelude and a function
  /// `triode_best_main()`. That gives the `triode_main` which suits the processor, or else null.
  Exporter::Files compile_for_export(const Source& source, const std::string& entry,
                                     const Program& program,
                                     const Exporter::Request& request) const;

 private:
  struct Unit {
    std::string text;
    std::vector<std::string> flags;
  };

  std::string build(const std::vector<Unit>& units, const Program& program,
                    const std::vector<std::string>& link_options) const;
  std::vector<std::string> code_flags(bool strict) const;
  std::vector<std::string> link_flags(const Program& program) const;
  void run_together(const std::vector<std::vector<std::string>>& commands) const;

  std::string path_;
  std::string version_;
  std::vector<std::string> libraries_;
};

}  // namespace triode::host
