// Compiled programs and .tir files name their sources but do not hold them. This finds the text
// again, so that an error can show its line.

#pragma once

#include <triode/plugin/recipe.hpp>

namespace triode::detail {

/// Looks among the program's own spans, which hold the text as it was read, and then on disk.
class Sources {
 public:
  explicit Sources(const Program& program) : program_(program) {}

  void complete(Span& span);
  void complete(Diagnostic& diagnostic);
  void complete(Candidate& candidate);

 private:
  std::shared_ptr<const SourceFile> find(const Span& span);

  const Program& program_;
  /// By file name and line.
  std::optional<std::map<std::pair<std::string, int>, std::shared_ptr<const SourceFile>>> held_;
  std::map<std::string, std::shared_ptr<const SourceFile>> on_disk_;
};

Error with_source_text(const Error& error, const Program& program);

/// Calls `action`, and gives what it throws its source text.
template <class Action>
auto showing_source(const Program& program, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw with_source_text(error, program);
  }
}

}  // namespace triode::detail
